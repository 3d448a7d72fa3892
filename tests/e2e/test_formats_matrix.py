"""Matrices, read as scipy, scikit-learn and numpy read them."""

import io

import numpy as np
import pytest
import scipy.io
import scipy.sparse
from sklearn.datasets import dump_svmlight_file, load_svmlight_file
from stored import records

A = np.array([[0, 1.5, 0, 0], [0, 0, 0, 0], [-2, 0, 3, 0], [4, 5, 6, 0], [0, 0, 0, 0]])


def read(rankfold, path, *flags, **options):
    """The names of the rows and of the columns, and the matrix in their order."""
    rankfold.run("ingest", "matrix", "index", path, "--replace", *flags, **options)
    lines = records(rankfold, "index")
    rows, columns = ([e["id"] for e in lines if e.get("record") == a] for a in ("row", "column"))
    row_at, column_at = ({name: at for at, name in enumerate(names)} for names in (rows, columns))
    matrix = np.zeros((len(rows), len(columns)))
    for entry in lines:
        if "value" in entry:
            matrix[row_at[entry["row"]], column_at[entry["column"]]] += entry["value"]
    return rows, columns, matrix


def assert_reads_as(rankfold, path, expected, **options):
    expected = expected.toarray() if scipy.sparse.issparse(expected) else expected
    rows, columns, matrix = read(rankfold, path, **options)
    for names, count in zip((rows, columns), expected.shape, strict=True):
        assert names == [str(n + 1) for n in range(count)], path
    assert np.array_equal(matrix, expected), path


def test_every_matrix_market_file_agrees_with_scipy(rankfold, data):
    paths = [p for p in (data / "formats" / "matrix-market").glob("*/*") if p.suffix != ".txt"]
    assert len(paths) > 20
    for path in paths:
        if "complex" in path.name:
            assert "values are complex" in rankfold.error("ingest", "matrix", "complex", path)
            continue
        # scipy refuses CR line ends, a banner in lower case, and blank lines above the size.
        banner, *lines = filter(str.strip, path.read_text().splitlines())
        text = "\n".join(["%%MatrixMarket " + banner.split(None, 1)[1].lower(), *lines, ""])
        assert_reads_as(rankfold, path, scipy.io.mmread(io.StringIO(text)))


@pytest.mark.parametrize("sign", [1, -1])
def test_a_symmetric_array_is_filled_in(rankfold, tmp_path, sign):
    square = A[:4] + sign * A[:4].T
    scipy.io.mmwrite(tmp_path / "a.mtx", square)
    assert "symmetric" in (tmp_path / "a.mtx").read_text()
    assert_reads_as(rankfold, "a.mtx", square)


def test_repeated_coordinates_add_up(rankfold):
    path = rankfold.write(
        "a", "%%MatrixMarket matrix coordinate real general\n2 3 2\n1 2 4\n1 2 1\n"
    )
    assert_reads_as(rankfold, path, scipy.io.mmread(path))


def test_every_svmlight_file_agrees_with_scikit_learn(rankfold, data):
    paths = list((data / "formats" / "svmlight").iterdir())
    assert paths
    for path in paths:
        assert_reads_as(rankfold, path, load_svmlight_file(path, multilabel=True)[0])


@pytest.mark.parametrize("zero_based", [False, True])
def test_svmlight_indices_may_start_at_zero(rankfold, zero_based):
    file = io.BytesIO()
    dump_svmlight_file(A, np.arange(5), file, zero_based=zero_based, query_id=np.ones(5, int))
    assert_reads_as(rankfold, "-", A[:, :3], stdin=file.getvalue())


def npy(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


@pytest.mark.parametrize("dtype", ["<f8", ">f4", "<f2", ">i2", "<i8", "i1", "bool"])
def test_npy_agrees_with_numpy(rankfold, dtype):
    array = A.astype(dtype, order="F" if ">" in dtype else "C")
    assert_reads_as(rankfold, "-", array, stdin=npy(array))


@pytest.mark.parametrize("delimiter", [",", " "])
def test_a_table_of_numbers_agrees_with_numpy(rankfold, tmp_path, delimiter):
    np.savetxt(tmp_path / "a.txt", A / 7, delimiter=delimiter)
    assert_reads_as(rankfold, "a.txt", A / 7)


@pytest.mark.parametrize(
    ("text", "columns"),
    [
        (",b,a\nq,1,\np,2.5,3\n", ["b", "a"]),
        ("country;2019;2020\nq;1;0\np;2,5;3\n", ["2019", "2020"]),
        ("q,1,0\np,2.5,3\n", ["1", "2"]),
        ("q,1,0,\np,2.5,3,\n", ["1", "2"]),
    ],
)
def test_a_table_names_its_rows_and_columns(rankfold, text, columns):
    found = read(rankfold, "-", stdin=text)
    assert (*found[:2], found[2].tolist()) == (["q", "p"], columns, [[1, 0], [2.5, 3]])


BANNER = "%%MatrixMarket matrix coordinate real general\n"
REFUSED = {
    "ends after 1 of the 2": BANNER + "2 2 2\n1 1 1\n",
    "in:4: it has more than": BANNER + "2 2 1\n1 1 1\n2 2 1\n",
    "in:3: row 0 is outside": BANNER + "2 2 1\n0 1 1\n",
    "in:3: the value 'nan'": BANNER + "2 2 1\n1 1 nan\n",
    "in:2: '7' is not INDEX:VALUE": "1 1:2\n1 2:1 7\n",
    "--header or --no-header": "0,1\n0.5,1.5\n",
    "in:4: the last row is a total": "name,a,b\np,1,2\nq,3,4\nTotal,4,6\n",
    "complex": npy(A * 1j),
    "3 dimensions": npy(A[None]),
    "row 1, column 2 is not a finite": npy(np.array([[1, np.inf]])),
    "cut short": npy(A)[:-1],
}


@pytest.mark.parametrize("words", REFUSED)
def test_a_refusal_names_the_cause(rankfold, words):
    rankfold.write("in", REFUSED[words])
    assert words in rankfold.error("ingest", "matrix", "index", "in")


def test_a_vector_comes_in_any_form(rankfold):
    rankfold.run("ingest", "matrix", "index", "-", stdin=npy(A))
    rankfold.run("build", "index", "--rank", 3)
    expected = dict(zip("12345", A @ [1, 0, -2.5, 0], strict=True))
    for content in [
        "1\n0\n-2.5\n0\n",
        "1, 0, -2.5, 0",
        "[1 0\n -2.5 0]",
        "a;b;c;d\n1;0;-2,5;0\n",
        npy(np.array([1, 0, -2.5, 0])),
        BANNER + "4 1 2\n1 1 1\n3 1 -2.5\n",
    ]:
        results = rankfold.json("similar", "index", "--vector", "-", stdin=content)["results"]
        assert len(results) >= 3
        for result in results:
            assert result["score"] == pytest.approx(expected[result["id"]], abs=1e-4), content
