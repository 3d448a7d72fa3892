"""The routes of `rankfold serve`: queries, live writes, builds, and the commands beside it."""

import fcntl
import os
import shutil
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import quote

import pytest
from daemon import Daemon, build_shop, eventually, stored_pairs

from tools.demo.films import write_films

MANUAL = ("--rebuild-after", 0)


@pytest.fixture(scope="module")
def films(module_rankfold):
    write_films(module_rankfold.directory, users=120)
    module_rankfold.run("ingest", "ratings", "films", "ratings.csv")
    module_rankfold.run("ingest", "items", "films", "movies.csv")
    module_rankfold.run("build", "films")
    with Daemon(module_rankfold, "films", "--read-only") as daemon:
        yield daemon


@pytest.fixture
def shop(rankfold):
    with Daemon(rankfold, build_shop(rankfold), *MANUAL) as daemon:
        yield daemon


def events(user, *items):
    return [{"user": user, "item": item} for item in items]


@pytest.mark.parametrize(
    ("verb", "options"),
    [
        ("recommend", {}),
        ("recommend", {"user": "7", "top": 3, "offset": 1, "explain": True}),
        ("recommend", {"like": ["1", "2"], "rate": ["3=4.5"], "dislike": ["nothing"]}),
        ("predict", {"user": "7", "item": "5"}),
        ("similar", {"item": "5", "exclude": ["1", "2"], "min_score": 0.01}),
        ("similar", {"user": "7", "diversity": 0.5}),
    ],
)
def test_get_post_and_batch_give_the_bytes_of_the_command(films, module_rankfold, verb, options):
    flags = []
    for name, value in options.items():
        for each in value if isinstance(value, list) else [value]:
            flags.append(f"--{name.replace('_', '-')}" + ("" if each is True else f"={each}"))
    line = module_rankfold.run(verb, "films", *flags, "--format", "json").stdout
    path = f"/v1/{verb}"
    assert films.send("POST", path, options).text == line
    assert films.send("POST", path, [options, options]).text == f"[{line[:-1]},{line[:-1]}]\n"
    assert films.get(path, **options) == films.post(path, options)


def test_info_and_titles(films, module_rankfold):
    assert films.get("/v1/info") == module_rankfold.json("info", "films")
    title = films.get("/v1/similar", item="5")["title"]
    assert films.ids("/v1/titles", text=title)[0] == "5"


def test_a_batch_shares_the_url_and_keeps_going_past_an_unknown_id(films):
    first, unknown, last = films.post(
        "/v1/similar?top=2", [{"item": 1}, {"item": "?"}, {"item": 2}]
    )
    assert first == films.get("/v1/similar", item="1", top=2)
    assert unknown["error"]["code"] == "not_found"
    assert last == films.get("/v1/similar", item="2", top=2)
    assert films.post("/v1/similar", []) == []


@pytest.mark.parametrize(
    ("path", "status", "words"),
    [
        ("similar?item=nothing", 404, "use title"),
        ("similar", 400, "item, title, user"),
        ("recommend?min_score=x", 400, "min_score is"),
        ("recommend?rate=5", 400, "rate takes"),
        ("predict?user=7", 400, "give the item"),
        ("search?text=x", 400, "use similar"),
    ],
)
def test_errors_name_parameters_and_no_flags(films, path, status, words):
    message = films.error(status, "GET", f"/v1/{path}")
    assert words in message and "--" not in message


def test_a_batch_names_parameters_and_quotes_an_id_as_given(films):
    (answer,) = films.post("/v1/similar", [{"item": "--top"}])
    assert answer["error"]["message"].endswith('"--top"; to go by title, use title')


def test_an_empty_only_allows_nothing_and_null_is_absent(films):
    assert films.get("/v1/recommend", user="7", only="")["results"] == []
    assert films.post("/v1/recommend", {"user": "7", "only": []})["results"] == []
    assert len(films.post("/v1/recommend", {"user": "7", "only": None})["results"]) == 10


