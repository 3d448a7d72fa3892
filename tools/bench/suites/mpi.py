"""Builds on MPI: their speed beside threads, their memory, and the cost model of docs/scaling.md.

Every process runs on this machine, and they talk through shared memory. Times are of the whole
command, with mpirun's start.
"""

import json
import re
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import scipy.optimize
import scipy.sparse

from tools.bench import inputs
from tools.bench.harness import BINARY, Bench, Table

# Naming the layer for shared memory and TCP spares Open MPI its search for a cluster's fabric.
MPIRUN = ["mpirun", "--allow-run-as-root", "--oversubscribe", "--mca", "pml", "ob1"]
MPI_BINARY = BINARY.with_name("rankfold-mpi")
# Writes each process's peak memory to a file of its own.
TIMED = ["sh", "-c", 'exec time --format=%M --output=peak-${OMPI_COMM_WORLD_RANK:-0} "$@"', "-"]
STAGE = re.compile(r"^([a-z ]+): ([\d.]+) s(?:, (\d+) bytes sent)?$", re.MULTILINE)
SVD, BEST = "--method=svd", "--method=best"
# Users, items and draws for each user: a base, and one with more of each.
SHAPES = [
    (100_000, 10_000, 40),
    (100_000, 10_000, 120),
    (400_000, 10_000, 18),
    (100_000, 50_000, 40),
]


@dataclass
class Build:
    seconds: float
    peaks: list[int]
    result: dict[str, Any]
    stage_seconds: dict[str, float]
    stage_bytes: dict[str, int]  # that process 0 sent


@dataclass
class Work:
    """The sizes that the cost of a build of events follows."""

    users: float
    items: float
    entries: float
    additions: float  # to the neighbours' sums
    processes: int = 1
    rank: int = 128
    products: int = 0
    factors: int = 0

    @property
    def away(self) -> float:
        """The share of anything that other processes hold."""
        return 1 - 1 / self.processes

    @property
    def sample(self) -> float:
        """The entries that tuning works on."""
        return min(self.entries, max(3e6, 40 * self.items))

    @property
    def side(self) -> float:
        return min(self.users, self.items)


@dataclass
class Term:
    stage: str
    units: Callable[[Work], float]  # of work, by all processes together
    sent: Callable[[Work], float]  # bytes, by process 0
    is_shared: bool = True  # or else process 0 does all of it


TERMS = [
    Term(
        "loading",
        lambda w: w.entries + 20 * w.users,
        lambda w: w.away * (2.3 * w.entries / w.processes + (16 + 4 * w.processes) * w.users),
    ),
    Term(
        "tuning",
        lambda w: w.sample + 40 * w.items,
        lambda w: w.away * (8 * w.entries / w.processes + 50_000 * w.items),
    ),
    Term(
        "decomposing",
        lambda w: (w.products + 2 * w.rank) * (w.entries + w.side * (60 + w.rank / 3)) / 16,
        lambda w: w.away * (8 * w.side * w.products + 24 * w.items * w.rank),
    ),
    Term(
        "least squares",
        lambda w: w.factors * (w.entries + (w.users + w.items) * w.factors / 16),
        lambda w: w.away * 4 * w.factors * (2 * w.users + 3 * w.items),
    ),
    Term(
        "neighbours",
        lambda w: w.additions + 10 * w.entries,
        lambda w: w.away * 8 * w.additions / w.processes,
    ),
    Term("placing users", lambda w: w.entries + 20 * w.users, lambda _: 0),
    Term("publishing", lambda w: 64 * w.users + w.rank * w.items, lambda _: 0, is_shared=False),
]
HUGE = Work(1e8, 1e6, 1e10, 32e10 + 2e5 * 1e6, processes=32, factors=128)


