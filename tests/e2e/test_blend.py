"""Top-N lists under --method best, on planted tastes, degenerate data and public data."""

import math
import random

import pytest

TASTES = 6
DAY = 86_400
START = 1_600_000_000
TINY = "a,x,5\na,y,3\nb,x,4\nb,z,2\nc,y,1\nc,z,5\nc,w,4\n"


def taste_of(item):
    return int(item.split("-")[0])


def draw(chance, taste, count):
    """Each taste has 40 items, of which the first are the best known."""
    items = chance.choices(range(40), [1 / (item + 8) for item in range(40)], k=count)
    return [f"{taste}-{item}" for item in sorted(set(items))]


def planted_ratings():
    """Each user loves one taste, and tries and dislikes the next."""
    chance = random.Random(1)
    for user in range(360):
        for item in draw(chance, user % TASTES, 16):
            yield f"u{user}", item, chance.choice([4, 5])
        for item in draw(chance, (user + 1) % TASTES, 3):
            yield f"u{user}", item, chance.choice([1, 2])


def build(rankfold, kind, rows, *flags, header="user,item,value"):
    """Makes the index `ix`, and returns what tuning chose."""
    rankfold.write("rows.csv", "\n".join([header, *(",".join(map(str, row)) for row in rows)]))
    rankfold.run("ingest", kind, "ix", "rows.csv")
    return rankfold.json("build", "ix", *flags)["model"]["top_n"]


def scores(rankfold, *words):
    results = rankfold.json("recommend", "ix", "--top=1000", *words)["results"]
    return {result["id"]: result["score"] for result in results}


@pytest.fixture(scope="module")
def planted(module_rankfold):
    twins = [(f"u{user}", item, 5) for user in range(0, 60, 6) for item in ("0-left", "0-right")]
    build(module_rankfold, "ratings", [*planted_ratings(), *twins, ("u1", "1-lone", 5)])
    return module_rankfold


def test_build_says_what_it_chose(rankfold):
    summary = build(rankfold, "ratings", planted_ratings())
    assert summary["ndcg"] > 2 * summary["popularity_ndcg"]
    again = rankfold.run("build", "ix")
    assert f"nDCG@20 {summary['ndcg']:.3f}" in again.stdout
    assert "--retune" in again.stderr
    assert "--retune" not in rankfold.run("build", "ix", "--retune").stderr


def test_lists_follow_what_users_rate_highly(planted):
    for answer in planted.lines("recommend", "ix", "--all", "--top=5"):
        tastes = {taste_of(result["id"]) for result in answer["results"]}
        assert tastes == {int(answer["query"][1:]) % TASTES}


def test_a_profile_gets_its_users_scores(planted):
    rates = [f"--rate={item}={value}" for user, item, value in planted_ratings() if user == "u70"]
    assert scores(planted, *rates) == scores(planted, "--user=u70")


def test_a_dislike_pushes_look_alikes_down(planted):
    likes = ["--like=2-0", "--like=4-0", "--like=2-1", "--like=4-1"]
    before, after = scores(planted, *likes), scores(planted, *likes, "--dislike=2-2")
    assert all(after[f"2-{item}"] < before[f"2-{item}"] for item in range(3, 12))


def test_explanations_add_up(planted):
    for result in planted.json("recommend", "ix", "--user=u3", "--explain")["results"]:
        shares = result["explanation"]
        assert sum(share["share"] for share in shares) == pytest.approx(result["score"], abs=1e-5)
        assert taste_of(shares[0]["id"]) == 3


def test_similar_items_share_a_taste_and_twins_come_first(planted):
    answers = planted.lines("similar", "ix", "--all", "--top=3")
    lists = {answer["query"]: [result["id"] for result in answer["results"]] for answer in answers}
    assert lists["0-left"][0] == "0-right"
    assert sum("1-lone" in ids for ids in lists.values()) <= 2
    alike = [taste_of(item) == taste_of(ids[0]) for item, ids in lists.items()]
    assert sum(alike) > 0.95 * len(alike)


