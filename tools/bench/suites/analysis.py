"""regress, project and cluster beside pandas, numpy and scikit-learn.

rankfold's times are of the whole command, printing included. The peers' include reading their
input, and leave out starting Python.
"""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA, TruncatedSVD
from sklearn.preprocessing import normalize

from tools.bench import inputs
from tools.bench.harness import Bench, Run, Table, times_faster

DIMENSIONS = 20
CLUSTERS = 50


def compare(title: str, runs: dict[str, Run], quality: str, measure: Callable[[Any], str]) -> Table:
    table = Table(title, ["", "seconds", "rankfold's speed-up", quality, "memory"])
    for name, run in runs.items():
        speed_up = times_faster(runs["rankfold"], run)
        table.add(name, run.seconds, speed_up, measure(run.result), run.memory)
    return table


def prepare_lstsq(path: Path) -> Callable[[], np.ndarray]:
    def fit() -> np.ndarray:
        frame = pd.read_csv(path)
        target = frame.pop("y")
        frame.insert(0, "intercept", 1.0)
        return np.linalg.lstsq(frame.to_numpy(), target.to_numpy())[0]

    return fit


def compare_regress(bench: Bench, title: str, offset: float) -> Table:
    rows = round(2_000_000 * bench.scale)

    def write(path: Path) -> None:
        random = np.random.default_rng(bench.seed)
        x = random.normal(offset, size=(rows, 20))
        y = x @ random.normal(size=20) + random.normal(size=rows)
        header = ",".join([*(f"x{j}" for j in range(20)), "y"])
        np.savetxt(path, np.column_stack([x, y]), "%.6f", ",", header=header, comments="")

    path = inputs.cached(f"table-{rows}-offset{offset:g}-seed{bench.seed}.csv", write)
    ours = bench.median("rankfold", partial(bench.rankfold, "regress", path, "--target=y"))
    ours.result = np.array(ours.result[0]["coefficients"])
    peer = bench.median("lstsq", partial(bench.peer, prepare_lstsq, path))
    return compare(
        f"Least squares on a CSV file of {rows:,} rows x 20 {title}",
        {"rankfold": ours, "pandas and `lstsq`": peer},
        "coefficients differ by",
        lambda found: f"{np.abs(found / ours.result - 1).max():.0e}",
    )


def prepare_pca(path: Path) -> Callable[[], np.ndarray]:
    return lambda: PCA(DIMENSIONS, random_state=0).fit_transform(scipy.sparse.load_npz(path))


def directions(path: Path, algorithm: str) -> np.ndarray:
    svd = TruncatedSVD(CLUSTERS, algorithm=algorithm, random_state=0)
    return normalize(svd.fit_transform(scipy.sparse.load_npz(path)))


def prepare_clusters(path: Path, algorithm: str, restarts: int) -> Callable[[], np.ndarray]:
    means = KMeans(CLUSTERS, n_init=restarts, random_state=0)
    return lambda: means.fit_predict(directions(path, algorithm))


def time_points(bench: Bench, field: str, *words: object) -> Run:
    run = bench.median("rankfold", partial(bench.rankfold, *words))
    run.result = np.array([p[field] for p in sorted(run.result, key=lambda p: int(p["id"]))])
    return run


def compare_project(bench: Bench) -> Table:
    path = inputs.dictionary_matrix(bench)
    bench.rankfold("ingest", "matrix", "words", inputs.matrix_market(path))
    words = ["project", "words", "--center", f"--dimensions={DIMENSIONS}"]
    ours = time_points(bench, "coordinates", *words)
    peer = bench.median("PCA", partial(bench.peer, prepare_pca, path))
    return compare(
        f"{DIMENSIONS} principal components of a dictionary's tf-idf, {len(ours.result):,} rows",
        {"rankfold": ours, "`PCA`": peer},
        "variance kept",
        lambda found: f"{found.var(axis=0, dtype=float).sum():.6f}",
    )


def compare_cluster(bench: Bench) -> Table:
    path = inputs.events_matrix(bench, draws_per_user=50)
    bench.rankfold("ingest", "events", "events", inputs.events_csv(path))
    words = ["cluster", "events", "--of=users", f"--clusters={CLUSTERS}"]
    runs = {"rankfold": time_points(bench, "cluster", *words)}
    for name, settings in {
        "`TruncatedSVD` and `KMeans`, defaults": ("randomized", 1),
        "the same with ARPACK and 10 restarts": ("arpack", 10),
    }.items():
        runs[name] = bench.median(name, partial(bench.peer, prepare_clusters, path, *settings))
    points = directions(path, "arpack")

    def inertia(labels: np.ndarray) -> str:
        groups = (points[labels == label] for label in np.unique(labels))
        return f"{sum(len(group) * group.var(axis=0).sum() for group in groups):,.0f}"

    title = f"{CLUSTERS} clusters of {len(points):,} synthetic users"
    return compare(title, runs, "inertia (lower is better)", inertia)


def run(bench: Bench) -> Iterator[Table]:
    yield compare_regress(bench, "columns", 0)
    yield compare_regress(bench, "ill-conditioned columns", 100)
    yield compare_project(bench)
    yield compare_cluster(bench)
