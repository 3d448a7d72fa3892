"""`project` against scikit-learn and numpy."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.decomposition import PCA


def ingest(rankfold, matrix):
    np.save(rankfold.directory / "m.npy", matrix)
    rankfold.run("ingest", "matrix", "m", "m.npy")


def coordinates(rankfold, *flags):
    points = sorted(rankfold.lines("project", "m", *flags), key=lambda point: int(point["id"]))
    return np.array([point["coordinates"] for point in points])


def aligned(found, expected):
    return found * np.sign((found * expected).sum(axis=0))


@pytest.mark.parametrize("side", ["rows", "columns"])
def test_principal_components_match_scikit_learn(rankfold, side):
    random = np.random.default_rng(1)
    noise = random.normal(size=(600, 250))
    left, _, right = np.linalg.svd(noise - noise.mean(axis=0), full_matrices=False)
    points = left * 100 * 0.99 ** np.arange(250) @ right + random.normal(size=250) * 20
    ingest(rankfold, points if side == "rows" else points.T.copy())
    flags = ["--center", "--dimensions", 8, "--tolerance", 1e-5, "--of", side]
    pca = PCA(8, svd_solver="full")
    expected = pca.fit_transform(points)

    found = aligned(coordinates(rankfold, *flags), expected)
    errors = np.linalg.norm(found - expected, axis=0) / pca.singular_values_
    assert errors.max() < 2e-3  # a cosine of 0.999998
    summary = rankfold.json("project", "m", *flags, "--summary")
    assert_allclose(summary["explained_variance"], pca.explained_variance_, rtol=1e-6)
    assert_allclose(summary["explained_variance_ratio"], pca.explained_variance_ratio_, rtol=1e-6)
    assert_allclose(summary["centroid"], pca.mean_)
    assert summary["centroid_ids"] == [str(j + 1) for j in range(250)]
    vector = pca.components_[0] if side == "rows" else expected[:, 0] / pca.singular_values_[0]
    assert int(summary["loadings"][0][0]["id"]) - 1 == abs(vector).argmax()
    assert abs(summary["loadings"][0][0]["loading"]) == pytest.approx(abs(vector).max(), rel=1e-2)


def test_without_centring_coordinates_are_u_times_s(rankfold):
    matrix = np.random.default_rng(2).uniform(size=(30, 12))
    matrix[4] = 0
    ingest(rankfold, matrix)
    left, values, _ = np.linalg.svd(matrix)
    expected = left[:, :2] * values[:2]
    assert_allclose(aligned(coordinates(rankfold), expected), expected, atol=1e-4)


def test_events_are_weighted_as_for_the_svd_method_whatever_the_model(rankfold):
    counts = np.random.default_rng(3).poisson(2, (40, 15))
    events = "".join(f"u{u},{i},{counts[u, i]}\n" for u, i in zip(*counts.nonzero(), strict=True))
    rankfold.run("ingest", "events", "m", "-", stdin=events)
    rankfold.run("ingest", "items", "m", "-", stdin="item,title\n0,Zero\n")
    rankfold.run("build", "m", "--method", "svd", "--weighting", "binary", "--rank", 1)
    for flags, weighted in [([], np.log2(1 + counts)), (["--weighting", "none"], counts)]:
        left, values, _ = np.linalg.svd(weighted.T)
        expected = left[:, :2] * values[:2]
        assert_allclose(aligned(coordinates(rankfold, *flags), expected), expected, atol=1e-3)
    assert {p["id"]: p.get("title") for p in rankfold.lines("project", "m")}["0"] == "Zero"
    assert len(rankfold.lines("project", "m", "--of", "users")) == 40
    assert "only users and items" in rankfold.error("project", "m", "--of", "docs", status=2)


def test_dimensions_are_lowered_to_the_rank(rankfold):
    ingest(rankfold, np.outer(range(1, 6), range(1, 6)).astype(float))
    assert "rank 1" in rankfold.run("project", "m", "--dimensions", 9).stderr
    assert_allclose(abs(coordinates(rankfold)), np.sqrt(55) * np.arange(1, 6)[:, None])


def test_equal_points_have_no_principal_components(rankfold):
    ingest(rankfold, np.full((7, 3), 0.1))
    assert "every row is the same" in rankfold.error("project", "m", "--center")


def test_items_without_entries_are_no_points(rankfold):
    ratings = np.random.default_rng(4).integers(1, 6, (20, 8))
    rows = "".join(f"u{u},{2 * i},{value}\n" for (u, i), value in np.ndenumerate(ratings))
    rankfold.run("ingest", "ratings", "m", "-", stdin=rows)
    titles = "".join(f"{i},Film {i}\n" for i in range(30))
    rankfold.run("ingest", "items", "m", "-", stdin="item,title\n" + titles)
    flags = ["--center", "--weighting", "none"]
    expected = PCA(2).fit_transform(ratings.T)
    assert_allclose(aligned(coordinates(rankfold, *flags), expected), expected, atol=1e-2)
    for command in (["project", "m"], ["cluster", "m", "--clusters", 2]):
        assert "items without entries are left out: 22" in rankfold.run(*command).stderr
        named = {point["id"]: point["title"] for point in rankfold.lines(*command)}
        assert named == {str(i): f"Film {i}" for i in range(0, 16, 2)}


def test_the_words_of_a_deleted_document_are_gone(rankfold):
    texts = "id,text\na,red kite\nb,red owl\nc,blue kite\nd,hidden newt\n"
    rankfold.run("ingest", "text", "m", "-", stdin=texts)
    rankfold.run("delete", "m", "--doc", "d")
    terms = [point["id"] for point in rankfold.lines("project", "m", "--of", "terms")]
    summary = rankfold.json("project", "m", "--center", "--summary")
    assert sorted(terms) == sorted(summary["centroid_ids"]) == ["blue", "kite", "owl", "red"]


def test_a_side_that_is_lacking_is_named_without_a_flag(rankfold):
    ingest(rankfold, np.eye(3))
    rankfold.run("build", "m")
    assert "no items, only rows and columns" in rankfold.error(
        "similar", "m", "--item", 1, status=2
    )


def test_many_points_are_printed_in_order_and_alike_in_csv_and_json(rankfold):
    ingest(rankfold, np.random.default_rng(3).normal(size=(9001, 3)))
    points = rankfold.lines("project", "m", "--threads", 2)
    assert [point["id"] for point in points] == list(map(str, range(1, 9002)))
    header, *lines = rankfold.run("project", "m", "--threads", 2, "--format=csv").stdout.split()
    assert header.startswith("id,coordinates.1,coordinates.2")
    rows = [[float(cell) for cell in line.split(",")[:3]] for line in lines]
    assert rows == [[int(point["id"]), *point["coordinates"]] for point in points]
