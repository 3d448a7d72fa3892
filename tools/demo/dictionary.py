"""Reads the dictionaries of Debian's dict-* packages as documents."""

import base64
import gzip
import json
from pathlib import Path

INSTALLED = Path("/usr/share/dictd")
UNPACKED = Path(__file__).resolve().parents[2] / "build/dictionaries/usr/share/dictd"  # by ./run


def decode_number(digits: str) -> int:
    """A dictd index writes its numbers with the digits of base64."""
    return int.from_bytes(base64.b64decode(digits.rjust(8, "A")), "big")


def read_entries(name: str) -> list[tuple[str, str]]:
    """The first headword and the text of each entry, in the dictionary's order."""
    folder = UNPACKED if (UNPACKED / f"{name}.index").exists() else INSTALLED
    body = gzip.decompress((folder / f"{name}.dict.dz").read_bytes())
    headwords: dict[tuple[int, int], str] = {}
    for line in (folder / f"{name}.index").read_bytes().splitlines():
        word, start, length = line.decode(errors="replace").split("\t")[:3]
        if not word.startswith(("00-database", "00database")):
            headwords.setdefault((decode_number(start), decode_number(length)), word)
    return [
        (word, body[start : start + length].decode(errors="replace"))
        for (start, length), word in sorted(headwords.items())
    ]


def write_foldoc(path: Path) -> None:
    """Writes JSON Lines. An entry opens with its names, and braces mark its cross-references."""
    with open(path, "w", encoding="utf-8") as file:
        for number, (_, entry) in enumerate(read_entries("foldoc"), 1):
            names, _, definition = entry.partition("\n\n")
            text = " ".join(definition.replace("{", "").replace("}", "").split())
            title = names.split("\n")[0]
            print(json.dumps({"id": str(number), "title": title, "text": text}), file=file)
