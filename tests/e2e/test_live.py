"""What changed since the build counts at once."""

import csv
import json

import pytest
from test_queries import METHODS, T, build, scores

from tools.demo.films import write_films


def add(rankfold, rows):
    rankfold.run("ingest", "ratings", "i", "-", stdin="user,item,rating\n" + rows)


def describe(rankfold, *items):
    rankfold.run(
        "ingest", "items", "i", rankfold.write("i.jsonl", "\n".join(map(json.dumps, items)))
    )


@pytest.fixture(params=METHODS)
def genres(rankfold, request):
    films = write_films(rankfold.directory, users=300)
    rankfold.run("ingest", "ratings", "i", "ratings.csv")
    rankfold.run("ingest", "items", "i", "movies.csv")
    describe(rankfold, {"id": "shelved", "title": "Dust over Nowhere", "tags": ["Western"]})
    rankfold.run("build", "i", "--method", request.param, "--rank", 12)
    return {film.id: film.genre for film in films}


def ratings_where(rankfold, column, value):
    with open(rankfold.directory / "ratings.csv") as file:
        return [row for row in csv.DictReader(file) if row[column] == value]


@pytest.mark.parametrize("method", METHODS)
def test_new_ratings_and_items(rankfold, method):
    build(rankfold, T, "--method", method)
    add(rankfold, "a,z,4\nb,new,5\n")
    assert sorted(rankfold.ids("recommend", "i", "--user", "a")) == ["new", "w"]
    assert rankfold.json("predict", "i", "--user", "a", "--item", "new")["basis"] == "model"
    assert rankfold.json("similar", "i", "--item", "new")["basis"] == "model"
    assert rankfold.json("recommend", "i", "--like", "new")["basis"] == "model"
    assert "new" in rankfold.ids("recommend", "i")
    assert rankfold.json("info", "i")["changes"] == 3


@pytest.mark.parametrize("method", METHODS)
def test_a_deleted_item_is_in_no_answer(rankfold, method):
    build(rankfold, T, "--method", method)
    rankfold.run("build", "i", "--method", method)
    rankfold.run("delete", "i", "--item", "z")
    rankfold.run("delete", "i", "--user", "a")
    for step in ("rollback", "build", None):
        for query in (("recommend", "--all"), ("recommend",), ("similar", "--all")):
            shown = rankfold.run(query[0], "i", *query[1:], "--explain", "--format", "json").stdout
            assert '"x"' in shown
            assert '"z"' not in shown
        assert rankfold.ids("similar", "i", "--user", "b") in ([], ["c"])
        rankfold.error("similar", "i", "--item", "z")
        if step:
            rankfold.run(step, "i")


def test_a_row_under_a_new_id_gets_the_same_answers(rankfold, genres):
    rows = ratings_where(rankfold, "userId", "7")
    text = "".join(f"twin,{r['movieId']},{r['rating']},{r['timestamp']}\n" for r in rows)
    rankfold.run("ingest", "ratings", "i", "-", stdin="user,item,rating,time\n" + text)
    old, new = (rankfold.json("recommend", "i", "--user", user) for user in ("7", "twin"))
    assert old["results"] == new["results"]
    assert rankfold.ids("similar", "i", "--user", "twin")[0] == "7"


@pytest.mark.parametrize("item", ["fresh", "shelved"])
def test_an_item_is_placed_by_its_first_ratings(rankfold, genres, item):
    rows = ratings_where(rankfold, "movieId", "40")
    add(rankfold, "".join(f"{row['userId']},{item},{row['rating']}\n" for row in rows))
    answer = rankfold.json("similar", "i", "--item", item)
    assert answer["basis"] == "model"
    assert "40" in list(scores(answer))[:3]
    assert item in rankfold.ids("similar", "i", "--item", "40")


def test_an_untouched_item_gets_neighbours_from_its_title_and_tags(rankfold, genres):
    describe(rankfold, {"id": "later", "title": "Dust over Somewhere", "tags": ["western"]})
    for item, other in (("shelved", "later"), ("later", "shelved")):
        answer = rankfold.json("similar", "i", "--item", item)
        assert answer["basis"] == "content"
        assert other in scores(answer)
        assert all(genres[hit] == "Western" for hit in scores(answer) if hit != other)
        assert answer["results"][0]["title"].startswith("Dust over")
    assert "shelved" not in rankfold.ids("recommend", "i", "--user", 2, "--top", 999)


def test_availability_and_tags_change_at_once(rankfold, genres):
    first, second, *_ = rankfold.ids("recommend", "i", "--user", 1)
    describe(rankfold, {"id": first, "available": False}, {"id": second, "tags": ["Sale"]})
    for _ in ("folded in", "built in"):
        assert first not in rankfold.ids("recommend", "i", "--user", 1, "--top", 999)
        assert first not in rankfold.ids("recommend", "i", "--top", 999)
        assert rankfold.ids("recommend", "i", "--user", 1, "--tag", "sale") == [second]
        assert second not in rankfold.ids("recommend", "i", "--tag", genres[second], "--top", 999)
        assert rankfold.ids("similar", "i", "--item", first)
        rankfold.run("build", "i", "--same-options")


def test_a_first_rating_by_a_new_user_keeps_the_fallbacks(rankfold, genres):
    add(rankfold, "newcomer,shelved,5\n")
    answer = rankfold.json("similar", "i", "--item", "shelved")
    assert answer["basis"] == "content"
    assert answer["results"][0]["title"].startswith("Dust over")
    if rankfold.json("info", "i")["model"]["method"] == "best":
        assert rankfold.json("recommend", "i", "--user", "newcomer")["basis"] == "popularity"
