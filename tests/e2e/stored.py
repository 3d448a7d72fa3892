"""What the tests of the store share."""

import json
import random

T = "a,x,5\na,y,3\nb,x,4\nb,z,2\nc,y,1\nc,z,5\nc,w,4\n"


def exported(rankfold, index):
    """All the data of an index, as the text of `export data`."""
    return rankfold.run("export", index, "data", "--output", "-").stdout


def records(rankfold, index):
    return [json.loads(line) for line in exported(rankfold, index).split("\n") if line]


def totals(rankfold, index):
    """The sum of the stored values of each (user, item)."""
    sums = {}
    for line in records(rankfold, index):
        if "user" in line:
            pair = line["user"], line["item"]
            sums[pair] = sums.get(pair, 0) + line["value"]
    return sums


def ingest(rankfold, kind, index, text, *flags):
    return rankfold.json("ingest", kind, index, "-", *flags, stdin=text)


def json_lines(objects):
    return "".join(json.dumps(one) + "\n" for one in objects)


def random_events(seed, count, users, items, padding=""):
    rng = random.Random(seed)
    return "user,item\n" + "".join(
        f"u{rng.randrange(users)}{padding},i{rng.randrange(items)}\n" for _ in range(count)
    )


def files_holding(folder, text):
    return [p.name for p in folder.rglob("*") if p.is_file() and text.encode() in p.read_bytes()]
