"""How ingests combine with what is stored, and that an export brings all of it back."""

import gzip
import itertools
import signal
import time

import numpy as np
import pytest
from stored import T, exported, ingest, json_lines, random_events, records, totals

MOVIES = "movieId,title,genres\nx,Ex (1999),Drama|War\nq,Unseen,Comedy\n"


def test_a_later_rating_replaces_and_repeats_are_counted(rankfold):
    first = ingest(rankfold, "ratings", "r", "a,x,1\na,x,5\na,y,0\nb,x,-1\nb,y,0.05\n")
    assert (first["read"], first["repeats"], first["replaced"]) == (5, 1, 0)
    assert (first["new_rows"], first["new_columns"]) == (2, 2)
    again = ingest(rankfold, "ratings", "r", "a,x,1\na,x,5\n")
    assert (again["repeats"] + again["replaced"], again["new_rows"]) == (2, 0)
    assert totals(rankfold, "r") == {("a", "x"): 5, ("a", "y"): 0, ("b", "x"): -1, ("b", "y"): 0.05}


def test_an_older_rating_does_not_replace_a_newer(rankfold):
    header = "user,item,rating,time\n"
    ingest(rankfold, "ratings", "r", header + "a,x,5,2024-03-01\na,y,5,2024-03-01\n")
    later = header + "a,x,1,2024-02-01\na,y,1,2024-04-01\n"
    report = rankfold.run("ingest", "ratings", "r", "-", stdin=later).stdout
    assert "1 replaced, 1 older than what is stored and ignored" in report
    assert totals(rankfold, "r") == {("a", "x"): 5, ("a", "y"): 1}


def days(first, last):
    return "user,item,time\n" + "".join(f"a,x,2024-01-{d:02}\n" for d in range(first, last + 1))


def test_overlapping_exports_count_each_event_once(rankfold):
    ingest(rankfold, "events", "apart", days(1, 30))
    assert ingest(rankfold, "events", "apart", days(2, 31))["replaced"] == 29
    rankfold.write("1.csv", days(1, 30))
    rankfold.write("2.csv", days(2, 31))
    rankfold.run("ingest", "events", "together", "1.csv", "2.csv")
    assert totals(rankfold, "apart") == totals(rankfold, "together") == {("a", "x"): 31}


@pytest.mark.parametrize("untimed", ["", "b,x,1,\n"])
def test_the_files_of_one_ingest_add_up_less_their_overlap(rankfold, untimed):
    files = {"1.csv": [1, 1, 0.1], "2.csv": [3, 1, 0.2], "3.csv": [-1, 3, 0.3]}
    for name, values in files.items():
        rows = "".join(f"a,x,{value},2024-01-01\n" for value in values)
        rankfold.write(name, "user,item,quantity,time\n" + rows + untimed * (name == "1.csv"))
    exports = set()
    for index, order in enumerate(itertools.permutations(files)):
        ingest(rankfold, "events", index, "a,x,50,2024-01-01\n")
        for _ in range(2):
            rankfold.run("ingest", "events", index, *order)
            exports.add(exported(rankfold, index))
    assert len(exports) == 1
    assert totals(rankfold, 0)["a", "x"] == pytest.approx(1 + 1 + 3 - 1 + 0.6)


def test_the_summary_tells_adding_from_a_retry(rankfold):
    def run(text):
        return rankfold.run("ingest", "events", "e", "-", stdin=text)

    assert "--replace" not in run("a,x,2\n").stdout
    assert "--replace" in run("a,x,2\n").stderr
    added = run("a,x,3\n").stdout
    assert "1 added to stored counts." in added and "--replace" in added
    run(days(1, 2))
    assert run(days(1, 2)).stdout.endswith(": 2 replaced.\n")


