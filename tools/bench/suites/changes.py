"""Queries with 100,000 changed rows since the model, beside the same queries after a rebuild."""

import http.client
import json
import shutil
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any
from urllib.parse import urlencode, urlsplit

import numpy as np
import pandas as pd

from tools.bench import inputs
from tools.bench.harness import BINARY, Bench, Run, Table

CHANGES = 100_000
ITEMS = 10_000
# A verb, and its options for the nth query.
Query = tuple[str, Callable[[int], dict[str, str]]]
Asker = Callable[[str, dict[str, str]], object]

RECOMMEND: Query = ("recommend", lambda n: {"user": str(7 * n)})
PREDICT: Query = ("predict", lambda n: {"user": str(7 * n), "item": str(n)})
WORDS = ["sailing", "vessel", "small", "bird", "mineral", "disease", "music", "church", "water"]
SEARCH: Query = ("search", lambda n: {"text": f"{WORDS[n % 9]} {WORDS[n // 9 % 9]} plant"})


def similar(subject: str) -> Query:
    return "similar", lambda n: {subject: str(7 * n)}


QUERIES = {
    "events": [RECOMMEND, similar("item"), similar("user")],
    "ratings": [RECOMMEND, PREDICT],
    "matrix": [similar("row"), PREDICT],
    "text": [SEARCH, similar("doc")],
}


def write_entries(bench: Bench, kind: str, changes: int) -> list[str]:
    """Of the changes, 80% are old rows with an entry more, and the rest new rows. A tenth of
    them name one of 500 new columns. Returns rows to delete."""
    old, random = round(0.8 * changes), np.random.default_rng(bench.seed)
    entries = inputs.draw_events(changes, ITEMS, 16, bench.seed).tocoo()
    names = ["row", "column"] if kind == "matrix" else ["user", "item"]
    table = pd.DataFrame(dict(zip(names, entries.coords, strict=True)))
    table["value"] = 1 if kind == "events" else random.integers(1, 6, len(table))
    rows = table[names[0]]
    latest = ~rows.duplicated(keep="last")
    renamed = latest & (random.random(len(table)) < 0.1)
    table.loc[renamed, names[1]] = ITEMS + random.integers(500, size=renamed.sum(), dtype=np.int32)
    table[~latest & (rows < old)].to_csv(bench.folder / "first.csv", index=False)
    # The rows of a matrix are replaced whole.
    table[latest | (rows >= old) | (kind == "matrix")].to_csv(
        bench.folder / "then.csv", index=False
    )
    return [f"--{names[0]}={7 * n + 1}" for n in range(changes // 100)]


def write_documents(bench: Bench, changes: int) -> list[str]:
    """The changes are new documents. Returns documents to delete."""
    with open(inputs.dictionary_documents(bench), encoding="utf-8") as file:
        lines = list(islice(file, round(1.25 * changes)))
    (bench.folder / "first.jsonl").write_text("".join(lines[::5]), encoding="utf-8")
    del lines[::5]
    (bench.folder / "then.jsonl").write_text("".join(lines), encoding="utf-8")
    return [f"--doc={7 * n + 1}" for n in range(changes // 100)]


@contextmanager
def by_command(bench: Bench, index: Path) -> Iterator[Asker]:
    def ask(verb: str, options: dict[str, str]) -> None:
        words = [
            value if name == "text" else f"--{name}={value}" for name, value in options.items()
        ]
        command = [BINARY, verb, index, *words, "--quiet", f"--threads={bench.threads}"]
        subprocess.run(list(map(str, command)), check=True, stdout=subprocess.DEVNULL)

    yield ask


@contextmanager
def by_python(bench: Bench, index: Path) -> Iterator[Asker]:
    import rankfold

    opened: Any = rankfold.Index(index, threads=bench.threads)
    yield lambda verb, options: getattr(opened, verb)(**options)


@contextmanager
def by_http(bench: Bench, index: Path) -> Iterator[Asker]:
    flags = ["--port=0", "--cache=0", "--read-only", "--quiet", "--format=json"]
    command = [str(BINARY), "serve", str(index), *flags, f"--threads={bench.threads}"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, env={}) as server:
        try:
            assert server.stdout is not None
            url = urlsplit(json.loads(server.stdout.readline())["url"])
            connection = http.client.HTTPConnection(url.netloc)

            def ask(verb: str, options: dict[str, str]) -> None:
                connection.request("GET", f"/v1/{verb}?{urlencode(options)}")
                if b"error" in (body := connection.getresponse().read())[:8]:
                    raise RuntimeError(body.decode())

            yield ask
            connection.close()
        finally:
            server.terminate()


def medians(askers: list[Asker], query: Query, count: int) -> list[float]:
    """They take turns, so that a busy moment slows both."""
    seconds: list[list[float]] = [[] for _ in askers]
    for n in range(count):
        for ask, own in zip(askers, seconds, strict=True):
            start = time.perf_counter()
            ask(query[0], query[1](n))
            own.append(time.perf_counter() - start)
    return [statistics.median(own) for own in seconds]


def run(bench: Bench) -> Iterator[Table]:
    changes = round(CHANGES * bench.scale)
    ways = {"CLI": (by_command, 11), "Python": (by_python, 81), "HTTP": (by_http, 81)}
    queries = Table(
        f"A query with {changes:,} changed rows, and its time over that after a rebuild",
        ["kind", "query", *ways],
    )
    writes = Table(
        "Writing those changes", ["kind", "without a model", "with a model", "the rebuild"]
    )
    for kind, asked in QUERIES.items():
        text = kind == "text"
        deleted = write_documents(bench, changes) if text else write_entries(bench, kind, changes)
        changed, rebuilt = bench.folder / f"{kind}-changed", bench.folder / f"{kind}-rebuilt"
        first, then = (name + (".jsonl" if text else ".csv") for name in ("first", "then"))
        bench.rankfold("ingest", kind, changed, first)
        shutil.copytree(changed, rebuilt)
        build = partial(bench.rankfold, "build", "--rank=64")
        build(changed)
        ingests = [bench.rankfold("ingest", kind, index, then) for index in (rebuilt, changed)]
        bench.rankfold("delete", changed, *deleted)
        # The data grows too little for a rebuild to tune afresh, so both have the same settings.
        shutil.rmtree(rebuilt)
        shutil.copytree(changed, rebuilt)
        writes.add(kind, *(one.time for one in (*ingests, build(rebuilt))))

        cells: list[list[str]] = [[] for _ in asked]
        for way, count in ways.values():
            with ExitStack() as stack:
                askers = [stack.enter_context(way(bench, index)) for index in (changed, rebuilt)]
                for query, own in zip(asked, cells, strict=True):
                    before, after = medians(askers, query, count)
                    own.append(f"{Run(before, 0).time}, {before / after:.2f}x")
        for (verb, options), own in zip(asked, cells, strict=True):
            queries.add(kind, f"{verb} by {' and '.join(options(0))}", *own)
    yield queries
    yield writes
