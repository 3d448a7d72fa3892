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


def our_products(index: Path, vectors: Any) -> Callable[[], Any]:
    opened = rankfold.Index(index)
    opened.similar(vector=vectors[0])
    return lambda: len([opened.similar(vector=vector) for vector in vectors])


def plain_products(path: Path, rows: int, vectors: Any) -> Callable[[], Any]:
    matrix = scipy.sparse.load_npz(path)[:rows]
    return lambda: len([np.argpartition(-(matrix @ vector), 10) for vector in vectors])


def time_queries(bench: Bench) -> tuple[Table, float]:
    """Also gives the bytes a second of the largest scan, which reads one for each number.

    Rows have length 1, so that the scan can pass over none of them for being short.
    """
    events = inputs.events_matrix(bench, 1_000_000, 5000, 40)
    path = inputs.cached_matrix(
        f"unit-{events.stem}", lambda: normalize(scipy.sparse.load_npz(events))
    )
    matrix = scipy.sparse.load_npz(path)
    vectors, ranks = matrix[:QUERIES].toarray(), (32, 64, 128)
    columns = ["Rows n", "The plain product A q", *(f"k = {rank}" for rank in ranks)]
    table = Table("One query, with its time for each of the k n numbers", columns)
    for share in (8, 4, 2, 1):
        rows = matrix.shape[0] // share
        cells = [bench.time_python(plain_products, path, rows, vectors).per(QUERIES).time]
        with rankfold.Index(bench.folder / "rows", "matrix") as index:
            index.ingest(matrix[:rows], replace=True)
            for rank in ranks:
                index.build(rank=rank, tolerance=0.01)
                query = bench.time_python(our_products, index.path, vectors).per(QUERIES)
                each = query.seconds / (rank * rows)
                cells.append(f"{query.time} ({each * 1e12:.0f} ps)")
        table.add(f"{rows:,}", *cells)
    return table, 1 / each


def time_builds(bench: Bench) -> tuple[Table, float]:
    """Also gives the entries times vectors that the first SVD passes over in a second."""
    table = Table("Default builds", ["Events", "Time", "Memory", "For each entry", "Its SVD"])
    rates = []
    for shape in BUILDS:
        matrix = inputs.events_matrix(bench, *shape)
        with rankfold.Index(bench.folder / "events", "events") as index:
            index.ingest(scipy.sparse.load_npz(matrix))
        run = bench.rankfold("build", "events")
        (built,) = run.result
        entries, seconds = built["entries"], built["svd_seconds"]
        each = f"{run.seconds / entries * 1e9:.0f} ns, {run.peak_bytes / entries:.0f} bytes"
        svd = f"{seconds:.3g} s, {built['svd_products']:,} products"
        table.add(inputs.describe(matrix), run.time, run.memory, each, svd)
        rates.append(entries * built["svd_products"] / seconds)
        shutil.rmtree(bench.folder / "events")
    return table, rates[0]


def run(bench: Bench) -> Iterator[Table]:
    queries, scanned = time_queries(bench)
    yield queries
    builds, passed = time_builds(bench)
    yield builds
    bandwidth, multiply_adds = machine_limits(bench.threads)
    table = Table("Beside the machine's limits", ["In a second", "Done", "The limit", "Share"])
    for name, done, limit in (
        ("Bytes that the scan reads", scanned, bandwidth),
        # For 16 vectors at once, an entry is 8 bytes; each vector costs it 2 multiply-adds.
        ("Bytes of the matrix that the SVD reads", passed * 8 / 16, bandwidth),
        ("Multiply-adds of the SVD's sparse products", passed * 2, multiply_adds),
    ):
        table.add(name, f"{done / 1e9:.0f}G", f"{limit / 1e9:.0f}G", f"{done / limit:.0%}")
    yield table
