"""regress, project and cluster beside pandas, numpy and scikit-learn.

Beside a command, the peer too reads a file and writes its answer as text, though its time leaves
out starting Python. Beside a Python call, both sides start and end in memory.
"""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import rankfold
import scipy.sparse
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA, TruncatedSVD
from sklearn.preprocessing import normalize

from tools.bench import inputs
from tools.bench.harness import Bench, Race

DIMENSIONS = 20
CLUSTERS = 50
Work = Callable[[], np.ndarray]


def prepare_pandas(path: Path) -> Work:
    def fit() -> np.ndarray:
        frame = pd.read_csv(path)
        target = frame.pop("y")
        frame.insert(0, "intercept", 1.0)
        return np.linalg.lstsq(frame.to_numpy(), target.to_numpy())[0]

    return fit


def prepare_lstsq(path: Path, lstsq: Callable[..., Any]) -> Work:
    frame = pd.read_csv(path)
    y, x = frame.pop("y").to_numpy(), np.ascontiguousarray(frame)
    return lambda: lstsq(x, y)[0]


def race_regress(bench: Bench, rows: int, offset: float) -> Iterator[Race]:
    """An offset makes the columns nearly parallel."""

    def write(path: Path) -> None:
        random = np.random.default_rng(bench.seed)
        x = random.normal(offset, size=(rows, 20))
        y = x @ random.normal(size=20) + random.normal(size=rows)
        header = ",".join([*(f"x{j}" for j in range(20)), "y"])
        np.savetxt(path, np.column_stack([x, y]), "%.6f", ",", header=header, comments="")

    def agreement(found: Any, wanted: np.ndarray) -> str:
        return f"coefficients agree to {np.abs(found / wanted - 1).max():.0e}"

    path = inputs.cached(f"table-{rows}-offset{offset:g}-seed{bench.seed}.csv", write)
    data = f"{rows:,} x 20{', ill-conditioned' if offset else ''}"
    ours = bench.time_command("regress", path, "--target=y")
    theirs = bench.time_python(prepare_pandas, path)
    note = agreement(ours.result[0]["coefficients"], theirs.result)
    yield Race("`regress`", data, "CLI", ours, "pandas and `lstsq`", theirs, note=note)
    ours = bench.time_python(prepare_lstsq, path, rankfold.lstsq)
    theirs = bench.time_python(prepare_lstsq, path, np.linalg.lstsq)
    note = agreement(ours.result, theirs.result)
    yield Race("`regress`", data, "Python", ours, "`lstsq`", theirs, note=note)


def printed(answer: np.ndarray, folder: Path) -> np.ndarray:
    """This is the quickest way to text that numpy and pandas have."""
    pd.DataFrame(answer).to_json(folder / "answer.json", orient="values")
    return answer


def prepare_pca(path: Path, folder: Path) -> Work:
    model = PCA(DIMENSIONS, random_state=0)
    return lambda: printed(model.fit_transform(scipy.sparse.load_npz(path)), folder)


def by_id(points: list[dict[str, Any]], field: str) -> np.ndarray:
    return np.array([point[field] for point in sorted(points, key=lambda point: int(point["id"]))])


def race_project(bench: Bench, name: str, path: Path) -> Race:
    rankfold.Index(bench.folder / name, "matrix").ingest(scipy.sparse.load_npz(path))
    ours = bench.time_command("project", name, "--center", f"--dimensions={DIMENSIONS}")
    theirs = bench.time_python(prepare_pca, path, bench.folder)
    found = (by_id(ours.result, "coordinates"), theirs.result)
    note = "variance kept {:.5g}; {:.5g}".format(*(x.var(axis=0, dtype=float).sum() for x in found))
    data = f"{name}: {inputs.describe(path)}, {DIMENSIONS} components"
    return Race("`project`", data, "CLI", ours, "`PCA`", theirs, note=note)


def directions(path: Path, algorithm: str) -> np.ndarray:
    svd = TruncatedSVD(CLUSTERS, algorithm=algorithm, random_state=0)
    return normalize(svd.fit_transform(scipy.sparse.load_npz(path)))


def prepare_clusters(path: Path, folder: Path) -> Work:
    means = KMeans(CLUSTERS, random_state=0)
    return lambda: printed(means.fit_predict(directions(path, "randomized")), folder)


def race_cluster(bench: Bench, name: str, path: Path) -> Race:
    index = f"{name}-users"
    rankfold.Index(bench.folder / index, "events").ingest(scipy.sparse.load_npz(path))
    ours = bench.time_command("cluster", index, "--of=users", f"--clusters={CLUSTERS}")
    theirs = bench.time_python(prepare_clusters, path, bench.folder)
    points = directions(path, "arpack")

    def inertia(labels: np.ndarray) -> float:
        groups = (points[labels == label] for label in np.unique(labels))
        return float(sum(len(group) * group.var(axis=0).sum() for group in groups))

    note = f"inertia {inertia(by_id(ours.result, 'cluster')):,.0f}; {inertia(theirs.result):,.0f}"
    data = f"{name}: {inputs.describe(path)}, {CLUSTERS} clusters"
    return Race("`cluster`", data, "CLI", ours, "`TruncatedSVD` and `KMeans`", theirs, note=note)


def run(bench: Bench) -> Iterator[Race]:
    large = round(2_000_000 * bench.scale)
    for rows, offset in ((50_000, 0), (large, 0), (large, 100)):
        yield from race_regress(bench, rows, offset)
    matrices = {
        folder.name: inputs.public_matrix(folder) for folder in inputs.public_sets("citeulike-a")
    }
    matrices["events"] = inputs.events_matrix(bench, draws_per_user=50)
    yield race_project(bench, "dictionary", inputs.dictionary_matrix(bench))
    for race in (race_project, race_cluster):
        for name, path in matrices.items():
            yield race(bench, name, path)
