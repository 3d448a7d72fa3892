"""Exact top-10 lists from Python and from the command line, beside Faiss, implicit and numpy.

Peers get trained factors with as many dimensions. Each figure is the mean over a run of different
queries, after one to warm up. rankfold's include reading the user's row and naming the results.
"""

import json
import os
import pickle
import sys
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import rankfold
import scipy.sparse

from tools.bench import inputs
from tools.bench.harness import Bench, Race, times_faster

QUERIES = 500
DIMENSIONS = 64
Work = Callable[[], Any]
LOOKUP = """
import sys, scipy.sparse
from implicit.cpu.als import AlternatingLeastSquares
seen = scipy.sparse.csr_matrix(scipy.sparse.load_npz(sys.argv[2]))
print(AlternatingLeastSquares.load(sys.argv[1]).recommend(7, seen[7]))
"""
SEARCH = """
import pickle, sys
weigher, terms, rows = pickle.load(open(sys.argv[1], "rb"))
print((-rows @ (weigher.transform([sys.argv[2]]) @ terms)[0]).argpartition(10)[:10])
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


def our_lists(index: Path, verb: str, ids: list[int] | None) -> Work:
    ask = getattr(rankfold.Index(index), verb)
    return each(ask, ids) if ids else lambda: len(ask(all=True))


def faiss_lists(index: Path) -> Work:
    """It does not leave out the items that a user has seen."""
    flat = faiss_index(rankfold.Index(index).factors().V.astype(np.float32))
    users = scaled_rows(index)
    return lambda: len(flat.search(users, 10)[0])


def save_for_implicit(index: Path, shape: tuple[int, int], path: Path) -> None:
    """The index's own factors, in the order of the matrix."""
    from implicit.cpu.als import AlternatingLeastSquares

    factors = rankfold.Index(index).factors()
    model = AlternatingLeastSquares(factors=DIMENSIONS)
    model.user_factors, model.item_factors = (np.zeros((n, DIMENSIONS), "f") for n in shape)
    model.user_factors[factors.row_ids.astype(int)] = factors.U * factors.S
    model.item_factors[factors.column_ids.astype(int)] = factors.V
    model.save(path)


def implicit_lists(saved: Path, matrix: Path, verb: str, ids: list[int] | None) -> Work:
    from implicit.cpu.als import AlternatingLeastSquares
    from threadpoolctl import threadpool_limits

    model = AlternatingLeastSquares.load(saved)
    seen = scipy.sparse.csr_matrix(scipy.sparse.load_npz(matrix))
    # One thread is implicit's advice, but a batch is one large product.
    threadpool_limits(1 if ids else int(os.environ["OMP_NUM_THREADS"]), "blas")
    if verb == "similar":
        return (
            each(model.similar_items, ids)
            if ids
            else lambda: len(model.similar_items(np.arange(seen.shape[1])))
        )
    if ids:
        return each(lambda user: model.recommend(user, seen[user]), ids)
    return lambda: len(model.recommend(np.arange(seen.shape[0]), seen))


def save_for_numpy(texts: list[str], path: Path) -> None:
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.preprocessing import normalize

    weigher = TfidfVectorizer(sublinear_tf=True, stop_words="english", min_df=2, dtype=np.float32)
    reducer = rankfold.TruncatedSVD(200)
    rows = normalize(reducer.fit_transform(weigher.fit_transform(texts)))
    path.write_bytes(pickle.dumps((weigher, np.ascontiguousarray(reducer.components_.T), rows)))


def our_search(index: Path, queries: list[str]) -> Work:
    return each(rankfold.Index(index).search, queries)


def numpy_search(saved: Path, queries: list[str]) -> Work:
    weigher, terms, rows = pickle.loads(saved.read_bytes())

    def ask(text: str) -> Any:
        scores = rows @ (weigher.transform([text]) @ terms)[0]
        best = np.argpartition(-scores, 10)[:10]
        return best[np.argsort(-scores[best])]

    return each(ask, queries)


def build(bench: Bench, kind: str, data: Any, **options: Any) -> Path:
    with rankfold.Index(bench.folder / kind, kind) as index:
        index.ingest(data, replace=True)
        index.build(**options)
        return Path(index.path)


