"""One set of questions, with the same answers from the command line, HTTP and Python."""

import json

import pytest
import rankfold as rf
from daemon import Daemon
from test_search import corpus

from tools.demo.films import write_films

QUESTIONS = {
    "films": [
        ("recommend", {}),
        ("recommend", {"user": "7", "top": 5, "offset": 2, "explain": True}),
        ("recommend", {"user": "a/b c", "exclude_tag": ["Crime"], "include_seen": True}),
        ("recommend", {"like": ["1", "unknown"], "dislike": ["50"], "rate": ["007=2.5"]}),
        ("recommend", {"user": "7", "only": ["007", "7", "9007199254740993"], "min_score": -9.5}),
        ("predict", {"user": "NA", "item": "7"}),
        ("predict", {"rate": ["1=5"], "item": "unknown"}),
        ("similar", {"item": "7", "diversity": 0.5}),
        ("similar", {"title": "signal from kepler station", "any_tag": ["Horror", "Sci-Fi"]}),
        ("similar", {"user": "7.0"}),
        ("info", {}),
    ],
    "notes": [
        ("search", {"text": "violin & ship", "snippets": True, "explain": True}),
        ("search", {"text": "the"}),
        ("similar", {"doc": "sea3"}),
        ("similar", {"term": "ovens", "metric": "dot"}),
    ],
}


def flags(options):
    for name, value in options.items():
        flag = "--" + name.replace("_", "-")
        for one in value if isinstance(value, list) else [value]:
            yield one if name == "text" else flag if one is True else f"{flag}={one}"


def fill(folder, name):
    if name == "notes":
        index = rf.Index(folder / name, kind="text")
        index.ingest([{"id": name, "text": text} for name, text in corpus().items()])
        index.build(rank=5)
        return index
    write_films(folder, users=120)
    index = rf.Index(folder / name, kind="ratings")
    index.ingest(folder / "ratings.csv")
    index.ingest_items(folder / "movies.csv")
    index.build()
    for user in ("a/b c", "NA", "7.0"):
        index.add(user, ["007", "9007199254740993", "3"], [4, 5, 2])
    return index


@pytest.mark.parametrize("name", QUESTIONS)
def test_every_interface_gives_the_same_answer(rankfold, name):
    with fill(rankfold.directory, name) as index, Daemon(rankfold, name) as daemon:
        for verb, options in QUESTIONS[name]:
            expected = rankfold.json(verb, name, *flags(options))
            assert getattr(index, verb)(**options) == expected
            as_text = {k: json.dumps(v) if v is True else v for k, v in options.items()}
            assert daemon.get(f"/v1/{verb}", **as_text) == expected
            if verb != "info":
                assert daemon.post(f"/v1/{verb}", options) == expected
