"""svds, TruncatedSVD and lstsq against numpy, scipy and scikit-learn."""

import numpy as np
import pytest
import rankfold as rf
from scipy import optimize, sparse
from sklearn import decomposition
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator


@pytest.fixture(scope="module")
def matrix():
    return sparse.random_array((700, 500), density=0.03, format="csr", rng=1)


@pytest.mark.parametrize(("tol", "accuracy"), [(1e-3, 1e-3), (0, 1e-10)])
def test_svds_meets_its_tolerance(matrix, tol, accuracy):
    u, s, vh = rf.svds(matrix, k=10, tol=tol)
    exact = np.linalg.svd(matrix.toarray(), compute_uv=False)[:10][::-1]
    np.testing.assert_allclose(s, exact, rtol=max(accuracy / 10, 1e-13))
    assert (np.linalg.norm(matrix.T @ u - vh.T * s, axis=0) / s).max() < accuracy
    np.testing.assert_allclose(u.T @ u, np.eye(10), atol=accuracy)
    np.testing.assert_allclose(vh @ vh.T, np.eye(10), atol=accuracy)


def test_svds_takes_any_layout(matrix):
    expected = rf.svds(matrix, 5, return_singular_vectors=False)
    wide_indices = matrix.copy()
    wide_indices.indices, wide_indices.indptr = (
        matrix.indices.astype("i8"),
        matrix.indptr.astype("i8"),
    )
    halves = sparse.csr_array(
        (np.repeat(matrix.data / 2, 2), np.repeat(matrix.indices, 2), 2 * matrix.indptr)
    )
    strided = np.repeat(matrix.toarray(), 2, axis=1)[::-1, ::2]
    for form in (wide_indices, halves, strided, matrix.T, matrix.tocoo(), matrix.astype("f4")):
        s = rf.svds(form, 5)[1]
        assert s.dtype == form.dtype
        np.testing.assert_allclose(s, expected, rtol=1e-5)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("shape", [(603, 301), (301, 603)])
def test_svds_of_a_dense_array(shape, dtype):
    a = np.random.default_rng(2).normal(size=shape).astype(dtype)
    a[5, 7] = 0
    exact = np.linalg.svd(a.astype(float), compute_uv=False)[:20][::-1]
    for form in (a, np.asfortranarray(a)):
        u, s, vh = rf.svds(form, 20)
        assert u.dtype == s.dtype == vh.dtype == dtype
        np.testing.assert_allclose(s, exact, rtol=1e-4)
        np.testing.assert_allclose(a @ vh.T, u * s, atol=1e-4)
        assert (np.linalg.norm(a.T @ u - vh.T * s, axis=0) / s).max() < 1e-3


def test_svds_pads_a_low_rank_with_zeros():
    for a in (np.ones((30, 20), int), np.zeros((30, 20))):
        u, s, vh = rf.svds(a, 3)
        np.testing.assert_allclose(u * s @ vh, a, atol=1e-9)
        np.testing.assert_allclose(u.T @ u, np.eye(3), atol=1e-9)
        np.testing.assert_allclose(vh @ vh.T, np.eye(3), atol=1e-9)


@pytest.mark.parametrize(
    "a",
    [
        np.eye(2),
        np.ones(9),
        np.eye(4) * 1j,
        [["a"] * 4] * 4,
        sparse.eye_array(4).tocsr() * np.nan,
        np.full((4, 4), np.inf, "f4"),
        np.full((4, 4), np.nan),
        None,
    ],
)
def test_svds_refuses_what_it_cannot_factor(a):
    with pytest.raises((rf.InputError, rf.UsageError)):
        rf.svds(a, 3)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_the_estimator_passes_scikit_learns_checks():
    results = check_estimator(rf.TruncatedSVD())
    assert sum(result["status"] == "passed" for result in results) > 30


def test_the_estimator_agrees_with_scikit_learn_and_works_in_a_pipeline(matrix):
    ours = rf.TruncatedSVD(4, tol=1e-8).fit(matrix)
    theirs = decomposition.TruncatedSVD(4, algorithm="arpack").fit(matrix)
    np.testing.assert_allclose(
        abs(ours.transform(matrix)), abs(theirs.transform(matrix)), atol=1e-6
    )
    np.testing.assert_allclose(
        ours.explained_variance_ratio_, theirs.explained_variance_ratio_, 1e-6
    )
    labels = theirs.transform(matrix)[:, 2] > 0
    pipeline = make_pipeline(rf.TruncatedSVD(4), LogisticRegression(C=100)).fit(matrix, labels)
    assert pipeline.score(matrix, labels) > 0.97


def test_lstsq():
    random = np.random.default_rng(1)
    a, b = random.normal(size=(60, 4)), random.normal(size=(60, 2))
    for inputs in (a, np.hstack([a, a[:, :1]]), np.asfortranarray(a)[:3]):
        x, residuals, rank, _ = rf.lstsq(inputs, b[: len(inputs)])
        expected, _, expected_rank, _ = np.linalg.lstsq(inputs, b[: len(inputs)])
        np.testing.assert_allclose(x, expected, atol=1e-12)
        norms = np.linalg.norm(inputs @ x - b[: len(inputs)], axis=0)
        np.testing.assert_allclose(residuals, norms, atol=1e-12)
        assert rank == expected_rank
    bounds = np.block([[a, -np.ones((60, 1))], [-a, -np.ones((60, 1))]])
    best = optimize.linprog([0, 0, 0, 0, 1], bounds, np.r_[b[:, 0], -b[:, 0]], bounds=(None, None))
    assert rf.lstsq(a, b[:, 0], norm=np.inf).residual_norm == pytest.approx(best.fun)
    for inputs, targets in ((a, b[:5]), (a * np.nan, b), (a[:0], b[:0]), (a[0], b[0])):
        with pytest.raises(rf.InputError):
            rf.lstsq(inputs, targets)


def test_arguments_of_numpy_and_scikit_learn(matrix):
    a, b = matrix[:, :20], np.arange(700.0)
    expected = np.linalg.lstsq(a.toarray(), b, rcond=None)[0]
    np.testing.assert_allclose(rf.lstsq(a, b, rcond=None).coefficients, expected)
    with pytest.raises(rf.UsageError, match="rcond"):
        rf.lstsq(a, b, 0.1)
    with pytest.raises(rf.InputError, match="dense"):
        rf.lstsq(sparse.eye_array(10**5), np.ones(10**5))
    theirs = decomposition.TruncatedSVD(3, n_iter=7, algorithm="arpack")
    ours = rf.TruncatedSVD(**theirs.get_params())
    np.testing.assert_allclose(ours.fit(a).singular_values_, theirs.fit(a).singular_values_)


def test_masked_cells_are_refused():
    a = np.ma.masked_equal(np.arange(12.0).reshape(4, 3), 5)
    for call in (
        lambda: rf.svds(a, 1),
        lambda: rf.lstsq(a, np.ones(4)),
        lambda: rf.TruncatedSVD().fit(a),
    ):
        with pytest.raises(rf.InputError, match="masked"):
            call()
