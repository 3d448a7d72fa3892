"""The table of speeds, and its chart."""

from collections import defaultdict
from pathlib import Path

import matplotlib.pyplot as plt
from matplotlib.ticker import FuncFormatter

from tools.bench.harness import Race, Table

MARKS = {"CLI": ("o", "#1f6fb2"), "Python": ("s", "#d9822b"), "HTTP": ("^", "#3a9458")}


def tabulate(races: list[Race]) -> Table:
    """A speed-up under its target is in bold."""
    columns = [
        "Work",
        "Input",
        "Through",
        "rankfold",
        "Peer",
        "Its cost",
        "Speed-up",
        "Aim",
        "Note",
    ]
    table = Table("Speed", columns)
    for race in races:
        ours, theirs = (f"{run.time}, {run.memory}" for run in (race.ours, race.theirs))
        ratio = f"{race.speed_up:.{0 if race.speed_up >= 30 else 1}f}x"
        verdict = ratio if race.speed_up >= race.target else f"**{ratio}**"
        task = (race.work, race.data, race.interface)
        table.add(*task, ours, race.peer, theirs, verdict, f"{race.target:g}x", race.note)
    return table


def draw(races: list[Race], path: Path) -> None:
    """A line for each kind of work and aim, with a mark for each input, interface and peer."""
    lines = defaultdict(list)
    for race in races:
        lines[race.work.replace("`", "")].append(race)
    figure, axes = plt.subplots(figsize=(8, 1.2 + 0.27 * len(lines)), layout="constrained")
    places = [(place, race) for place, line in enumerate(lines.values()) for race in line]
    for interface, (marker, colour) in MARKS.items():
        points = [(race.speed_up, place) for place, race in places if race.interface == interface]
        if points:
            axes.plot(*zip(*points, strict=True), marker, color=colour, alpha=0.7, label=interface)
    aims = {(race.target, place) for place, race in places}
    axes.plot(*zip(*aims, strict=True), "|", color="black", markersize=12, label="aim")
    axes.axvline(1, color="grey")
    axes.set_xscale("log")
    axes.xaxis.set_major_formatter(FuncFormatter(lambda ratio, _: f"{ratio:g}x"))
    axes.set_xlabel("The peer's time over rankfold's")
    axes.set_yticks(range(len(lines)), list(lines))
    axes.set_ylim(len(lines) - 0.5, -0.5)
    axes.grid(alpha=0.25)
    figure.legend(loc="outside upper right", ncols=4, frameon=False)
    figure.savefig(path, dpi=110, metadata={"Software": None})
