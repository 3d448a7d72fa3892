"""Predicted ratings under --method best, against planted answers and public data."""

import csv
import math
from types import SimpleNamespace

import numpy as np
import pytest

USERS, ITEMS, NOISE = 400, 150, 0.4
TINY = [
    ("a", "x", 5), ("a", "y", 3), ("b", "x", 4), ("b", "z", 2),
    ("c", "y", 1), ("c", "z", 5), ("c", "w", 4),
]  # fmt: skip


def ingest(rankfold, index, rows):
    text = "".join(f"{user},{item},{float(rating)!r}\n" for user, item, rating in rows)
    rankfold.write("rows.csv", "user,item,rating\n" + text)
    rankfold.run("ingest", "ratings", index, "rows.csv")


def build(rankfold, index, rows):
    ingest(rankfold, index, rows)
    rankfold.run("build", index)


def predict(rankfold, index, pairs):
    """The ratings and the standard deviations, as arrays."""
    rankfold.write("pairs.csv", "user,item\n" + "".join(f"{p[0]},{p[1]}\n" for p in pairs))
    answers = rankfold.lines("predict", index, "--pairs", "pairs.csv")
    assert [(a["user"], a["item"]) for a in answers] == [tuple(p[:2]) for p in pairs]
    return np.array([a["rating"] for a in answers]), np.array([a["stddev"] for a in answers])


def errors(rankfold, index, rows):
    ratings, stddevs = predict(rankfold, index, rows)
    return ratings - np.array([float(row[2]) for row in rows]), stddevs


def rms(values):
    return math.sqrt(np.mean(np.square(values)))


def check_intervals(misses, stddevs):
    assert 0.86 <= np.mean(np.abs(misses) <= 1.645 * stddevs) <= 0.94
    low, middle, high = (rms(misses[third]) for third in np.array_split(np.argsort(stddevs), 3))
    assert low < middle < high


@pytest.fixture(scope="module")
def planted(module_rankfold):
    """Biases and three factors, with noise that differs by user. The last item is left out."""
    random = np.random.default_rng(5)
    truth = 0.6 * random.normal(size=(USERS, 3)) @ random.normal(size=(3, ITEMS + 1))
    truth += random.normal(0, 0.5, (USERS, 1)) + random.normal(0, 0.5, ITEMS + 1)
    noise = NOISE * random.choice([0.7, 1, 1.3], (USERS, 1))
    ratings = truth + noise * random.normal(size=truth.shape)
    draw = random.random((USERS, ITEMS))

    def rows(chosen):
        return [(f"u{u}", f"i{i}", ratings[u, i]) for u, i in np.argwhere(chosen)]

    train = rows(draw < 0.25)
    build(module_rankfold, "planted", train)
    return SimpleNamespace(ratings=ratings, train=train, test=rows(draw > 0.93))


def test_planted_ratings_are_recovered_with_honest_intervals(module_rankfold, planted):
    misses, stddevs = errors(module_rankfold, "planted", planted.test)
    assert rms(misses) < 1.2 * NOISE
    check_intervals(misses, stddevs)


def test_a_profile_gets_the_answer_of_the_user_it_copies(module_rankfold, planted):
    rates = [f"--rate={item}={rating}" for user, item, rating in planted.train if user == "u7"]
    known = module_rankfold.json("predict", "planted", "--user", "u7", "--item", "i3")
    visitor = module_rankfold.json("predict", "planted", *rates, "--item", "i3")
    assert (visitor["rating"], visitor["stddev"]) == (known["rating"], known["stddev"])
    assert visitor["basis"] == known["basis"] == "model"


def test_strangers_get_averages_with_wide_intervals(module_rankfold, planted):
    ratings = planted.ratings[:, :ITEMS]
    by_item, item_stddevs = predict(
        module_rankfold, "planted", [("nobody", f"i{i}") for i in range(ITEMS)]
    )
    by_user, user_stddevs = predict(
        module_rankfold, "planted", [(f"u{u}", "nothing") for u in range(USERS)]
    )
    assert rms(by_item - ratings.mean(axis=0)) < 0.25
    assert rms(by_user - ratings.mean(axis=1)) < 0.25
    assert 0.85 < np.mean(np.abs(ratings - by_item) < 1.645 * item_stddevs) < 0.97
    assert 0.85 < np.mean(np.abs(ratings.T - by_user) < 1.645 * user_stddevs) < 0.97
    answer = module_rankfold.json("predict", "planted", "--user", "nobody", "--item", "nothing")
    assert answer["basis"] == "average"
    assert answer["rating"] == pytest.approx(ratings.mean(), abs=0.3)


