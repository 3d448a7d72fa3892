"""The indexes that earlier releases made open whole, answer as they did, and take new work."""

import json
import shutil
from pathlib import Path

import pytest
from stored import exported

FROZEN = sorted(path.parent for path in (Path(__file__).parents[1] / "frozen").glob("*/*/format"))


@pytest.mark.parametrize("frozen", FROZEN, ids=lambda path: f"{path.parent.name}-{path.name}")
def test_a_frozen_index_opens_whole(rankfold, frozen):
    shutil.copytree(frozen, rankfold.directory / "old")
    data = frozen.with_suffix(".jsonl").read_text()
    assert rankfold.json("check", "old")["models"] == 2
    assert exported(rankfold, "old") == data
    for query, then in json.loads(frozen.with_suffix(".answers.json").read_text()).items():
        command, *words = query.split()
        now = rankfold.json(command, "old", *words)
        if command == "predict":
            assert now["rating"] == pytest.approx(then["rating"], abs=1e-3)
        else:
            scores = [{r["id"]: r["score"] for r in one["results"]} for one in (now, then)]
            assert scores[0] == pytest.approx(scores[1], abs=1e-3)
    rankfold.run("rollback", "old")
    rankfold.run("build", "old")
    rankfold.run("check", "old")
    assert exported(rankfold, "old") == data
