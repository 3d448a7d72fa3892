"""The files in configs/ that run a server, and the OpenAPI document that it publishes."""

import re
import shlex
import subprocess
import sys

import pytest
from conftest import BINARY, ROOT
from daemon import SOAK, Daemon, build_shop
from proxy import SITE_NAME, Nginx, program

CONFIGS = ROOT / "configs"


def test_serve_toml_names_every_flag_and_each_works(rankfold):
    text = re.sub(r"^# (\w+ = )", r"\1", (CONFIGS / "serve.toml").read_text(), flags=re.M)
    flags = set(re.findall(r"^ +--([a-z-]+)", rankfold.run("serve", "--help").stdout, re.M))
    keys = {key.replace("_", "-") for key in re.findall(r"^(\w+) = ", text, re.M)}
    assert flags - keys <= {"format", "config", "quiet", "help"} and keys <= flags
    rankfold.write("all.toml", text)
    with Daemon(rankfold, "new", "--config", "all.toml", key="key") as daemon:
        daemon.send("GET", "/v1/info", headers={"Host": "rankfold.example.com"})
    rankfold.write("typo.toml", "[serve]\nprot = 1\n")
    message = rankfold.error("serve", "new", "--config", "typo.toml", status=2)
    assert "typo.toml:2: unknown key 'prot'" in message


def test_the_systemd_unit_is_valid_and_its_command_serves(rankfold):
    unit = (CONFIGS / "rankfold.service").read_text()
    unit = unit.replace("ExecStart=rankfold", f"ExecStart={BINARY}")
    path = rankfold.write("rankfold.service", unit)
    check = subprocess.run([program("systemd-analyze"), "verify", path], capture_output=True)
    assert check.returncode == 0 and b"rankfold.service" not in check.stderr, check.stderr
    command = re.search(r"^ExecStart=\S+ serve (.*)", unit, re.M)[1]
    command = command.replace("/var/lib/rankfold", ".").replace("/etc/rankfold", str(CONFIGS))
    with Daemon(rankfold, *shlex.split(command), key="key") as daemon:
        assert daemon.post("/v1/events", {"user": "n", "item": "a1"})["written"] == 1


def test_nginx_serves_it_over_tls(rankfold):
    with (
        Daemon(rankfold, build_shop(rankfold), "--allow-host", SITE_NAME, key="key") as shop,
        Nginx(rankfold, shop) as nginx,
    ):
        client = nginx.client("key")
        assert client.get("/v1/recommend", user="u1") == shop.get("/v1/recommend", user="u1")
        own = {"Origin": f"https://{SITE_NAME}:{nginx.port}"}
        client.post("/v1/events", b'{"user":"a/b c","item":"a1"}'.ljust(2_000_000), headers=own)
        client.send("DELETE", "/v1/users/a%2Fb%20c")
        client.error(401, "GET", "/v1/info", headers={"Authorization": None})
        client.error(403, "GET", "/v1/info", headers={"Origin": "https://other.example"})


@pytest.mark.parametrize("kind", ["ratings", "text", "matrix"] if SOAK else ["ratings"])
def test_schemathesis_finds_no_fault_and_no_reply_off_the_schema(rankfold, kind):
    rows = {
        "ratings": [f"{n % 9},{n % 7},{n % 5 + 1}" for n in range(50)],
        "text": [f'{{"id":"{n}","title":"{n}","text":"a{n % 3} b{n % 4} 0"}}' for n in range(20)],
        "matrix": [f"{n % 9},{n % 7},{n % 5}" for n in range(20)],
    }
    path = rankfold.write("rows.jsonl" if kind == "text" else "rows.csv", "\n".join(rows[kind]))
    rankfold.run("ingest", kind, "index", path)
    rankfold.run("build", "index")
    checks = "not_a_server_error,status_code_conformance,content_type_conformance"
    with Daemon(rankfold, "index") as daemon:
        words = ["run", f"{daemon.url}/openapi.json", "--seed=1", "--generation-database=none"]
        words += [f"--checks={checks},response_schema_conformance"]
        words += ["--max-examples=50"] if SOAK else ["--max-examples=5", "--phases=fuzzing"]
        done = subprocess.run(
            [sys.executable, "-m", "schemathesis.cli", *words],
            cwd=rankfold.directory,
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        assert daemon.get("/v1/info")["revision"] > 2 or kind == "matrix"
