"""`rankfold serve` under load, model swaps and crashes. RANKFOLD_SOAK=1 runs these at length.

To run them on a build of the `thread` preset, whose sanitizer cannot follow OpenMP:

    RANKFOLD_BINARY=build-thread/rankfold OMP_THREAD_LIMIT=1 \\
    TSAN_OPTIONS=suppressions=$PWD/tests/thread_sanitizer.supp pytest -k swaps
"""

import fcntl
import http.client
import itertools
import os
import random
import resource
import select
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
from daemon import SOAK, Daemon, build_shop, eventually, stored_pairs

MANUAL = ("--rebuild-after", 0)


@pytest.mark.parametrize("method", ["svd", "best"])
def test_model_swaps_fail_no_request_and_lose_no_change(rankfold, method):
    swaps = 20 if SOAK else 3
    done = threading.Event()

    def read(client):
        while not done.is_set():
            assert len(client.ids("/v1/recommend", user="u1", explain=True, top=5)) == 5
            assert len(client.post("/v1/similar", [{"item": "a1"}, {"user": "u2"}])) == 2
            client.get("/v1/info")
            client.metrics()

    def write(client, name):
        """Each new user and item counts at once, and every other user goes again."""
        kept = set()
        for number in itertools.takewhile(lambda _: not done.is_set(), itertools.count()):
            user, items = f"{name}{number}", ["a1", f"{name}-item{number % 7}"]
            client.post("/v1/events", [{"user": user, "item": item} for item in items])
            answer = client.get("/v1/recommend", user=user)
            assert answer["basis"] == "model"
            assert not {result["id"] for result in answer["results"]} & set(items)
            if number % 2:
                client.send("DELETE", f"/v1/users/{user}")
                client.error(404, "GET", f"/v1/similar?user={user}")
            else:
                kept |= {(user, item) for item in items}
        return kept

    build_shop(rankfold, "shop", "--method", method, "--rank", 3)
    before = stored_pairs(rankfold, "shop")
    with Daemon(rankfold, "shop", *MANUAL) as shop, ThreadPoolExecutor(4) as pool:
        readers = [pool.submit(read, shop.client()) for _ in range(2)]
        writers = [pool.submit(write, shop.client(), name) for name in "xy"]
        try:
            for _ in range(swaps):
                status = shop.post("/v1/build?wait")
        finally:
            done.set()
        assert [reader.result() for reader in readers] == [None, None]
        kept = set().union(*(writer.result() for writer in writers))
        assert kept and status["builds"] == swaps
        listed = shop.ids("/v1/similar", user="u0", top=100_000)
        assert {*listed, "u0"} == {user for user, _ in [*before, *kept]}
    assert stored_pairs(rankfold, "shop") == {**before, **dict.fromkeys(kept, 1)}


def test_acknowledged_writes_survive_kill_9(rankfold):
    chance = random.Random(1)
    acknowledged, flowing = [], threading.Event()

    def write(client, name):
        for number in itertools.count():
            user = f"{name}-{number}"
            try:
                client.post("/v1/events", [{"user": user, "item": item} for item in "pqr"])
            except (OSError, http.client.HTTPException):
                return
            acknowledged.append(user)
            flowing.set()

    for turn in range(100 if SOAK else 5):
        flowing.clear()
        with Daemon(rankfold, "shop", *MANUAL) as shop, ThreadPoolExecutor(4) as pool:
            writers = [pool.submit(write, shop.client(), f"{turn}-{n}") for n in range(4)]
            flowing.wait(30)
            time.sleep(chance.uniform(0, 0.05))
            shop.process.kill()
            assert shop.process.wait() == -9
            assert [writer.result() for writer in writers] == [None] * 4
    pairs = stored_pairs(rankfold, "shop")
    users = {user for user, _ in pairs}
    assert acknowledged and users >= set(acknowledged)
    assert pairs == {(user, item): 1 for user in users for item in "pqr"}
    rankfold.run("check", "shop")


