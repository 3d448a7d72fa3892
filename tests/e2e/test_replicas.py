"""Backups as replicas: they get only what changed, and serve all the while."""

import shutil
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
from daemon import Daemon, build_shop, eventually
from proxy import SITE_NAME, Nginx
from stored import T, exported, ingest, random_events

READERS = 4
MOST_READS = 20_000


def files_of(folder):
    """A file that was copied anew has another inode, or at least another time."""
    paths = (path for path in folder.rglob("*") if path.is_file())
    return {path: (path.stat().st_ino, path.stat().st_mtime_ns) for path in paths}


def test_a_backup_into_a_copy_writes_only_what_changed(rankfold):
    copy = rankfold.directory / "copy"

    def back_up():
        """The bytes that it wrote, by folder."""
        before = files_of(copy)
        said = rankfold.json("backup", "shop", "copy")["copied_bytes"]
        written = dict.fromkeys(("store", "models", "overlay"), 0)
        for path in dict(files_of(copy).items() - before.items()):
            if path.parent != copy and path.name != "CURRENT":
                assert path not in before or path.suffix not in (".sst", ".model", ".layer")
                written[path.parent.name] += path.stat().st_size
        assert said == sum(written.values())
        query = ("--user", "u1", "--explain")
        assert rankfold.json("recommend", "copy", *query) == rankfold.json(
            "recommend", "shop", *query
        )
        return written

    ingest(rankfold, "events", "shop", random_events(1, 200_000, 20_000, 2000))
    rankfold.run("build", "shop", "--method", "svd", "--rank", 4)
    whole = back_up()
    assert sum(back_up().values()) < whole["store"] / 100

    compactions = 0
    for n in range(12):
        tables = set(copy.glob("store/*.sst"))
        ingest(rankfold, "events", "shop", f"u1,i{n}\nnew{n},i1\n")
        written = back_up()
        assert written["models"] == 0
        if all(table.exists() for table in tables):
            assert 0 < written["store"] < whole["store"] / 20
        else:
            compactions += 1
    assert 0 < compactions <= 4

    rankfold.run("build", "shop", "--method", "svd", "--rank", 4)
    written = back_up()
    assert 0.9 < written["models"] / whole["models"] < 1.1
    rankfold.run("check", "copy")


def test_no_read_fails_while_one_replica_is_killed_and_the_other_updated(rankfold):
    build_shop(rankfold)
    reads, done = [0] * READERS, threading.Event()

    def serve(index, *flags):
        keys = {"key": "key", "env": {"RANKFOLD_QUERY_KEY": "query"}}
        return stack.enter_context(
            Daemon(rankfold, index, "--allow-host", SITE_NAME, *flags, **keys)
        )

    def answered(daemon, route="/v1/recommend"):
        counts = daemon.metrics().items()
        return sum(
            n for name, n in counts if name.startswith("rankfold_requests_total") and route in name
        )

    def read(reader):
        client = nginx.client("query")
        while not done.is_set() and reads[reader] < MOST_READS:
            query = {"user": f"u{reads[reader] % 60}"}
            answer = (
                client.post("/v1/recommend", query)
                if reader % 2
                else client.get("/v1/recommend", **query)
            )
            assert answer["basis"] == "model" and answer["results"]
            reads[reader] += 1
            time.sleep(0.001)

    def keep_reading():
        goal = [count + 100 for count in reads]
        eventually(
            lambda: any(r.done() for r in readers) or min(map(int.__sub__, reads, goal)) >= 0
        )

    with ExitStack() as stack:
        primary = serve("shop", "--rebuild-after", 0)
        for name in ("doomed", "updated"):
            rankfold.run("backup", "shop", name)
        doomed, updated = (serve(name, "--read-only") for name in ("doomed", "updated"))
        nginx = stack.enter_context(Nginx(rankfold, primary, doomed, updated))
        pool = stack.enter_context(ThreadPoolExecutor(READERS))
        stack.callback(done.set)
        readers = [pool.submit(read, reader) for reader in range(READERS)]
        keep_reading()
        assert answered(doomed) > 0 and answered(updated) > 0

        # Stopped first, so that it dies with requests in hand.
        doomed.process.send_signal(signal.SIGSTOP)
        time.sleep(0.2)
        doomed.process.kill()
        doomed.process.wait()
        keep_reading()

        writer, visitor = nginx.client("key"), nginx.client("query")
        visitor.error(403, "POST", "/v1/events", {"user": "x", "item": "a1"})
        nginx.client(None).error(401, "GET", "/v1/recommend?user=u1")
        for step in range(6):
            user = f"new{step}"
            writer.post("/v1/events", [{"user": user, "item": item} for item in ("a1", f"z{step}")])
            if step % 2:
                rankfold.run("build", "shop", "--method", "svd", "--rank", 3 + step)
            assert visitor.get("/v1/recommend", user=user)["basis"] == "popularity"
            rankfold.run("backup", "shop", "updated")
            assert visitor.get("/v1/recommend", user=user) == primary.get(
                "/v1/recommend", user=user
            )
            keep_reading()
        assert updated.get("/v1/info")["model"]["rank"] == 8
        assert answered(primary) == 6 and answered(primary, "/v1/events") == 7

        # With no replica left, the primary answers.
        updated.process.terminate()
        assert updated.process.wait() == 0
        keep_reading()
        done.set()
        for reader in readers:
            reader.result()
        assert answered(primary) > 6 and max(reads) < MOST_READS


@pytest.mark.parametrize("builds", [0, 3])
def test_a_promoted_replica_backs_up_only_to_copies_of_its_own_past(rankfold, builds):
    ingest(rankfold, "ratings", "primary", T)
    for name in ("promoted", "level"):
        rankfold.run("backup", "primary", name)
    ingest(rankfold, "ratings", "primary", "last,x,1\n")
    rankfold.run("backup", "primary", "ahead")
    ingest(rankfold, "ratings", "promoted", "first,y,2\n")
    # Builds trim the log, and make each side newer than the other's copies.
    for _ in range(builds):
        rankfold.run("build", "promoted")

    assert "never had" in rankfold.error("backup", "promoted", "ahead")
    assert exported(rankfold, "ahead") == exported(rankfold, "primary")
    for _ in range(2):
        rankfold.run("backup", "promoted", "level")
    for _ in range(2 * builds):
        rankfold.run("build", "primary")
    assert "never had" in rankfold.error("backup", "primary", "level")
    assert exported(rankfold, "level") == exported(rankfold, "promoted")


def test_a_plain_copy_that_went_its_own_way_does_not_take_over_a_replica(rankfold):
    ingest(rankfold, "ratings", "primary", T)
    shutil.copytree(rankfold.directory / "primary", rankfold.directory / "twin")
    for name in ("primary", "twin"):
        ingest(rankfold, "ratings", name, f"{name},x,1\n")
    rankfold.run("backup", "primary", "replica")
    assert "never had" in rankfold.error("backup", "twin", "replica")


@pytest.mark.parametrize("lost", ["*.sst", "CURRENT", "MANIFEST-*"])
def test_a_backup_mends_a_replica_that_cannot_be_opened(rankfold, lost):
    ingest(rankfold, "ratings", "primary", T)
    rankfold.run("backup", "primary", "replica")
    next((rankfold.directory / "replica/store").glob(lost)).unlink()
    rankfold.run("backup", "primary", "replica")
    assert exported(rankfold, "replica") == exported(rankfold, "primary")
