"""Recommendations over HTTP under wrk: `rankfold serve` beside implicit behind FastAPI.

rankfold's cache is off, so that both sides compute every answer.
"""

import http.client
import json
import os
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import scipy.sparse

from tools.bench import inputs
from tools.bench.harness import BINARY, ROOT, Bench, Table

DIMENSIONS = 64
CONNECTIONS = 32
SECONDS = 3
# Users, items and draws for each user: about the shapes of MovieLens 1M and 20M.
SHAPES = [(6000, 3700, 280), (138_000, 27_000, 212)]

# Each request is for a user drawn at random.
WRK_SCRIPT = """
local requests = {}
function init(arguments)
  for user = 1, tonumber(arguments[1]) do
    requests[user] = wrk.format("GET", "/v1/recommend?user=" .. (user - 1))
  end
end
function request() return requests[math.random(#requests)] end
function done(summary, latency)
  local failed = 0
  for _, count in pairs(summary.errors) do failed = failed + count end
  print(summary.requests / summary.duration * 1e6, latency:percentile(50), latency:percentile(99),
        failed)
end
"""


@dataclass(order=True)
class Load:
    per_second: float
    median_ms: float
    p99_ms: float


def fit_als(matrix: Path, folder: Path) -> Callable[[], None]:
    from implicit.cpu.als import AlternatingLeastSquares
    from threadpoolctl import threadpool_limits

    threadpool_limits(1, "blas")  # as implicit asks

    def fit() -> None:
        model = AlternatingLeastSquares(factors=DIMENSIONS, iterations=3, random_state=1)
        model.fit(scipy.sparse.csr_matrix(scipy.sparse.load_npz(matrix)), show_progress=False)
        model.save(folder / "als.npz")

    return fit


def answers(port: int) -> bool:
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=60)
    try:
        connection.request("GET", "/v1/recommend?user=0")
        answer = json.load(connection.getresponse())
    except ConnectionError:
        return False
    if len(answer["results"]) != 10 or answer.get("basis", "model") != "model":
        raise RuntimeError(f"the server's answer is not from its model: {answer}")
    return True


@contextmanager
def serving(bench: Bench, command: list[str], **environment: str) -> Iterator[int]:
    """Runs a server that takes --port, and yields the port once it answers."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    server = subprocess.Popen(
        [*command, f"--port={port}"],
        cwd=bench.folder,
        env={**os.environ, "RANKFOLD_API_KEY": "", "RANKFOLD_QUERY_KEY": "", **environment},
        stdout=subprocess.DEVNULL,
    )
    try:
        while not answers(port):
            if server.poll() is not None:
                raise RuntimeError(f"{command[0]} ended before it answered")
            time.sleep(0.2)
        yield port
    finally:
        server.terminate()
        server.wait()


def measure(bench: Bench, label: str, port: int, users: int) -> Load:
    """The median of several runs of wrk, after one that warms the server up."""
    print(f"Loading {label}", file=sys.stderr, flush=True)
    (bench.folder / "users.lua").write_text(WRK_SCRIPT)
    command = ["wrk", "--threads=1", f"--connections={CONNECTIONS}", f"--duration={SECONDS}s"]
    command += ["--script=users.lua", f"http://127.0.0.1:{port}", "--", str(users)]
    loads = []
    for _ in range(1 + bench.repeats):
        report = subprocess.check_output(command, cwd=bench.folder, text=True)
        per_second, median, p99, failed = map(float, report.splitlines()[-1].split())
        if failed:
            raise RuntimeError(f"{failed:.0f} requests to {label} failed")
        loads.append(Load(per_second, median / 1000, p99 / 1000))
    return sorted(loads[1:])[bench.repeats // 2]


def load_implicit(bench: Bench, matrix: Path, users: int) -> Load:
    bench.peer(fit_als, matrix, bench.folder)
    (bench.folder / "matrix.npz").unlink(missing_ok=True)
    (bench.folder / "matrix.npz").symlink_to(matrix)
    command = [sys.executable, "-m", "uvicorn", "tools.bench.implicit_app:app", f"--app-dir={ROOT}"]
    command += [f"--workers={bench.threads}", "--loop=uvloop", "--http=httptools"]
    command += ["--no-access-log", "--no-proxy-headers", "--log-level=warning"]
    with serving(bench, command, OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1") as port:
        return measure(bench, "implicit", port, users)


def run(bench: Bench) -> Iterator[Table]:
    for shape in SHAPES:
        matrix = inputs.events_matrix(bench, *shape)
        users, items = scipy.sparse.load_npz(matrix).shape
        title = f"Top 10 over HTTP: {users:,} users, {items:,} items, {CONNECTIONS} connections"
        table = Table(title, ["server", "dimensions", "requests/s", "median ms", "p99 ms", "ratio"])
        peer = load_implicit(bench, matrix, users)
        rows = [("implicit ALS, FastAPI, uvicorn", DIMENSIONS, peer)]

        bench.rankfold("ingest", "events", "index", inputs.events_csv(matrix), "--replace")
        for label, flags in [
            ("rankfold, svd", ["--method=svd", f"--rank={DIMENSIONS}"]),
            ("rankfold, default", []),
        ]:
            (built,) = bench.rankfold("build", "index", *flags).result
            command = [
                str(BINARY),
                "serve",
                "index",
                "--quiet",
                "--cache=0",
                f"--threads={bench.threads}",
            ]
            with serving(bench, command) as port:
                load = measure(bench, label, port, users)
            rows.append((label, built["model"]["dimensions"], load))

        for label, dimensions, load in rows:
            rate, ratio = f"{load.per_second:,.0f}", f"{load.per_second / peer.per_second:.1f}x"
            table.add(label, dimensions, rate, load.median_ms, load.p99_ms, ratio)
        yield table
