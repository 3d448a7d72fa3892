"""evaluate against metrics worked out here from the other commands' answers."""

import csv
import random
from collections import defaultdict

import numpy as np
import pytest
from test_queries import METHODS, T, build, scores
from test_search import corpus, ingest

from tools.demo.films import write_films


def list_metrics(lists, relevant, top):
    rows = []
    for query, wanted in relevant.items():
        ranks = np.flatnonzero([item in wanted for item in lists.get(query, [])[:top]]) + 1
        ideal = np.arange(1, min(top, len(wanted)) + 1)
        rows.append(
            {
                "recall": len(ranks) / len(wanted),
                "precision": len(ranks) / top,
                "ndcg": (1 / np.log2(ranks + 1)).sum() / (1 / np.log2(ideal + 1)).sum(),
                "map": (np.arange(1, len(ranks) + 1) / ranks).sum() / len(wanted),
                "mrr": 1 / ranks[0] if len(ranks) else 0,
            }
        )
    return {name: pytest.approx(np.mean([row[name] for row in rows])) for name in rows[0]}


def lists_of(answers):
    return {answer["query"]: list(scores(answer)) for answer in answers}


def as_csv(rows):
    return "user,item,rating\n" + "".join(",".join(row[:3]) + "\n" for row in rows)


@pytest.fixture
def split(rankfold):
    write_films(rankfold.directory, users=200)
    with open(rankfold.directory / "ratings.csv") as file:
        rows = list(csv.reader(file))[1:]
    random.Random(1).shuffle(rows)
    test = [*rows[:1500], ["stranger", "1", "4"], ["1", "unheard of", "5"]]
    rankfold.write("test.csv", as_csv(test))
    return rows[1500:], test


@pytest.mark.parametrize("method", METHODS)
def test_a_test_file(rankfold, split, method):
    train, test = split
    build(rankfold, as_csv(train), "--method", method)
    report = rankfold.json("evaluate", "i", "--test", "test.csv", "--liked", 4, "--top", 7)
    relevant = defaultdict(set)
    for user, item, rating, *_ in test:
        if float(rating) >= 4 and user != "stranger":
            relevant[user].add(item)
    lists = lists_of(rankfold.lines("recommend", "i", "--all", "--top", 7))
    truth = np.array([float(row[2]) for row in test])
    errors = [p["rating"] for p in rankfold.lines("predict", "i", "--pairs", "test.csv")] - truth
    listed = {item for user in relevant for item in lists[user]}
    assert report["model"] == {
        **list_metrics(lists, relevant, 7),
        "coverage": pytest.approx(len(listed) / len({row[1] for row in train})),
        "rmse": pytest.approx(np.sqrt(np.mean(errors**2))),
        "mae": pytest.approx(np.mean(abs(errors))),
    }
    assert report["unknown_users"] == 1

    popular = rankfold.ids("recommend", "i", "--top", 999)
    seen = {(row[0], row[1]) for row in train}
    unseen = {user: [item for item in popular if (user, item) not in seen] for user in relevant}
    assert report["baseline"]["ndcg"] == list_metrics(unseen, relevant, 7)["ndcg"]
    mean = np.mean([float(row[2]) for row in train])
    assert report["baseline"]["mae"] == pytest.approx(np.mean(abs(truth - mean)))


def test_test_rows_that_the_index_holds_do_not_leak(rankfold, split):
    train, test = split
    build(rankfold, as_csv(train), "--method", "svd")
    honest = rankfold.json("evaluate", "i", "--test", "test.csv")
    build(rankfold, as_csv(test), "--method", "svd")
    before = rankfold.json("info", "i")
    report = rankfold.json("evaluate", "i", "--test", "test.csv")
    assert report["model"] == pytest.approx(honest["model"], abs=2e-3)
    assert report["unknown_users"] == 1
    assert rankfold.json("info", "i") == before


def test_its_own_split_finds_nothing_in_noise(rankfold):
    chance = random.Random(2)
    rows = [
        f"u{user},i{item},{chance.randint(1, 5)},{1_600_000_000 + chance.randrange(10**7)}"
        for user in range(200)
        for item in chance.sample(range(200), 30)
    ]
    rankfold.run("ingest", "ratings", "i", "-", stdin="user,item,rating,time\n" + "\n".join(rows))
    for flags, split in (((), "time"), (("--split", "random"), "random")):
        report = rankfold.json("evaluate", "i", *flags)
        assert report["split"] == split
        assert report["test_rows"] == pytest.approx(1200, rel=0.1)
        assert report["model"]["recall"] == pytest.approx(20 / 176, abs=0.04)
        assert report["model"]["rmse"] > 0.98 * report["baseline"]["rmse"]


def test_an_empty_list_counts_as_a_miss(rankfold):
    build(rankfold, T + "d,w,1\nd,x,2\nd,y,3\nd,z,4\n")
    rankfold.write("test.csv", "user,item,rating\nc,x,5\nd,other,5\n")
    report = rankfold.json("evaluate", "i", "--test", "test.csv", "--top", 1)
    assert report["model"]["precision"] == 0.5


@pytest.mark.parametrize("method", METHODS)
def test_search_judgements(rankfold, method):
    documents = corpus()
    ingest(rankfold, documents)
    rankfold.run("build", "i", "--method", method, "--rank", 8)
    rankfold.write("q.tsv", "sea\tship soup\nfood\tonion\nmusic\tthe\n")
    relevant = {q: {name for name in documents if name.startswith(q)} for q in ("sea", "food")}
    relevant["music"] = {"music1"}
    lines = [f"{q} 0 {name} 1\n" for q, names in relevant.items() for name in names]
    rankfold.write("qrels.txt", "".join(lines) + "food 0 sea1 0\n")
    report = rankfold.json("evaluate", "i", "--queries", "q.tsv", "--qrels", "qrels.txt")
    lists = lists_of(rankfold.lines("search", "i", "--queries", "q.tsv", "--top", 1000))
    for name, value in list_metrics(lists, relevant, 1000).items():
        assert report["model"][name] == value
    assert report["model"]["ndcg_at_10"] == list_metrics(lists, relevant, 10)["ndcg"]
    matching = [
        np.mean([word in documents[name].split() for name in relevant[topic]])
        for topic, word in (("sea", "ship"), ("food", "onion"))
    ]
    assert report["baseline"]["recall"] == pytest.approx(sum(matching) / 3)
