"""Reads data in memory by the rules for a file: the same options, summary and notices."""

import logging
import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from . import _core
from ._core import InputError, UsageError
from .columns import (
    entries_of_columns,
    entries_of_matrix,
    is_frame,
    is_sparse,
    one_dimensional,
    real_numbers,
)

NAME = "the data"
YEAR_1980 = 315_532_800
LOG = logging.getLogger("rankfold")


def refuse_reading_options(options: dict[str, Any], data: Any, allowed: Any = ()) -> None:
    for name in _core.reading_options:
        if name in ("skip_bad_rows", "lines") and not options.get(name):
            continue
        if name not in allowed and options.get(name) is not None:
            raise UsageError(f"{name} does not apply to this {type(data).__name__}")


def is_number(cell: Any) -> bool:
    try:
        return math.isfinite(float(cell))
    except (TypeError, ValueError):
        return False


def is_id(cell: Any) -> bool:
    return cell != "" if isinstance(cell, str) else is_number(cell) and cell == int(cell)


def holds_numbers(column: Any) -> bool:
    """Whether most of the first cells do, leaving aside the missing."""
    cells = [cell for cell in np.asarray(column)[:500] if isinstance(cell, str) or is_number(cell)]
    return np.asarray(column).dtype.kind not in "mM" and 2 * sum(map(is_number, cells)) > len(cells)


def rank_name(name: Any, role: str) -> int | None:
    return _core.rank_column_name(str(name), role)


def keep_rows(keep: Any, columns: list[Any]) -> list[Any]:
    if any(column is not None and len(column) != len(keep) for column in columns):
        raise InputError("the columns are not equally long")
    return [
        c if c is None else c[keep] if hasattr(c, "dtype") else np.array(c, object)[keep]
        for c in columns
    ]


def weigh_types(types: Any, weights: Any) -> Any:
    if not isinstance(weights, Mapping):
        raise UsageError("event_weight is a dict, such as {'view': 0.1}")
    known = {str(name).lower(): weight for name, weight in weights.items()}
    names, codes = np.unique(one_dimensional(types, "type").astype(str), return_inverse=True)
    for name in names:
        if name.lower() not in known:
            raise InputError(
                f"the event type '{name}' has no event_weight: give it one, or 0 to leave it out"
            )
    return real_numbers([known[name.lower()] for name in names], "weight")[codes]


