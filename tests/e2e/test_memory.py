"""A build estimates its memory before it starts."""

import os
import re
import resource

import pytest


def limited_to(megabytes):
    return {
        "env": {**os.environ, "OMP_NUM_THREADS": "1"},
        "preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_DATA, (megabytes << 20,) * 2),
    }


@pytest.fixture
def wide(rankfold):
    """Many rows and columns with few entries, so that the factors take most of the memory."""
    lines = [
        f"u{n},i{(n * step) % 150_001},{1 + n % 7}\n" for n in range(150_000) for step in (1, 7)
    ]
    rankfold.run("ingest", "events", "i", "-", stdin="user,item,plays\n" + "".join(lines))


def test_a_rank_that_cannot_fit_is_refused(rankfold, wide):
    for method in ("svd", "best"):
        flags = ("--method", method, "--rank", 5000)
        message = rankfold.error("build", "i", *flags, **limited_to(1000))
        assert "GB is free: lower --rank" in message
    assert "model" not in rankfold.json("info", "i")


def test_a_default_rank_is_lowered_to_fit(rankfold, wide):
    flags = ("--method", "svd", "--tolerance", 0.1)
    notice = rankfold.run("build", "i", *flags, **limited_to(850)).stderr
    rank = int(re.search(r"lowered the rank from 64 to (\d+) to fit", notice)[1])
    assert rankfold.json("info", "i")["model"]["rank"] == rank


def test_a_limit_too_low_to_start_is_named(rankfold):
    assert "raise ulimit" in rankfold.error("--version", timeout=30, **limited_to(100))
