"""Makes one small index of each kind from generated data, for every later release to open.

    python tests/frozen/freeze.py build/rankfold tests/frozen/0.1.0

Run it once for a release that stores anything new, and never again for that folder.
"""

import json
import random
import subprocess
import sys
from pathlib import Path

QUERIES = {
    "ratings": ["recommend --user u1", "predict --user u1 --item i2", "similar --item i1"],
    "events": ["recommend --user u1", "recommend --user late", "similar --item i1"],
    "text": ["search river", "similar --doc d1"],
    "matrix": ["similar --row 1"],
}
WORDS = ["river", "rivers", "boat", "bridge", "stone", "garden", "rose", "tree", "café", "winter"]


def lines(objects):
    return "".join(json.dumps(one) + "\n" for one in objects)


def steps(kind):
    """Commands with their input: data, two builds, and changes that no model has seen."""
    rng = random.Random(kind)
    if kind == "matrix":
        rows = (",".join(f"{rng.gauss(0, 1):.3f}" for _ in range(5)) for _ in range(8))
        yield "ingest matrix INDEX -", "\n".join(rows) + "\n"
    elif kind == "text":
        documents = (
            {"id": f"d{i}", "title": WORDS[i], "text": " ".join(rng.choices(WORDS, k=6))}
            for i in range(10)
        )
        yield "ingest text INDEX -", lines({**one, "tags": ["old"]} for one in documents)
    else:
        entries = (
            {"user": f"u{u}", "item": f"i{i}", "value": rng.choice([1, 2.5, 4, 4.1])}
            | {"time": 1_700_000_000 + rng.randrange(10**6)}
            for u in range(10)
            for i in rng.sample(range(10), 5)
        )
        yield f"ingest {kind} INDEX -", lines(entries)
        items = ({"id": f"i{i}", "title": WORDS[i], "available": i != 8} for i in range(10))
        yield "ingest items INDEX -", lines({**one, "tags": ["old"]} for one in items)
    yield "build INDEX --method svd --rank 2", ""
    yield "build INDEX --rank 3", ""
    if kind == "text":
        yield "ingest text INDEX -", lines([{"id": "late", "text": "a boat on a canal"}])
    elif kind != "matrix":
        yield f"ingest {kind} INDEX -", "user,item,value\nlate,i1,5\nlate,new,3\n"
    yield "delete INDEX " + {"text": "--doc d3", "matrix": "--row 3"}.get(kind, "--item i3"), ""


def freeze(binary, folder):
    def run(words, stdin=""):
        command = [binary, *words.split()]
        done = subprocess.run(command, cwd=folder, input=stdin.encode(), stdout=subprocess.PIPE)
        done.check_returncode()
        return done.stdout.decode()

    folder.mkdir(parents=True)
    for kind, queries in QUERIES.items():
        for words, stdin in steps(kind):
            run(words.replace("INDEX", kind), stdin)
        answers = {
            query: json.loads(run(query.replace(" ", f" {kind} ", 1) + " --format json"))
            for query in queries
        }
        (folder / f"{kind}.answers.json").write_text(json.dumps(answers) + "\n")
        run(f"export {kind} data --output {kind}.jsonl")
        # Empty files, and RocksDB's record of its options, are never needed.
        for path in list((folder / kind).rglob("*")):
            if path.is_file() and (path.name.startswith("OPTIONS") or path.stat().st_size == 0):
                path.unlink()


if __name__ == "__main__":
    freeze(Path(sys.argv[1]).resolve(), Path(sys.argv[2]))
