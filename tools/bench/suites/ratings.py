"""Predicted ratings by rankfold, Surprise and cmfrec.

rankfold's time is its whole `build`: starting up, reading the index, fitting the ratings, tuning
the top-N model, fitting it and saving. Only the first fit has a match in a peer's `fit`, so it
also has a row alone. Peers have default settings; Surprise uses one thread. Every test row counts,
those of unknown users and items too.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import rankfold
import surprise
from cmfrec import CMF

from tools.bench import inputs
from tools.bench.harness import Bench, Race, Table, times_faster

SETS = ["ml-small", "movietweetings", "filmtrust"]
SURPRISES: dict[str, Callable[[], Any]] = {
    "Surprise, biases": partial(surprise.BaselineOnly, verbose=False),
    "Surprise SVD": partial(surprise.SVD, random_state=0),
    "Surprise SVD++": partial(surprise.SVDpp, random_state=0, cache_ratings=True),
}
# Nine tenths of a normal distribution lie within this many standard deviations.
NINETY_PERCENT = 1.645


def read_ratings(path: Path) -> pd.DataFrame:
    return pd.read_csv(path, dtype={"user": str, "item": str})


def prepare_surprise(name: str, folder: Path) -> Callable[[], Any]:
    train = read_ratings(folder / "train.csv")
    reader = surprise.Reader(rating_scale=(train.rating.min(), train.rating.max()))
    return partial(
        SURPRISES[name]().fit, surprise.Dataset.load_from_df(train, reader).build_full_trainset()
    )


def prepare_cmfrec(folder: Path, threads: int) -> Callable[[], Any]:
    train = read_ratings(folder / "train.csv").set_axis(["UserId", "ItemId", "Rating"], axis=1)
    return partial(CMF(nthreads=threads, verbose=False).fit, train)


def surprise_predictions(model: Any, test: pd.DataFrame) -> Callable[[], list[float]]:
    return lambda: [model.predict(row.user, row.item).est for row in test.itertuples()]


def cmfrec_predictions(model: Any, test: pd.DataFrame) -> Callable[[], Any]:
    return lambda: model.predict(test.user, test.item).clip(test.rating.min(), test.rating.max())


def our_predictions(index: Path, test: pd.DataFrame) -> Callable[[], Any]:
    opened = rankfold.Index(index)
    return lambda: opened.predict(test.user, test.item)


def one_by_one(model: Any, test: pd.DataFrame) -> Callable[[], Any]:
    predict = rankfold.Index(model).predict if isinstance(model, Path) else model.predict
    pairs = list(zip(test.user, test.item, strict=True))
    predict(*pairs[0])
    return lambda: len([predict(*pair) for pair in pairs])


def compare(bench: Bench, folder: Path, quality: Table, surprises: list[str]) -> Iterator[Race]:
    index, test = folder.name, read_ratings(folder / "test.csv")

    def error(ratings: Any) -> str:
        return f"{np.sqrt(np.mean((ratings - test.rating) ** 2)):.3f}"

    (stored,) = bench.rankfold("ingest", "ratings", index, folder / "train.csv").result
    data = index if index in SETS else f"{stored['read']:,} synthetic"
    build = bench.time_command("build", index, "--retune")
    ours = bench.time_python(our_predictions, bench.folder / index, test)
    fits = {name: bench.time_python(prepare_surprise, name, folder) for name in surprises}
    errors = {name: error(surprise_predictions(fits[name].result, test)()) for name in fits}
    fits["cmfrec"] = bench.time_python(prepare_cmfrec, folder, bench.threads)
    theirs = bench.time_python(cmfrec_predictions, fits["cmfrec"].result, test)
    errors["cmfrec"] = error(theirs.result)

    held = np.abs(ours.result.rating - test.rating) <= NINETY_PERCENT * ours.result.stddev
    others = (errors.get(name, "") for name in [*SURPRISES, "cmfrec"])
    quality.add(data, error(ours.result.rating), *others, f"{held.mean():.1%}")
    for name in surprises[-1:]:
        yield Race("ratings build", data, "CLI", build, name, fits[name], 20)
    yield Race("ratings build", data, "CLI", build, "cmfrec", fits["cmfrec"])
    alone = replace(build, seconds=build.result[0]["rating_seconds"])
    note = "".join(f"beside SVD++: {times_faster(alone, fits[name])}" for name in surprises[-1:])
    yield Race("its ratings model alone", data, "CLI", alone, "cmfrec", fits["cmfrec"], note=note)
    yield Race("`predict`, many", f"{data}, {len(test):,} pairs", "Python", ours, "cmfrec", theirs)
    if index == SETS[0]:
        peer, some = "Surprise SVD", test.sample(1000, random_state=bench.seed)
        ours = bench.time_python(one_by_one, bench.folder / index, some).per(len(some))
        theirs = bench.time_python(one_by_one, fits[peer].result, some).per(len(some))
        yield Race("`predict`, one pair", data, "Python", ours, peer, theirs)


def run(bench: Bench) -> Iterator[Race | Table]:
    columns = ["Data", "rankfold", *SURPRISES, "cmfrec", "Within rankfold's 90% interval"]
    quality = Table("Predicted ratings: RMSE", columns)
    for folder in inputs.public_sets(*SETS):
        yield from compare(bench, folder, quality, list(SURPRISES))
    # Surprise would take hours here.
    yield from compare(bench, inputs.ratings_set(bench), quality, [])
    yield quality
