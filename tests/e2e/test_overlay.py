"""The saved overlay is a cache: it changes no answer, and keeps nothing that was deleted."""

import json
import random
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from daemon import Daemon, eventually

TOP = ("--top", 1000)
QUERIES = {
    "users": [
        ("recommend", "--all", "--top", 7),
        ("recommend", "--user", "u3", "--explain", *TOP),
        ("recommend", "--user", "nobody", "--tag", "Odd", *TOP),
        ("similar", "--all", "--of", "users", "--top", 7),
        ("similar", "--all", "--of", "items", "--top", 7),
        ("similar", "--item", "i62", *TOP),
        ("similar", "--title", "name 3", "--diversity", 0.3),
    ],
    "text": [
        ("search", "w1 w45 w52 w58", "--explain", *TOP),
        ("search", "w44", "--exclude-tag", "odd", *TOP),
        ("similar", "--all", "--top", 7),
        ("similar", "--all", "--of", "terms", "--top", 7),
    ],
    "matrix": [
        ("similar", "--all", "--top", 7),
        ("similar", "--all", "--of", "columns", "--metric", "dot", "--top", 7),
        ("predict", "--user", "u3", "--item", "i45"),
    ],
}
QUERIES["events"] = QUERIES["users"]
QUERIES["ratings"] = [*QUERIES["users"], ("predict", "--user", "u3", "--item", "i45")]


class Changing:
    """An index of 200 rows and 40 columns with a model, to which 100 rows and 20 columns come."""

    def __init__(self, rankfold, kind, *build):
        self.rankfold, self.kind, self.random = rankfold, kind, random.Random(5)
        self.folder = rankfold.directory / "i/overlay"
        self.write(range(200), 40)
        self.describe([*range(43), 62])
        rankfold.run("build", "i", "--rank", 6, *build)

    def records(self, rows, columns):
        for row in rows:
            own = self.random.sample(range(columns), 5)
            if self.kind == "text":
                text = " ".join(f"w{column}" for column in own)
                yield {"id": f"u{row}", "title": "", "text": text, "tags": ["Odd"][: row % 2]}
                continue
            names = ("row", "column") if self.kind == "matrix" else ("user", "item")
            for column in own:
                ids = dict(zip(names, (f"u{row}", f"i{column}"), strict=True))
                yield ids | {"value": self.random.randint(1, 5)}

    def ingest(self, kind, records, index="i"):
        path = self.rankfold.write("new.jsonl", "\n".join(map(json.dumps, records)))
        self.rankfold.run("ingest", kind, index, path)

    def write(self, rows, columns=60, index="i"):
        self.ingest(self.kind, self.records(rows, columns), index)

    def describe(self, items):
        if self.kind in ("events", "ratings"):
            tags = [["Odd"][: self.random.randint(0, 1)] for _ in items]
            records = zip(items, tags, strict=True)
            self.ingest(
                "items", [{"id": f"i{n}", "title": f"Name {n}", "tags": t} for n, t in records]
            )

    def delete(self, row):
        flag = {"text": "--doc", "matrix": "--row"}.get(self.kind, "--user")
        self.rankfold.run("delete", "i", flag, f"u{row}")

    def answers(self, index="i"):
        return [self.rankfold.lines(verb, index, *rest) for verb, *rest in QUERIES[self.kind]]

    def uncached(self):
        copy = self.rankfold.directory / "uncached"
        shutil.rmtree(copy, ignore_errors=True)
        shutil.copytree(self.folder.parent, copy, ignore=shutil.ignore_patterns("overlay"))
        return self.answers("uncached")

    def layers(self):
        return sorted(self.folder.glob("*.layer"))

    def saved_bytes(self):
        try:
            return b"".join(path.read_bytes() for path in self.folder.iterdir())
        except FileNotFoundError:
            return self.saved_bytes()


@pytest.mark.parametrize(
    "model",
    [
        "events",
        "ratings",
        "ratings --method svd",
        "events --center",
        "text",
        "text --method svd",
        "matrix",
    ],
)
def test_answers_do_not_depend_on_how_the_changes_were_saved(rankfold, model):
    index = Changing(rankfold, *model.split())
    index.write(range(50, 290))
    index.describe(range(38, 65))
    assert index.answers() == index.uncached()
    for row in (250, 10, 60):
        index.delete(row)
    if index.kind in ("events", "ratings"):
        rankfold.run("delete", "i", "--item", "i7", "--item", "i50", "--item", "i41")
    assert index.answers() == index.uncached()
    for rows in ([3, 70], [250, 295], [295], [5]):
        index.write(rows)
    index.describe([3, 46])
    index.delete(5)
    assert len(index.layers()) > 1
    assert index.answers() == index.uncached()


@pytest.mark.parametrize("changed", [range(150, 230), range(30, 230)])
def test_lists_are_those_of_a_full_sort_whether_few_rows_changed_or_most(rankfold, changed):
    index = Changing(rankfold, "matrix")
    index.write(changed)
    index.write([7, 160])
    index.delete(9)
    rankfold.run("export", "i", "factors", "--output", "factors")
    folder = rankfold.directory / "factors"
    ids = np.array(json.loads((folder / "row_ids.json").read_text()))
    rows = np.load(folder / "U.npy") * np.load(folder / "S.npy")
    products = rows @ rows.T
    np.fill_diagonal(products, -np.inf)
    lists = rankfold.lines("similar", "i", "--all", "--metric", "dot")
    assert [one["query"] for one in lists] == list(ids) and len(ids) == 229
    for one, own in zip(lists, products, strict=True):
        assert [hit["id"] for hit in one["results"]] == list(ids[np.argsort(-own)[:10]])