def race_scans(bench: Bench, name: str, path: Path, rank: int) -> Race:
    matrix = scipy.sparse.load_npz(path)
    index, rows = build(bench, "matrix", matrix, rank=rank), matrix.shape[0]
    ours = bench.time_python(our_neighbours, index, rows).per(QUERIES)
    theirs = bench.time_python(faiss_neighbours, index).per(QUERIES)
    data = f"{name}: {rows:,} x {rank}"
    return Race("exact top 10, one query", data, "Python", ours, "Faiss `IndexFlatIP`", theirs, 4)


def race_lists(bench: Bench, name: str, path: Path) -> Iterator[Race]:
    matrix = scipy.sparse.load_npz(path)
    data = f"{name}: {matrix.shape[0]:,} x {matrix.shape[1]:,}"
    index = build(bench, "events", matrix, method="svd", rank=DIMENSIONS)
    saved = bench.folder / "model.npz"
    save_for_implicit(index, matrix.shape, saved)

    def race(work: str, verb: str, ids: list[int] | None) -> Race:
        count = len(ids) if ids else 1
        ours = bench.time_python(our_lists, index, verb, ids).per(count)
        theirs = bench.time_python(implicit_lists, saved, path, verb, ids).per(count)
        return Race(work, data, "Python", ours, "implicit", theirs)

    users, items = spread(matrix.shape[0]), np.unique(matrix.indices)
    one = race("`recommend`, one user", "recommend", users)
    batch = race("`recommend`, all users", "recommend", None)
    similar = race("`similar`, one item", "similar", items[spread(len(items))].tolist())
    yield replace(
        batch, peer="Faiss, seen items left in", theirs=bench.time_python(faiss_lists, index)
    )
    yield replace(batch, interface="CLI", ours=bench.time_command("recommend", index, "--all"))
    yield race("`similar`, all items", "similar", None)
    ours = bench.time_command("recommend", index, "--user=7")
    theirs = bench.median(
        "implicit", partial(bench.process, sys.executable, "-c", LOOKUP, saved, path)
    )
    yield Race("one lookup, whole process", data, "CLI", ours, "Python and implicit", theirs, 20)

    width = bench.rankfold("build", index).result[0]["model"]["dimensions"]
    for timed, verb, ids in ((one, "recommend", users), (batch, "recommend", None)):
        default = bench.time_python(our_lists, index, verb, ids).per(len(ids) if ids else 1)
        ratio = times_faster(default, timed.theirs)
        yield replace(timed, note=f"default model, {width} dimensions: {ratio}")
    yield similar


def dictionary_queries(bench: Bench, count: int | None) -> tuple[list[Any], list[str], list[str]]:
    """Documents, their texts, and as queries the first words of some of them."""
    with open(inputs.dictionary_documents(bench), encoding="utf-8") as file:
        documents = list(map(json.loads, islice(file, count)))
    texts = [f"{entry['title']} {entry['text']}" for entry in documents]
    return documents, texts, [" ".join(texts[place].split()[:8]) for place in spread(len(texts))]


def race_searches(bench: Bench, count: int | None) -> Iterator[Race]:
    documents, texts, queries = dictionary_queries(bench, count)
    index, saved = build(bench, "text", documents), bench.folder / "lsa.pickle"
    save_for_numpy(texts, saved)
    data = f"dictionary: {len(texts):,} entries"
    ours = bench.time_python(our_search, index, queries).per(QUERIES)
    theirs = bench.time_python(numpy_search, saved, queries).per(QUERIES)
    yield Race("`search`, one query", data, "Python", ours, "LSA in numpy", theirs, 5)
    words = "a tool for cutting wood"
    ours = bench.time_command("search", index, words)
    theirs = bench.median(
        "numpy", partial(bench.process, sys.executable, "-c", SEARCH, saved, words)
    )
    yield Race("one lookup, whole process", data, "CLI", ours, "Python and LSA", theirs, 20)


def million_rows(bench: Bench) -> Path:
    return inputs.events_matrix(bench, users=1_000_000, draws_per_user=24)


def run(bench: Bench) -> Iterator[Race]:
    yield race_scans(bench, "events", million_rows(bench), 64)
    yield race_scans(bench, "dictionary", inputs.dictionary_matrix(bench), 256)
    yield from race_lists(bench, "events", inputs.events_matrix(bench))
    for folder in inputs.public_sets("ml-small", "gowalla"):
        yield from race_lists(bench, folder.name, inputs.public_matrix(folder))
    for count in (5000, None):
        yield from race_searches(bench, count)
