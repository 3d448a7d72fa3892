"""Exact top-10 lists from Python and from the command line, beside Faiss, implicit and numpy.

Peers get trained factors with as many dimensions. Each figure is the mean over a run of different
queries, after one to warm up. rankfold's include reading the user's row and naming the results.
"""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import rankfold
import scipy.sparse

from tools.bench import inputs
from tools.bench.harness import Bench, Run, Table, times_faster

QUERIES = 500
DIMENSIONS = 64
Work = Callable[[], Any]
LOOKUP = """
import sys, scipy.sparse
from implicit.cpu.als import AlternatingLeastSquares
seen = scipy.sparse.csr_matrix(scipy.sparse.load_npz(sys.argv[2]))
print(AlternatingLeastSquares.load(sys.argv[1]).recommend(7, seen[7]))
"""


def each(ask: Callable[[Any], Any], queries: list[Any]) -> Work:
    ask(queries[0])
    return lambda: [ask(query) for query in queries][-1]


def spread(count: int) -> list[int]:
    return list(map(int, np.linspace(0, count - 1, QUERIES)))


def scaled_rows(index: Path) -> Any:
    factors = rankfold.Index(index).factors()
    return (factors.U * factors.S).astype(np.float32)


def our_neighbours(index: Path, rows: int) -> Work:
    opened = rankfold.Index(index)
    return each(lambda row: opened.similar(row=row, metric="dot")["results"], spread(rows))


def faiss_index(vectors: Any) -> Any:
    import faiss

    flat = faiss.IndexFlatIP(vectors.shape[1])
    flat.add(vectors)
    return flat


def faiss_neighbours(index: Path) -> Work:
    rows = scaled_rows(index)
    flat = faiss_index(rows)
    return each(lambda row: flat.search(rows[row : row + 1], 11), spread(len(rows)))


def our_lists(index: Path, users: int, together: bool) -> Work:
    opened = rankfold.Index(index)
    if together:
        return lambda: len(opened.recommend(all=True))
    return each(opened.recommend, spread(users))


def faiss_lists(index: Path) -> Work:
    """It does not leave out the items that a user has seen."""
    factors = rankfold.Index(index).factors()
    flat = faiss_index(factors.V.astype(np.float32))
    users = scaled_rows(index)
    return lambda: len(flat.search(users, 10)[0])


def implicit_model(index: Path) -> Any:
    """The index's own factors, in the order of the matrix."""
    from implicit.cpu.als import AlternatingLeastSquares

    factors = rankfold.Index(index).factors()
    model = AlternatingLeastSquares(factors=DIMENSIONS)
    model.user_factors = scaled_rows(index)
    model.item_factors = np.zeros(
        (factors.column_ids.astype(int).max() + 1, DIMENSIONS), np.float32
    )
    model.item_factors[factors.column_ids.astype(int)] = factors.V
    return model


def implicit_lists(index: Path, matrix: Path, together: bool) -> Work:
    from threadpoolctl import threadpool_limits

    threadpool_limits(1, "blas")  # as implicit advises
    model = implicit_model(index)
    seen = scipy.sparse.csr_matrix(scipy.sparse.load_npz(matrix))
    if together:
        threadpool_limits(int(os.environ["OMP_NUM_THREADS"]), "blas")  # one large product
        return lambda: len(model.recommend(np.arange(seen.shape[0]), seen)[0])
    return each(lambda user: model.recommend(user, seen[user]), spread(seen.shape[0]))


def titles(documents: Path) -> tuple[list[str], list[str]]:
    """Every text, and as queries a few words from some of them."""
    with open(documents, encoding="utf-8") as file:
        texts = [f"{entry['title']} {entry['text']}" for entry in map(json.loads, file)]
    return texts, [" ".join(texts[place].split()[:8]) for place in spread(len(texts))]


def our_search(index: Path, documents: Path) -> Work:
    return each(rankfold.Index(index).search, titles(documents)[1])


