"""The index directory: deleting, rolling back, several processes, backups and purging."""

import os
import secrets
import shutil
import stat

import pytest
from stored import T, exported, files_holding, ingest, json_lines, random_events, totals


@pytest.fixture
def built(rankfold):
    ingest(rankfold, "ratings", "r", T)
    rankfold.run("build", "r", "--method", "svd")
    return rankfold


def test_a_deleted_item_stays_gone_after_a_rollback(built):
    built.run("build", "r", "--method", "svd", "--rank", "1")
    built.run("delete", "r", "--item", "z")
    ingest(built, "ratings", "r", "a,w,4\n")
    built.run("rollback", "r")
    assert built.json("info", "r")["model"]["rank"] > 1
    assert built.ids("recommend", "r", "--user", "a") == []
    assert "z" not in built.ids("recommend", "r")
    assert "no earlier model" in built.error("rollback", "r")


def test_an_unknown_id_deletes_nothing(built):
    ingest(built, "items", "r", "item,title\nx,1776\n")
    before = exported(built, "r")
    assert "1776" in built.error("delete", "r", "--item", "y", "--item", "1776")
    assert "no entry" in built.error("delete", "r", "--user", "a", "--item", "z")
    assert "--user" in built.error("delete", "r", "--doc", "x", status=2)
    assert exported(built, "r") == before


def test_ids_keep_their_own_data_across_deletes(rankfold):
    ingest(rankfold, "ratings", "r", "p,x,1\nq,y,2\nr,z,3\nr,y,1\nq,v,5\n")
    rankfold.run("delete", "r", "--user", "p")
    rankfold.run("delete", "r", "--item", "v")
    rankfold.run("delete", "r", "--user", "r", "--item", "y")
    ingest(rankfold, "ratings", "r", "s,v,4\n")
    assert totals(rankfold, "r") == {("q", "y"): 2, ("r", "z"): 3, ("s", "v"): 4}


def test_other_folders_are_never_written_into(built):
    built.write("photos/cat.jpg", "meow")
    for words in (("ingest", "ratings", "photos", "-"), ("backup", "r", "photos")):
        assert "not a rankfold index" in built.error(*words, stdin=T)
    assert "not a rankfold index" in built.error("check", "photos")
    assert [p.name for p in (built.directory / "photos").iterdir()] == ["cat.jpg"]
    (built.directory / "empty").mkdir()
    ingest(built, "ratings", "empty", T)
    assert exported(built, "empty") == exported(built, "r")


def test_a_newer_format_is_refused_by_name(built):
    path = built.directory / "r/format"
    path.write_text(path.read_text().replace("version 1", "version 2"))
    assert "format version 2" in built.error("ingest", "ratings", "r", "-", stdin=T)


def test_an_index_is_private_can_be_moved_and_is_not_written_by_queries(built):
    answer = built.json("recommend", "r", "--user", "a")
    moved = (built.directory / "r").rename(built.directory / "moved")

    def listing():
        return {p: (p.stat().st_mode, p.stat().st_mtime_ns) for p in [moved, *moved.rglob("*")]}

    before = listing()
    assert not any(stat.S_IMODE(mode) & 0o077 for mode, _ in before.values())
    assert built.json("recommend", "moved", "--user", "a") == answer
    built.run("check", "moved")
    assert listing() == before


@pytest.mark.skipif(os.geteuid() != 0, reason="needs root")
def test_what_root_writes_stays_with_the_owner_of_the_index(built):
    index = built.directory / "r"
    for path in [index, *index.rglob("*")]:
        os.chown(path, 4321, 4321)
    ingest(built, "ratings", "r", "d,x,1\n")
    built.run("build", "r", "--method", "svd")
    assert {path.stat().st_uid for path in index.rglob("*")} == {4321}


@pytest.mark.parametrize("exists", [False, True])
def test_of_two_writers_one_waits(rankfold, exists):
    if exists:
        ingest(rankfold, "events", "e", "user,item\nold,x\n")
    rankfold.write("second.csv", "user,item\nsecond,x\n")
    with rankfold.start("ingest", "events", "e", "-") as first:
        # More than a pipe holds, so it has the lease once this returns.
        first.stdin.write(random_events(1, 30_000, 3, 3).encode())
        first.stdin.flush()
        with rankfold.start("ingest", "events", "./e/", "second.csv") as second:
            assert b"waiting" in second.stderr.readline()
            if exists:
                assert totals(rankfold, "e") == {("old", "x"): 1}
            first.communicate()
            second.communicate()
    assert (first.returncode, second.returncode) == (0, 0)
    assert sum(totals(rankfold, "e").values()) == 30_001 + exists


def test_readers_and_backups_beside_writers_miss_nothing(rankfold):
    ingest(rankfold, "events", "e", "user,item\nfirst,x\n")
    writers = {}
    for i in range(12):
        rankfold.write(f"{i}.csv", f"user,item\nu{i},x\n")
        writers[f"u{i}"] = rankfold.start("ingest", "events", "e", f"{i}.csv")
    committed = set()
    while committed != set(writers):
        committed = {user for user, process in writers.items() if process.poll() is not None}
        assert committed <= {user for user, _ in totals(rankfold, "e")}
        rankfold.run("backup", "e", "copy")
        assert committed <= {user for user, _ in totals(rankfold, "copy")}
    for process in writers.values():
        process.communicate()
        assert process.returncode == 0
    rankfold.run("check", "copy")


