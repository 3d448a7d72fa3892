"""Times rankfold beside other libraries, and prints the results as Markdown tables."""

import argparse
import importlib
import os
import pkgutil
import sys
import tempfile
from pathlib import Path

from tools.bench import report, suites
from tools.bench.harness import BINARY, CACHE, Bench, Race, describe_machine

SUITES = [module.name for module in pkgutil.iter_modules(suites.__path__)]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./run bench", description=__doc__)
    add = parser.add_argument
    add("suites", nargs="*", metavar="SUITE", help=f"{', '.join(SUITES)} (default: all)")
    add("--scale", type=float, default=1, help="multiplies the rows of the large inputs")
    add("--seed", type=int, default=1, help="for the generated inputs")
    add("--repeats", type=int, default=5, help="the most runs behind one median")
    add("--threads", type=int, default=len(os.sched_getaffinity(0)), help="for both sides")
    arguments = parser.parse_args()
    for name in arguments.suites:
        if name not in SUITES:
            parser.error(f"there is no suite '{name}': choose from {', '.join(SUITES)}")
    if min(arguments.scale, arguments.repeats, arguments.threads) <= 0:
        parser.error("--scale, --repeats and --threads must be above 0")
    if not BINARY.exists():
        parser.error(f"{BINARY} is missing: run ./run build")
    return arguments


def main() -> None:
    arguments = parse_arguments()
    # Every measured process inherits these, and libraries read them as they load.
    os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = str(arguments.threads)
    print(describe_machine(arguments.threads), flush=True)
    CACHE.mkdir(parents=True, exist_ok=True)
    races = []
    for name in arguments.suites or SUITES:
        with tempfile.TemporaryDirectory(dir=CACHE) as folder:
            bench = Bench(
                Path(folder), arguments.scale, arguments.seed, arguments.repeats, arguments.threads
            )
            for result in importlib.import_module(f"{suites.__name__}.{name}").run(bench):
                if isinstance(result, Race):
                    races.append(result)
                    print(*report.tabulate([result]).rows[0], sep=" | ", file=sys.stderr)
                else:
                    print(f"\n{result.markdown()}", flush=True)
    if races:
        print(f"\n{report.tabulate(races).markdown()}")
        report.draw(races, CACHE / "speed.png")
        print(f"The chart is {CACHE / 'speed.png'}", file=sys.stderr)


if __name__ == "__main__":
    main()