def test_a_write_shapes_the_next_answer(shop):
    assert shop.get("/v1/recommend", user="new")["basis"] == "popularity"
    assert shop.post("/v1/events", events("new", "b1", "b2"))["written"] == 2
    answer = shop.get("/v1/recommend", user="new", top=5)
    assert answer["basis"] == "model"
    liked = [result["id"] for result in answer["results"]]
    assert [item[0] for item in liked] == ["b"] * 5 and not {"b1", "b2"} & set(liked)

    shop.post("/v1/items", [{"id": liked[0], "available": False}, {"id": liked[1], "title": "Tea"}])
    assert shop.get("/v1/recommend", user="new")["results"][0]["title"] == "Tea"
    shop.send("DELETE", f"/v1/items/{liked[1]}")
    assert shop.ids("/v1/recommend", user="new")[0] == liked[2]
    shop.send("DELETE", "/v1/users/new/items/b1")
    assert "b1" in shop.ids("/v1/recommend", user="new")
    shop.send("DELETE", "/v1/users/new")
    assert shop.get("/v1/recommend", user="new")["basis"] == "popularity"
    assert "'new'" in shop.error(404, "DELETE", "/v1/users/new")


def test_a_repeated_query_is_never_stale(rankfold, shop):
    def ask():
        answers = [shop.post("/v1/recommend?top=3", {"user": user}) for user in ("u1", "u2", "u1")]
        command = ("recommend", "shop", "--top", 3, "--user")
        assert answers == [rankfold.json(*command, user) for user in ("u1", "u2", "u1")]
        return answers[0]["results"]

    first = ask()
    shop.post("/v1/events", events("u1", first[0]["id"]))
    second = ask()
    rankfold.run("build", "shop", "--method", "svd", "--rank", 6)
    assert first != second != ask()
    rankfold.run("rollback", "shop")
    assert ask() == second


def test_ids_come_back_byte_for_byte(shop):
    ids = ["007", "7", "7.0", "NA", "a/b c", "9007199254740993", "a+b&c=d%", 'é"\\\n<b>']
    shop.post("/v1/events", [{"user": name, "item": item} for name in ids for item in ["a1", *ids]])
    for name in ids:
        assert shop.get("/v1/recommend", user=name)["query"] == name
        assert shop.ids("/v1/recommend", user="u0", only=name) == [name]
    assert shop.post("/v1/recommend", {"user": 9007199254740993})["query"] == "9007199254740993"
    for name in ids:
        assert shop.send("DELETE", f"/v1/users/{quote(name, safe='+')}").json == {"deleted": 1}


def test_a_retry_with_the_same_key_counts_once(rankfold):
    key, body = {"Idempotency-Key": "order-1"}, [{"user": "n", "item": "a1", "value": 2}]
    with Daemon(rankfold, build_shop(rankfold), *MANUAL) as shop, ThreadPoolExecutor(4) as pool:
        sent = pool.map(lambda _: shop.client().post("/v1/events", body, headers=key), range(4))
        assert sorted(reply["replayed"] for reply in sent) == [False, True, True, True]
    with Daemon(rankfold, "shop", *MANUAL) as shop:
        assert shop.post("/v1/events", body, headers=key)["replayed"]
        assert "other data" in shop.error(422, "POST", "/v1/events", events("n", "a2"), key)
        shop.post("/v1/events", body)
    assert stored_pairs(rankfold, "shop")["n", "a1"] == 4


def test_a_bad_write_names_its_cause_and_stores_nothing(shop):
    before = shop.get("/v1/info")
    good = {"user": "n", "item": "a1"}
    for path, body, cause in [
        ("/v1/events", b'[{"user":"n","item":"a1"},{"user"', "JSON"),
        ("/v1/events", b"", "empty"),
        ("/v1/events", [good, {**good, "vaule": 1}], "vaule"),
        ("/v1/events", [good, {**good, "value": [1]}], "value"),
        ("/v1/events", [good, {**good, "time": "soon"}], "soon"),
        ("/v1/events", [good, {"user": "n"}], "item"),
        ("/v1/events", [good, {"user": "", "item": "a1"}], "empty"),
        ("/v1/events", b"[" * 5000 + b"]" * 5000, "nest"),
        ("/v1/events?dry_run=true", [good], "no parameters"),
        ("/v1/ratings", [{**good, "value": 1}], "events"),
        ("/v1/documents", [{"id": "d", "text": "tea"}], "events"),
        ("/v1/items", [{"id": "a1", "title": "Tea"}, {"id": "a2", "available": [0]}], "available"),
    ]:
        assert cause in shop.error(400, "POST", path, body), body
    assert "no parameters" in shop.error(400, "DELETE", "/v1/users/u1?item=b0")
    assert "no body" in shop.error(400, "DELETE", "/v1/users/u1", {"item": "b0"})
    assert "no route" in shop.error(404, "DELETE", "/v1/users/u1/items/")
    assert "no documents" in shop.error(404, "DELETE", "/v1/documents/u1")
    assert shop.get("/v1/info") == before