def test_a_thousand_idle_or_slow_connections_hold_nobody_up(rankfold):
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    head = b"POST /v1/events HTTP/1.1\r\nContent-Type: application/json\r\nContent-Length: 99\r\n"
    with Daemon(rankfold, build_shop(rankfold), "--threads", 1) as shop, ExitStack() as stack:
        for number in range(1000):
            stack.enter_context(shop.socket()).sendall([b"", head, head + b"\r\n["][number % 3])
        shop.post("/v1/events", {"user": "n", "item": "a1"})
        assert len(shop.ids("/v1/recommend", user="n")) == 10
        assert shop.metrics()["rankfold_connections"] == 1001


def is_unanswered(client):
    return not select.select([client.connection.sock], [], [], 0)[0]


def test_writes_that_wait_for_the_lease_hold_no_query_up(rankfold):
    with Daemon(rankfold, build_shop(rankfold), "--threads", 1, *MANUAL) as shop:
        writers = [shop.client() for _ in range(70)]
        with open(rankfold.directory / "shop/write.lock", "w") as lease:
            fcntl.flock(lease, fcntl.LOCK_EX)
            for writer in writers:
                body, kind = '{"user":"n","item":"a1"}', {"Content-Type": "application/json"}
                writer.connection.request("POST", "/v1/events", body, kind)
            assert shop.get("/v1/recommend", user="n")["basis"] == "popularity"
            assert shop.get("/v1/info")["rows"] == 60
            assert all(map(is_unanswered, writers))
            if SOAK:
                refusal = writers.pop(0).connection.getresponse()
                assert (refusal.status, refusal.headers["Retry-After"]) == (503, "1")
        written = [writer.connection.getresponse().status for writer in writers].count(200)
    assert stored_pairs(rankfold, "shop")["n", "a1"] == written
    assert SOAK or written == 70


def test_a_query_that_is_stuck_holds_no_other_request_up(rankfold):
    """To open a pipe waits for its other end, which stands in for a disk that stalls."""
    revision, saved = rankfold.directory / "shop/revision", rankfold.directory / "saved"
    with Daemon(rankfold, build_shop(rankfold), "--threads", 1) as shop:
        stuck, pipe = shop.client(), rankfold.directory / "pipe"
        os.link(revision, saved)
        os.mkfifo(pipe)
        os.link(pipe, rankfold.directory / "other")
        os.replace(rankfold.directory / "other", revision)
        time.sleep(0.3)
        stuck.connection.request("GET", "/v1/recommend?user=u1")
        try:
            for _ in range(3):
                assert "running" in shop.get("/v1/build")
                assert "at least 1" in shop.error(400, "GET", "/v1/titles?top=0")
            assert is_unanswered(stuck)
        finally:
            os.replace(saved, revision)
            os.close(os.open(pipe, os.O_RDWR))
        stuck.connection.getresponse().read()
        eventually(lambda: shop.send("GET", "/v1/recommend", status=None).status == 200)


def test_memory_stays_flat(rankfold):
    """A leak of the smallest allocation, 32 bytes, for each request would show."""
    asks = [
        b"/v1/recommend?user=u1&exclude=%d",
        b"/v1/similar?item=a1",
        b"/v1/similar?item=%d",
        b"/%d",
    ]
    count = 1_000_000 if SOAK else 60_000
    numbers = itertools.count()

    def ask(requests):
        for _ in range(requests // 200):
            paths = (path.replace(b"%d", b"%d" % next(numbers)) for path in asks * 50)
            with shop.socket() as connection:
                connection.sendall(b"".join(b"GET %s HTTP/1.1\r\n\r\n" % path for path in paths))
                connection.shutdown(1)
                assert connection.makefile("rb").read().count(b"HTTP/1.1 200") == 100
        return shop.metrics()["process_resident_memory_bytes"]

    with Daemon(rankfold, build_shop(rankfold), "--threads", 2, "--cache", 1) as shop:
        warm = ask(20_000)
        assert ask(count) - warm < 1_000_000
