"""Writes the seeded example files of docs/analysis.md into the current directory."""

import json
import random
from collections.abc import Iterable
from pathlib import Path

TOPICS = {
    "bread": "flour yeast dough oven crust knead loaf rye starter",
    "sailing": "sail mast harbour tide keel anchor wind rudder deck",
    "stars": "telescope orbit comet galaxy planet nebula eclipse moon lens",
}
COMMON_WORDS = "morning friend week small window table road letter early quiet"


def write(name: str, lines: Iterable[str]) -> None:
    Path(name).write_text("".join(f"{line}\n" for line in lines))


def trial(chance: random.Random) -> Iterable[str]:
    """Yield is 20 + 8 dose - 0.5 dose^2, with noise."""
    yield "field,dose,yield"
    for number in range(40):
        dose = number / 4
        yield f"F{number},{dose},{20 + 8 * dose - 0.5 * dose**2 + chance.gauss(0, 2):.1f}"


def parcels(chance: random.Random) -> Iterable[str]:
    """Four measurements that follow from a size and a shape, with noise."""
    yield "id,length,width,height,weight"
    for number in range(200):
        size, shape = chance.gauss(0, 6), chance.gauss(0, 3)
        measures = (50 + size + shape, 35 + size - shape, 25 + size / 2, 12 + size / 3)
        yield ",".join([f"P{number}", *(f"{m + chance.gauss(0, 1):.1f}" for m in measures)])


def notes(chance: random.Random) -> Iterable[str]:
    """Each note mixes the words of one topic with common words and one of any topic."""
    for topic, count in zip(TOPICS, (120, 100, 80), strict=True):
        for number in range(count):
            words = chance.choices(TOPICS[topic].split(), k=10)
            words += chance.choices(COMMON_WORDS.split(), k=8)
            words += chance.choices(" ".join(TOPICS.values()).split())
            yield json.dumps({"id": f"{topic}-{number}", "text": " ".join(words)})


if __name__ == "__main__":
    write("trial.csv", trial(random.Random(1)))
    write("doses.csv", ["dose", "2.5", "8"])
    write("costs.csv", ["parts,labour,total,days", "1,2,3,4", "2,1,3,3", "3,4,7,9", "4,2,6,7"])
    write("parcels.csv", parcels(random.Random(2)))
    write("notes.jsonl", notes(random.Random(3)))
    write(
        "chain.csv", (",".join(str(max(0, 2 - abs(i - j))) for j in range(99)) for i in range(99))
    )