def test_a_file_of_events_without_times_counts_once(rankfold):
    text = "user,item,plays\na,x,2\na,x,1\nb,y,1\n"
    rankfold.write("plays.csv", text)
    rankfold.write("renamed.csv.gz", gzip.compress(text.encode()))
    rankfold.write("more.csv", "user,item,plays\na,x,4\nc,z,1\n")
    assert "already" in rankfold.run("ingest", "events", "e", "plays.csv", "plays.csv").stderr
    rankfold.run("delete", "e", "--user", "b")
    assert rankfold.json("ingest", "events", "e", "renamed.csv.gz", "more.csv")["new_rows"] == 1
    assert totals(rankfold, "e") == {("a", "x"): 7, ("c", "z"): 1}
    assert "b" not in [line.get("id") for line in records(rankfold, "e")]
    rankfold.run("ingest", "events", "e", "plays.csv", "--replace")
    rankfold.run("ingest", "events", "e", "more.csv")
    assert totals(rankfold, "e") == {("a", "x"): 7, ("b", "y"): 1, ("c", "z"): 1}


@pytest.mark.parametrize("value", ["nan", "inf", "1e999", "four"])
def test_a_malformed_row_stores_nothing(rankfold, value):
    rankfold.write("good.csv", "user,item,rating\nn,x,1\n")
    rankfold.write("bad.csv", f"user,item,rating\nn,y,1\nn,z,{value}\n")
    assert "bad.csv:3" in rankfold.error("ingest", "ratings", "r", "good.csv", "bad.csv")
    assert sorted(p.name for p in rankfold.directory.iterdir()) == ["bad.csv", "good.csv"]
    ingest(rankfold, "ratings", "r", T)
    before = exported(rankfold, "r")
    rankfold.error("ingest", "ratings", "r", "good.csv", "bad.csv", "--replace")
    assert exported(rankfold, "r") == before


def test_items_may_come_first_and_survive_a_replace(rankfold):
    ingest(rankfold, "items", "i", MOVIES)
    assert "items" in rankfold.error("ingest", "text", "i", "-", "--lines", stdin="a\n", status=2)
    ingest(rankfold, "events", "i", T)
    assert "events" in rankfold.error("ingest", "ratings", "i", "-", stdin=T, status=2)
    ingest(rankfold, "items", "i", "item,available\nx,false\n")
    assert ingest(rankfold, "events", "i", "a,y,1\nd,y,2\n", "--replace")["removed"] == 4
    assert totals(rankfold, "i") == {("a", "y"): 1, ("d", "y"): 2}
    items = [
        (line["id"], line["title"], line["tags"], line["available"])
        for line in records(rankfold, "i")
        if "record" in line
    ]
    assert items == [("q", "Unseen", ["Comedy"], True), ("x", "Ex (1999)", ["Drama", "War"], False)]


def test_replacing_the_items_keeps_the_ratings(rankfold):
    ingest(rankfold, "ratings", "r", T)
    before = totals(rankfold, "r")
    ingest(rankfold, "items", "r", MOVIES)
    ingest(rankfold, "items", "r", "item,title\ny,Why\n", "--replace")
    assert [line["id"] for line in records(rankfold, "r") if "record" in line] == ["y"]
    assert totals(rankfold, "r") == before


def test_an_empty_file_replaces_nothing(rankfold):
    ingest(rankfold, "ratings", "r", T)
    rankfold.error("ingest", "ratings", "r", "-", "--replace", stdin="user,item,rating\n")
    assert len(totals(rankfold, "r")) == 7


def test_the_old_model_answers_after_a_replace(rankfold):
    ingest(rankfold, "ratings", "r", T)
    rankfold.run("build", "r", "--method", "svd")
    ingest(rankfold, "ratings", "r", "a,y,3\nb,x,4\nb,z,2\n", "--replace")
    assert sorted(rankfold.ids("recommend", "r", "--user", "a")) == ["x", "z"]


def test_a_dry_run_tells_what_would_happen_and_stores_nothing(rankfold):
    dry = ingest(rankfold, "ratings", "r", T, "--dry-run")
    assert not list(rankfold.directory.iterdir())
    assert ingest(rankfold, "ratings", "r", T) == {**dry, "dry_run": False}
    before = exported(rankfold, "r")
    assert ingest(rankfold, "ratings", "r", "a,x,1\nd,x,1\n", "--dry-run")["replaced"] == 1
    assert exported(rankfold, "r") == before