def test_similar_users_share_a_taste(planted):
    assert {int(user[1:]) % TASTES for user in planted.ids("similar", "ix", "--user=u4")} == {4}


def test_a_new_item_counts_at_once_and_on_its_merits(rankfold):
    build(rankfold, "ratings", planted_ratings())
    fans = [f"u{user},2-new,5" for user in range(2, 240, 6)]
    rankfold.write("new.csv", "\n".join(["user,item,value", *fans, "u3,3-new,5"]))
    rankfold.run("ingest", "ratings", "ix", "new.csv")
    assert {taste_of(item) for item in rankfold.ids("similar", "ix", "--item=2-new")} == {2}
    assert {taste_of(item) for item in rankfold.ids("recommend", "ix", "--like=2-new")} == {2}
    answers = rankfold.lines("recommend", "ix", "--all", "--top=3")
    listed = [(answer["query"], result["id"]) for answer in answers for result in answer["results"]]
    assert {int(user[1:]) % TASTES for user, item in listed if item == "2-new"} == {2}
    assert all(item != "3-new" for _, item in listed)


def test_counts_weigh_a_history(rankfold):
    build(rankfold, "events", [row for row in planted_ratings() if row[2] > 3])
    for heavy, light in [(1, 4), (4, 1)]:
        rates = [f"--rate={heavy}-0=500", f"--rate={light}-0=1"]
        assert taste_of(rankfold.ids("recommend", "ix", *rates)[0]) == heavy


def test_many_small_communities_get_more_singular_vectors(rankfold):
    chance = random.Random(4)
    rows = [
        (f"u{user}", f"{user % 256}-{item}")
        for user in range(256 * 12)
        for item in chance.sample(range(24), 6)
    ]
    summary = build(rankfold, "events", rows, header="user,item")
    assert summary["settings"]["spectral_rank"] == 256
    assert {taste_of(item) for item in rankfold.ids("recommend", "ix", "--user=u200")} == {200}


def test_tags_order_items_that_their_users_do_not_tell_apart(rankfold):
    triplets = [(f"u{user}", f"0-{name}", 5) for user in range(0, 90, 6) for name in "abc"]
    build(rankfold, "ratings", [*planted_ratings(), *triplets])
    for alike, unlike in ["bc", "cb"]:
        rankfold.write("items.csv", f"id,tags\n0-a,red\n0-{alike},Red\n0-{unlike},blue\n1-0,blue\n")
        rankfold.run("ingest", "items", "ix", "items.csv")
        rankfold.run("build", "ix")
        assert rankfold.ids("similar", "ix", "--item=0-a")[:2] == [f"0-{alike}", f"0-{unlike}"]


