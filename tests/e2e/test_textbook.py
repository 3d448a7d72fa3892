"""--method svd against numpy's dense SVD."""

import json

import numpy as np
import pytest
from test_queries import scores

RANK = 4


def load_factors(rankfold):
    rankfold.run("export", "i", "factors", "--output", "out")
    folder = rankfold.directory / "out"
    arrays = [np.load(folder / f"{name}.npy") for name in ("U", "S", "V", "centroid")]
    return *arrays, json.loads((folder / "row_ids.json").read_text())


def by_number(answer, count):
    listed = scores(answer)
    return np.array([listed.get(str(number + 1), np.nan) for number in range(count)])


@pytest.mark.parametrize("center", [False, True])
@pytest.mark.parametrize("scale", [1, 1e-30, 1e30])
def test_a_matrix_is_answered_from_its_best_approximation(rankfold, center, scale):
    random = np.random.default_rng(1)
    a = (random.normal(size=(30, 12)) + 1) * (random.random((30, 12)) < 0.6) * scale
    a[6] = 0
    np.save(rankfold.directory / "a.npy", a)
    rankfold.run("ingest", "matrix", "i", "a.npy")
    rankfold.run("build", "i", "--rank", RANK, *(["--center"] if center else []))
    mean = a.mean(axis=0) * center
    u, s, vt = np.linalg.svd(a - mean, full_matrices=False)
    rows = u[:, :RANK] * s[:RANK]
    best = rows @ vt[:RANK] + mean

    def close(actual, expected, size):
        known = ~np.isnan(actual)
        assert known.sum() >= actual.size - 1
        np.testing.assert_allclose(actual[known], expected[known], atol=1e-4 * size, rtol=0)

    left, values, right, centroid, row_ids = load_factors(rankfold)
    assert row_ids == [str(number + 1) for number in range(30)]
    close(left * values @ right.T + centroid, best, scale)

    everything = ("--top", 99)
    listed = rankfold.json("recommend", "i", "--user", 3, "--include-seen", *everything)
    close(by_number(listed, 12), best[2], scale)
    predicted = rankfold.json("predict", "i", "--user", 3, "--item", 11)["rating"]
    close(np.array([predicted]), best[2, 10:11], scale)

    lengths = np.maximum(np.linalg.norm(rows, axis=1), 1e-9 * scale)
    cosines = rankfold.json("similar", "i", "--row", 3, *everything)
    close(by_number(cosines, 30), rows @ rows[2] / lengths / lengths[2], 1)
    dots = rankfold.json("similar", "i", "--row", 3, "--metric", "dot", *everything)
    close(by_number(dots, 30), rows @ rows[2], scale**2)
    assert dots["error_bound"] == pytest.approx(s[RANK] * np.linalg.norm(a[2] - mean), rel=0.02)

    q = random.normal(size=12)
    np.savetxt(rankfold.directory / "q.txt", q)
    product = rankfold.json("similar", "i", "--vector", "q.txt", *everything)
    close(by_number(product, 30), best @ q, scale)
    assert np.linalg.norm(by_number(product, 30) - a @ q) <= product["error_bound"]


def test_ratings_lose_their_biases_and_predictions_get_them_back(rankfold):
    random = np.random.default_rng(2)
    truth = 3 + random.normal(0, 0.6, (150, 1)) + random.normal(0, 0.6, (1, 120))
    known = random.random(truth.shape) < 0.8
    rows = [f"u{i},i{j},{truth[i, j]}" for i, j in np.argwhere(known)]
    rankfold.run("ingest", "ratings", "i", "-", stdin="user,item,rating\n" + "\n".join(rows))
    model = rankfold.json("build", "i", "--method", "svd", "--rank", 2)["model"]
    assert model["weighting"] == "biases"
    pairs = "user,item\n" + "".join(f"u{i},i{j}\n" for i, j in np.argwhere(~known))
    predicted = [p["rating"] for p in rankfold.lines("predict", "i", "--pairs", "-", stdin=pairs)]
    assert np.sqrt(np.mean((predicted - truth[~known]) ** 2)) < 0.05


@pytest.mark.parametrize("weighting", ["none", "biases"])
def test_a_copied_row_and_column_fold_in_where_the_originals_lie(rankfold, weighting):
    random = np.random.default_rng(3)
    a = random.integers(1, 6, (40, 25)) * (random.random((40, 25)) < 0.5)

    def ingest(rows):
        text = "".join(f"{user},{item},{value}\n" for user, item, value in rows if value)
        rankfold.run("ingest", "ratings", "i", "-", stdin="user,item,rating\n" + text)

    ingest((f"u{i}", f"i{j}", value) for (i, j), value in np.ndenumerate(a))
    rankfold.run("build", "i", "--method", "svd", "--rank", RANK, "--weighting", weighting)
    ingest(("twin", f"i{j}", value) for j, value in enumerate(a[0]))
    assert scores(rankfold.json("similar", "i", "--user", "u0"))["twin"] == pytest.approx(1, 1e-5)
    rankfold.run("delete", "i", "--user", "twin")
    ingest((f"u{i}", "copy", value) for i, value in enumerate(a[:, 0]))
    assert scores(rankfold.json("similar", "i", "--item", "i0"))["copy"] == pytest.approx(1, 1e-4)
    old, new = (
        rankfold.json("predict", "i", "--rate", "i3=5", "--item", item)["rating"]
        for item in ("i0", "copy")
    )
    assert new == pytest.approx(old, abs=1e-3)


def test_low_rank_and_zero_matrices(rankfold):
    np.save(rankfold.directory / "a.npy", np.outer(np.arange(1.0, 6), np.arange(1.0, 6)))
    rankfold.run("ingest", "matrix", "i", "a.npy")
    assert "lowered the rank from 3 to 1" in rankfold.run("build", "i", "--rank", 3).stderr
    assert rankfold.json("info", "i")["model"]["singular_values"] == [pytest.approx(55)]
    np.save(rankfold.directory / "zeros.npy", np.zeros((30, 20)))
    rankfold.run("ingest", "matrix", "zeros", "zeros.npy")
    assert "every value is zero" in rankfold.error("build", "zeros")
