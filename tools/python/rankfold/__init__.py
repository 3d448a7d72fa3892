"""Recommendations, similarity and search by truncated SVD and least squares."""

from typing import TYPE_CHECKING, Any

from ._core import (
    BusyError,
    CorruptionError,
    Error,
    InputError,
    NotFoundError,
    StateError,
    UsageError,
)
from ._core import version as __version__
from .index import Index
from .linalg import LeastSquares, lstsq, svds
from .results import Answer, Factors, Hit, Lists, Prediction, Predictions

if TYPE_CHECKING:
    from .estimator import TruncatedSVD as TruncatedSVD

__all__ = [
    "Answer",
    "BusyError",
    "CorruptionError",
    "Error",
    "Factors",
    "Hit",
    "Index",
    "InputError",
    "LeastSquares",
    "Lists",
    "NotFoundError",
    "Prediction",
    "Predictions",
    "StateError",
    "UsageError",
    "__version__",
    "lstsq",
    "svds",
]


def __getattr__(name: str) -> Any:
    """TruncatedSVD is loaded on first use, since it alone needs scikit-learn."""
    if name != "TruncatedSVD":
        raise AttributeError(f"module 'rankfold' has no attribute {name!r}")
    from .estimator import TruncatedSVD

    return TruncatedSVD
