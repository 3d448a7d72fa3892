"""The truncated SVD of one matrix by rankfold, scipy and scikit-learn.

Times leave out loading. rankfold's includes its verification. The peers get float32, their quicker
type. Accuracy is measured here, the same way for all, from the right singular vectors.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse
from scipy.sparse.linalg import svds
from sklearn.utils.extmath import randomized_svd

from tools.bench import inputs
from tools.bench.harness import Bench, Run, Table, times_faster

TOLERANCE = 1e-3
# The first is the reference for the values. svds squares its tolerance.
PEERS: dict[str, Callable[..., Any]] = {
    "`svds`, ARPACK": partial(svds, random_state=0),
    "`svds`, ARPACK, to our tolerance": partial(svds, tol=TOLERANCE**0.5, random_state=0),
    "`svds`, PROPACK, to our tolerance": partial(
        svds, solver="propack", tol=TOLERANCE**0.5, random_state=0
    ),
    "`randomized_svd`": partial(randomized_svd, random_state=0),
}


def prepare_peer(name: str, path: Path, rank: int) -> Callable[[], np.ndarray]:
    matrix = scipy.sparse.load_npz(path)
    return lambda: PEERS[name](matrix, rank)[2].T


def time_rankfold(bench: Bench, path: Path, rank: int) -> Run:
    index = path.stem
    bench.rankfold("ingest", "matrix", index, inputs.matrix_market(path))

    def build() -> Run:
        run = bench.rankfold("build", index, f"--rank={rank}", f"--tolerance={TOLERANCE}")
        return replace(run, seconds=run.result[0]["svd_seconds"])

    run = bench.median("rankfold", build)
    bench.rankfold("export", index, "factors", f"--output={index}-factors")
    return replace(run, result=np.load(bench.folder / f"{index}-factors/V.npy"))


def measure_vectors(matrix: scipy.sparse.csr_array, right: np.ndarray) -> tuple[np.ndarray, float]:
    """The values s = |A v|, in order, and the worst |A'u - s v| / s for u = A v / s."""
    right = right.astype(np.float64)
    scaled_left = matrix @ right
    values = np.linalg.norm(scaled_left, axis=0)
    residuals = np.linalg.norm(matrix.T @ scaled_left / values**2 - right, axis=0)
    return np.sort(values), float(residuals.max())


def compare(bench: Bench, title: str, path: Path, rank: int) -> Table:
    runs = {"rankfold": time_rankfold(bench, path, rank)}
    for name in PEERS:
        runs[name] = bench.median(name, partial(bench.peer, prepare_peer, name, path, rank))

    matrix = scipy.sparse.load_npz(path)
    rows, columns = matrix.shape
    table = Table(
        f"SVD of {title}: {rows:,} x {columns:,}, {matrix.nnz:,} entries, rank {rank}",
        ["", "seconds", "rankfold's speed-up", "worst residual", "worst value off by", "memory"],
    )
    measured = {name: measure_vectors(matrix, run.result) for name, run in runs.items()}
    reference, _ = measured[next(iter(PEERS))]
    for name, run in runs.items():
        values, residual = measured[name]
        error = np.abs(values / reference - 1).max()
        speed_up = times_faster(runs["rankfold"], run)
        table.add(name, run.seconds, speed_up, f"{residual:.0e}", f"{error:.0e}", run.memory)
    return table


def run(bench: Bench) -> Iterator[Table]:
    yield compare(bench, "a dictionary's tf-idf", inputs.dictionary_matrix(bench), 200)
    yield compare(bench, "synthetic events", inputs.events_matrix(bench), 64)
