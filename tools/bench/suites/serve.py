"""Queries over HTTP under wrk: `rankfold serve` beside implicit, or LSA, behind FastAPI.

rankfold's cache is off, so that both sides compute every answer. The peer has the factors of
`--method svd`. wrk runs on the same processors. Memory is summed over a server's processes.
"""

import http.client
import json
import shutil
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

import numpy as np
import pandas as pd
import scipy.sparse

from tools.bench import inputs
from tools.bench.harness import BINARY, ROOT, Bench, Race, Run, Table, times_faster
from tools.bench.servers import peak_bytes, serving
from tools.bench.suites import queries

CONNECTIONS = 32
DRAWS = 100_000
# For each verb, the parameters of its requests.
Requests = dict[str, list[dict[str, Any]]]

WRK_SCRIPT = """
local requests = {}
function init(arguments)
  for path in io.lines(arguments[1]) do requests[#requests + 1] = wrk.format("GET", path) end
  math.randomseed(tonumber(arguments[2]))
end
function request() return requests[math.random(#requests)] end
function done(summary, latency)
  local failed = 0
  for _, count in pairs(summary.errors) do failed = failed + count end
  print(summary.duration / summary.requests, latency:percentile(99), failed)
end
"""


def check_answer(port: int, path: str) -> None:
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=60)
    connection.request("GET", path)
    answer = json.load(connection.getresponse())
    is_whole = "rating" in answer or len(answer["results"]) == 10
    if not is_whole or answer.get("basis", "model") != "model":
        raise RuntimeError(f"the server's answer is not from its model: {answer}")


def load(bench: Bench, port: int, paths: list[str]) -> Run:
    """The median of several runs, after one to warm up. Its result is the p99 in milliseconds."""
    (bench.folder / "paths.lua").write_text(WRK_SCRIPT)
    (bench.folder / "paths.txt").write_text("\n".join(paths))
    command = ["wrk", "--threads=1", f"--connections={CONNECTIONS}", "--duration=1s"]
    command += ["--script=paths.lua", f"http://127.0.0.1:{port}", "--", "paths.txt"]
    runs = []
    for seed in range(1 + bench.repeats):
        report = subprocess.check_output([*command, str(seed)], cwd=bench.folder, text=True)
        microseconds, p99, failed = map(float, report.splitlines()[-1].split())
        if failed:
            raise RuntimeError(f"{failed:.0f} requests like {paths[0]} failed")
        runs.append(Run(microseconds / 1e6, 0, p99 / 1000))
    return sorted(runs[1:], key=lambda run: run.seconds)[bench.repeats // 2]


def load_server(
    bench: Bench, command: list[str], requests: Requests, **environment: str
) -> dict[str, Run]:
    """Runs a server that takes --port, and loads it with each verb in turn."""
    runs = {}
    with serving(bench, command, **environment) as (port, process):
        for verb, parameters in requests.items():
            print(f"Loading {Path(command[0]).name}: {verb}", file=sys.stderr, flush=True)
            paths = [f"/v1/{verb}?{urlencode(each)}" for each in parameters]
            check_answer(port, paths[0])
            runs[verb] = replace(load(bench, port, paths), peak_bytes=peak_bytes(process))
    return runs


def load_ours(bench: Bench, index: Path, requests: Requests) -> dict[str, Run]:
    flags = ["--quiet", "--cache=0", f"--threads={bench.threads}"]
    return load_server(bench, [str(BINARY), "serve", str(index), *flags], requests)


def load_peer(bench: Bench, requests: Requests) -> dict[str, Run]:
    command = [sys.executable, "-m", "uvicorn", "tools.bench.implicit_app:app", f"--app-dir={ROOT}"]
    command += [f"--workers={bench.threads}", "--loop=uvloop", "--http=httptools"]
    command += ["--no-access-log", "--no-proxy-headers", "--log-level=warning"]
    return load_server(bench, command, requests, OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")


def race(verb: str, data: str, ours: Run, peer: str, theirs: Run, more: str = "") -> Race:
    rates = f"{1 / ours.seconds:,.0f} and {1 / theirs.seconds:,.0f} a second"
    note = f"{rates}, p99 {ours.result:.3g} and {theirs.result:.3g} ms{more}"
    return Race("daemon, a request", f"`{verb}`, {data}", "HTTP", ours, peer, theirs, 10, note)


def race_entries(bench: Bench, kind: str, path: Path, matrix: Any) -> Iterator[Race]:
    """`path` is a CSV file of the entries of `matrix`."""
    random = np.random.default_rng(bench.seed)
    users = random.choice(np.flatnonzero(np.diff(matrix.indptr)), DRAWS)
    items = random.choice(np.unique(matrix.indices), DRAWS)
    requests: Requests = {
        "recommend": [{"user": user} for user in users],
        "similar": [{"item": item} for item in items],
    }
    peer = "implicit and FastAPI"
    if kind == "ratings":
        requests = {"predict": [{"user": u, "item": i} for u, i in zip(users, items, strict=True)]}
        peer = "a numpy product and FastAPI"
    index = queries.build(bench, kind, path, method="svd", rank=queries.DIMENSIONS)
    queries.save_for_implicit(index, matrix.shape, bench.folder / "als.npz")
    scipy.sparse.save_npz(bench.folder / "matrix.npz", matrix, compressed=False)
    ours, theirs = load_ours(bench, index, requests), load_peer(bench, requests)
    bench.rankfold("build", index)
    default = load_ours(bench, index, dict(islice(requests.items(), 1)))
    shutil.rmtree(index)
    data = f"{kind}: {matrix.shape[0]:,} x {matrix.shape[1]:,}"
    for verb in requests:
        ratio = times_faster(default[verb], theirs[verb]) if verb in default else ""
        more = ratio and f"; default model: {ratio}"
        yield race(verb, data, ours[verb], peer, theirs[verb], more)


def race_search(bench: Bench, count: int | None) -> Race:
    documents, texts, words = queries.dictionary_queries(bench, count)
    index = queries.build(bench, "text", documents)
    queries.save_for_numpy(texts, bench.folder / "lsa.pickle")
    requests: Requests = {"search": [{"text": text} for text in words]}
    ours, theirs = load_ours(bench, index, requests)["search"], load_peer(bench, requests)["search"]
    (bench.folder / "lsa.pickle").unlink()
    return race("search", f"dictionary: {len(texts):,} entries", ours, "LSA and FastAPI", theirs)


def time_nothing(bench: Bench) -> Table:
    """What HTTP, the kernel and wrk take by themselves, which caps every speed-up."""
    with serving(bench, [str(BINARY), "serve", "empty", "--quiet"]) as (port, _):
        rate = 1 / load(bench, port, ["/healthz"]).seconds
    return Table(
        "The limit of HTTP", ["Route", "Requests a second"], [["/healthz", f"{rate:,.0f}"]]
    )


def run(bench: Bench) -> Iterator[Race | Table]:
    yield time_nothing(bench)
    # About the shapes of MovieLens 1M and 20M.
    for path in (inputs.events_matrix(bench, 6000, 3700, 280), inputs.events_matrix(bench)):
        matrix = scipy.sparse.load_npz(path)
        yield from race_entries(bench, "events", inputs.events_csv(path), matrix)
    for scale in (0.02, bench.scale / 2):
        path = inputs.ratings_set(replace(bench, scale=scale)) / "train.csv"
        table = pd.read_csv(path)
        matrix = scipy.sparse.csr_array((table.rating, (table.user, table.item)), dtype="f")
        yield from race_entries(bench, "ratings", path, matrix)
    for count in (5000, None):
        yield race_search(bench, count)
