"""Starts `rankfold serve` on a free loopback port, and talks to it."""

import http.client
import json
import os
import socket
import tempfile
import time
from collections import Counter
from dataclasses import dataclass
from urllib.parse import urlencode, urlsplit

# RANKFOLD_SOAK=1 gives the tests of load and crashes their full length.
SOAK = bool(os.environ.get("RANKFOLD_SOAK"))


@dataclass
class Reply:
    status: int
    headers: http.client.HTTPMessage
    text: str

    @property
    def json(self):
        return json.loads(self.text)


class Client:
    """One connection that is kept alive. Give each thread its own."""

    def __init__(self, port, key=None):
        self.connection = http.client.HTTPConnection("127.0.0.1", port, timeout=60)
        self.headers = {"Authorization": f"Bearer {key}"} if key else {}

    def send(self, method, path, body=None, headers=None, status=200):
        """Bytes go as they are, and any other body as JSON. A header that is None is left out."""
        if body is not None and not isinstance(body, bytes):
            body = json.dumps(body).encode()
        kind = {"Content-Type": "application/json"} if body else {}
        headers = {**self.headers, **kind, **(headers or {})}
        self.connection.request(method, path, body, {k: v for k, v in headers.items() if v})
        response = self.connection.getresponse()
        reply = Reply(response.status, response.headers, response.read().decode())
        assert status in (None, reply.status), f"{method} {path}: {reply.status} {reply.text}"
        return reply

    def get(self, path, **parameters):
        query = "?" + urlencode(parameters, doseq=True) if parameters else ""
        return self.send("GET", path + query).json

    def post(self, path, body=None, **options):
        return self.send("POST", path, body, **options).json

    def ids(self, path, **parameters):
        return [result["id"] for result in self.get(path, **parameters)["results"]]

    def error(self, status, method, path, body=None, headers=None):
        """The message of a request that must fail with `status`."""
        return self.send(method, path, body, headers, status).json["error"]["message"]

    def metrics(self):
        lines = self.send("GET", "/metrics").text.splitlines()
        return {n: float(v) for n, v in (x.rsplit(" ", 1) for x in lines if not x.startswith("#"))}


class Daemon(Client):
    """Use it in a `with` block, which also checks that the server ends cleanly."""

    def __init__(self, rankfold, *words, key=None, env=None, port=("--port", 0)):
        environment = {k: v for k, v in os.environ.items() if not k.endswith("_KEY")}
        environment |= {"RANKFOLD_API_KEY": key or "", **(env or {})}
        self.log_file = tempfile.TemporaryFile("a+")  # noqa: SIM115
        self.process = rankfold.start(
            "serve", *words, *port, "--format", "json", stderr=self.log_file, env=environment
        )
        line = self.process.stdout.readline()
        assert line, self.log()
        self.url = json.loads(line)["url"]
        self.port, self.key = urlsplit(self.url).port, key
        super().__init__(self.port, key)

    def __enter__(self):
        return self

    def __exit__(self, *failure):
        self.connection.close()
        if self.process.returncode is None:
            self.process.terminate()
            try:
                assert self.process.wait(30) == 0, self.log()
            finally:
                self.process.kill()

    def client(self):
        return Client(self.port, self.key)

    def socket(self):
        return socket.create_connection(("127.0.0.1", self.port), timeout=30)

    def log(self):
        self.log_file.seek(0)
        return self.log_file.read()


def eventually(condition, seconds=60):
    """Waits until `condition()` is true, and returns its value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.02)
    return value


def build_shop(rankfold, name="shop", *flags):
    """An index of events: 60 users in three groups, each with ten items such as "b7" of its own."""
    lines = [
        f"u{user},{'abc'[user % 3]}{(user // 3 + step * step) % 10}\n"
        for user in range(60)
        for step in range(4)
    ]
    rankfold.run("ingest", "events", name, "-", stdin="user,item\n" + "".join(lines))
    rankfold.run("build", name, *(flags or ("--method", "svd", "--rank", 3)))
    return name


def stored_pairs(rankfold, index):
    """The total of each user and item, as the command line exports it."""
    path = rankfold.directory / "exported.jsonl"
    rankfold.run("export", index, "data", "--output", path)
    totals = Counter()
    for line in map(json.loads, path.read_text().splitlines()):
        if "user" in line:
            totals[line["user"], line["item"]] += line["value"]
    path.unlink()
    return totals
