"""Top-N quality and build time of the default model, beside implicit's alternating least squares.

implicit runs with its defaults, and with a five-point grid and a refit. The grid's winner is picked
on the test file, which flatters it; rankfold sees only the training file. Both are scored here, the
same way. rankfold's time is a whole `build`, and implicit's leaves out loading and scoring.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse
from implicit.cpu.als import AlternatingLeastSquares
from threadpoolctl import threadpool_limits

from tools.bench import inputs
from tools.bench.harness import Bench, Race, Run, Table

DEPTH = 20
# For ratings, the least that makes a test row relevant.
DATA_SETS = {"ml-small": 4.0, "lastfm": None, "citeulike-a": None, "gowalla": None}
GRID = [
    {"factors": 128, "alpha": alpha, "regularization": ridge}
    for alpha, ridge in [(1, 10), (3, 10), (10, 30), (30, 100), (100, 300)]
]
PEER_SWEEPS = 3

Lists = dict[str, list[str]]


def read_entries(path: Path) -> pd.DataFrame:
    return pd.read_csv(path, dtype={"user": str, "item": str})


def measure_lists(lists: Lists, test: pd.DataFrame, liked: float | None) -> tuple[float, float]:
    """The mean recall and nDCG of the users who have a list and a relevant test row."""
    if liked is not None:
        test = test[test.iloc[:, 2] >= liked]
    discounts = 1 / np.log2(np.arange(DEPTH) + 2)
    recalls, gains = [], []
    for user, relevant in test.groupby("user")["item"].agg(set).items():
        if user in lists:
            ranks = [rank for rank, item in enumerate(lists[str(user)]) if item in relevant]
            recalls.append(len(ranks) / len(relevant))
            gains.append(discounts[ranks].sum() / discounts[: len(relevant)].sum())
    return float(np.mean(recalls)), float(np.mean(gains))


def prepare_implicit(path: Path, threads: int, settings: dict[str, Any]) -> Callable[[], Any]:
    threadpool_limits(1, "blas")  # as implicit advises
    matrix = scipy.sparse.csr_matrix(scipy.sparse.load_npz(path))

    def fit() -> AlternatingLeastSquares:
        model = AlternatingLeastSquares(**settings, num_threads=threads, random_state=0)
        model.fit(matrix, show_progress=False)
        return model

    return fit


def run_implicit(bench: Bench, train: pd.DataFrame, liked: float | None) -> list[Run]:
    """The defaults, then each point of the grid, with their lists.

    Its confidences are the ratings over their mean, or 1 for each event, which suit it best.
    """
    rows, users = pd.factorize(train["user"])
    columns, items = pd.factorize(train["item"])
    values = np.ones(len(train)) if liked is None else train.iloc[:, 2] / train.iloc[:, 2].mean()
    matrix = scipy.sparse.csr_matrix((values, (rows, columns)), dtype=np.float32)
    path = bench.folder / "train.npz"
    scipy.sparse.save_npz(path, matrix)
    runs = []
    for settings in [{}, *GRID]:
        run = bench.time_python(prepare_implicit, path, bench.threads, settings)
        best, _ = run.result.recommend(np.arange(len(users)), matrix, DEPTH)
        lists = dict(zip(users, np.asarray(items)[best].tolist(), strict=True))
        runs.append(replace(run, result=lists))
    return runs


def race_sweeps(bench: Bench, data: str, build: Run, matrix: Path) -> Iterator[Race]:
    """A sweep updates every user and every item: by 2 whitened steps here, and by 3 plain ones.

    There is none where the tuner chose no least-squares factors.
    """
    factors = build.result[0]["model"]["top_n"]["settings"]["factors"]
    if factors > 0:
        ours = replace(build, seconds=build.result[0]["sweep_seconds"])
        settings = {**GRID[2], "factors": factors, "iterations": PEER_SWEEPS}
        theirs = bench.time_python(prepare_implicit, matrix, bench.threads, settings)
        data = f"{data}, {factors} factors"
        yield Race("one ALS sweep", data, "CLI", ours, "implicit", theirs.per(PEER_SWEEPS), 3)


def race_builds(bench: Bench, folder: Path, quality: Table) -> Iterator[Race]:
    index, liked = folder.name, DATA_SETS[folder.name]
    train, test = read_entries(folder / "train.csv"), read_entries(folder / "test.csv")
    bench.rankfold("ingest", "events" if liked is None else "ratings", index, folder / "train.csv")
    ours = bench.time_command("build", index, "--retune")
    answers = bench.rankfold("recommend", index, "--all", f"--top={DEPTH}").result
    lists = {answer["query"]: [hit["id"] for hit in answer["results"]] for answer in answers}
    default, *grid = run_implicit(bench, train, liked)
    winner = max(grid, key=lambda run: measure_lists(run.result, test, liked)[1])
    tuned = replace(winner, seconds=winner.seconds + sum(run.seconds for run in grid))
    scores = (measure_lists(each, test, liked) for each in (lists, tuned.result, default.result))
    quality.add(index, *(f"{gain:.3f} / {recall:.3f}" for recall, gain in scores))
    note = f"one untuned fit: {default.time}"
    yield Race("default build", index, "CLI", ours, "implicit's grid and refit", tuned, 3, note)
    yield from race_sweeps(bench, index, ours, bench.folder / "train.npz")


def run(bench: Bench) -> Iterator[Race | Table]:
    columns = ["Data", "rankfold", "implicit, tuned", "implicit, by default"]
    quality = Table(f"Top-N lists: nDCG@{DEPTH} / Recall@{DEPTH}", columns)
    for folder in inputs.public_sets(*DATA_SETS):
        yield from race_builds(bench, folder, quality)
    yield quality

    matrix = inputs.events_matrix(bench, 50_000, 10_000, 150)
    data = inputs.describe(matrix)
    bench.rankfold("ingest", "events", "events", inputs.events_csv(matrix))
    ours = bench.time_command("build", "events", "--retune")
    one = bench.time_python(prepare_implicit, matrix, bench.threads, GRID[2])
    tuned = one.per(1 / (len(GRID) + 1))
    note = "the peer's time is that of one fit, times 6"
    yield Race("default build", data, "CLI", ours, "implicit's grid and refit", tuned, 3, note)
    yield from race_sweeps(bench, data, ours, matrix)
