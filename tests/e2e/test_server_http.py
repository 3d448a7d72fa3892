"""HTTP as `rankfold serve` speaks it: bad requests, limits, slow clients, keys and origins."""

import http.client
import json
import secrets
import select
import socket

import pytest
from daemon import Client, Daemon, build_shop, eventually

EVENT = b'[{"user":"n","item":"a1"}]'
POST = b"POST /v1/events HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"


@pytest.fixture(scope="module")
def index(module_rankfold):
    return module_rankfold.directory / build_shop(module_rankfold)


@pytest.fixture(scope="module")
def shop(module_rankfold, index):
    with Daemon(module_rankfold, index, "--rebuild-after", 0, "--max-body", 1) as daemon:
        yield daemon


def receive(connection):
    response = http.client.HTTPResponse(connection)
    response.begin()
    return response.status, json.loads(response.read())


@pytest.mark.parametrize(
    ("path", "body", "cause"),
    [
        ("/v1/recommend?usr=u1", None, "unknown parameter 'usr'"),
        ("/v1/recommend?top=many", None, "top is 'many', but must be a whole number"),
        ("/v1/recommend?min_score=nan", None, "min_score is nan"),
        ("/v1/recommend?user=a&user=b", None, "user is given twice"),
        ("/v1/recommend?user=100%", None, "%25"),
        ("/v1/recommend?user=%FF", None, "UTF-8"),
        ("/v1/recommend?top=100001", None, "100000 results"),
        ("/v1/recommend?top=10001&explain", None, "10000 results"),
        ("/v1/recommend?users=users.txt", None, "unknown parameter 'users'"),
        ("/v1/recommend?all", None, "unknown parameter 'all'"),
        ("/v1/recommend", {"only-file": "ids.txt"}, "unknown parameter 'only-file'"),
        ("/v1/predict", {"pairs": "pairs.csv"}, "unknown parameter 'pairs'"),
        ("/v1/similar", {"vector": "vector.txt"}, "unknown parameter 'vector'"),
        ("/v1/search", {"queries": "queries.tsv"}, "unknown parameter 'queries'"),
        ("/v1/search", {"text": "x" * 70_000}, "64 KiB"),
        ("/v1/similar", {"item": "a1", "metric": "angle"}, "one of: cosine, dot"),
        ("/v1/recommend", {"top": "3"}, "whole number"),
        ("/v1/recommend", {"top": 2.5}, "whole number"),
        ("/v1/recommend", {"explain": 1}, "true or false"),
        ("/v1/recommend", {"user": 7.0}, "must be text"),
        ("/v1/recommend", {"user": ["u1"]}, "must be text"),
        ("/v1/recommend", {"like": ["a1"] * 10_001}, "10000 items"),
        ("/v1/recommend", {"only": ["a1"] * 100_001}, "100000 values"),
        ("/v1/recommend", [{}, {"top": 0}], "query 2: top is 0"),
        ("/v1/recommend", [{}] * 1001, "1000 queries"),
        ("/v1/recommend", [{"top": 1000}] * 101, "100000 results"),
        ("/v1/recommend", 7, "JSON object"),
        ("/v1/recommend", b"{'user': 1}", "not valid JSON"),
        ("/v1/recommend", b"[" * 99 + b"1" + b"]" * 99, "nested"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_query_names_its_cause(shop, path, body, cause):
    assert cause in shop.error(400, "GET" if body is None else "POST", path, body)


def test_wrong_routes_methods_and_types(shop):
    assert "/openapi.json" in shop.error(404, "GET", "/v1/recomend")
    assert shop.send("PUT", "/v1/search", status=405).headers["Allow"] == "GET, POST"
    assert "no body" in shop.error(400, "GET", "/v1/recommend", {"user": "u1"})
    for kind in (None, "text/plain", "application/x-www-form-urlencoded"):
        message = shop.error(415, "POST", "/v1/events", EVENT, {"Content-Type": kind})
        assert "Content-Type: application/json" in message
    assert "gzip" in shop.error(415, "POST", "/v1/events", EVENT, {"Content-Encoding": "gzip"})
    shop.post("/v1/recommend", {}, headers={"Content-Type": "Application/JSON; charset=utf-8"})
    head = shop.send("HEAD", "/healthz")
    assert int(head.headers["Content-Length"]) == len(shop.send("GET", "/healthz").text)


@pytest.mark.parametrize(
    ("request_bytes", "status"),
    [
        (b"hello\r\n\r\n", 400),
        (b"GET /v1/search?text=a b HTTP/1.1\r\n\r\n", 400),
        (b"GET /healthz HTTP/1.1\r\nHost: localhost\r\nHost: example.com\r\n\r\n", 400),
        (POST + b"Content-Length: 5\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n", 400),
        (POST + b"Content-Length: -1\r\n\r\n", 400),
        (b"GET /" + b"x" * 70_000 + b" HTTP/1.1\r\n\r\n", 431),
        (b"GET /healthz HTTP/1.1\r\n" + b"Some: header\r\n" * 5000 + b"\r\n", 431),
        (b"GET /healthz?%s HTTP/1.1\r\nSome: %s\r\n\r\n" % (b"x" * 40_000, b"x" * 26_000), 431),
        (POST + b"Transfer-Encoding: chunked\r\n\r\n1;" + b"x" * 200_000, 431),
        (POST + b"Content-Length: 99999999999\r\n\r\n", 413),
        (POST + b"Content-Length: 3000000\r\n\r\n" + EVENT.ljust(3_000_000), 413),
        (POST + b"Transfer-Encoding: chunked\r\n\r\n" + b"400\r\n%1024s\r\n" % b"" * 1100, 413),
    ],
    ids=range(12),
)
def test_what_cannot_be_read_is_refused_and_closed(shop, request_bytes, status):
    before = shop.get("/v1/info")
    with shop.socket() as connection:
        connection.sendall(request_bytes)
        given, reply = receive(connection)
        assert (given, list(reply["error"])) == (status, ["code", "message"])
        assert connection.recv(1) == b""
    assert shop.get("/v1/info") == before


def test_pipelining_chunks_and_continue(shop):
    with shop.socket() as connection:
        ask = b"GET /v1/recommend?user=u%d&top=1 HTTP/1.1\r\nHost: localhost\r\n\r\n"
        connection.sendall(b"".join(ask % n for n in range(200)) + b"GET /healthz HTTP/1.0\r\n\r\n")
        bodies = [json.loads(line) for line in connection.makefile() if line.startswith("{")]
        assert [body.get("query") for body in bodies] == [*(f"u{n}" for n in range(200)), None]
    with shop.socket() as connection:
        connection.sendall(POST + b"Transfer-Encoding: chunked\r\nExpect: 100-continue\r\n\r\n")
        assert connection.recv(100) == b"HTTP/1.1 100 Continue\r\n\r\n"
        for byte in b"5\r\n%s\r\n%x\r\n%s\r\n0\r\n\r\n" % (EVENT[:5], len(EVENT) - 5, EVENT[5:]):
            connection.send(bytes([byte]))
        assert receive(connection) == (200, {"written": 1, "replayed": False})


def test_a_response_larger_than_the_socket_takes_arrives_whole(shop):
    answers = shop.post("/v1/recommend?explain&top=9", [{"user": "u1"}] * 1000)
    assert answers == [shop.get("/v1/recommend", user="u1", explain=True, top=9)] * 1000


def test_slow_and_idle_clients_time_out_and_connections_are_limited(module_rankfold, index):
    limits = ("--timeout", 0.3, "--idle-timeout", 1, "--max-connections", 2)
    with Daemon(module_rankfold, index, "--read-only", *limits) as daemon:
        with daemon.socket() as idle, daemon.socket() as slow, daemon.socket() as third:
            assert receive(third)[0] == 503
            slow.sendall(b"GET /healthz HTTP/1.1\r\nSlow: ")
            while not select.select([slow], [], [], 0.05)[0]:
                slow.sendall(b"x")
            assert receive(slow)[0] == 408
            assert idle.recv(1) == b""
        eventually(lambda: daemon.send("GET", "/healthz", status=None).status == 200)


def test_sigterm_lets_a_request_under_way_finish(rankfold):
    def is_refused():
        try:
            daemon.socket().close()
        except ConnectionError:
            return True

    with Daemon(rankfold, "new") as daemon, daemon.socket() as idle, daemon.socket() as writer:
        writer.sendall(POST + b"Content-Length: %d\r\n\r\n" % len(EVENT))
        eventually(lambda: daemon.metrics()["rankfold_connections"] == 3)
        daemon.process.terminate()
        eventually(is_refused)
        assert idle.recv(1) == b""
        writer.sendall(EVENT)
        assert receive(writer)[0] == 200
        writer.shutdown(socket.SHUT_WR)
        assert daemon.process.wait(30) == 0
    assert rankfold.json("info", "new")["entries"] == 1


@pytest.mark.parametrize(
    ("words", "keys"),
    [
        (["--host", "0.0.0.0"], {}),
        (["--host", "::"], {"RANKFOLD_API_KEY": " "}),
        (["--allow-host", "shop.example"], {}),
        ([], {"RANKFOLD_QUERY_KEY": "reader"}),
        ([], {"RANKFOLD_API_KEY": "same", "RANKFOLD_QUERY_KEY": "same"}),
    ],
)
def test_it_refuses_to_start_open_to_others(rankfold, words, keys):
    message = rankfold.error("serve", "new", "--port", 0, *words, env=keys, status=2, timeout=20)
    assert "RANKFOLD_API_KEY" in message
    assert not (rankfold.directory / "new").exists()


def test_beyond_loopback_it_answers_to_any_name_but_only_with_the_key(rankfold):
    with Daemon(rankfold, "new", "--host", "0.0.0.0", key=secrets.token_hex()) as daemon:
        daemon.send("GET", "/v1/info", headers={"Host": "shop.example"})
        daemon.error(401, "GET", "/v1/info", headers={"Authorization": None})


def test_a_port_in_use_is_named(rankfold, shop):
    assert shop.url == f"http://127.0.0.1:{shop.port}"
    assert f"port {shop.port}" in rankfold.error("serve", "new", "--port", shop.port)


def test_keys(rankfold):
    keys = {"key": "the-main-key", "env": {"RANKFOLD_QUERY_KEY": "the-query-key"}}
    with Daemon(rankfold, build_shop(rankfold), "--verbose", **keys) as owner:
        paths = owner.get("/openapi.json")["paths"]
        routes = [(verb.upper(), path) for path in paths for verb in paths[path]]
        routes.remove(("GET", "/healthz"))
        for key in (None, "the-main-ke", "the-main-keythe-main-key", "THE-MAIN-KEY"):
            stranger = Client(owner.port, key)
            assert stranger.get("/healthz")["status"] == "ok"
            for method, path in routes:
                assert stranger.send(method, path, status=401).headers["WWW-Authenticate"]
        reader = Client(owner.port, "the-query-key")
        queries = ("/v1/recommend", "/v1/predict", "/v1/similar", "/v1/search")
        for method, path in routes:
            writes = method != "GET" and path not in queries
            assert (reader.send(method, path, status=None).status == 403) == writes, path
        Client(owner.port).post("/v1/events", EVENT, headers={"X-API-Key": "the-main-key"})
        owner.send("DELETE", "/v1/users/u17")
        owner.error(400, "GET", "/v1/recommend?key=the-main-key")
        assert "DELETE /v1/users/{user} 200" in owner.log()
        assert "-key" not in owner.log() and "u17" not in owner.log()


def test_a_page_from_another_origin_can_neither_read_nor_write(shop):
    before = shop.get("/v1/info")
    for headers in [
        {"Origin": "https://other.example"},
        {"Origin": "null"},
        {"Origin": f"http://127.0.0.1:{shop.port + 1}"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Host": f"other.example:{shop.port}", "Origin": f"http://other.example:{shop.port}"},
        {"Host": "127.0.0.1.other.example"},
        {"Host": "localhost.other.example"},
    ]:
        for route in [("GET", "/v1/info"), ("POST", "/v1/build"), ("POST", "/v1/events", EVENT)]:
            reply = shop.send(*route, headers=headers, status=403)
            assert "Access-Control-Allow-Origin" not in reply.headers
    assert shop.get("/v1/info") == before
    for host in (f"localhost:{shop.port}", f"[::1]:{shop.port}", "127.0.0.1"):
        own = {"Host": host, "Origin": f"http://{host}", "Sec-Fetch-Site": "same-origin"}
        shop.post("/v1/recommend", {}, headers=own)
