"""The truncated SVD of matrices of several shapes, by rankfold, scipy and scikit-learn.

Times leave out loading, and rankfold's include its verification. All get float32, the peers'
quicker type. Residuals are measured here, the same way for all, from the right singular vectors.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import rankfold
import scipy.sparse
from scipy.sparse.linalg import svds
from sklearn.utils.extmath import randomized_svd

from tools.bench import inputs
from tools.bench.harness import Bench, Race, Run

TOLERANCE = 1e-3
# scipy squares its tolerance.
SOLVERS: dict[str, Callable[..., Any]] = {
    "rankfold": partial(rankfold.svds, tol=TOLERANCE),
    "`svds`, ARPACK": partial(svds, tol=TOLERANCE**0.5),
    "`svds`, PROPACK": partial(svds, solver="propack", tol=TOLERANCE**0.5),
    "`randomized_svd`": randomized_svd,
}


def load(path: Path) -> Any:
    matrix = scipy.sparse.load_npz(path)
    return matrix.toarray() if 2 * matrix.nnz > np.prod(matrix.shape) else matrix


def prepare_solver(name: str, path: Path, rank: int) -> Callable[[], np.ndarray]:
    matrix = load(path)
    return lambda: SOLVERS[name](matrix, rank, random_state=0)[2].T


def time_build(bench: Bench, path: Path, rank: int) -> Run:
    index = path.stem
    rankfold.Index(bench.folder / index, "matrix").ingest(scipy.sparse.load_npz(path))

    def build() -> Run:
        run = bench.rankfold("build", index, f"--rank={rank}", f"--tolerance={TOLERANCE}")
        return replace(run, seconds=run.result[0]["svd_seconds"])

    run = bench.median("rankfold build", build)
    factors = rankfold.Index(bench.folder / index).factors()
    return replace(run, result=factors.V[np.argsort(factors.column_ids.astype(int))])


def worst_residual(matrix: Any, right: np.ndarray) -> float:
    """Of |A'u - s v| / s, for s = |A v| and u = A v / s."""
    right = right.astype(np.float64)
    scaled_left = matrix @ right
    squares = np.square(scaled_left).sum(axis=0)
    return float(np.linalg.norm(matrix.T @ scaled_left / squares - right, axis=0).max())


def race_solvers(
    bench: Bench, name: str, path: Path, rank: int, with_build: bool = False
) -> Iterator[Race]:
    runs = {solver: bench.time_python(prepare_solver, solver, path, rank) for solver in SOLVERS}
    ours, arpack, propack, randomized = runs
    if with_build:
        runs["build"] = time_build(bench, path, rank)
    matrix = load(path)
    residuals = {solver: worst_residual(matrix, run.result) for solver, run in runs.items()}
    data = f"{name}: {inputs.describe(path)}, rank {rank}"

    def race(work: str, own: str, peer: str, target: float) -> Race:
        note = f"residual {residuals[own]:.0e}; {residuals[peer]:.0e}"
        interface = "Python" if own == ours else "CLI"
        return Race(work, data, interface, runs[own], peer, runs[peer], target, note)

    faster = min(arpack, propack, key=lambda solver: runs[solver].seconds)
    if with_build:
        yield race("SVD", "build", faster, 8)
    yield race("SVD", ours, faster, 8)
    yield race("SVD, beside a rough one", ours, randomized, 2)


def run(bench: Bench) -> Iterator[Race]:
    yield from race_solvers(bench, "dictionary", inputs.dictionary_matrix(bench), 200, True)
    yield from race_solvers(bench, "events", inputs.events_matrix(bench), 64, True)
    for folder in inputs.public_sets("ml-small", "gowalla"):
        yield from race_solvers(bench, folder.name, inputs.public_matrix(folder), 100)
    yield from race_solvers(bench, "tall", inputs.events_matrix(bench, 600_000, 2000, 20), 32)
    yield from race_solvers(bench, "wide", inputs.events_matrix(bench, 8000, 400_000, 700), 48)
    yield from race_solvers(bench, "dense", inputs.dense_matrix(bench), 50)
