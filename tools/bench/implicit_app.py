"""implicit and LSA behind FastAPI, as fast as that goes: the peer of `rankfold serve`.

From the working directory it loads lsa.pickle if that is there, and else als.npz and matrix.npz.
"""

import pickle
from pathlib import Path
from typing import Any

import numpy as np
import orjson
import scipy.sparse
from fastapi import FastAPI, Response

if Path("lsa.pickle").exists():
    weigher, terms, documents = pickle.loads(Path("lsa.pickle").read_bytes())
else:
    from implicit.cpu.als import AlternatingLeastSquares

    model = AlternatingLeastSquares.load("als.npz")
    model.num_threads = 1
    seen = scipy.sparse.csr_matrix(scipy.sparse.load_npz("matrix.npz"))
app = FastAPI()


# A ready Response skips FastAPI's encoder, as a coroutine skips its thread pool.
def reply(**answer: Any) -> Response:
    return Response(orjson.dumps(answer), media_type="application/json")


def ranked(query: object, ids: Any, scores: Any) -> Response:
    hits = zip(ids.tolist(), scores.tolist(), strict=True)
    return reply(query=str(query), results=[{"id": str(id), "score": score} for id, score in hits])


@app.get("/v1/recommend")
async def recommend(user: int) -> Response:
    return ranked(user, *model.recommend(user, seen[user], N=10))


@app.get("/v1/similar")
async def similar(item: int) -> Response:
    items, scores = model.similar_items(item, N=11)
    return ranked(item, items[1:], scores[1:])


@app.get("/v1/predict")
async def predict(user: int, item: int) -> Response:
    rating = float(model.user_factors[user] @ model.item_factors[item])
    return reply(user=str(user), item=str(item), rating=rating)


@app.get("/v1/search")
async def search(text: str) -> Response:
    scores = documents @ (weigher.transform([text]) @ terms)[0]
    best = np.argpartition(-scores, 10)[:10]
    best = best[np.argsort(-scores[best])]
    return ranked(text, best, scores[best])
