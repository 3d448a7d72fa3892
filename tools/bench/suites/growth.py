"""How time and memory grow with the data, and how near the machine's limits rankfold runs."""

import shutil
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import rankfold
import scipy.sparse
from sklearn.preprocessing import normalize

from tools.bench import inputs
from tools.bench.harness import Bench, Table

QUERIES = 40
# Users, items and draws for each user.
BUILDS = [
    (138_000, 27_000, 212),
    (414_000, 27_000, 212),
    (1_380_000, 27_000, 212),
    (5_000_000, 500_000, 20),
]


def quickest(work: Callable[[], Any]) -> float:
    seconds = []
    for _ in range(5):
        start = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - start)
    return min(seconds)


def machine_limits(threads: int) -> tuple[float, float]:
    """Bytes read from memory, and float32 multiply-adds in a large product, in a second."""
    parts = np.ones((threads, 2**27 // threads), np.uint64)
    square = np.ones((3072, 3072), np.float32)
    with ThreadPoolExecutor(threads) as pool:
        reading = quickest(lambda: list(pool.map(np.max, parts)))
    return parts.nbytes / reading, len(square) ** 3 / quickest(lambda: square @ square)


def query_vectors(matrix: Any) -> Any:
    return matrix[:QUERIES].toarray()


def our_products(index: Path, vectors: Any) -> Callable[[], Any]:
    opened = rankfold.Index(index)
    opened.similar(vector=vectors[0])
    return lambda: len([opened.similar(vector=vector) for vector in vectors])


def plain_products(path: Path, rows: int, vectors: Any) -> Callable[[], Any]:
    matrix = scipy.sparse.load_npz(path)[:rows]
    return lambda: len([np.argpartition(-(matrix @ vector), 10) for vector in vectors])


def time_queries(bench: Bench, bandwidth: float) -> Table:
    """Rows have length 1, so that the scan can pass over none of them for being short."""
    events = inputs.events_matrix(bench, 1_000_000, 5000, 40)
    path = inputs.cached_matrix(
        f"unit-{events.stem}", lambda: normalize(scipy.sparse.load_npz(events))
    )
    matrix = scipy.sparse.load_npz(path)
    vectors, ranks = query_vectors(matrix), (32, 64, 128)
    columns = ["Rows n", "The plain product A q", *(f"k = {rank}" for rank in ranks)]
    table = Table("One query, with its time for each of the k n numbers", columns)
    for share in (8, 4, 2, 1):
        rows, path_of_index = matrix.shape[0] // share, bench.folder / f"rows{share}"
        index = rankfold.Index(path_of_index, "matrix")
        index.ingest(matrix[:rows])
        cells = [bench.time_python(plain_products, path, rows, vectors).per(QUERIES).time]
        for rank in ranks:
            index.build(rank=rank, tolerance=0.01)
            query = bench.time_python(our_products, path_of_index, vectors).per(QUERIES)
            each = query.seconds / (rank * rows)
            cells.append(f"{query.time} ({each * 1e12:.0f} ps)")
        table.add(f"{rows:,}", *cells)
    table.add("", "", "", "", f"{1 / each / bandwidth:.0%} of the bandwidth")
    return table


def time_builds(bench: Bench) -> Table:
    columns = ["Events", "Default build", "Memory", "For each entry", "Of it, the SVD"]
    table = Table("Builds", columns)
    for shape in BUILDS:
        matrix = inputs.events_matrix(bench, *shape)
        with rankfold.Index(bench.folder / "events", "events") as index:
            index.ingest(scipy.sparse.load_npz(matrix))
        run = bench.rankfold("build", "events")
        (built,) = run.result
        each = f"{run.per(built['entries']).time}, {run.peak_bytes / built['entries']:.0f} bytes"
        table.add(
            inputs.describe(matrix), run.time, run.memory, each, f"{built['svd_seconds']:.3g} s"
        )
        shutil.rmtree(bench.folder / "events")
    return table


def run(bench: Bench) -> Iterator[Table]:
    bandwidth, rate = machine_limits(bench.threads)
    limits = Table("The machine's limits", ["Bytes read a second", "Multiply-adds a second"])
    limits.add(f"{bandwidth / 1e9:.0f}G", f"{rate / 1e9:.0f}G")
    yield limits
    yield time_queries(bench, bandwidth)
    yield time_builds(bench)
