"""The Python package's Index: each form of input, batches, errors, threads and Ctrl-C."""

import logging
import re
import signal
import threading
import time

import numpy as np
import pandas as pd
import pytest
import rankfold as rf
from scipy import sparse

from tools.demo.films import write_films


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("films")
    write_films(folder, users=150)
    return folder


@pytest.fixture(scope="module")
def films(folder):
    with rf.Index(kind="ratings") as index:
        index.ingest(folder / "ratings.csv")
        index.ingest_items(pd.read_csv(folder / "movies.csv"))
        index.build(rank=12)
        yield index


def stored(rankfold, data, kind, **options):
    """What an index holds after ingesting `data`, as the command line exports it."""
    with rf.Index(kind=kind) as index:
        index.ingest(data, **options)
        rankfold.run("export", index.path, "data", "--output", "out.jsonl")
    return sorted((rankfold.directory / "out.jsonl").read_text().splitlines())


def test_every_form_of_ratings_stores_what_the_file_does(rankfold, folder):
    table = pd.read_csv(folder / "ratings.csv")
    expected = stored(rankfold, folder / "ratings.csv", "ratings")
    moments = pd.to_datetime(table.timestamp, unit="s", utc=True)
    wide = np.repeat(table.to_numpy(), 2, axis=0)[::2]
    forms = [
        table,
        table[table.columns[::-1]].astype({"userId": str, "movieId": "category"}),
        table.assign(timestamp=moments.dt.tz_convert("Asia/Tokyo")),
        table.assign(timestamp=moments.astype(str)),
        {name: list(column) for name, column in table.items()},
        tuple(wide.T),  # floats, and not contiguous
        (
            table.userId.to_numpy(">u2"),
            table.movieId.to_numpy("U"),
            table.rating.astype("f4"),
            moments,
        ),
    ]
    for form in forms:
        assert stored(rankfold, form, "ratings") == expected
    renamed = table.rename(columns={"userId": "who"})
    assert stored(rankfold, renamed, "ratings", user_column="who") == expected


def test_a_sparse_matrix_in_any_state(rankfold):
    dense = np.array([[0, 2, 0, 1], [0, 0, 0, 0], [4, 0, 0, 3.0]])
    expected = stored(rankfold, sparse.csr_array(dense), "matrix")
    assert sum('"value"' in line for line in expected) == 4
    assert '{"row":"2","column":"0","value":4}' in expected
    parts = np.array([1, 1.5, 0.5, 3, 4]), np.array([3, 1, 1, 3, 0]), np.array([0, 3, 3, 5])
    unsorted = sparse.csr_array(parts, shape=(3, 4))
    for form in (
        dense,
        np.asfortranarray(dense, "i1"),
        unsorted,
        unsorted.tocoo(),
        sparse.lil_matrix(dense),
    ):
        assert stored(rankfold, form, "matrix") == expected
    assert list(unsorted.indices) == [3, 1, 1, 3, 0]
    named = stored(rankfold, unsorted, "events", row_ids=list("abc"), column_ids=range(10, 14))
    assert named[0] == '{"user":"a","item":"11","value":2}'


@pytest.mark.parametrize(
    ("kind", "text", "options"),
    [
        ("matrix", "code,a,b\n7,1,2\n9,3,4\n", {"id_column": "code"}),
        ("matrix", "a,id,note\n1,7,big\n3,9,small\n", {}),
        ("matrix", ",a,b\n7,1,2\n9,3,4\n", {}),
        ("matrix", "town,a,b\nAyr,1,2\nEly,3,4\n", {}),
        ("matrix", "row,column,value\nr,c,2\ns,d,3\n", {}),
        ("events", "user,item,hours,note\na,x,2.5,good\nb,y,3,bad\n", {}),
        ("events", "user,item,hours\na,x,2.5\nb,y,3\n", {"value_column": 3}),
        ("events", "user,item,event_type\na,x,view\nb,y,buy\n", {}),
        ("events", "user,item,event\na,x,view\nb,y,buy\n", {"event_weight": {"view": 0, "buy": 2}}),
        (
            "ratings",
            "user,item,rating\n1,x,4\n,y,3\n2,x,\n3,y,no\n4,z,2\n",
            {"skip_bad_rows": True},
        ),
    ],
)
def test_a_frame_is_read_as_its_file_is(rankfold, caplog, kind, text, options):
    def outcome(data):
        caplog.clear()
        with rf.Index(kind=kind) as index:
            (file,) = index.ingest(data, **options)["files"]
        summary = [file[key] for key in ("columns", "unused_columns", "skipped_rows")]
        notices = [re.findall(r"counts \w+|holds text|skipped", line) for line in caplog.messages]
        return summary, notices, stored(rankfold, data, kind, **options)

    path = rankfold.write("data.csv", text)
    assert outcome(pd.read_csv(path).rename(columns={"Unnamed: 0": ""})) == outcome(path)
    assert outcome(pd.read_csv(path))[2] == outcome(path)[2]