def build(bench: Bench, index: str, method: str, processes: int, threads: int) -> Build:
    print(f"Building {index} {method} on {processes} x {threads} threads", file=sys.stderr)
    program = [*MPIRUN, "-n", processes, *TIMED, MPI_BINARY] if processes > 1 else [*TIMED, BINARY]
    words = ["build", index, method, "--retune", f"--threads={threads}", "--verbose"]
    command = [*map(str, program), *words, "--format=json"]
    start = time.perf_counter()
    done = subprocess.run(command, cwd=bench.folder, capture_output=True, text=True, check=True)
    seconds = time.perf_counter() - start
    stages = STAGE.findall(done.stderr)  # of two with one name, the later counts
    return Build(
        seconds,
        [int((bench.folder / f"peak-{p}").read_text()) * 1024 for p in range(processes)],
        json.loads(done.stdout),
        {name: float(took) for name, took, _ in stages},
        {name: int(sent or 0) for name, _, sent in stages},
    )


def race(bench: Bench, index: str, method: str) -> tuple[Build, Build]:
    """One process with two threads, and two with one: the median of each, as they take turns."""
    pairs = [
        (build(bench, index, method, 1, 2), build(bench, index, method, 2, 1))
        for _ in range(bench.repeats)
    ]
    threaded, shared = (
        sorted(runs, key=lambda run: run.seconds)[len(runs) // 2]
        for runs in zip(*pairs, strict=True)
    )
    return threaded, shared


def ingest_events(bench: Bench, matrix: Path) -> str:
    bench.rankfold("ingest", "events", matrix.stem, inputs.events_csv(matrix))
    return matrix.stem


def work_of(matrix: Path, built: Build) -> Work:
    entries = scipy.sparse.load_npz(matrix)
    counts = np.bincount(entries.indices)
    windows = np.clip(200_000 // (counts + 1), 32, 2048).astype(np.int32)
    lengths = np.diff(entries.indptr).astype(np.int32)
    additions = np.minimum(windows[entries.indices], np.repeat(lengths, lengths)).sum(dtype=float)
    model = built.result["model"]
    return Work(
        len(lengths),
        int(np.count_nonzero(counts)),
        entries.nnz,
        additions,
        model["processes"],
        model["rank"],
        built.result["svd_products"],
        model.get("top_n", {"settings": {"factors": 0}})["settings"]["factors"],
    )


def megabytes(count: float) -> str:
    return f"{count / 1e6:,.0f} MB"


def share_table(builds: dict[str, list[Build]]) -> Table:
    columns = ["", "processes", "largest matrix", "peak, process 0", "peak, any other", "most sent"]
    table = Table("What each process holds and sends", [*columns, "sent per vector multiplied"])
    for name, runs in builds.items():
        for built in runs:
            shares = built.result["shares"]
            most = {key: max(share[key] for share in shares) for key in shares[0]}
            table.add(
                name,
                len(shares),
                megabytes(most["matrix_bytes"]),
                megabytes(built.peaks[0]),
                megabytes(max(built.peaks[1:])) if len(shares) > 1 else "",
                megabytes(most["sent_bytes"]),
                f"{most['product_bytes'] / built.result['svd_products']:,.0f} B",
            )
    return table


def size_table(sizes: list[Work], measured: dict[str, list[float]]) -> Table:
    terms = np.array([[size.entries, size.users, size.items, 1] for size in sizes])
    columns = ["", "per non-zero", "per user", "per item", "fixed", "worst error"]
    table = Table(f"Bytes on one machine: a line through {len(sizes)} shapes of events", columns)
    for name, values in measured.items():
        line = scipy.optimize.nnls(terms, values)[0]
        error = np.abs(terms @ line / values - 1).max()
        table.add(name, *(f"{each:,.1f}" for each in line[:3]), megabytes(line[3]), f"{error:.0%}")
    return table


def cost_table(pairs: list[list[tuple[Work, Build]]]) -> Table:
    """Each pair is a build on one thread, which gives the constants, and one of a larger input on
    two processes, which checks them. A term goes by the first pair that has its stage."""
    columns = ["stage", "ns per unit", "non-zeros", "predicted s", "measured s", "predicted sent"]
    columns += ["measured sent", "projected core-hours", "projected GB sent"]
    table = Table(
        "The cost model: its checks on 2 processes, and its projection on 32",
        columns,
    )
    huge = replace(HUGE, products=pairs[0][1][0].products)
    for term in TERMS:
        having = [pair for pair in pairs if all(term.stage in b.stage_seconds for _, b in pair)]
        if not having:
            table.add(term.stage, "not used by the tuned settings", *[""] * 7)
            continue
        (small, alone), (work, built) = having[0]
        constant = alone.stage_seconds[term.stage] / term.units(small)
        table.add(
            term.stage,
            constant * 1e9,
            f"{work.entries:,}",
            constant * term.units(work) / (work.processes if term.is_shared else 1),
            built.stage_seconds[term.stage],
            megabytes(term.sent(work)),
            megabytes(built.stage_bytes[term.stage]),
            constant * term.units(huge) / 3600,
            term.sent(huge) / 1e9,
        )
    return table


def folder_bytes(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.iterdir())


def run(bench: Bench) -> Iterator[Table]:
    if not MPI_BINARY.exists():
        sys.exit(f"{MPI_BINARY} is missing: install Open MPI, and run ./run build")
    large = inputs.events_matrix(bench)
    events = ingest_events(bench, large)
    bench.rankfold("ingest", "ratings", "ratings", inputs.ratings_set(bench) / "train.csv")
    bench.rankfold("ingest", "text", "text", inputs.dictionary_documents(bench))
    races = {
        "events, svd": race(bench, events, SVD),
        "events, best": race(bench, events, BEST),
        "ratings, best": race(bench, "ratings", BEST),
        "text, best": race(bench, "text", BEST),
    }
    columns = ["", "non-zeros", "1 process, 2 threads", "2 processes, 1 thread", "ratio"]
    speeds = Table("Seconds for a whole build; the ratio is to be at most 1.3", columns)
    for name, (threaded, shared) in races.items():
        entries = f"{shared.result['entries']:,}"
        speeds.add(
            name, entries, threaded.seconds, shared.seconds, shared.seconds / threaded.seconds
        )
    yield speeds

    matrices = [inputs.events_matrix(bench, *shape) for shape in SHAPES]
    indexes = [ingest_events(bench, matrix) for matrix in matrices]
    yield share_table(
        {
            "events, svd": [*races["events, svd"], build(bench, events, SVD, 4, 1)],
            "events, best": [*races["events, best"], build(bench, events, BEST, 4, 1)],
            "few entries, svd": [build(bench, indexes[0], SVD, 2, 1)],
            "thrice as many, svd": [build(bench, indexes[1], SVD, 2, 1)],
        }
    )

    svds = [*(build(bench, index, SVD, 1, 2) for index in indexes), races["events, svd"][0]]
    # The first has one thread, to give the constants of the cost model.
    bests = [build(bench, index, BEST, 1, 1 if index == indexes[0] else 2) for index in indexes]
    bests.append(races["events, best"][0])
    sizes = [work_of(*pair) for pair in zip([*matrices, large], bests, strict=True)]
    yield size_table(
        sizes,
        {
            "store on disk": [folder_bytes(bench.folder / i / "store") for i in [*indexes, events]],
            "peak memory, svd": [built.peaks[0] for built in svds],
            "peak memory, best": [built.peaks[0] for built in bests],
        },
    )

    fewer = replace(bench, scale=bench.scale / 3)
    bench.rankfold("ingest", "ratings", "fewer", inputs.ratings_set(fewer) / "train.csv")
    pairs = [
        [(matrices[0], bests[0]), (large, races["events, best"][1])],
        [(matrices[0], bests[0]), (matrices[2], build(bench, indexes[2], BEST, 2, 1))],
        [
            (inputs.rated_matrix(fewer), build(bench, "fewer", BEST, 1, 1)),
            (inputs.rated_matrix(bench), races["ratings, best"][1]),
        ],
    ]
    yield cost_table([[(work_of(*one), one[1]) for one in pair] for pair in pairs])