def test_a_first_rating_improves_on_the_average(rankfold, planted):
    veterans = [row for row in planted.train if int(row[0][1:]) >= 100]
    firsts = {user: (user, item, r) for user, item, r in planted.train if int(user[1:]) < 100}
    test = [row for row in planted.test if row[0] in firsts]
    build(rankfold, "index", veterans)
    before, _ = errors(rankfold, "index", test)
    ingest(rankfold, "index", firsts.values())
    after, stddevs = errors(rankfold, "index", test)
    assert rms(after) < 0.97 * rms(before)
    assert 0.85 < np.mean(np.abs(after) < 1.645 * stddevs) < 0.95


def test_new_users_and_items_count_without_a_build(rankfold, planted):
    newcomers = {f"u{u}" for u in range(40)}
    build(rankfold, "index", [row for row in planted.train if row[0] not in newcomers])
    ingest(rankfold, "index", [row for row in planted.train if row[0] in newcomers])
    misses, _ = errors(rankfold, "index", [row for row in planted.test if row[0] in newcomers])
    assert rms(misses) < 1.3 * NOISE

    novelty = [(f"u{u}", "new", planted.ratings[u, ITEMS]) for u in range(USERS)]
    ingest(rankfold, "index", novelty[40:42])
    _, unsure = errors(rankfold, "index", novelty[100:])
    ingest(rankfold, "index", novelty[42:100])
    misses, surer = errors(rankfold, "index", novelty[100:])
    assert rms(misses) < 1.3 * NOISE
    assert np.all(surer < unsure)


@pytest.mark.parametrize(("scale", "shift"), [(1e-12, 0), (1e12, 0), (1, -1e6), (25, 50)])
def test_predictions_follow_the_scale(rankfold, module_rankfold, planted, scale, shift):
    build(rankfold, "index", [(u, i, scale * r + shift) for u, i, r in planted.train])
    ratings, stddevs = predict(rankfold, "index", planted.test[:200])
    plain_ratings, plain_stddevs = predict(module_rankfold, "planted", planted.test[:200])
    assert (ratings - shift) / scale == pytest.approx(plain_ratings, abs=0.01)
    assert stddevs / scale == pytest.approx(plain_stddevs, abs=0.01)


def test_a_rating_far_off_the_scale_counts_as_its_end(module_rankfold, planted):
    def rate_all(value):
        rates = [f"--rate=i{i}={value}" for i in range(1, ITEMS)]
        return module_rankfold.json("predict", "planted", *rates, "--item", "i0")["rating"]

    highest = max(row[2] for row in planted.train)
    assert highest - 1 < rate_all(highest) <= highest + 1e-5
    assert rate_all(1e30) == rate_all(highest)


@pytest.mark.parametrize(
    "rows",
    [
        TINY,
        [("a", "x", 4)],
        [("a", "x", 0), ("a", "y", -1), ("b", "x", 0.05)],
        [(user, item, 0) for user, item, _ in TINY],
        [("a", item, rating) for rating, item in enumerate("xyzw")],
        [(user, "x", rating) for rating, user in enumerate("abcd")],
    ],
    ids=["tiny", "one rating", "around zero", "all equal", "one user", "one item"],
)
def test_tiny_data_gets_answers_on_its_scale(rankfold, rows):
    build(rankfold, "index", rows)
    ratings, stddevs = predict(rankfold, "index", [(u, i) for u in "abq" for i in "xyq"])
    values = [row[2] for row in rows]
    assert np.all((min(values) - 1e-6 <= ratings) & (ratings <= max(values) + 1e-6))
    assert np.all((stddevs > 0) & (stddevs <= 2))


@pytest.mark.parametrize(
    ("name", "target"), [("ml-small", 0.825), ("movietweetings", 1.525), ("filmtrust", 0.780)]
)
def test_public_ratings(rankfold, data, name, target):
    rankfold.run("ingest", "ratings", "index", data / name / "train.csv")
    rankfold.run("build", "index")
    with open(data / name / "test.csv", newline="") as file:
        misses, stddevs = errors(rankfold, "index", list(csv.reader(file))[1:])
    assert rms(misses) <= target
    check_intervals(misses, stddevs)
