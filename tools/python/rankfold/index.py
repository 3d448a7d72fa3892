"""An index: the same directory that the command line and the daemon open."""

import os
import shutil
import tempfile
import weakref
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, Literal, Self, overload

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._core import UsageError
from .columns import (
    entries_of_columns,
    id_column,
    is_many,
    real_numbers,
    repeat_singles,
)
from .reading import NAME, Reading
from .records import ingest_records, json_array
from .results import Answer, Factors, Floats, Lists, Prediction, Predictions, texts

Id = str | int | np.integer
Ids = Sequence[Id] | NDArray[Any]
KINDS = ("ratings", "events", "text", "matrix")


def is_path(value: object) -> bool:
    return isinstance(value, str | os.PathLike)


def pair_columns(user: Any, item: Any) -> tuple[Any, Any]:
    users, items = repeat_singles(user, item)
    return id_column(users, "user"), id_column(items, "item")


def lists_or_answer(result: Any) -> Any:
    return Lists(*result) if isinstance(result, tuple) else result


class Index:
    """Stored data and its model. Safe to share between threads, and with other processes.

    Keyword options are the command line's flags, with underscores: `min_score=0.2`. One that the
    command line repeats takes a list, and `rate` and `event_weight` take a dict. Ids are text, and
    a whole number stands for its digits. Notices go to the logger "rankfold".
    """

    def __init__(
        self,
        path: str | os.PathLike[str] | None = None,
        kind: str | None = None,
        *,
        threads: int | None = None,
    ) -> None:
        """Opens the index at `path`, or with a `kind` makes it if there is none.

        `kind` is "ratings", "events", "text" or "matrix". With no path, the index is in a temporary
        directory that goes when it is closed.
        """
        if kind not in KINDS and (kind is not None or path is None):
            raise UsageError(f"kind is {kind!r}, but must be one of {', '.join(KINDS)}")
        self._remove: Any = lambda: None
        if path is None:
            folder = tempfile.mkdtemp(prefix="rankfold-")
            self._remove = weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
            path = Path(folder, "index")
        self.path = Path(path).absolute()
        if kind is None and not self.path.exists():
            raise _core.NotFoundError(f"there is no index at {path}: to make one, give kind=")
        self._open: _core.Index | None = _core.Index(
            os.fspath(path), kind is not None, threads or 0
        )
        self._kind = kind
        if kind is not None and self.kind != kind:
            raise UsageError(f"{path} holds {self.kind}, not {kind}")

    @property
    def _index(self) -> _core.Index:
        if self._open is None:
            raise _core.StateError("the index is closed")
        return self._open

    @property
    def kind(self) -> str:
        kind = self._index.kind() or self._kind
        if kind is None:
            raise UsageError("the index is empty: open it with a kind")
        return kind

    def close(self) -> None:
        self._open = None
        self._remove()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *failure: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"rankfold.Index({str(self.path)!r})"

    def ingest(self, data: Any, **options: Any) -> dict[str, Any]:
        """Stores all of `data` or nothing, and returns a summary.

        `data` is a path or a list of paths. For ratings and events it may also be a DataFrame or a
        dict of columns, named as in a file; a tuple (users, items[, values[, times]]); or a sparse
        matrix of users by items. For a matrix it may be an array, sparse or dense, whose rows and
        columns are named from 0 unless `row_ids` and `column_ids` are given. For text it may be a
        DataFrame, or a list of dicts with id, text, title and tags.
        """
        return self._ingest(self.kind, data, options)

    def ingest_items(self, data: Any, **options: Any) -> dict[str, Any]:
        """Stores titles, tags and availability, from paths, a DataFrame or a list of dicts."""
        return self._ingest("items", data, options)

    def _ingest(self, kind: str, data: Any, options: dict[str, Any]) -> Any:
        paths = [data] if is_path(data) else data
        if isinstance(paths, list) and paths and all(map(is_path, paths)):
            return self._index.ingest(kind, list(map(os.fspath, paths)), None, options)
        if kind in ("text", "items"):
            return ingest_records(self._index, kind, data, options)
        reading = Reading(kind, data, options)
        result = self._index.ingest(kind, [NAME], reading.entries, options)
        result["files"][0].update(reading.summary)
        return result

    def add(
        self, user: Id | Ids, item: Id | Ids, value: Any = None, time: Any = None, *, key: str = ""
    ) -> dict[str, Any]:
        """Stores ratings or events, one or a column of each, which count in the very next answer.

        A call that is repeated with the same `key` stores nothing again.
        """
        entries = entries_of_columns(self.kind, *repeat_singles(user, item, value, time))
        return dict(self._index.add_entries(self.kind, entries, key))

    def add_items(self, items: Any, *, key: str = "") -> dict[str, Any]:
        """Like `add`, for a dict or several with id, and any of title, tags and available."""
        return dict(self._index.add_records(False, json_array(items), key))

    def add_documents(self, documents: Any, *, key: str = "") -> dict[str, Any]:
        """Like `add`, for a dict or several with id, text, and any of title and tags."""
        return dict(self._index.add_records(True, json_array(documents), key))

    def delete(self, **ids: Id | Iterable[Id]) -> dict[str, Any]:
        """Deletes each `user`, `item`, `doc` or `row`; given user and item, only that entry."""
        return dict(self._index.delete(ids))

    def build(self, **options: Any) -> dict[str, Any]:
        """Fits a model, and returns what was chosen. It needs no options."""
        return dict(self._index.build(options))

    def info(self) -> dict[str, Any]:
        """What the index holds, and what its model is."""
        return dict(self._index.info())

    def evaluate(self, test: Any = None, **options: Any) -> dict[str, Any]:
        """Scores answers beside a baseline: on `test`, in any form that `ingest` takes; for text on
        the files `queries` and `qrels`; or else on a split of the stored data."""
        if test is None or is_path(test):
            return dict(self._index.evaluate(None, {"test": test, **options}))
        return dict(self._index.evaluate(Reading(self.kind, test, options).entries, options))

    @overload
    def recommend(self, *, all: Literal[True], **options: Any) -> Lists: ...
    @overload
    def recommend(self, user: Id | None = None, **options: Any) -> Answer: ...  # type: ignore[overload-overlap]
    @overload
    def recommend(self, user: Ids, **options: Any) -> Lists: ...
    def recommend(self, user: Any = None, **options: Any) -> Any:
        """The items for a user, for tastes (`like`, `dislike`, `rate`), or for both.

        A sequence of users, or `all=True`, gives `Lists`.
        """
        if is_many(user):
            return Lists(*self._index.recommend(id_column(user, "user"), options))
        options["user"] = user
        return lists_or_answer(self._index.recommend(None, options))

    @overload
    def similar(self, *, all: Literal[True], **options: Any) -> Lists: ...
    @overload
    def similar(self, item: Id | None = None, *, vector: Any = None, **options: Any) -> Answer: ...
    def similar(self, item: Any = None, *, vector: Any = None, **options: Any) -> Any:
        """The neighbours of an `item`, `title`, `user`, `doc`, `term`, `row` or `vector`.

        `all=True` gives `Lists`.
        """
        if is_many(item):
            raise UsageError("similar takes one item: call it for each, or give all=True for all")
        options["item"] = item
        if vector is None or is_path(vector):
            options["vector"] = vector
            return lists_or_answer(self._index.similar(None, options))
        return self._index.similar(real_numbers(vector, "value").ravel(), options)

    @overload
    def search(self, text: str, **options: Any) -> Answer: ...  # type: ignore[overload-overlap]
    @overload
    def search(self, text: Sequence[str] | None = None, **options: Any) -> Lists: ...
    def search(self, text: Any = None, **options: Any) -> Any:
        """The documents that a text is about. A sequence of texts, or a file of `queries`, gives
        `Lists`."""
        if is_many(text):
            return Lists(*self._index.search(list(text), options))
        options["text"] = text
        return lists_or_answer(self._index.search(None, options))

    @overload
    def predict(self, user: Id | None = None, item: Id = ..., **options: Any) -> Prediction: ...  # type: ignore[overload-overlap]
    @overload
    def predict(self, user: Id | Ids, item: Id | Ids) -> Predictions: ...
    def predict(self, user: Any = None, item: Any = None, **options: Any) -> Any:
        """The rating that a user, or a visitor with these tastes, would give an item.

        Sequences of users and items give `Predictions`, one for each pair.
        """
        if "pairs" in options or (options and (is_many(user) or is_many(item))):
            raise UsageError("pairs are given as predict(users, items), with no other option")
        if not is_many(user) and not is_many(item):
            return self._index.predict({"user": user, "item": item, **options})
        rating, stddev, known = self._index.predict_many(*pair_columns(user, item))
        basis = texts(["average", "model"])[np.frombuffer(known, np.uint8)]
        return Predictions(np.frombuffer(rating), np.frombuffer(stddev), basis)

    def scores(self, user: Id | Ids, item: Id | Ids) -> Floats:
        """The score that `recommend` gives each pair, seen or not; NaN for an unknown item."""
        return np.frombuffer(self._index.scores(*pair_columns(user, item)))

    def factors(self) -> Factors:
        """The model's vectors as arrays, with their ids."""
        row_ids, column_ids, blocks = self._index.factors()
        arrays = {
            name: np.frombuffer(block).reshape((rows,) if width is None else (rows, width))
            for name, block, rows, width in blocks
        }
        return Factors(texts(row_ids), texts(column_ids), **arrays)