def timed_events(drifts):
    """Users who drift move on to another taste for their last few events."""
    chance = random.Random(2)
    for user in range(360):
        late = (user + 1 + user // TASTES % 5) % TASTES if drifts else user % TASTES
        for taste, count, first, last in [(user % TASTES, 14, 0, 300), (late, 9, 370, 400)]:
            for item in draw(chance, taste, count):
                yield f"u{user}", item, START + chance.randint(first * DAY, last * DAY)


@pytest.mark.parametrize(
    ("drifts", "flags", "fades"),
    [(True, [], True), (False, [], False), (True, ["--half-life=0"], False)],
)
def test_a_half_life_is_tuned_only_where_it_earns_its_place(rankfold, drifts, flags, fades):
    summary = build(rankfold, "events", timed_events(drifts), *flags, header="user,item,time")
    assert summary["slice_is_latest"]
    assert (summary["settings"]["half_life"] > 0) == fades
    if fades:
        assert taste_of(rankfold.ids("recommend", "ix", "--user=u0")[0]) == 1


def test_a_half_life_that_is_asked_for_fades_old_associations(rankfold):
    old = [(f"a{user}", item, START) for user in range(9) for item in ("x", "old")]
    new = [(f"b{user}", item, START + 400 * DAY) for user in range(4) for item in ("x", "new")]
    build(rankfold, "events", old + new, header="user,item,time")
    assert rankfold.ids("recommend", "ix", "--like=x") == ["old", "new"]
    rankfold.run("build", "ix", "--half-life=30")
    assert rankfold.ids("recommend", "ix", "--like=x") == ["new", "old"]


def test_rising_items_are_favoured(rankfold):
    chance = random.Random(3)
    rows = [
        (f"u{user}", f"{user % TASTES}-{day // 10 + chance.randrange(8)}", START + day * DAY)
        for user in range(360)
        for day in chance.sample(range(400), 20)
    ]
    summary = build(rankfold, "events", rows, header="user,item,time")
    assert summary["settings"]["trend_half_life"] > 0
    # Items 0-36 and 0-37 come midway between the old 0-32 and the new 0-41.
    found = scores(rankfold, "--like=0-36", "--like=0-37")
    assert found["0-41"] > 2 * found["0-32"]


@pytest.mark.parametrize("rank", [1, 5, 20])
def test_a_rank_that_is_asked_for_bounds_the_model(rankfold, rank):
    build(rankfold, "ratings", planted_ratings(), f"--rank={rank}")
    model = rankfold.json("info", "ix")["model"]
    assert model["rank"] == rank
    assert 0 < model["dimensions"] <= rank


@pytest.mark.parametrize(
    ("kind", "text"),
    [
        ("ratings", TINY),
        ("ratings", "a,x,3\n"),
        ("ratings", "a,x,0\na,y,-1\nb,x,0.05\nb,z,0\n"),
        ("ratings", "a,x,1e300\na,y,-1e300\nb,x,0\nb,z,1\n"),
        ("events", "a,x,1e300\na,y,1e-300\nb,x,1\nb,z,1\n"),
        ("events", "".join(f"a{user or ''},{item},1\n" for user in range(400) for item in "xyzw")),
    ],
    ids=["tiny", "one", "around-zero", "huge-ratings", "huge-counts", "all-alike"],
)
def test_degenerate_data_gets_finite_scores(rankfold, kind, text):
    build(rankfold, kind, [line.split(",") for line in text.split()])
    found = scores(rankfold, "--user=a", "--include-seen")
    assert "x" in found
    assert all(map(math.isfinite, found.values()))
    for result in rankfold.json("similar", "ix", "--item=x")["results"]:
        assert -1 <= result["score"] <= 1


def test_equal_ratings_are_all_likes(rankfold):
    build(
        rankfold, "ratings", [(user, item, 1) for user, item, was in planted_ratings() if was > 3]
    )
    assert {taste_of(item) for item in rankfold.ids("recommend", "ix", "--user=u5")} == {5}
    assert scores(rankfold, "--like=1-0", "--dislike=5-0")["5-1"] < 0


def test_one_user_with_everything_and_one_item_for_everyone(rankfold):
    rows = [(user, item) for user, item, value in planted_ratings() if value > 3]
    rows += [(f"u{user}", "9-staple") for user in range(360)]
    rows += [("robot", item) for item in {item for _, item in rows}]
    rows += [("robot", f"8-{item}") for item in range(5000)]
    build(rankfold, "events", rows, header="user,item")
    assert {taste_of(item) for item in rankfold.ids("recommend", "ix", "--user=u2")} == {2}
    assert all(map(math.isfinite, scores(rankfold, "--user=robot", "--include-seen").values()))


# The floors are what implicit reaches when it is tuned on the test file.
@pytest.mark.parametrize(
    ("name", "kind", "flags", "floor"),
    [("ml-small", "ratings", ["--liked=4"], 0.317), ("lastfm", "events", [], 0.289)],
)
def test_public_data_beats_a_tuned_peer(rankfold, data, name, kind, flags, floor):
    rankfold.run("ingest", kind, "ix", data / name / "train.csv")
    rankfold.run("build", "ix")
    result = rankfold.json("evaluate", "ix", "--test", data / name / "test.csv", *flags)
    assert result["model"]["ndcg"] > floor
