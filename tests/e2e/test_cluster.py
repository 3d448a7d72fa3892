"""`cluster` on planted answers, and against scikit-learn."""

import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment
from sklearn.cluster import KMeans
from sklearn.metrics.cluster import contingency_matrix


def accuracy(truth, found):
    counts = contingency_matrix(truth, found)
    return counts[linear_sum_assignment(counts, maximize=True)].sum() / len(truth)


def ingest(rankfold, matrix):
    np.save(rankfold.directory / "m.npy", matrix)
    rankfold.run("ingest", "matrix", "m", "m.npy")


def labels(rankfold, *flags):
    points = sorted(rankfold.lines("cluster", "m", *flags), key=lambda point: int(point["id"]))
    return np.array([point["cluster"] for point in points])


def test_gaussians_that_k_means_cannot_separate_in_the_full_space(rankfold):
    random = np.random.default_rng(1)
    truth = np.arange(500) % 5
    centres = np.linalg.qr(random.normal(size=(5000, 5)))[0].T * 10 / np.sqrt(2)
    points = centres[truth] + random.normal(size=(500, 5000))
    ingest(rankfold, points)
    assert accuracy(truth, labels(rankfold, "--clusters", 5)) >= 0.99
    assert accuracy(truth, KMeans(5, random_state=1).fit_predict(points)) < 0.7


def test_many_points_reach_the_inertia_of_scikit_learn_and_repeat(rankfold):
    random = np.random.default_rng(2)
    points = (
        random.normal(size=(20_000, 4)) + 2 * random.normal(size=(12, 4))[np.arange(20_000) % 12]
    )
    points[:3] += 500  # a cluster too small for a uniform sample
    ingest(rankfold, points + 1e5)
    found = labels(rankfold, "--clusters", 13, "--threads", 2)
    inertia = sum(points[found == c].var(axis=0).sum() * (found == c).sum() for c in range(13))
    assert inertia <= 1.01 * KMeans(13, n_init=3, random_state=1).fit(points).inertia_
    assert list(np.flatnonzero(found == 12)) == [0, 1, 2]
    assert list(np.bincount(found)) == sorted(np.bincount(found), reverse=True)
    assert list(found) == list(labels(rankfold, "--clusters", 13, "--threads", 2))


def test_three_collections_of_abstracts(rankfold, data):
    for name in ("med", "cran", "cisi"):
        files = sorted((data / name).glob("doc*"))
        rankfold.run("ingest", "text", "all", *files, "--id-prefix", f"{name}/")
    points = rankfold.lines("cluster", "all", "--clusters", 3)
    truth = [point["id"].split("/")[0] for point in points]
    assert accuracy(truth, [point["cluster"] for point in points]) >= 0.98
    summary = rankfold.run("cluster", "all", "--clusters", 3, "--summary").stdout.splitlines()[1:]
    for word in ("librar", "flow", "patient"):
        assert sum(word in line for line in summary) == 1


@pytest.mark.parametrize("kind", ["events", "ratings"])
def test_item_clusters_are_described_by_titles(rankfold, kind):
    random = np.random.default_rng(3)
    pairs = [(u, 10 * (u % 3) + i) for u in range(90) for i in random.choice(10, 6, replace=False)]
    rankfold.run("ingest", kind, "m", "-", stdin="".join(f"u{u},{i},5\n" for u, i in pairs))
    titles = "".join(f"{i},{'ABCD'[i // 10]} {i},{i != 0}\n" for i in range(40))
    rankfold.run("ingest", "items", "m", "-", stdin="item,title,available\n" + titles)
    assert "without entries" in rankfold.run("cluster", "m", "--clusters", 3).stderr
    assert accuracy(np.arange(30) // 10, labels(rankfold, "--clusters", 3)[:30]) == 1
    for side in ("items", "users"):
        clusters = rankfold.lines("cluster", "m", "--clusters", 3, "--summary", "--of", side)
        leading = [[item["title"] for item in cluster["leading"]] for cluster in clusters]
        assert sorted("".join({title[0] for title in row}) for row in leading) == ["A", "B", "C"]
        assert not any("A 0" in row for row in leading)


@pytest.mark.parametrize(("distinct", "asked"), [(3, 5), (3, 100), (2, 2)])
def test_clusters_are_lowered_to_the_distinct_points(rankfold, distinct, asked):
    ingest(rankfold, np.tile(np.random.default_rng(4).normal(size=(distinct, 6)), (4, 1)))
    assert list(labels(rankfold, "--clusters", asked)) == list(range(distinct)) * 4
    assert ("lowered" in rankfold.run("cluster", "m", "--clusters", asked).stderr) == (
        asked > distinct
    )


def test_the_number_of_clusters_is_required(rankfold):
    ingest(rankfold, np.eye(3))
    assert "--clusters" in rankfold.error("cluster", "m", status=2)