class Reading:
    """The `entries` of `data`, and the `summary` of how they were found.

    The reading options are taken out of `options`, and any that does not apply is refused.
    """

    def __init__(self, kind: str, data: Any, options: dict[str, Any]) -> None:
        self.kind, self.data, self.options = kind, data, options
        self.summary: dict[str, Any] = {"columns": [], "unused_columns": []}
        self.names: dict[str, Any] = {}  # a table's labels, by their text
        self.named: list[str | None] = []  # those that options give
        self.entries = self.read()
        refuse_reading_options(options, data)

    def read(self) -> _core.Entries:
        data = self.data
        if isinstance(data, tuple) and 2 <= len(data) <= 4:
            return self.read_tuple()
        if is_frame(data) or isinstance(data, Mapping):
            self.summary["unused_columns"] = list(map(str, data))
            self.names = {str(name): name for name in data}
            self.named = [self.find(key) for key in self.options if key.endswith("_column")]
            return self.read_table() if self.holds_entries() else self.read_whole_matrix()
        if is_sparse(data) or self.kind == "matrix":
            return entries_of_matrix(self.kind, data, self.options)
        raise UsageError(
            f"{self.kind} come as a path, a DataFrame, a dict or tuple of columns, or a sparse "
            f"matrix, not as {type(data).__name__}"
        )

    def find(self, option: str) -> str | None:
        """The column that an option gives, by its name or its position from 1."""
        given, names = self.options.get(option), list(self.names)
        if given is None or str(given) in names:
            return given if given is None else str(given)
        if str(given).isdecimal() and 1 <= int(given) <= len(names):
            return names[int(given) - 1]
        if given != "none":
            raise InputError(f"{option}={given!r} is not among the columns, which are {names}")
        return None

    def take(self, noun: str, name: str) -> Any:
        self.summary["columns"].append(f"{noun}={name}")
        self.summary["unused_columns"] = [n for n in self.summary["unused_columns"] if n != name]
        return self.data[self.names[name]]

    def pick(self, noun: str, role: str, required: bool = False) -> Any:
        """The column that its option gives, or else the one with the likeliest name."""
        option = f"{noun}_column"
        name = self.find(option)
        if self.options.pop(option, None) is None:
            free = [name for name in self.summary["unused_columns"] if name not in self.named]
            ranks = {name: rank_name(name, role) for name in free}
            best = min((rank for rank in ranks.values() if rank is not None), default=-1)
            fits = [name for name, rank in ranks.items() if rank == best]
            if len(fits) > 1:
                raise InputError(f"each of {fits} could be the {noun}: choose with {option}=")
            name = fits[0] if fits else None
        if name is None and required:
            raise InputError(f"the columns are {list(self.names)}: name the {noun}s with {option}=")
        return None if name is None else self.take(noun, name)

    def holds_entries(self) -> bool:
        if self.kind != "matrix" or not is_frame(self.data) or self.find("value_column"):
            return True
        return len(self.names) == 3 and all(
            any(rank_name(name, role) is not None for name in self.names)
            for role in ("row", "column", "value")
        )

    def read_tuple(self) -> _core.Entries:
        users, items, values, times = (*self.data, None, None)[:4]
        sample = [] if values is None else one_dimensional(values, "value")[:500].tolist()
        if 2 * sum(is_number(cell) and float(cell) >= YEAR_1980 for cell in sample) > len(sample):
            raise InputError(
                "the third column holds times where a value belongs: give (users, items, None, "
                "times), or else a dict with the keys user, item and value"
            )
        return self.read_columns(users, items, values, times)

    def read_table(self) -> _core.Entries:
        matrix, events = self.kind == "matrix", self.kind == "events"
        value_given = self.options.get("value_column") is not None
        users = self.pick("user", "row" if matrix else "user", True)
        items = self.pick("item", "column" if matrix else "item", True)
        role = "value" if matrix else "count" if events else "rating"
        values = self.pick("value", role, not events)
        times = None if matrix else self.pick("time", "time")
        weights = self.options.pop("event_weight", None) if events else None
        factors = None if weights is None else weigh_types(self.pick("type", "type", True), weights)
        if events:
            self.notice_unused(factors is None, values is None and not value_given)
        return self.read_columns(users, items, values, times, factors)

    def notice_unused(self, unweighted: bool, uncounted: bool) -> None:
        for name in self.summary["unused_columns"]:
            if unweighted and rank_name(name, "type") is not None:
                LOG.warning(
                    "%s: every %r counts the same; event_weight= sets them apart", NAME, name
                )
            elif uncounted and holds_numbers(self.data[self.names[name]]):
                LOG.warning(
                    "%s: each row counts 1; value_column= takes a column such as %r", NAME, name
                )
                uncounted = False

    def read_columns(
        self, users: Any, items: Any, values: Any, times: Any, factors: Any = None
    ) -> _core.Entries:
        if self.options.pop("skip_bad_rows", None):
            good = self.good_rows(users, items, values)
            users, items, values, times, factors = keep_rows(
                good, [users, items, values, times, factors]
            )
        if factors is not None:
            values = factors if values is None else factors * real_numbers(values, "value")
            users, items, values, times = keep_rows(factors != 0, [users, items, values, times])
        time_format = "" if times is None else self.options.pop("time_format", None) or ""
        return entries_of_columns(self.kind, users, items, values, times, time_format=time_format)

    def good_rows(self, users: Any, items: Any, values: Any) -> Any:
        rows = zip(users, items, [1] * len(users) if values is None else values, strict=False)
        good = np.array([is_id(u) and is_id(i) and is_number(v) for u, i, v in rows], bool)
        bad = np.flatnonzero(~good)
        self.summary["skipped_rows"] = len(bad)
        if len(bad) > 0 and not good.any():
            raise InputError(f"not one of the {len(bad)} rows can be read")
        for row in bad[:5]:
            LOG.warning("%s: row %d: skipped: it lacks an id or a finite value", NAME, row)
        return good

    def row_names(self) -> str | None:
        """The column of a matrix that names its rows, unless the frame's own labels do."""
        name, index = self.find("id_column"), self.data.index
        if self.options.pop("id_column", None) is not None:
            return name
        if index.name is not None or index.dtype.kind != "i" or len(self.names) < 2:
            return None
        first = next(iter(self.names))
        if not first or not holds_numbers(self.data[self.names[first]]):
            return first
        return next((name for name in self.names if rank_name(name, "row_name") is not None), None)

    def read_whole_matrix(self) -> _core.Entries:
        frame, name = self.data, self.row_names()
        if name is not None:
            self.options.setdefault("row_ids", self.take("id", name))
            frame = frame.drop(columns=self.names[name])
        texts = [
            n for n, t in frame.dtypes.items() if t.kind == "O" and not holds_numbers(frame[n])
        ]
        for text in texts:
            LOG.warning("%s: the column %r holds text, and is left out", NAME, text)
        self.summary["unused_columns"] = list(map(str, texts))
        frame = frame.drop(columns=texts)
        if len(frame.columns) == 0:
            raise InputError("none of the columns holds numbers")
        return entries_of_matrix(self.kind, frame, self.options)
