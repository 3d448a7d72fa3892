"""Runs the examples of the README and of each page in docs/, in their order, in a folder of data.

A block's fence says what is done with it:

    sh, python  it must succeed
    console     a command after "$ " must print what follows it; with no "$ " it is not run
    toml        it must serve as a config file
    json        it must parse
    cpp, cmake  it must be part of the example that test_install.py builds
"""

import contextlib
import json
import os
import random
import re
import shutil
import signal
import socket
import subprocess
import sys
import tempfile

import pytest
from conftest import BINARY, ROOT

from tools import make_examples
from tools.demo.films import write_films

BLOCK = re.compile(r"^( *)```(\w*)\n(.*?)^\1```$", re.MULTILINE | re.DOTALL)
TRANSCRIPT = re.compile(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)
PAGES = [
    path for path in (ROOT / "README.md", *ROOT.glob("docs/*.md")) if "```" in path.read_text()
]
STRICT = 'set -e -o pipefail; curl() { command curl --fail-with-body "$@"; }\n'


@pytest.fixture(scope="module")
def prepared(module_rankfold):
    """The files and indexes that the pages name."""
    rankfold = module_rankfold
    write_films(rankfold.directory, users=200)
    for note in map(json.loads, make_examples.notes(random.Random(1))):
        rankfold.write(f"notes/{note['id']}.md", note["text"])
    rankfold.write("notes/garbage.md", "# Garbage collection\n\nIt reclaims unused memory.")
    rankfold.write("pairs.csv", "user,item\n42,7\n1,260\n")
    rankfold.write("log.csv", "user,item,action\nann,tea,view\nann,jam,buy\nbob,tea,buy\n")
    header = "%%MatrixMarket matrix coordinate real general\n50 50 50\n"
    rankfold.write("grid.mtx", header + "".join(f"{n} {51 - n} {n}\n" for n in range(1, 51)))
    rankfold.run("ingest", "ratings", "films", "ratings.csv")
    rankfold.run("ingest", "items", "films", "movies.csv")
    rankfold.run("ingest", "text", "library", "notes")
    rankfold.run("build", "films")
    rankfold.run("build", "library")
    return rankfold.directory


class Reader(contextlib.ExitStack):
    """Types examples in one folder. What they leave running ends with the `with` block."""

    def __init__(self, folder):
        super().__init__()
        self.folder = folder
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]

    def run(self, *words):
        environment = {k: v for k, v in os.environ.items() if not k.endswith("_KEY")} | {
            "PATH": f"{BINARY.parent}:{os.environ['PATH']}",
            "PYTHONPATH": str(ROOT / "build/python"),
            "REPOSITORY": str(ROOT),
        }
        with tempfile.TemporaryFile("a+") as log:
            streams = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log}
            process = subprocess.Popen(
                words, cwd=self.folder, env=environment, start_new_session=True, **streams
            )
            self.callback(end_group, process.pid)
            process.wait(120)
            log.seek(0)
            return process.returncode, log.read()

    def succeed(self, *words):
        status, output = self.run(*words)
        assert status == 0, f"{words[-1]}\n{output}"

    def check(self, language, code):
        if language == "sh":
            code = re.sub(r"rankfold serve (?!.*--port)", "rankfold serve --port 7420 ", code)
            self.succeed("bash", "-c", STRICT + code.replace("7420", str(self.port)))
        elif language == "python":
            self.succeed(sys.executable, "-c", code)
        elif language == "toml":
            (self.folder / "page.toml").write_text(code)
            for command in ("build", "recommend"):
                self.succeed(BINARY, command, "films", "--config", "page.toml")
        elif language == "json":
            assert [json.loads(value) for value in re.split(r"\n(?=[{\[])", code)]
        elif language in ("cpp", "cmake"):
            example = "".join(path.read_text() for path in ROOT.glob("examples/*/*"))
            assert " ".join(code.split()) in " ".join(example.split())
        elif code.startswith("$ "):
            for command, shown in TRANSCRIPT.findall(code):
                assert_prints(self.run("bash", "-c", command)[1], shown, command)
        else:
            assert not re.search(r"^ *rankfold ", code, re.M), f"fence this as sh:\n{code}"


def end_group(leader):
    with contextlib.suppress(ProcessLookupError):
        os.killpg(leader, signal.SIGKILL)


def assert_prints(printed, shown, command):
    number = r"(\d+(?:\.\d+)?(?:e[-+]\d+)?)"
    got, expected = (re.split(number, " ".join(text.split())) for text in (printed, shown))
    assert got[::2] == expected[::2], command
    numbers = [float(text) for text in expected[1::2]]
    assert [float(text) for text in got[1::2]] == pytest.approx(numbers, rel=1e-3), command


@pytest.mark.parametrize("page", sorted(PAGES), ids=lambda path: path.name)
def test_examples(page, prepared, tmp_path):
    text = page.read_text()
    blocks = BLOCK.findall(text)
    assert 2 * len(blocks) == len(re.findall(r"^ *```", text, re.M))
    if "make_examples.py" not in text:
        made_by_the_page = re.findall(r"^rankfold ingest \w+ (\w+)", text, re.M)
        ignore = shutil.ignore_patterns(*made_by_the_page)
        shutil.copytree(prepared, tmp_path, ignore=ignore, dirs_exist_ok=True)
    with Reader(tmp_path) as reader:
        for indent, language, code in blocks:
            reader.check(language, re.sub(f"(?m)^{indent}", "", code))
