"""Predicted ratings by rankfold and Surprise, on the public sets in RANKFOLD_DATA.

rankfold's time is its whole `build`: starting up, reading the index, fitting the ratings, tuning
the top-N model and saving. Surprise's is `fit` alone, with default settings; it uses one thread.
Every test row counts, those of unknown users and items too.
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
import surprise

from tools.bench.harness import Bench, Run, Table, times_faster

SETS = ["ml-small", "movietweetings", "filmtrust"]
PEERS: dict[str, Callable[[], Any]] = {
    "Surprise, biases only": partial(surprise.BaselineOnly, verbose=False),
    "Surprise SVD": partial(surprise.SVD, random_state=0),
    "Surprise SVD++": partial(surprise.SVDpp, random_state=0, cache_ratings=True),
}
# Nine tenths of a normal distribution lie within this many standard deviations.
NINETY_PERCENT = 1.645


def read_ratings(path: Path) -> pd.DataFrame:
    return pd.read_csv(path, dtype={"user": str, "item": str})


def prepare_peer(name: str, folder: Path) -> Callable[[], Any]:
    train = read_ratings(folder / "train.csv")
    reader = surprise.Reader(rating_scale=(train.rating.min(), train.rating.max()))
    return partial(
        PEERS[name]().fit, surprise.Dataset.load_from_df(train, reader).build_full_trainset()
    )


def time_peer(bench: Bench, name: str, folder: Path, test: pd.DataFrame) -> Run:
    run = bench.median(name, partial(bench.peer, prepare_peer, name, folder))
    ratings = [run.result.predict(row.user, row.item).est for row in test.itertuples()]
    return replace(run, result=pd.DataFrame({"rating": ratings}))


def time_rankfold(bench: Bench, folder: Path) -> Run:
    index = folder.name
    bench.rankfold("ingest", "ratings", index, folder / "train.csv")
    run = bench.median("rankfold", partial(bench.rankfold, "build", index, "--retune"))
    answers = bench.rankfold("predict", index, f"--pairs={folder / 'test.csv'}").result
    return replace(run, result=pd.DataFrame(answers))


def compare(bench: Bench, folder: Path) -> Table:
    test = read_ratings(folder / "test.csv")
    runs = {"rankfold": time_rankfold(bench, folder)}
    runs |= {name: time_peer(bench, name, folder, test) for name in PEERS}
    table = Table(
        f"Predicted ratings on {folder.name}",
        ["", "RMSE", "MAE", "within the 90% interval", "seconds", "rankfold's speed-up", "memory"],
    )
    for name, run in runs.items():
        misses = (run.result.rating - test.rating).abs()
        held = "-"
        if "stddev" in run.result:
            held = f"{np.mean(misses <= NINETY_PERCENT * run.result.stddev):.1%}"
        rmse, mae = f"{np.sqrt(np.mean(misses**2)):.4f}", f"{misses.mean():.4f}"
        table.add(
            name, rmse, mae, held, run.seconds, times_faster(runs["rankfold"], run), run.memory
        )
    return table


def run(bench: Bench) -> Iterator[Table]:
    data = os.environ.get("RANKFOLD_DATA")
    for name in SETS:
        if data and Path(data, name).is_dir():
            yield compare(bench, Path(data, name).resolve())
        else:
            print(f"Skipping the ratings of {name}: it is not in RANKFOLD_DATA", file=sys.stderr)