def numpy_search(documents: Path) -> Work:
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.preprocessing import normalize

    texts, queries = titles(documents)
    weigher = TfidfVectorizer(sublinear_tf=True, stop_words="english", min_df=2, dtype=np.float32)
    reducer = rankfold.TruncatedSVD(200)
    rows = normalize(reducer.fit_transform(weigher.fit_transform(texts)))
    terms = np.ascontiguousarray(reducer.components_.T)

    def ask(text: str) -> Any:
        scores = rows @ (weigher.transform([text]) @ terms)[0]
        best = np.argpartition(-scores, 10)[:10]
        return best[np.argsort(-scores[best])]

    return each(ask, queries)


def implicit_process(model: Path, matrix: Path) -> Run:
    start = time.perf_counter()
    subprocess.run([sys.executable, "-c", LOOKUP, model, matrix], check=True, capture_output=True)
    return Run(time.perf_counter() - start, 0)


def build(bench: Bench, name: str, kind: str, data: Any, **options: Any) -> Path:
    with rankfold.Index(bench.folder / name, kind) as index:
        index.ingest(data)
        index.build(**options)
        return Path(index.path)


def run(bench: Bench) -> Iterator[Table]:
    table = Table("Exact top 10", ["work", "ms", "peer", "its ms", "speed-up"])

    def timed(prepare: Callable[..., Work], *arguments: Any) -> Run:
        return bench.median(prepare.__name__, partial(bench.peer, prepare, *arguments))

    def add(work: str, ours: Run, peer: str, theirs: Run, count: int = QUERIES) -> None:
        our_ms, their_ms = (
            f"{1000 * run.seconds / count:,.3g}"
            if run.seconds < count
            else f"{1000 * run.seconds / count:,.0f}"
            for run in (ours, theirs)
        )
        table.add(work, our_ms, peer, their_ms, times_faster(ours, theirs))

    tall = inputs.events_matrix(bench, users=1_000_000, draws_per_user=24)
    for path, rank in ((tall, 64), (inputs.dictionary_matrix(bench), 256)):
        matrix = scipy.sparse.load_npz(path)
        index = build(bench, f"rows{rank}", "matrix", matrix, rank=rank)
        ours = timed(our_neighbours, index, matrix.shape[0])
        add(
            f"one query, {matrix.shape[0]:,} x {rank}",
            ours,
            "Faiss `IndexFlatIP`",
            timed(faiss_neighbours, index),
        )

    path = inputs.events_matrix(bench)
    events = scipy.sparse.load_npz(path)
    users, items = events.shape
    index = build(bench, "events", "events", events, method="svd", rank=DIMENSIONS)
    theirs = timed(implicit_lists, index, path, False)
    add(
        f"one `recommend`, {items:,} x {DIMENSIONS}",
        timed(our_lists, index, users, False),
        "implicit",
        theirs,
    )
    ours = timed(our_lists, index, users, True)
    add(f"all {users:,} users", ours, "implicit", timed(implicit_lists, index, path, True), 1)
    add("the same", ours, "Faiss, seen items left in", timed(faiss_lists, index), 1)
    implicit_model(index).save(bench.folder / "model.npz")
    ours = bench.median("a lookup", partial(bench.rankfold, "recommend", index, "--user=7"))
    process = bench.median("implicit", partial(implicit_process, bench.folder / "model.npz", path))
    add("one lookup, whole process", ours, "Python loading implicit's model", process, 1)
    width = bench.rankfold("build", index).result[0]["model"]["dimensions"]
    add(
        f"one `recommend`, default model ({width} dimensions)",
        timed(our_lists, index, users, False),
        f"implicit at {DIMENSIONS}",
        theirs,
    )

    documents = inputs.dictionary_documents(bench)
    index = build(bench, "text", "text", documents)
    add(
        "one `search`, default model",
        timed(our_search, index, documents),
        "LSA in numpy",
        timed(numpy_search, documents),
    )
    yield table