def test_a_backup_copies_what_is_lacking_and_mends_damage(built):
    assert built.json("backup", "r", "copy")["kept_files"] == 0
    ingest(built, "ratings", "r", "a,z,4\n")
    assert built.json("backup", "r", "copy")["kept_files"] >= 1
    (model,) = (built.directory / "copy/models").iterdir()
    model.write_bytes(model.read_bytes()[:-1])
    built.run("backup", "r", "copy")
    assert len(list(built.directory.glob("r/store/*.log"))) == 1
    answer = built.json("recommend", "r", "--user", "a")
    shutil.rmtree(built.directory / "r")
    assert built.json("recommend", "copy", "--user", "a") == answer
    ingest(built, "ratings", "copy", "d,z,4\n")
    built.run("check", "copy")


def test_a_backup_never_overwrites_what_would_be_lost(built):
    built.run("backup", "r", "copy")
    assert "changes of its own" in built.error("backup", "copy", "r")
    assert "outside" in built.error("backup", "r", "r/inside", status=2)
    ingest(built, "ratings", "other", T)
    assert "another index" in built.error("backup", "other", "copy")
    (model,) = (built.directory / "r/models").iterdir()
    model.write_bytes(b"?" + model.read_bytes()[1:])
    assert "damaged" in built.error("backup", "r", "copy")
    built.run("check", "copy")


def test_an_export_never_writes_into_the_index(built):
    (built.directory / "link").symlink_to("r")
    before = sorted(built.directory.glob("r/**/*"))
    for what, output in [("data", "r/revision"), ("data", "link/format"), ("factors", "./r/")]:
        assert "outside" in built.error("export", "r", what, "--output", output, status=2)
    assert sorted(built.directory.glob("r/**/*")) == before
    built.run("export", "r", "data", "--output", "r.jsonl")
    built.run("check", "r")


def test_a_damaged_model_leaves_the_counts_and_is_mended_by_a_build(built):
    (model,) = (built.directory / "r/models").iterdir()
    model.write_bytes(model.read_bytes()[:-1])
    info = built.json("info", "r", status=1)
    assert info["entries"] == 7 and "build" in info["damage"]
    assert "build again; do that first" in built.error("backup", "r", "copy")
    built.run("build", "r", "--method", "svd")
    built.run("backup", "r", "copy")
    assert "damage" not in built.json("info", "copy")


def test_info_gives_no_kind_until_one_is_settled(rankfold):
    ingest(rankfold, "items", "i", "item,title\nx,Ex\n")
    assert "kind" not in rankfold.json("info", "i")
    ingest(rankfold, "events", "i", T)
    assert rankfold.json("info", "i")["kind"] == "events"


def secret():
    """Random, so that compression leaves it whole; of consonants, so that stemming does."""
    return "".join(secrets.choice("bcdfghjklmnpqrtvwxz") for _ in range(16))


def purge_and_search_for(rankfold, words):
    root = rankfold.directory
    rankfold.run("backup", "i", "copy")
    assert all(files_holding(root / "i", word) for word in words)
    assert rankfold.json("purge", "i")["rebuilt"]
    rankfold.run("backup", "i", "copy")
    assert [(w, files_holding(root, w)) for w in words if files_holding(root, w)] == []
    assert rankfold.json("check", "i")["models"] == 1


def test_purge_leaves_no_trace_of_users_and_items(rankfold):
    user, item, title, tag, old_title = words = [secret() for _ in range(5)]
    ingest(rankfold, "ratings", "i", T + f"{user},x,1\na,{item},2\n")
    ingest(rankfold, "items", "i", f"item,title,tags\n{item},{title},{tag}\nx,{old_title},\n")
    for _ in range(2):
        rankfold.run("build", "i", "--method", "svd", "--rank", "2")
    ingest(rankfold, "items", "i", "item,title\nx,Ex\n")
    rankfold.run("delete", "i", "--user", user)
    rankfold.run("delete", "i", "--item", item)
    before = exported(rankfold, "i")
    purge_and_search_for(rankfold, words)
    assert exported(rankfold, "i") == before
    assert rankfold.json("info", "i")["model"]["rank"] == 2


def test_purge_leaves_no_trace_of_a_document(rankfold):
    name, title, word, stem = (secret() for _ in range(4))
    documents = [
        {"id": name, "title": title, "text": f"{word} cats {stem}ating {stem}ating"},
        {"id": "1", "text": f"cats and dogs {stem}ate"},
        {"id": "2", "text": "dogs and birds"},
    ]
    ingest(rankfold, "text", "i", json_lines(documents))
    rankfold.run("build", "i", "--method", "svd")
    rankfold.run("delete", "i", "--doc", name)
    purge_and_search_for(rankfold, [name, title, word, stem + "ating"])
    assert rankfold.ids("search", "i", "birds")[0] == "2"


def test_purging_everything_leaves_no_model(rankfold):
    user = secret()
    ingest(rankfold, "events", "i", f"user,item\n{user},x\n")
    rankfold.run("build", "i", "--method", "svd")
    rankfold.run("delete", "i", "--user", user)
    assert not rankfold.json("purge", "i")["rebuilt"]
    assert files_holding(rankfold.directory, user) == []
