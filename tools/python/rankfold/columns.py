"""Turns DataFrames, arrays and sparse matrices into the columns that the engine takes."""

from typing import Any

import numpy as np

from . import _core
from ._core import InputError
from .results import Floats


def is_frame(data: object) -> bool:
    return hasattr(data, "columns") and hasattr(data, "to_json")


def is_sparse(data: object) -> bool:
    return hasattr(data, "tocsr") and hasattr(data, "nnz")


def is_many(value: object) -> bool:
    return not isinstance(value, str) and hasattr(value, "__len__")


def repeat_singles(*parts: Any) -> list[Any]:
    """Makes a column of each single value, as long as the others. None stays."""
    size = next((len(part) for part in parts if is_many(part)), 1)
    return [part if part is None or is_many(part) else [part] * size for part in parts]


def unmasked(array: Any) -> Any:
    """NumPy's conversions would drop a mask, and show what lies under it."""
    if isinstance(array, np.ma.MaskedArray) and np.ma.is_masked(array):
        raise InputError("the array has masked cells: fill them with .filled(), or leave them out")
    return array


def one_dimensional(column: Any, noun: str, dtype: Any = None) -> Any:
    array = np.asarray(unmasked(column), dtype)
    if array.ndim != 1:
        raise InputError(f"the {noun}s have {array.ndim} dimensions, and must be one column")
    return array


def id_column(column: Any, noun: str) -> Any:
    """An int64 array or a list. Whole floats, which pandas makes of integers, count as integers."""
    array = one_dimensional(column, noun, None if hasattr(column, "dtype") else object)
    if array.dtype.kind == "f":
        exact = np.abs(array) < 2.0 ** (np.finfo(array.dtype).nmant + 1)
        refuse(~exact | (array != np.trunc(array)), array, noun, "is not an exact whole number")
    elif array.dtype.kind not in "iu" or array.dtype == np.uint64:
        return array.tolist()
    return np.ascontiguousarray(array, np.int64)


def refuse(bad: Any, array: Any, noun: str, cause: str) -> None:
    if bad.any():
        place = np.unravel_index(np.argmax(bad), bad.shape)
        raise InputError(f"row {place[0]}: the {noun} {array[place]} {cause}")


def real_numbers(values: Any, noun: str) -> Floats:
    """Contiguous, finite float64."""
    array = np.asarray(unmasked(values))
    if array.dtype.kind not in "biufO":
        raise InputError(f"the {noun}s are of type {array.dtype}, and must be real numbers")
    try:
        array = np.ascontiguousarray(array, np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"the {noun}s must be real numbers: {error}") from None
    refuse(~np.isfinite(array), array, noun, "is not a finite number")
    return array


def time_column(column: Any, time_format: str) -> tuple[Any, str]:
    """Cells for the engine's reader of times, and their format. A missing time is empty."""
    if getattr(getattr(column, "dtype", None), "tz", None):
        column = getattr(column, "dt", column).tz_convert(None)
    array = one_dimensional(column, "time")
    if array.dtype.kind in "iu":
        return id_column(array, "time"), time_format
    if array.dtype.kind == "M":
        numbers, missing = array.astype("datetime64[ms]").astype(np.int64), np.isnat(array)
        cells = np.where(missing, "", numbers.astype(str)).tolist() if missing.any() else numbers
        return cells, "milliseconds"
    cells = array.astype(str)
    cells[np.isin(cells, ["nan", "None", "NaT", "<NA>"])] = ""
    return cells.tolist(), time_format


def entries_of_columns(
    kind: str,
    users: Any,
    items: Any,
    values: Any = None,
    times: Any = None,
    *,
    time_format: str = "",
) -> _core.Entries:
    rows = id_column(users, "user")
    if values is None and kind != "events":
        raise InputError(f"{kind} need values")
    numbers = None if values is None else real_numbers(one_dimensional(values, "value"), "value")
    cells, time_format = ([], "") if times is None else time_column(times, time_format)
    return _core.Entries(rows, id_column(items, "item"), numbers, cells, time_format, [], [])


def canonical_csr(matrix: Any) -> Any:
    """Sorted and without repeats, which are added up as scipy does. The original is not changed."""
    from scipy import sparse

    if len(np.shape(matrix)) != 2 or max(np.shape(matrix)) >= 2**32:
        raise InputError(f"the shape {np.shape(matrix)} is not that of a matrix within 2^32 rows")
    if not is_sparse(matrix):
        return sparse.csr_array(real_numbers(matrix, "value"))
    if matrix.dtype.kind not in "biuf":
        raise InputError(f"the values are of type {matrix.dtype}, and must be real numbers")
    if matrix.format in ("csr", "csc"):
        # A new object, because scipy trusts what it remembers about the order of indices.
        try:
            matrix = type(matrix)((matrix.data, matrix.indices, matrix.indptr), matrix.shape)
            matrix.check_format(full_check=True)
        except ValueError as error:
            raise InputError(f"the sparse matrix is malformed: {error}") from None
    if matrix.format == "csr" and matrix.has_canonical_format:
        return matrix
    padded = matrix.format in ("bsr", "dia")
    matrix = matrix.astype(np.float64).tocsr()
    matrix.sum_duplicates()
    if padded:
        matrix.eliminate_zeros()
    return matrix


def entries_of_matrix(kind: str, matrix: Any, options: dict[str, Any]) -> _core.Entries:
    labels = (matrix.index, matrix.columns.astype(str)) if is_frame(matrix) else (None, None)
    matrix = canonical_csr(matrix)
    places = np.repeat(np.arange(matrix.shape[0]), np.diff(matrix.indptr)), matrix.indices
    declared, named = [], []
    for noun, size, place, label in zip(
        ("row", "column"), matrix.shape, places, labels, strict=True
    ):
        given = options.pop(f"{noun}_ids", label)
        ids = id_column(np.arange(size) if given is None else given, noun)
        if len(ids) != size or (given is not None and len(set(map(str, ids))) != size):
            raise InputError(f"{noun}_ids must name each of the {size} {noun}s, all differently")
        declared.append(ids if kind == "matrix" else [])
        if isinstance(ids, list):
            named.append(np.array(ids, object)[place].tolist())
        else:
            named.append(id_column(place, noun) if given is None else ids[place])
    values = real_numbers(matrix.data, "value")
    return _core.Entries(named[0], named[1], values, [], "", declared[0], declared[1])
