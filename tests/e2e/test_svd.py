"""The SVD of the real binary against dense linear algebra."""

import io

import numpy as np
import pytest
import scipy.io
import scipy.linalg
import scipy.sparse
from sklearn.datasets import load_svmlight_file
from threadpoolctl import threadpool_limits

COLLECTIONS = ["harwell-boeing", "suitesparse", "gensim", "fast_matrix_market"]


def dense_values(matrix):
    """From the Gram matrix where an SVD would be slow; that costs digits of small values only."""
    if min(matrix.shape) < 1000:
        return np.linalg.svd(matrix.toarray(), compute_uv=False)
    gram = (matrix.T @ matrix).astype(np.float32)
    with threadpool_limits(1):  # spinning threads would slow the tests beside this one
        return np.sqrt(np.abs(scipy.linalg.eigvalsh(gram.toarray(), driver="evd"), dtype=float))[
            ::-1
        ]


def ingest(rankfold, matrix):
    scipy.io.mmwrite(rankfold.directory / "a.mtx", matrix)
    rankfold.run("ingest", "matrix", "a", "a.mtx")


def build(rankfold, *options):
    return rankfold.json("build", "a", *options)["model"]


def check_values(model, truth, rank, label):
    expected = truth[truth > 1e-6 * truth[0]][:rank]
    assert model["singular_values"] == pytest.approx(expected, abs=1e-4 * truth[0], rel=0), label
    assert model["worst_residual"] < 1e-3, label


def check_solvers(rankfold, path, matrix):
    truth = dense_values(scipy.sparse.csr_array(matrix, dtype=float))
    rankfold.run("ingest", "matrix", "a", path, "--replace")
    for rank in [rank for rank in (10, 20, 64) if rank == 10 or rank <= len(truth)]:
        for solver in ("spectra", "block"):
            model = build(rankfold, "--rank", rank, "--solver", solver)
            assert model["solver"] == solver
            check_values(model, truth, rank, (path.name, rank, solver))
    power = rankfold.run("build", "a", "--rank", 10, "--solver", "power", status=None)
    if power.returncode == 0:
        check_values(rankfold.json("info", "a")["model"], truth, 10, (path.name, "power"))
    else:
        assert "did not converge" in power.stderr


@pytest.mark.parametrize("collection", COLLECTIONS)
def test_matrix_market_files_match_a_dense_svd(rankfold, data, collection):
    paths = sorted((data / "formats/matrix-market" / collection).glob("*.m*"))
    assert paths
    for path in paths:
        if "complex" not in path.name:
            # scipy needs plain line ends, and the capitals of the banner.
            text = path.read_text().replace("%%matrixmarket", "%%MatrixMarket")
            check_solvers(rankfold, path, scipy.io.mmread(io.StringIO(text), spmatrix=False))


def test_svmlight_files_match_a_dense_svd(rankfold, data):
    paths = sorted((data / "formats/svmlight").iterdir())
    assert paths
    for path in paths:
        check_solvers(rankfold, path, load_svmlight_file(path, multilabel=True)[0])


@pytest.mark.parametrize("solver", ["auto", "spectra", "block", "power"])
def test_a_low_rank_is_lowered_with_a_notice(rankfold, solver):
    ingest(rankfold, np.outer(range(1, 6), range(1, 6)))
    assert "rank" in rankfold.run("build", "a", "--rank", 3, "--solver", solver).stderr
    assert rankfold.json("info", "a")["model"]["singular_values"] == pytest.approx([55])


@pytest.mark.parametrize("scale", [1, 1e-12, 1e12])
def test_scale_does_not_matter(rankfold, scale):
    ingest(rankfold, np.full((30, 20), float(scale)))
    assert build(rankfold)["singular_values"] == pytest.approx([600**0.5 * scale], abs=0, rel=1e-6)


def test_a_matrix_of_zeros_is_refused(rankfold):
    ingest(rankfold, np.zeros((30, 20)))
    assert "zero" in rankfold.error("build", "a")


def test_a_solver_that_does_not_converge_leaves_the_old_model(rankfold):
    ingest(rankfold, scipy.sparse.random_array((500, 400), density=0.02, rng=1))
    build(rankfold, "--rank", 4)
    message = rankfold.error("build", "a", "--rank", 9, "--solver", "power", "--iterations", 3)
    assert "did not converge" in message
    assert rankfold.json("info", "a")["model"]["rank"] == 4


@pytest.mark.parametrize("center", [False, True])
@pytest.mark.parametrize("shape", [(420, 300), (300, 420)])
def test_errors_and_the_bound_are_those_of_the_rank_k_matrix(rankfold, shape, center):
    rank = 12
    matrix = scipy.sparse.random_array(shape, density=0.05, rng=2).toarray()
    ingest(rankfold, scipy.sparse.coo_array(matrix))
    model = build(rankfold, "--rank", rank, *["--center"] * center)
    _, values, right = np.linalg.svd(matrix - center * matrix.mean(axis=0), full_matrices=False)
    check_values(model, values, rank, shape)
    assert model["spectral_error"] == pytest.approx(values[rank], rel=1e-3)
    assert model["frobenius_error"] == pytest.approx(np.linalg.norm(values[rank:]), rel=1e-4)

    def share_of_bound(query):
        np.savetxt(rankfold.directory / "q.txt", query)
        answer = rankfold.json("similar", "a", "--vector", "q.txt", "--top", shape[0])
        results = sorted(answer["results"], key=lambda result: int(result["id"]))
        error = np.linalg.norm(matrix @ query - [result["score"] for result in results])
        return error / answer["error_bound"]

    for query in np.random.default_rng(3).normal(0, 50, (3, shape[1])):
        assert share_of_bound(query) < 1
    assert 0.98 < share_of_bound(right[rank]) < 1
