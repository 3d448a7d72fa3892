"""What every suite shares: runs in fresh processes, medians, peak memory and tables."""

import json
import multiprocessing
import os
import re
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
BINARY = Path(os.environ.get("RANKFOLD_BINARY", ROOT / "build/rankfold")).resolve()
CACHE = ROOT / "build/bench"
sys.path.append(str(ROOT / "build/python"))  # for `import rankfold`
# A median takes no further run once its runs have lasted this long.
ENOUGH_SECONDS = 12


@dataclass
class Run:
    seconds: float
    peak_bytes: int  # resident, for the whole process
    result: Any = None

    @property
    def memory(self) -> str:
        return f"{self.peak_bytes / 1e6:,.0f} MB"

    @property
    def time(self) -> str:
        for unit, size in (("s", 1), ("ms", 1e-3)):
            if self.seconds >= size:
                return f"{self.seconds / size:.3g} {unit}"
        return f"{self.seconds * 1e6:.3g} µs"

    def per(self, count: float) -> "Run":
        """The time for one of `count` like pieces of work."""
        return replace(self, seconds=self.seconds / count)


@dataclass
class Race:
    """One piece of work, done by rankfold and by a peer: a row of the table of speeds."""

    work: str
    data: str
    interface: str  # CLI, Python or HTTP
    ours: Run
    peer: str
    theirs: Run
    target: float = 2  # the speed-up that the project aims at
    note: str = ""  # such as accuracy: rankfold's, then the peer's

    @property
    def speed_up(self) -> float:
        return self.theirs.seconds / self.ours.seconds


@dataclass
class Table:
    title: str
    columns: list[str]
    rows: list[list[str]] = field(default_factory=list)

    def add(self, *cells: object) -> None:
        """Floats are shown to three digits."""
        self.rows.append(
            [f"{cell:.3g}" if isinstance(cell, float) else str(cell) for cell in cells]
        )

    def markdown(self) -> str:
        lines = [self.columns, ["---"] * len(self.columns), *self.rows]
        return "\n".join([f"### {self.title}", "", *(f"| {' | '.join(line)} |" for line in lines)])


@dataclass
class Bench:
    folder: Path  # for indexes and other files; removed after the suite
    scale: float
    seed: int
    repeats: int
    threads: int

    def process(self, *command: object) -> Run:
        """Times one whole command, run in `folder`. The result is what it printed."""
        # A process started straight from this one would inherit its peak memory.
        peak = self.folder / "peak-kilobytes"
        output = self.folder / "standard-output"
        timed = ["time", "--format=%M", f"--output={peak}", *map(str, command)]
        with open(output, "wb") as file:
            start = time.perf_counter()
            subprocess.run(timed, cwd=self.folder, stdout=file, check=True)
            seconds = time.perf_counter() - start
        return Run(seconds, int(peak.read_text()) * 1024, output.read_bytes())

    def rankfold(self, *words: object) -> Run:
        """One `process`, whose result is its list of JSON objects."""
        run = self.process(BINARY, *words, "--format=json", "--quiet", f"--threads={self.threads}")
        return replace(run, result=[json.loads(line) for line in run.result.splitlines()])

    def peer(self, prepare: Callable[..., Callable[[], Any]], *arguments: Any) -> Run:
        """In a fresh Python, calls the top-level function `prepare` and times what it returns."""
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            return pool.submit(time_prepared, prepare, arguments).result()

    def median(self, label: str, measure: Callable[[], Run]) -> Run:
        """The median time and the highest peak of several runs, with the result of the last."""
        print(f"Timing {label}", file=sys.stderr, flush=True)
        runs = [measure()]
        while len(runs) < self.repeats and sum(run.seconds for run in runs) < ENOUGH_SECONDS:
            runs[-1].result = None
            runs.append(measure())
        seconds = statistics.median(run.seconds for run in runs)
        return Run(seconds, max(run.peak_bytes for run in runs), runs[-1].result)

    def time_command(self, *words: object) -> Run:
        """The median of `rankfold`."""
        return self.median(f"rankfold {words[0]}", partial(self.rankfold, *words))

    def time_python(self, prepare: Callable[..., Callable[[], Any]], *arguments: Any) -> Run:
        """The median of `peer`."""
        return self.median(prepare.__name__, partial(self.peer, prepare, *arguments))


def time_prepared(prepare: Callable[..., Callable[[], Any]], arguments: tuple[Any, ...]) -> Run:
    work = prepare(*arguments)
    start = time.perf_counter()
    result = work()
    seconds = time.perf_counter() - start
    return Run(seconds, int(read_field("/proc/self/status", "VmHWM").split()[0]) * 1024, result)


def read_field(path: str, name: str) -> str:
    match = re.search(rf"^{name}\s*:\s*(.*)", Path(path).read_text(), re.MULTILINE)
    return match[1] if match else "unknown"


def describe_machine(threads: int) -> str:
    processor = read_field("/proc/cpuinfo", "model name")
    gigabytes = int(read_field("/proc/meminfo", "MemTotal").split()[0]) / 2**20
    return f"{processor}, {threads} threads, {gigabytes:.0f} GB of memory."


def times_faster(ours: Run, theirs: Run) -> str:
    return f"{theirs.seconds / ours.seconds:.1f}x"
