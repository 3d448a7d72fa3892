"""recommend, predict and similar, by both methods: lists, filters, fallbacks and titles."""

import json

import numpy as np
import pytest

from tools.demo.films import favourite_genre, write_films

T = "user,item,rating\na,x,5\na,y,3\nb,x,4\nb,z,2\nc,y,1\nc,z,5\nc,w,4\n"
METHODS = ["svd", "best"]


def build(rankfold, text, *flags, kind="ratings"):
    rankfold.run("ingest", kind, "i", "-", stdin=text)
    return rankfold.run("build", "i", *flags)


def scores(answer):
    return {hit["id"]: hit["score"] for hit in answer["results"]}


@pytest.fixture(scope="module", params=METHODS)
def films(module_rankfold, request):
    """Asks an index of the synthetic films."""
    index = request.param
    catalogue = write_films(module_rankfold.directory, users=300)
    module_rankfold.run("ingest", "ratings", index, "ratings.csv")
    module_rankfold.run("ingest", "items", index, "movies.csv")
    module_rankfold.run("build", index, "--method", request.param, "--rank", 12)

    def ask(verb, *words, call=module_rankfold.json, **options):
        return call(verb, index, *words, **options)

    ask.genre = {film.id: film.genre for film in catalogue}
    ask.title = {film.id: film.title for film in catalogue}
    ask.method = request.param
    return ask


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("kind", ["ratings", "events"])
def test_tiny_index(rankfold, method, kind):
    build(rankfold, T, "--method", method, "--rank", 50, kind=kind)
    known = rankfold.json("recommend", "i", "--user", "a")
    assert (known["query"], known["basis"]) == ("a", "model")
    assert sorted(scores(known)) == ["w", "z"]
    assert np.isfinite(list(scores(known).values())).all()
    assert rankfold.ids("recommend", "i", "--user", "a", "--only", "x", "--only", "z") == ["z"]
    assert rankfold.ids("recommend", "i", "--user", "a", "--only", "") == []
    assert len(rankfold.ids("recommend", "i", "--user", "a", "--include-seen")) == 4

    visitor = rankfold.json("recommend", "i", "--rate", "x=5", "--rate", "y=3", "--like", "new")
    assert visitor["results"] == known["results"]
    assert visitor["ignored"] == ["new"]


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    "rows", ["a,x,3\n", "a,x,4\na,y,4\nb,x,4\nb,z,4\n", "a,x,0\na,y,-1\nb,x,0.05\nb,z,0\n"]
)
def test_degenerate_ratings_give_finite_answers(rankfold, method, rows):
    build(rankfold, "user,item,rating\n" + rows, "--method", method)
    values = [float(row.split(",")[2]) for row in rows.split()]
    rating = rankfold.json("predict", "i", "--user", "a", "--item", "x")["rating"]
    assert min(values) <= rating <= max(values)
    listed = scores(rankfold.json("recommend", "i", "--user", "a", "--include-seen", "--explain"))
    assert "x" in listed
    assert np.isfinite(list(listed.values())).all()
    similar = scores(rankfold.json("similar", "i", "--item", "x"))
    assert all(-1 <= score <= 1 for score in similar.values())


@pytest.mark.parametrize("method", METHODS)
def test_returns_are_no_preference(rankfold, method):
    build(
        rankfold, "a,x,1\na,x,-1\nd,x,-1\nb,x,1\nb,y,2\na,y,1\n", "--method", method, kind="events"
    )
    assert rankfold.ids("recommend", "i", "--user", "a") == ["x"]
    assert rankfold.json("recommend", "i", "--user", "d")["basis"] == "popularity"


@pytest.mark.parametrize("method", METHODS)
def test_all_answers_a_user_who_has_seen_everything(rankfold, method):
    build(rankfold, T + "d,w,1\nd,x,2\nd,y,3\nd,z,4\n", "--method", method)
    lists = {a["query"]: sorted(scores(a)) for a in rankfold.lines("recommend", "i", "--all")}
    assert lists == {"a": ["w", "z"], "b": ["w", "y"], "c": ["x"], "d": []}


@pytest.mark.parametrize("method", METHODS)
def test_unknown_users_and_items(rankfold, method):
    build(rankfold, T + "d,z,3\n", "--method", method)
    stranger = rankfold.json("recommend", "i", "--user", "nobody")
    assert stranger["basis"] == "popularity"
    assert list(scores(stranger).items()) == [("z", 3), ("x", 2), ("y", 2), ("w", 1)]
    rankfold.write("pairs.csv", "user,item\nb,y\nnobody,x\na,nothing\na,z\n")
    predicted = rankfold.lines("predict", "i", "--pairs", "pairs.csv")
    assert [p["basis"] for p in predicted] == ["model", "average", "average", "model"]
    assert all(1 <= p["rating"] <= 5 for p in predicted)
    assert predicted[3] == rankfold.json("predict", "i", "--user", "a", "--item", "z")
    assert "nothing" in rankfold.error("similar", "i", "--item", "nothing")