def test_it_starts_empty_and_builds_when_data_comes(rankfold):
    with Daemon(rankfold, "notes") as notes:
        assert notes.get("/healthz") == {"status": "ok", "model": False}
        assert "empty" in notes.error(409, "GET", "/v1/search?text=tea")
        assert "empty" in notes.error(409, "POST", "/v1/build")
        texts = {"tea": "green tea leaves", "cat": "a cat on the mat", "sea": "waves of the sea"}
        notes.post("/v1/documents", [{"id": name, "text": text} for name, text in texts.items()])
        eventually(lambda: notes.get("/healthz")["model"])
        assert notes.ids("/v1/search", text="green leaves")[0] == "tea"
        notes.post("/v1/documents", {"id": "owl", "text": "owls hunt at night"})
        assert notes.ids("/v1/search", text="owl")[0] == "owl"
        notes.send("DELETE", "/v1/documents/tea")
        assert "tea" not in notes.ids("/v1/search", text="green leaves")
    assert (rankfold.directory / "notes").stat().st_mode & 0o077 == 0


def test_it_rebuilds_after_enough_changes_and_lets_a_rollback_stand(rankfold):
    with Daemon(rankfold, build_shop(rankfold)) as shop:
        shop.post("/v1/events", [{"user": f"u{user}", "item": "a1"} for user in range(5)])
        eventually(lambda: shop.metrics()["rankfold_changes_since_model"] == 5)
        assert shop.get("/v1/build") == {"running": False, "builds": 0, "failures": 0}
        shop.post("/v1/events", events("u5", "a1"))
        eventually(lambda: shop.get("/v1/build")["builds"] == 1)
        info = shop.get("/v1/info")
        assert (info["changes"], info["model"]["method"], info["model"]["rank"]) == (0, "svd", 3)
        rankfold.run("rollback", "shop")
        time.sleep(1.5)
        assert shop.get("/v1/build") == {"running": False, "builds": 1, "failures": 0}
        assert shop.metrics()["rankfold_changes_since_model"] == 6
    with Daemon(rankfold, "shop") as restarted:
        time.sleep(1.5)
        assert restarted.get("/v1/build") == {"running": False, "builds": 0, "failures": 0}
        restarted.post("/v1/events", [{"user": f"u{user}", "item": "a2"} for user in range(6)])
        eventually(lambda: restarted.get("/v1/build")["builds"] == 1)


def start_stuck_build(rankfold, shop):
    """Returns the lock that holds the server's build up, and the id of that process."""
    lock = open(rankfold.directory / "shop/build.lock", "w")  # noqa: SIM115
    fcntl.flock(lock, fcntl.LOCK_EX)
    assert shop.post("/v1/build", status=202)["running"]
    lists = list(Path(f"/proc/{shop.process.pid}/task").glob("*/children"))
    return lock, int(eventually(lambda: "".join(path.read_text() for path in lists)))


def test_a_failed_build_keeps_the_old_model(rankfold, shop):
    before = shop.get("/v1/recommend", user="u1")
    lock, child = start_stuck_build(rankfold, shop)
    assert shop.get("/v1/recommend", user="u1") == before
    os.kill(child, signal.SIGKILL)
    assert "memory" in eventually(lambda: shop.get("/v1/build").get("error"))
    assert shop.get("/v1/recommend", user="u1") == before
    lock.close()
    assert shop.post("/v1/build?wait") == {"running": False, "builds": 1, "failures": 1}

    for user in range(60):
        shop.send("DELETE", f"/v1/users/u{user}")
    assert "the build failed: " in shop.error(409, "POST", "/v1/build", {"wait": True})


def test_stopping_ends_the_build(rankfold):
    with Daemon(rankfold, build_shop(rankfold)) as shop:
        lock, child = start_stuck_build(rankfold, shop)
    assert not Path(f"/proc/{child}").exists()
    lock.close()