def test_sync_follows_a_folder(rankfold):
    for name in ("same", "edited", "gone"):
        rankfold.write(f"notes/{name}.txt", f"about {name}")
    rankfold.write("other/kept.txt", "elsewhere")
    rankfold.run("ingest", "text", "t", "notes", "other")
    (rankfold.directory / "notes/gone.txt").unlink()
    rankfold.write("notes/edited.txt", "new words")
    rankfold.write("notes/added.txt", "more")
    result = rankfold.json("ingest", "text", "t", "notes", "--sync")
    assert [result[k] for k in ("unchanged", "replaced", "removed", "new_rows")] == [1, 1, 1, 1]
    assert {line["id"]: line["text"].strip() for line in records(rankfold, "t")} == {
        "notes/added.txt": "more",
        "notes/edited.txt": "new words",
        "notes/same.txt": "about same",
        "other/kept.txt": "elsewhere",
    }
    revision = rankfold.json("check", "t")["revision"]
    assert rankfold.json("ingest", "text", "t", "notes", "--sync")["unchanged"] == 3
    assert rankfold.json("check", "t")["revision"] == revision


def test_the_language_is_fixed_by_the_first_ingest(rankfold):
    words = ("ingest", "text", "t", "-", "--lines", "--language")
    assert "klingon" in rankfold.error(*words, "klingon", stdin="a\n", status=2)
    rankfold.run(*words, "french", stdin="chevaux\n")
    assert "french" in rankfold.error(*words, "german", stdin="a\n", status=2)
    assert ingest(rankfold, "text", "t", '{"id":"2","text":"cheval"}\n')["new_columns"] == 0


def test_an_export_carries_the_language(rankfold):
    ingest(rankfold, "text", "t", "chevaux\ncheval\n", "--lines", "--language", "french")
    rankfold.write("all.jsonl", exported(rankfold, "t"))
    assert rankfold.run("ingest", "text", "same", "all.jsonl").stderr == ""
    assert rankfold.json("info", "same") == rankfold.json("info", "t")
    for flags in (["--language", "german"], []):
        assert "french" in rankfold.run("ingest", "text", "other", "all.jsonl", *flags).stderr
        assert rankfold.json("info", "other")["language"] == "german"


def test_a_part_of_a_stored_folder_is_pointed_out_as_a_second_copy(rankfold):
    for name in ("notes/pasta.md", "notes/sub/rice.md", "notes/subway/map.md"):
        rankfold.write(name, "words")
    rankfold.run("ingest", "text", "t", "notes")
    for part in ("notes/pasta.md", "notes/sub/", "./notes/sub/rice.md"):
        assert "second copy" in rankfold.run("ingest", "text", "t", part).stderr
    rankfold.write("notes/su/new.md", "words")
    assert rankfold.run("ingest", "text", "t", "notes/su").stderr == ""


def test_the_rows_of_a_later_matrix_replace_the_stored_ones(rankfold):
    head = "%%MatrixMarket matrix coordinate real general\n"
    ingest(rankfold, "matrix", "m", head + "3 2 4\n1 1 2\n1 1 3\n2 2 1\n3 1 7\n")
    assert ingest(rankfold, "matrix", "m", head + "2 2 1\n1 2 4\n")["replaced"] == 2
    cells = {(c["row"], c["column"]): c["value"] for c in records(rankfold, "m") if "row" in c}
    assert cells == {("1", "2"): 4, ("3", "1"): 7}