def test_many_new_items_are_listed_by_their_counts(rankfold):
    index = Changing(rankfold, "events")
    counts = {f"n{n}": 1 + n * n % 7 for n in range(700)}
    events = [
        {"user": f"u{u}", "item": item} for item, count in counts.items() for u in range(count)
    ]
    index.ingest("events", events)
    rankfold.run("delete", "i", "--item", "n300")
    del counts["n300"]
    listed = rankfold.json("recommend", "i", "--user", "nobody", *TOP)["results"]
    assert {hit["id"]: hit["score"] for hit in listed if hit["id"][0] == "n"} == counts


@pytest.mark.parametrize("kind", ["events", "text"])
def test_a_daemon_saves_its_writes_and_answers_as_a_new_process_does(rankfold, kind):
    index = Changing(rankfold, kind)
    index.write(range(100, 300))
    route, query, deleted = {
        "events": ("/v1/events", "/v1/recommend?user=u3&explain&top=1000", "/v1/users"),
        "text": (
            "/v1/documents",
            "/v1/search?text=w1+w45+w52+w58&explain&top=1000",
            "/v1/documents",
        ),
    }[kind]
    with Daemon(rankfold, "i", "--rebuild-after", 0) as daemon:
        daemon.get(query)
        assert index.layers()[0].name in Path(f"/proc/{daemon.process.pid}/maps").read_text()
        for row in range(0, 300, 7):
            daemon.post(route, list(index.records([row, 3], 60)))
            daemon.get(query)
            if row % 70 == 0:
                index.write([row + 1])
        daemon.send("DELETE", f"{deleted}/u298")
        eventually(lambda: b"u298" not in index.saved_bytes())
        uncached = index.uncached()
        assert [daemon.get(query)] == uncached[kind == "events"]
        assert index.answers() == uncached
        daemon.post(route, list(index.records([777], 60)))
    assert b"u777" in index.saved_bytes()


def test_an_overlay_that_is_damaged_stale_or_foreign_is_not_trusted(rankfold):
    index = Changing(rankfold, "events")
    index.write(range(50, 290))
    root = rankfold.directory
    shutil.copytree(root / "i", root / "earlier")
    shutil.copytree(root / "i", root / "sibling")
    index.write([3])
    index.write([4], index="sibling")
    expected = index.uncached()

    for path in list(index.folder.iterdir()):
        whole = path.read_bytes()
        flipped = [
            whole[:at] + bytes([whole[at] ^ 64]) + whole[at + 1 :]
            for at in range(20, len(whole), 65536)
        ]
        for damaged in (*flipped, whole[:-9], b""):
            path.write_bytes(damaged)
            assert index.answers() == expected
        path.unlink()
        assert index.answers() == expected
        path.write_bytes(whole)
    for other in ("earlier", "sibling"):
        shutil.rmtree(index.folder)
        shutil.copytree(root / other / "overlay", index.folder)
        assert index.answers() == expected

    index.write([6])
    (layer,) = index.layers()
    layer.write_bytes(b"?" + layer.read_bytes()[1:])
    rankfold.run("check", "i")
    index.write([7])
    assert layer not in index.layers() and index.answers() == index.uncached()


def test_nothing_that_was_deleted_stays_in_it(rankfold):
    index = Changing(rankfold, "text")
    secret = {"id": "hush-id", "title": "Hushtitle", "text": "w1 hushword", "tags": ["hushtag"]}
    draft = {"id": "kept", "title": "Draftname", "text": "w2 draftword"}
    index.ingest("text", [secret, draft, *index.records(range(200, 300), 60)])
    index.ingest("text", [{"id": "kept", "title": "Final", "text": "w2"}])
    rankfold.run("backup", "i", "copy")
    assert all(word in index.saved_bytes() for word in (b"hush-id", b"hushword", b"hushtag"))
    rankfold.run("delete", "i", "--doc", "hush-id")
    assert index.layers() and b"hush" not in index.saved_bytes().lower()
    rankfold.run("backup", "i", "copy")
    assert (
        subprocess.run(["diff", "-r", index.folder, rankfold.directory / "copy/overlay"]).returncode
        == 0
    )
    rankfold.run("purge", "i")
    assert not list(index.folder.iterdir())


def test_builds_and_rollbacks_keep_it_to_their_model(rankfold):
    index = Changing(rankfold, "events")
    index.write(range(50, 290))
    before = index.answers()
    rankfold.run("build", "i", "--method", "svd", "--rank", 4)
    assert not index.layers()
    rankfold.run("rollback", "i")
    assert index.layers() and index.answers() == before


def test_a_write_succeeds_where_it_cannot_be_saved(rankfold):
    index = Changing(rankfold, "events")
    shutil.rmtree(index.folder)
    index.folder.write_text("in the way")
    index.write([250])
    assert rankfold.json("recommend", "i", "--user", "u250")["basis"] == "model"