def test_ids_come_back_byte_for_byte(rankfold):
    ids = ["007", "7", "7.0", "NA", "a/b c", "9007199254740993", "k=v"]
    rows = [f"{u},{i},{(m * n) % 5}" for m, u in enumerate(ids) for n, i in enumerate(ids)]
    build(rankfold, "user,item,rating\n" + "\n".join(rows))
    answers = rankfold.lines("recommend", "i", "--all", "--include-seen")
    assert [answer["query"] for answer in answers] == ids
    assert all(sorted(scores(answer)) == sorted(ids) for answer in answers)
    assert "k=v" not in rankfold.ids("recommend", "i", "--rate", "k=v=4")


def test_a_query_before_a_build_says_what_to_do(rankfold):
    rankfold.run("ingest", "ratings", "films", "-", stdin=T)
    assert "no model yet: run rankfold build films" in rankfold.error("recommend", "films")


@pytest.mark.parametrize("method", METHODS)
def test_identical_items_tie_by_id_and_page_without_repeats(rankfold, method):
    twins = "".join(f"{user},{item},4\n" for user in "bc" for item in ("q", "p"))
    build(rankfold, T + twins, "--method", method)
    whole = rankfold.json("recommend", "i", "--user", "a")["results"]
    assert [(-h["score"], h["id"]) for h in whole] == sorted((-h["score"], h["id"]) for h in whole)
    for top in (1, 2, 3):
        assert (
            rankfold.json("recommend", "i", "--user", "a", "--top", top)["results"] == whole[:top]
        )
        page = rankfold.json("recommend", "i", "--user", "a", "--top", 1, "--offset", top)
        assert page["results"] == whole[top : top + 1]
    assert rankfold.ids("similar", "i", "--item", "p", "--top", 1) == ["q"]


def test_similarity_is_symmetric_and_bounded(films, module_rankfold):
    for side in ("items", "users"):
        answers = films("similar", "--all", "--of", side, "--top", 999, call=module_rankfold.lines)
        table = {answer["query"]: scores(answer) for answer in answers}
        assert len(table) > 250
        for query, row in table.items():
            assert query not in row
            assert all(-1 <= s <= 1 and table[other][query] == s for other, s in row.items())


def test_a_batch_gives_each_single_answer(films, module_rankfold):
    batch = {a["query"]: a for a in films("recommend", "--all", call=module_rankfold.lines)}
    module_rankfold.write("users.txt", "17\n3\n250\n")
    some = films("recommend", "--users", "users.txt", call=module_rankfold.lines)
    assert some == [batch[user] for user in ("17", "3", "250")]
    assert some == [films("recommend", "--user", user) for user in ("17", "3", "250")]


def test_planted_tastes_are_found(films, module_rankfold):
    answers = films("recommend", "--all", "--top", 5, call=module_rankfold.lines)
    hits = [
        films.genre[item] == favourite_genre(int(a["query"])) for a in answers for item in scores(a)
    ]
    assert np.mean(hits) > 0.5  # an eighth by chance


def test_filters_equal_filtering_the_whole_list(films):
    whole = films("recommend", "--user", 5, "--top", 999)["results"]
    some = [hit["id"] for hit in whole[40:200:7]]
    cases = {
        ("--tag", "western"): lambda h: films.genre[h["id"]] == "Western",
        ("--tag", "Western", "--tag", "Crime"): lambda h: False,
        ("--any-tag", "Horror", "--any-tag", "Comedy"): lambda h: (
            films.genre[h["id"]] in ("Horror", "Comedy")
        ),
        ("--exclude-tag", "Crime"): lambda h: films.genre[h["id"]] != "Crime",
        ("--exclude", whole[1]["id"]): lambda h: h != whole[1],
        ("--min-score", whole[3]["score"]): lambda h: h["score"] >= whole[3]["score"],
        tuple(word for item in some for word in ("--only", item)): lambda h: h["id"] in some,
    }
    for flags, keeps in cases.items():
        assert films("recommend", "--user", 5, *flags)["results"] == list(filter(keeps, whole))[:10]


@pytest.mark.parametrize(
    "query", [("recommend", "--user", 9), ("similar", "--user", 9), ("similar", "--item", 9)]
)
def test_shares_add_up_to_the_score(films, query):
    for hit in films(*query, "--explain")["results"]:
        *named, rest = hit["explanation"]
        assert rest["rest"]
        assert named
        assert all(share["title"] == films.title[share["id"]] for share in named)
        assert sum(s["share"] for s in hit["explanation"]) == pytest.approx(hit["score"], abs=1e-6)


def test_a_short_profile_is_explained_whole(films):
    if films.method == "svd":
        pytest.skip("the biases are in the rest")
    for hit in films("recommend", "--like", 1, "--like", 2, "--explain", "--top", 3)["results"]:
        assert abs(hit["explanation"][-1]["share"]) < 1e-3 * hit["score"]


def test_the_lowest_rating_pushes_look_alikes_down(films):
    alike = list(scores(films("similar", "--item", 1, "--top", 5)))

    def mean_rank(*flags):
        order = list(scores(films("recommend", "--like", 100, "--top", 999, *flags)))
        return np.mean([order.index(item) for item in alike])

    assert mean_rank("--rate", "1=0.5") > mean_rank() > mean_rank("--like", 1)
    assert mean_rank("--dislike", 1) == mean_rank("--rate", "1=0.5")