@pytest.mark.parametrize(
    ("kind", "data", "options", "message"),
    [
        ("events", {"user": [1], "item": [2]}, {"delimiter": ";"}, "delimiter does not apply"),
        ("events", {"user": [1], "item": [2]}, {"time_column": "when"}, "'when' is not among"),
        ("events", {"user": [1], "item": [2], "event": ["a"]}, {"event_weight": {}}, "'a' has no"),
        ("events", ([1], [2]), {"user_column": 2}, "user_column does not apply"),
        ("events", ([1, 2], [1, 2], [1700000000, 1700000001]), {}, "holds times"),
        ("matrix", np.eye(2), {"id_column": 1}, "id_column does not apply"),
        ("matrix", np.ma.masked_equal(np.eye(2), 1), {}, "masked"),
        ("ratings", (np.ma.masked_equal([1, 2], 1), [1, 2], [3, 4]), {}, "masked"),
        ("text", [{"id": 1, "text": "kites"}], {"lines": True}, "lines does not apply"),
        ("text", pd.DataFrame({"id": ["a", None], "text": ["kite", "owl"]}), {}, "^row 1: "),
    ],
)
def test_what_cannot_be_honoured_is_refused(kind, data, options, message):
    with rf.Index(kind=kind) as index, pytest.raises(ValueError, match=message):
        index.ingest(data, **options)


def test_skipped_documents_are_named_by_their_rows(caplog):
    with rf.Index(kind="text") as index:
        table = pd.DataFrame({"id": ["a", None], "text": ["kite", "owl"]})
        assert index.ingest(table, skip_bad_rows=True)["files"][0]["path"] == "the data"
    assert caplog.messages[0].startswith("row 1: skipped")


def test_padding_is_no_rating(rankfold):
    matrix = sparse.csr_array(np.diag([4.0, 0, 2, 5]))
    for padded in (matrix.tobsr((2, 2)), matrix.todia()):
        assert stored(rankfold, padded, "ratings") == stored(rankfold, matrix, "ratings")


def test_events_in_memory_count_once_and_take_weights(rankfold, caplog):
    table = pd.DataFrame(
        {"customer": list("aab"), "sku": list("xxy"), "event": ["view", "buy", "view"]}
    )
    with rf.Index(kind="events") as index, caplog.at_level(logging.WARNING, "rankfold"):
        for _ in range(2):
            index.ingest(table, event_weight={"View": 0.25, "buy": 1})
        exported = rankfold.run("export", index.path, "data", "--output", "-").stdout
    assert "already ingested" in caplog.text
    assert '{"user":"a","item":"x","value":1.25}' in exported


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ((["a", "b"], ["x", "y"], [1, np.nan]), "row 1: the value nan"),
        ((["a", None], ["x", "y"], [1, 2]), "row 1: the user is None"),
        ((np.array([1.0, 2.5]), ["x", "y"], [1, 2]), "row 1: the user 2.5"),
        ((["a", ""], ["x", "y"], [1, 2]), "empty"),
        ((["a"], ["x", "y"], [1, 2]), "equally many"),
        ((["a"], ["x"], ["four"]), "real numbers"),
        ((["a"], ["x"], [1j]), "real numbers"),
        ((["a"], ["x"], [1], ["yesterday"]), "row 0"),
        ((["a"], ["x"]), "need values"),
        ((np.ones((2, 2)), ["x"], [1]), "dimensions"),
        (pd.DataFrame({"who": ["a"], "item": ["x"], "rating": [1]}), "user_column="),
        (sparse.csr_array(([1.0], [7], [0, 1]), shape=(1, 3)), "malformed"),
        (np.ones((2, 3)), "not as ndarray"),
    ],
)
def test_bad_data_is_refused_and_nothing_is_stored(data, message):
    with rf.Index(kind="ratings") as index:
        with pytest.raises(ValueError, match=message):
            index.ingest(data)
        assert index.info()["entries"] == 0


