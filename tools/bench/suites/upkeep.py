"""The commands that no peer has, on a small and a large index of events."""

from collections.abc import Iterator

from tools.bench import inputs
from tools.bench.harness import Bench, Table

# In this order, and each once, since most change what the next one finds.
COMMANDS = [
    "evaluate index",
    "info index",
    "check index",
    "export index data --output=data.jsonl",
    "export index factors --output=factors",
    "backup index copy",
    "delete index --user=7",
    "backup index copy",
    "build index",
    "rollback index",
    "purge index",
]


def run(bench: Bench) -> Iterator[Table]:
    matrices = [inputs.events_matrix(bench, 6000, 3700, 280), inputs.events_matrix(bench)]
    columns = []
    for matrix in matrices:
        bench.rankfold("ingest", "events", "index", inputs.events_csv(matrix), "--replace")
        bench.rankfold("build", "index")
        runs = [bench.rankfold(*command.split()) for command in COMMANDS]
        columns.append([f"{run.time}, {run.memory}" for run in runs])
    table = Table("Other commands", ["Command", *map(inputs.describe, matrices)])
    for command, *cells in zip(COMMANDS, *columns, strict=True):
        table.add(f"`{command.split(' --')[0].replace(' index', '')}`", *cells)
    yield table