ODD_IDS = ["007", "7", "7.0", "NA", "a/b c", "9007199254740993", 'q"\\\n', " pad ", "猫"]
ODD_ENTRIES = json_lines(
    {"user": user, "item": item, "value": value, **({"time": when} if when else {})}
    for user, item, value, when in zip(
        ODD_IDS * 2,
        ODD_IDS[::-1] + ODD_IDS,
        [0.1, 1e-300, 3, -2, 1e15, 0] * 3,
        ["2024-05-01T12:00:00.250Z", None, "1969-12-31T23:59:59Z"] * 6,
        strict=True,
    )
)
ODD_RECORDS = json_lines(
    [{"id": one, "title": one, "tags": ["a|b", "c, d"], "text": "<b>NA</b>\r\n"} for one in ODD_IDS]
    + [{"id": "bare", "title": "", "text": "", "available": False}]
)
ODD_MATRIX = "%%MatrixMarket matrix coordinate real general\n4 11 2\n1 10 0.1\n3 2 -1e-200\n"


@pytest.mark.parametrize(
    ("kind", "text"),
    [
        ("ratings", ODD_ENTRIES),
        ("events", ODD_ENTRIES),
        ("text", ODD_RECORDS),
        ("matrix", ODD_MATRIX),
    ],
    ids=["ratings", "events", "text", "matrix"],
)
def test_an_export_ingests_to_the_same_index(rankfold, kind, text):
    ingest(rankfold, kind, "first", text)
    if text == ODD_ENTRIES:
        assert {user for user, _ in totals(rankfold, "first")} == set(ODD_IDS)
        ingest(rankfold, "items", "first", ODD_RECORDS)
        rankfold.run("delete", "first", "--item", "a/b c")
    rankfold.run("export", "first", "data", "--output", "all.jsonl")
    rankfold.run("ingest", kind, "second", "all.jsonl")
    assert exported(rankfold, "second") == (rankfold.directory / "all.jsonl").read_text()
    first, second = (rankfold.json("info", index) for index in ("first", "second"))
    assert all(first[key] == second[key] for key in ("kind", "rows", "columns", "entries"))


def test_large_ingests_append_and_replace_like_small_ones(rankfold):
    expected = {}
    for seed, flags in ((1, []), (2, ["--replace"]), (3, [])):
        text = random_events(seed, 30_000, 20_000, 50)
        ingest(rankfold, "events", "e", text, *flags)
        expected = {} if flags else expected
        for line in text.split()[1:]:
            pair = tuple(line.split(","))
            expected[pair] = expected.get(pair, 0) + 1
    assert totals(rankfold, "e") == expected
    rankfold.run("check", "e")


@pytest.mark.parametrize("index", ["old", "new"])
def test_ctrl_c_leaves_things_as_they_were(rankfold, index):
    ingest(rankfold, "events", "old", T)
    before = exported(rankfold, "old")
    with rankfold.start("ingest", "events", index, "-") as process:
        # More than a pipe holds, so the ingest is under way once this returns.
        process.stdin.write(random_events(1, 30_000, 100, 100).encode())
        process.stdin.flush()
        time.sleep(0.05)
        process.send_signal(signal.SIGINT)
        assert process.wait(20) != 0
    assert exported(rankfold, "old") == before
    assert [p.name for p in rankfold.directory.iterdir()] == ["old"]


def test_threads_share_the_rows_of_large_ingests(rankfold):
    """Each thread writes its own tables, and takes the deletes that fall among its rows."""
    random = np.random.default_rng(4)
    expected = {}
    for step, users in enumerate([range(3000), range(1500, 4000), range(1, 4000, 2)]):
        pairs = np.column_stack([random.choice(users, 300_000), random.integers(20, size=300_000)])
        rows = list(enumerate(pairs.tolist(), step * 10**6))
        text = "".join(f"{u},{i},{n}.1,{10**9 + n}\n" for n, (u, i) in rows)
        flags = ["--replace"] if step == 2 else []
        ingest(rankfold, "ratings", "r", text, "--threads", 3, *flags)
        expected = {} if flags else expected
        expected |= {(str(u), str(i)): float(f"{n}.1") for n, (u, i) in rows}
        assert totals(rankfold, "r") == expected
        rankfold.run("check", "r")