def test_batches_hold_the_single_answers(films):
    users = np.array([3, 9999, 17])
    lists = films.recommend(users, top=4, tag="Western")
    assert list(lists.basis) == ["model", "popularity", "model"]
    for user, (ids, scores) in zip(users, lists, strict=True):
        hits = films.recommend(user, top=4, tag="Western")["results"]
        assert list(zip(ids, scores, strict=True)) == [(hit["id"], hit["score"]) for hit in hits]
        assert films.scores(user, ids) == pytest.approx(scores, rel=1e-6)
    table = films.recommend(all=True, top=3).to_frame()
    assert table.shape == (450, 5)
    assert list(table[table["query"] == "17"]["id"]) == list(films.recommend([17], top=3).ids)
    assert np.isnan(films.scores([1], ["no such film"])[0])

    predictions = films.predict(users, "7")
    singles = [films.predict(user, 7) for user in users]
    for name in ("rating", "stddev", "basis"):
        assert list(getattr(predictions, name)) == [single[name] for single in singles]
    assert len(films.recommend([])) == 0


def test_ids_and_tastes_come_as_pandas_gives_them(films):
    assert films.recommend(1.0) == films.recommend(1)
    assert list(films.recommend([1.0, 2.0]).queries) == ["1", "2"]
    assert films.recommend(rate=pd.Series({1: 5, 2.0: 1})) == films.recommend(rate=["1=5", "2=1"])
    assert films.recommend(like=pd.Series([4, 5])) == films.recommend(like=[4, 5])


def test_factors_give_the_scores_of_similar(films):
    factors = films.factors()
    place = {item: row for row, item in enumerate(factors.column_ids)}
    for hit in films.similar(7)["results"]:
        product = factors.items[place["7"]] @ factors.items[place[hit["id"]]]
        assert product == pytest.approx(hit["score"], abs=1e-5)


def test_a_matrix_and_a_vector():
    a = np.random.default_rng(1).normal(size=(20, 12))
    with rf.Index(kind="matrix") as index:
        index.ingest(a)
        index.build(rank=12)
        factors = index.factors()
        np.testing.assert_allclose(factors.U * factors.S @ factors.V.T, a, atol=1e-5)
        top = index.similar(vector=a[3], top=1)["results"][0]
    assert (top["id"], top["score"]) == ("3", pytest.approx(a[3] @ a[3], rel=1e-5))


def test_live_writes_and_documents():
    with rf.Index(kind="text") as index:
        index.ingest([{"id": 1, "text": "red kites soar"}, {"id": "b", "text": "blue whales dive"}])
        index.build()
        index.add_documents({"id": "c", "text": "green frogs leap", "tags": ["pond"]})
        assert [list(ids) for ids, _ in index.search(["frog", "kite"])] == [["c"], ["1"]]
        index.delete(doc="c")
        assert index.search("frog")["results"] == []
    with rf.Index(kind="events") as index:
        index.add("a", ["x", "y"])
        assert [index.add("b", "x", 2, key="once")["replayed"] for _ in range(2)] == [False, True]
        assert index.info()["entries"] == 3


def test_evaluate_takes_a_frame(films, folder):
    test = pd.read_csv(folder / "ratings.csv").sample(500, random_state=1)
    test.to_csv(folder / "test.csv", index=False)
    assert films.evaluate(test, liked=4) == films.evaluate(folder / "test.csv", liked=4)


def test_errors_carry_the_messages_of_the_command_line(rankfold, films):
    with pytest.raises(rf.NotFoundError) as unknown:
        films.similar("nothing")
    assert str(unknown.value) in rankfold.error("similar", films.path, "--item", "nothing")
    with pytest.raises(rf.UsageError, match="did you mean top"):
        films.recommend(1, tpo=3)
    for options in ({"top": 0}, {"top": 2.5}, {"top": [1]}, {"diversity": float("nan")}):
        with pytest.raises(rf.UsageError):
            films.recommend(1, **options)
    with pytest.raises(rf.UsageError, match="all=True"):
        films.similar([1, 2])
    with pytest.raises(rf.NotFoundError, match="kind="):
        rf.Index(rankfold.directory / "missing")
    with pytest.raises(rf.UsageError, match="holds ratings"):
        rf.Index(films.path, kind="text")
    with rf.Index(kind="events") as empty, pytest.raises(rf.StateError, match="no model yet"):
        empty.recommend()
    assert not empty.path.exists()


def test_other_threads_run_and_ctrl_c_stops_a_build():
    random = np.random.default_rng(2)
    index = rf.Index(kind="matrix")
    index.ingest(sparse.random_array((4000, 4000), density=0.005, rng=random))
    main = threading.get_ident()

    def interrupt():
        time.sleep(0.2)
        signal.pthread_kill(main, signal.SIGINT)

    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=interrupt).start()
    with pytest.raises(KeyboardInterrupt):  # this would take minutes
        index.build(rank=200, solver="power", tolerance=1e-12, iterations=10**6)
    signal.signal(signal.SIGINT, previous)
    assert "model" not in index.info()