def test_a_damaged_new_model_leaves_the_old_one_in_use(rankfold, shop):
    before = shop.get("/v1/recommend", user="u1")
    models = rankfold.directory / "shop/models"
    old = set(models.iterdir())
    shop.process.send_signal(signal.SIGSTOP)
    try:
        rankfold.run("build", "shop", "--method", "svd", "--rank", 5)
        (new,) = set(models.iterdir()) - old
        new.chmod(0o600)
        os.truncate(new, new.stat().st_size - 1)
    finally:
        shop.process.send_signal(signal.SIGCONT)
    assert shop.get("/v1/recommend", user="u1") == before
    assert "keeping the old model" in shop.log()
    shop.post("/v1/build?wait")
    assert shop.get("/v1/info")["changes"] == 0


def test_the_commands_work_beside_it(rankfold, shop):
    shop.post("/v1/events", events("web", "a1"))
    assert rankfold.json("recommend", "shop", "--user", "web") == shop.get(
        "/v1/recommend", user="web"
    )
    rankfold.run("ingest", "events", "shop", "-", stdin="user,item\nfile,c1\n")
    assert shop.ids("/v1/recommend", user="file")[0][0] == "c"
    shop.post("/v1/events", events("web", "a2"))
    rankfold.run("delete", "shop", "--item", "a3")
    assert "a3" not in shop.ids("/v1/recommend", user="web", top=100)
    shop.post("/v1/events", events("web", "a4"))
    rankfold.run("build", "shop", "--method", "svd", "--rank", 4)
    assert shop.get("/v1/info")["model"]["rank"] == 4
    shop.post("/v1/events", events("web", "a5"))
    rankfold.run("backup", "shop", "copy")
    kept = {item for user, item in stored_pairs(rankfold, "copy") if user == "web"}
    assert kept == {"a1", "a2", "a4", "a5"}


def test_a_replica_takes_up_each_backup_and_refuses_writes(rankfold, shop):
    rankfold.run("backup", "shop", "copy")
    with Daemon(rankfold, "copy", "--read-only") as copy:
        for method, path in [("POST", "/v1/build"), ("DELETE", "/v1/users/u1")]:
            assert "--read-only" in copy.error(403, method, path)
        assert "--read-only" in copy.error(403, "POST", "/v1/events", events("n", "a1"))
        for rank in (4, 5):
            shop.post("/v1/events", events("n", f"a{rank}"))
            rankfold.run("build", "shop", "--method", "svd", "--rank", rank)
            rankfold.run("backup", "shop", "copy")
            assert copy.get("/v1/info")["model"]["rank"] == rank
            assert copy.get("/v1/recommend", user="n") == shop.get("/v1/recommend", user="n")
    assert "absent" in rankfold.error("serve", "absent", "--read-only", "--port", 0)
    assert not (rankfold.directory / "absent").exists()


def test_metrics_count_by_route_and_never_by_id(shop):
    for user in ("u1", "u2", "u3"):
        shop.get("/v1/recommend", user=user)
    shop.error(404, "DELETE", "/v1/users/nobody")
    metrics = shop.metrics()
    route = 'method="GET",route="/v1/recommend"'
    assert metrics[f'rankfold_requests_total{{{route},status="200"}}'] == 3
    assert metrics[f'rankfold_request_duration_seconds_bucket{{{route},le="+Inf"}}'] == 3
    missed = 'rankfold_requests_total{method="DELETE",route="/v1/users/{user}",status="404"}'
    assert metrics[missed] == 1
    assert 0 <= metrics["rankfold_model_age_seconds"] < 600
    assert "nobody" not in str(metrics)


def test_rate_may_be_an_object(films):
    expected = films.get("/v1/recommend", rate=["1=5", "2=0.5"])
    assert films.post("/v1/recommend", {"rate": {"1": 5, "2": 0.5}}) == expected
    assert "rate" in films.error(400, "POST", "/v1/recommend", {"rate": {"1": [5]}})


def test_a_failure_to_start_reads_like_any_other(rankfold):
    message = rankfold.error("serve", "nonesuch", "--read-only", "--port", 0)
    assert message.startswith("error: there is no index")


def test_an_index_that_is_removed_or_made_again_asks_for_a_restart(rankfold, shop):
    def says(words):
        replies = [
            shop.send("GET", "/v1/recommend", status=None).text,
            shop.send("POST", "/v1/events", events("ann", "a1"), status=None).text,
        ]
        return all(words in reply and "restart the server" in reply for reply in replies)

    shop.post("/v1/events", events("ann", "a1"))
    shutil.rmtree(rankfold.directory / "shop")
    eventually(lambda: says("was removed"), 5)
    build_shop(rankfold)
    eventually(lambda: says("was replaced"), 5)
