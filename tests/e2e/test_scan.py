"""The scan on factors from real data: its lists are those of a full sort."""

import numpy as np
import pytest
import rankfold as rf

from tools.demo.dictionary import write_foldoc

TOP = 10
QUERIES = 25


def ranking(answer):
    return [(hit["id"], hit["score"]) for hit in answer["results"]]


def check_against_full_sort(ask, queries):
    """A list of everything is never full, so that no bound can leave a candidate out of it."""
    for query in queries:
        everything = ranking(ask(query, top=10**6))
        assert len(everything) > TOP
        assert ranking(ask(query, top=TOP)) == everything[:TOP]


def check_against_numpy(ask, ids, vectors):
    """Up to rounding, the scores are the largest products, and each is that of its id."""
    places = {id: place for place, id in enumerate(ids)}
    for query in spread(range(len(ids))):
        products = vectors @ vectors[query]
        rounding = 1e-5 * np.abs(products).max()
        products[query] = -np.inf
        found, scores = zip(*ranking(ask(ids[query], top=TOP)), strict=True)
        assert scores == pytest.approx(np.sort(products)[::-1][:TOP], abs=rounding)
        assert scores == pytest.approx(products[[places[id] for id in found]], abs=rounding)


def spread(ids):
    return ids[:: len(ids) // QUERIES]


def test_a_dictionary(tmp_path):
    try:
        write_foldoc(tmp_path / "foldoc.jsonl")
    except FileNotFoundError:
        pytest.skip("dict-foldoc is missing; ./run test fetches it")
    with rf.Index(kind="text") as index:
        index.ingest(tmp_path / "foldoc.jsonl")
        index.build(rank=100)
        factors = index.factors()
        documents = spread(list(factors.row_ids))
        texts = [f"{index.similar(doc=id)['title']} computer program" for id in documents]
        check_against_full_sort(index.search, texts)
        check_against_full_sort(lambda id, top: index.similar(doc=id, top=top), documents)
        check_against_numpy(
            lambda id, top: index.similar(doc=id, metric="dot", top=top),
            factors.row_ids,
            factors.U * factors.S,
        )


@pytest.mark.parametrize(
    ("name", "kind", "method"),
    [("ml-small", "ratings", "best"), ("ml-small", "events", "svd"), ("lastfm", "events", "best")],
)
def test_public_data(data, name, kind, method):
    with rf.Index(kind=kind) as index:
        index.ingest(data / name / "train.csv")
        index.build(method=method)
        factors = index.factors()
        users = spread(list(factors.row_ids))
        check_against_full_sort(index.recommend, users)
        check_against_full_sort(lambda id, top: index.similar(user=id, top=top), users)
        check_against_full_sort(index.similar, [id for id, _ in ranking(index.recommend())])
        if method == "best":
            check_against_numpy(
                lambda id, top: index.similar(user=id, top=top), factors.row_ids, factors.users
            )
