"""Fixtures for tests that run the real binary."""

import json
import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BINARY = Path(os.environ.get("RANKFOLD_BINARY", ROOT / "build" / "rankfold")).resolve()


class Rankfold:
    """Runs the binary in one directory, so that indexes and files go by short relative names."""

    binary = BINARY

    def __init__(self, directory):
        self.directory = Path(directory)

    def run(self, *words, stdin="", status=0, **popen):
        """Returns the finished process, after checking its exit status unless that is None."""
        done = subprocess.run(
            [self.binary, *map(str, words)],
            cwd=self.directory,
            input=stdin if isinstance(stdin, bytes) else stdin.encode(),
            **{"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "timeout": 600, **popen},
        )
        done.stdout, done.stderr = (done.stdout or b"").decode(), (done.stderr or b"").decode()
        assert status in (None, done.returncode), f"{words} exited {done.returncode}: {done.stderr}"
        return done

    def start(self, *words, **popen):
        """Returns the running process, whose pipes carry bytes."""
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        return subprocess.Popen(
            [self.binary, *map(str, words)], cwd=self.directory, **{**pipes, **popen}
        )

    def lines(self, *words, **options):
        """The objects that the command prints with --format json."""
        text = self.run(*words, "--format", "json", **options).stdout
        return [json.loads(line) for line in text.split("\n") if line]

    def json(self, *words, **options):
        """The only object that the command prints."""
        (answer,) = self.lines(*words, **options)
        return answer

    def ids(self, *words, **options):
        """The ids of a ranked list, best first."""
        return [result["id"] for result in self.json(*words, **options)["results"]]

    def error(self, *words, status=1, **options):
        """The message of a command that must fail."""
        return self.run(*words, status=status, **options).stderr

    def write(self, name, content):
        """Writes text or bytes, exactly as given, to a file in the directory."""
        path = self.directory / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path


@pytest.fixture
def rankfold(tmp_path):
    return Rankfold(tmp_path)


@pytest.fixture(scope="module")
def module_rankfold(tmp_path_factory):
    """For an index that is built once and that the tests of one file only read."""
    return Rankfold(tmp_path_factory.mktemp("module"))


@pytest.fixture(scope="session")
def data():
    """The folder of public data sets."""
    if not os.environ.get("RANKFOLD_DATA"):
        pytest.skip("RANKFOLD_DATA is not set")
    return Path(os.environ["RANKFOLD_DATA"]).resolve()
