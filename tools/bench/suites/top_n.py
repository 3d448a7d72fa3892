"""Top-N quality and build time of the default model, beside implicit's alternating least squares.

implicit runs with its defaults, and with a five-point grid and a refit. The grid's winner is picked
on the test file, which flatters it; rankfold sees only the training file. Both are scored here, the
same way. rankfold's time is a whole `build`, and implicit's leaves out loading and scoring.
"""

import os
import sys
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse
from implicit.cpu.als import AlternatingLeastSquares
from threadpoolctl import threadpool_limits

from tools.bench import inputs
from tools.bench.harness import Bench, Run, Table, times_faster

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
        fit = partial(bench.peer, prepare_implicit, path, bench.threads, settings)
        run = bench.median(f"implicit {settings}", fit)
        best, _ = run.result.recommend(np.arange(len(users)), matrix, DEPTH)
        lists = dict(zip(users, np.asarray(items)[best].tolist(), strict=True))
        runs.append(replace(run, result=lists))
    return runs


def run_rankfold(bench: Bench, folder: Path, liked: float | None) -> Run:
    index = folder.name
    bench.rankfold("ingest", "events" if liked is None else "ratings", index, folder / "train.csv")
    run = bench.median("rankfold", partial(bench.rankfold, "build", index, "--retune"))
    answers = bench.rankfold("recommend", index, "--all", f"--top={DEPTH}").result
    lists = {answer["query"]: [hit["id"] for hit in answer["results"]] for answer in answers}
    return replace(run, result=lists)


def compare_quality(bench: Bench, folder: Path, liked: float | None) -> Table:
    train, test = read_entries(folder / "train.csv"), read_entries(folder / "test.csv")
    ours = run_rankfold(bench, folder, liked)
    default, *grid = run_implicit(bench, train, liked)
    winner = max(grid, key=lambda run: measure_lists(run.result, test, liked)[1])
    tuned = replace(winner, seconds=winner.seconds + sum(run.seconds for run in grid))
    table = Table(
        f"Top-N on {folder.name}: {len(train):,} entries",
        ["", f"Recall@{DEPTH}", f"nDCG@{DEPTH}", "seconds", "rankfold's speed-up", "memory"],
    )
    runs = {"rankfold": ours, "implicit, defaults": default, "implicit, grid and refit": tuned}
    for name, run in runs.items():
        quality = measure_lists(run.result, test, liked)
        table.add(name, *quality, run.seconds, times_faster(ours, run), run.memory)
    return table


def compare_sweeps(bench: Bench) -> Table:
    """A sweep updates every user and every item: by 2 whitened steps here, and by 3 plain ones."""
    path = inputs.events_matrix(bench)
    bench.rankfold("ingest", "events", "events", inputs.events_csv(path))
    build = bench.median("rankfold", partial(bench.rankfold, "build", "events", "--retune"))
    result = build.result[0]
    factors = result["model"]["top_n"]["settings"]["factors"]
    table = Table(
        f"Top-N on {result['entries']:,} synthetic events, with {factors} least-squares factors",
        ["", "seconds", "rankfold's speed-up", "memory"],
    )
    table.add("rankfold, a whole build with tuning", build.seconds, "", build.memory)
    if factors > 0:
        ours = replace(build, seconds=result["sweep_seconds"])
        settings = {**GRID[2], "factors": factors, "iterations": PEER_SWEEPS}
        fit = partial(bench.peer, prepare_implicit, path, bench.threads, settings)
        theirs = bench.median("implicit", fit)
        theirs.seconds /= PEER_SWEEPS
        table.add("rankfold, one sweep", ours.seconds, "", "")
        table.add("implicit, one sweep", theirs.seconds, times_faster(ours, theirs), theirs.memory)
    return table


def run(bench: Bench) -> Iterator[Table]:
    data = os.environ.get("RANKFOLD_DATA")
    for name, liked in DATA_SETS.items():
        if data and (Path(data) / name).is_dir():
            yield compare_quality(bench, Path(data).resolve() / name, liked)
        else:
            print(f"Skipping {name}, which is not under RANKFOLD_DATA", file=sys.stderr)
    yield compare_sweeps(bench)
