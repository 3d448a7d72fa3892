"""The engine's SVD and least squares, for matrices in memory."""

import math
from typing import Any, NamedTuple

import numpy as np

from . import _core
from ._core import InputError, UsageError
from .columns import canonical_csr, is_sparse, real_numbers
from .results import Floats

# What scipy's tol=0, "as exact as can be", stands for.
TIGHTEST = 1e-10
# The most cells of a sparse matrix that lstsq makes dense: 800 MB.
MOST_CELLS = 10**8


def completed(vectors: Floats, count: int) -> Floats:
    """Adds orthonormal columns, for the singular values that are zero."""
    missing = count - vectors.shape[1]
    if missing == 0:
        return vectors
    more = np.random.default_rng(0).standard_normal((len(vectors), missing))
    return np.hstack([vectors, np.linalg.qr(np.hstack([vectors, more]))[0][:, -missing:]])


def seed_of(state: Any) -> int:
    if isinstance(state, np.random.RandomState):
        return int(state.randint(2**31))
    if isinstance(state, np.random.Generator):
        return int(state.integers(2**31))
    return 1 if state is None else int(state)


def is_mostly_full(matrix: Any) -> bool:
    """Whether it is a plain array of floats that would gain little from dropping its zeros."""
    if type(matrix) is not np.ndarray or matrix.ndim != 2 or matrix.dtype.kind != "f":
        return False
    sample = matrix[:: 1 + len(matrix) // 100]
    return bool(4 * np.count_nonzero(sample) > sample.size)


def decompose(
    matrix: Any, k: int, left: str, tol: float, threads: int | None, **options: Any
) -> tuple[Any, Floats, Floats]:
    """What `left` names ("U", "AV" or ""; float32 if A is), the k falling values, and V."""
    dtype = np.float32 if getattr(matrix, "dtype", None) == np.float32 else np.float64
    if is_mostly_full(matrix):
        offsets = np.arange(0, matrix.size + 1, matrix.shape[1])
        indices, data = np.empty(0, np.uint32), matrix
    else:
        matrix = canonical_csr(matrix)
        offsets, indices, data = matrix.indptr, matrix.indices, matrix.data
    rows, columns = matrix.shape
    if not 1 <= k <= min(rows, columns):
        raise UsageError(f"k is {k}, but must be from 1 to {min(rows, columns)}, the smaller side")
    blocks = (_core.decompose_single if dtype is np.float32 else _core.decompose)(
        np.ascontiguousarray(offsets, np.uint64),
        np.ascontiguousarray(indices, None if indices.itemsize == 4 else np.uint32),
        np.ascontiguousarray(data, dtype),
        columns,
        left,
        threads or 0,
        {"rank": k, "tolerance": tol or TIGHTEST, **options},
    )
    values, right = map(np.frombuffer, blocks[:2])
    vectors = np.frombuffer(blocks[2], dtype).reshape(rows if left else 0, len(values))
    return vectors, values, right.reshape(columns, len(values))


def svds(
    A: Any,
    k: int = 6,
    ncv: int | None = None,
    tol: float = 1e-3,
    which: str = "LM",
    v0: Any = None,
    maxiter: int | None = None,
    return_singular_vectors: bool | str = True,
    solver: str = "auto",
    rng: Any = None,
    *,
    random_state: Any = None,
    threads: int | None = None,
) -> Any:
    """The k largest singular triplets of a sparse or dense matrix, as scipy's `svds` gives them.

    Returns (u, s, vh), with s rising; float32 for float32 input, and else float64. Every residual
    |A'u - s v| / s is checked to be under `tol`; 0 asks for float64 accuracy. Values under 1e-6 of
    the largest count as 0. `solver` is "auto", "block", "spectra" or "power"; scipy's names mean
    "auto", and `ncv` and `v0` are not used.
    """
    if which != "LM":
        raise UsageError("only the largest singular values can be computed: which='LM'")
    wants_left = return_singular_vectors in (True, "u")
    wants_right = return_singular_vectors in (True, "vh")
    left, values, right = decompose(
        A,
        k,
        "U" if wants_left else "",
        tol,
        threads,
        solver=None if solver in ("arpack", "propack", "lobpcg") else solver,
        iterations=maxiter,
        seed=seed_of(random_state if rng is None else rng),
    )
    dtype = left.dtype
    s = np.pad(values, (0, k - len(values)))[::-1].astype(dtype)
    if not wants_left and not wants_right:
        return s
    u = completed(left, k).astype(dtype, copy=False)[:, ::-1] if wants_left else None
    vh = completed(right, k).astype(dtype, copy=False)[:, ::-1].T if wants_right else None
    return u, s, vh


def densified(matrix: Any) -> Any:
    if not is_sparse(matrix):
        return matrix
    if math.prod(matrix.shape) > MOST_CELLS:
        raise InputError(
            f"lstsq works on dense rows, and the shape {matrix.shape} is past its limit of "
            f"{MOST_CELLS} cells: use scipy.sparse.linalg.lsqr"
        )
    return matrix.toarray()


class LeastSquares(NamedTuple):
    coefficients: Floats
    residual_norm: float | Floats
    rank: int
    condition_number: float


def lstsq(
    a: Any,
    b: Any,
    rcond: float | None = None,
    *,
    ridge: float = 0,
    norm: float = 2,
    solver: str = "auto",
    threads: int | None = None,
) -> LeastSquares:
    """The shortest x that minimises |b - a x|, in any `norm` from 1 to infinity.

    No intercept is added, and a sparse `a` is made dense. A `b` with several columns gives an x and
    a residual norm for each. `ridge` and `solver` are those of `rankfold regress`. The rank is
    found at machine precision, which is what `rcond` must ask for: None, -1, or at most 1e-15.
    """
    if rcond is not None and not rcond <= 1e-15:
        raise UsageError("rcond must be None, for machine precision; ridge= damps small values")
    a, b = densified(a), densified(b)
    a, b = real_numbers(a, "value"), real_numbers(b, "target")
    if a.ndim != 2 or b.ndim > 2 or len(a) != len(b) or 0 in (a.size, b.size):
        raise InputError(
            f"a has the shape {a.shape} and b {b.shape}, which do not fit or are empty"
        )
    options = {"ridge": ridge, "solver": solver}
    fits = [
        _core.solve_least_squares(a, np.ascontiguousarray(column), norm, threads or 0, options)
        for column in b.reshape(len(b), -1).T
    ]
    blocks, residuals, ranks, conditions = zip(*fits, strict=True)
    x = np.column_stack([np.frombuffer(block) for block in blocks])
    if b.ndim == 1:
        return LeastSquares(x[:, 0], residuals[0], ranks[0], conditions[0])
    return LeastSquares(x, np.array(residuals), ranks[0], conditions[0])
