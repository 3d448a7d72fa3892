"""implicit behind FastAPI, as fast as that pair goes: the peer of `rankfold serve`.

It loads als.npz and matrix.npz from the working directory.
"""

import orjson
import scipy.sparse
from fastapi import FastAPI, Response
from implicit.cpu.als import AlternatingLeastSquares

model = AlternatingLeastSquares.load("als.npz")
model.num_threads = 1
seen = scipy.sparse.csr_matrix(scipy.sparse.load_npz("matrix.npz"))
app = FastAPI()


# A coroutine skips the thread pool, and a ready Response skips FastAPI's encoder.
@app.get("/v1/recommend")
async def recommend(user: int) -> Response:
    items, scores = model.recommend(user, seen[user], N=10)
    hits = zip(items.tolist(), scores.tolist(), strict=True)
    results = [{"id": str(item), "score": score} for item, score in hits]
    body = orjson.dumps({"query": str(user), "results": results})
    return Response(body, media_type="application/json")