def test_diversity_spreads_a_list_and_pages_consistently(films):
    def listed(*flags):
        return list(scores(films("similar", "--item", 1, *flags)))

    plain, varied = listed(), listed("--diversity", 0.7)
    assert varied[0] == plain[0]
    assert len({films.genre[i] for i in varied}) > len({films.genre[i] for i in plain})
    assert listed("--diversity", 0.7, "--offset", 4, "--top", 3) == varied[4:7]


@pytest.mark.parametrize("method", METHODS)
def test_an_item_with_one_rating_tops_few_lists(rankfold, method):
    write_films(rankfold.directory, users=400)
    rankfold.run("ingest", "ratings", "i", "ratings.csv")
    build(rankfold, "user,item,rating\n1,lone,5\n", "--method", method)
    for verb in ("similar", "recommend"):
        lists = [scores(answer) for answer in rankfold.lines(verb, "i", "--all", "--top", 3)]
        assert np.mean(["lone" in listed for listed in lists]) < 0.02


@pytest.mark.parametrize("method", METHODS)
def test_a_half_life_favours_recent_tastes(rankfold, method):
    day = 86_400
    rows = [
        f"{group}{user},{group}-{item},{1_600_000_000 + 1000 * day}"
        for group in ("old", "new")
        for user in range(12)
        for item in range(8)
        if (user + item) % 4
    ]
    rows += [f"me,old-{item},1600000000" for item in range(4)]
    rows += [f"me,new-0,{1_600_000_000 + 1000 * day}"]
    text = "user,item,time\n" + "\n".join(rows)
    build(rankfold, text, "--method", method, "--rank", 2, "--half-life", 0, kind="events")
    assert rankfold.ids("recommend", "i", "--user", "me")[0].startswith("old")
    rankfold.run("build", "i", "--method", method, "--rank", 2, "--half-life", 30)
    assert rankfold.ids("recommend", "i", "--user", "me")[0].startswith("new")


def test_titles(rankfold):
    titles = {
        "x": "Matrix, The (1999)",
        "y": "Matrix Reloaded, The (2003)",
        "z": "Amélie (Fabuleux destin d'Amélie Poulain, Le) (2001)",
        "w": "Hamlet (1996)",
        "v": "Hamlet (1948)",
    }
    build(rankfold, T)
    lines = [json.dumps({"id": item, "title": title}) for item, title in titles.items()]
    rankfold.run("ingest", "items", "i", rankfold.write("items.jsonl", "\n".join(lines)))
    typed = {"the matrix": "x", "MATRIX": "x", "reloaded": "y", "amelie": "z", "hamlet 1948": "v"}
    for _ in ("folded in", "built in"):
        for text, item in {**typed, "Hamlet (1996)": "w"}.items():
            done = rankfold.run("similar", "i", "--title", text, "--format", "json")
            assert json.loads(done.stdout)["query"] == item
            assert titles[item] in done.stderr
        several = rankfold.error("similar", "i", "--title", "hamlet")
        assert titles["w"] in several
        assert titles["v"] in several
        assert titles["x"] in rankfold.error("similar", "i", "--title", "the matirx")
        by_title = rankfold.json("recommend", "i", "--like-title", "matrix")
        assert by_title == rankfold.json("recommend", "i", "--like", "x")
        rankfold.run("build", "i")


@pytest.mark.parametrize("method", METHODS)
def test_builds_repeat(rankfold, method):
    write_films(rankfold.directory, users=200)
    rankfold.run("ingest", "ratings", "i", "ratings.csv")
    answers = []
    for threads in (2, 2, 1):
        rankfold.run("build", "i", "--method", method, "--threads", threads, "--retune")
        answers.append(scores(rankfold.json("recommend", "i", "--user", 1, "--top", 999)))
    assert answers[0] == answers[1]
    assert answers[2] == pytest.approx(answers[0], abs=5e-3 * max(answers[0].values()))


@pytest.mark.parametrize("slip", [10, 50, -99])
def test_a_rating_far_off_the_scale_changes_little(rankfold, slip):
    write_films(rankfold.directory, users=150)
    rankfold.run("ingest", "ratings", "i", "ratings.csv")
    answers = []
    for value in (5 if slip > 0 else 0.5, slip):
        notices = build(rankfold, f"user,item,rating\n1,2,{value}\n", "--retune").stderr
        answers.append(
            [
                rankfold.json(verb, "i", "--user", user, *flags)
                for verb, flags in (("recommend", ()), ("predict", ("--item", 9)))
                for user in (1, 2)
            ]
        )
    assert f"such as {slip} from user 1 for item 2" in notices
    assert answers[0] == answers[1]


def test_an_empty_list_says_which_filter_emptied_it(films):
    assert "horor" in films("recommend", "--tag", "horor")["reason"]
    assert "filters" in films("similar", "--item", 1, "--only", "nothing")["reason"]
