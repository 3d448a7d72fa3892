"""What the queries return. One answer is the dict that the command line prints as JSON."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NotRequired, TypedDict

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Texts = NDArray[np.object_]


class Share(TypedDict):
    share: float
    id: NotRequired[str]
    title: NotRequired[str]
    rest: NotRequired[bool]


class Hit(TypedDict):
    id: str
    score: float
    title: NotRequired[str]
    snippet: NotRequired[str]
    explanation: NotRequired[list[Share]]


class Answer(TypedDict):
    query: str
    basis: str
    results: list[Hit]
    title: NotRequired[str]
    ignored: NotRequired[list[str]]
    error_bound: NotRequired[float]
    reason: NotRequired[str]


class Prediction(TypedDict):
    user: str
    item: str
    rating: float
    basis: str
    stddev: NotRequired[float]
    ignored: NotRequired[list[str]]


def texts(values: list[str]) -> Texts:
    return np.array(values, dtype=object)


def frame(**columns: Any) -> Any:
    import pandas

    return pandas.DataFrame(columns)


class Lists:
    """The lists of a batch, end to end and unpadded.

    `queries` and `basis` have an element for each query. The list of query i is
    `ids[offsets[i]:offsets[i + 1]]`, with the same stretch of `scores`; `lists[i]` gives both.
    """

    def __init__(
        self,
        queries: list[str],
        basis: list[str],
        offsets: Any,
        names: list[str],
        codes: Any,
        scores: Any,
    ) -> None:
        self.queries: Texts = texts(queries)
        self.basis: Texts = texts(basis)
        self.offsets: NDArray[np.int64] = np.frombuffer(offsets, np.int64)
        self.ids: Texts = texts(names)[np.frombuffer(codes, np.int64)]
        self.scores: Floats = np.frombuffer(scores)

    def __len__(self) -> int:
        return len(self.queries)

    def __getitem__(self, query: int) -> tuple[Texts, Floats]:
        query = range(len(self))[query]
        own = slice(self.offsets[query], self.offsets[query + 1])
        return self.ids[own], self.scores[own]

    def __iter__(self) -> Iterator[tuple[Texts, Floats]]:
        return map(self.__getitem__, range(len(self)))

    def __repr__(self) -> str:
        return f"<rankfold.Lists: {len(self.ids)} results for {len(self)} queries>"

    def to_frame(self) -> Any:
        """A DataFrame with a row for each result: query, rank (from 1), id, score and basis."""
        query = np.repeat(np.arange(len(self)), np.diff(self.offsets))
        rank = np.arange(len(query)) - self.offsets[query] + 1
        return frame(
            query=self.queries[query],
            rank=rank,
            id=self.ids,
            score=self.scores,
            basis=self.basis[query],
        )


@dataclass(frozen=True, eq=False)
class Predictions:
    """An element for each pair, in their order. `stddev` is NaN for a model that has none."""

    rating: Floats
    stddev: Floats
    basis: Texts

    def to_frame(self) -> Any:
        return frame(rating=self.rating, stddev=self.stddev, basis=self.basis)


@dataclass(frozen=True, eq=False)
class Factors:
    """A model's vectors, a row for each id.

    An `svd` or text model has A_k = U diag(S) V' + centroid. The default model of ratings and
    events has `users` and `items` instead, whose dot products are the scores of `similar`.
    """

    row_ids: Texts
    column_ids: Texts
    U: Floats | None = None
    S: Floats | None = None
    V: Floats | None = None
    centroid: Floats | None = None
    users: Floats | None = None
    items: Floats | None = None
