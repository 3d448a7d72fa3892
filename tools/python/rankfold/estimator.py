"""The SVD as a scikit-learn transformer."""

from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.sparsefuncs import mean_variance_axis
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from .columns import unmasked
from .linalg import completed, decompose, seed_of

ACCEPTED: dict[str, Any] = {"accept_sparse": ["csr", "csc"], "dtype": [np.float64, np.float32]}


class TruncatedSVD(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Stands in for scikit-learn's TruncatedSVD, with every residual checked to be under `tol`.

    After `fit` it has `components_`, `singular_values_`, `explained_variance_` and
    `explained_variance_ratio_`. The data is not centred. `algorithm`, `n_iter`, `n_oversamples` and
    `power_iteration_normalizer` are not used: it iterates until `tol` is met.
    """

    def __init__(
        self,
        n_components: int = 2,
        *,
        algorithm: str = "randomized",
        n_iter: int = 5,
        n_oversamples: int = 10,
        power_iteration_normalizer: str = "auto",
        tol: float = 1e-3,
        solver: str = "auto",
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.n_components = n_components
        self.algorithm = algorithm
        self.n_iter = n_iter
        self.n_oversamples = n_oversamples
        self.power_iteration_normalizer = power_iteration_normalizer
        self.tol = tol
        self.solver = solver
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None) -> Self:
        self.fit_transform(X)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        X = validate_data(self, unmasked(X), **ACCEPTED)
        count = self.n_components
        if count > X.shape[1]:
            raise ValueError(f"n_components={count} must be at most n_features={X.shape[1]}")
        threads = max(self.n_jobs or 0, 0)
        seed = seed_of(self.random_state)
        left, values, right = decompose(
            X, min(count, X.shape[0]), "AV", self.tol, threads, solver=self.solver, seed=seed
        )
        missing = count - len(values)
        transformed = np.pad(left, ((0, 0), (0, missing))) if missing else left
        variances = mean_variance_axis(X, axis=0)[1] if sparse.issparse(X) else X.var(axis=0)
        self.components_ = completed(right, count).T.astype(X.dtype)
        self.singular_values_ = np.pad(values, (0, missing)).astype(X.dtype)
        self.explained_variance_ = transformed.var(axis=0, dtype=float).astype(X.dtype)
        self.explained_variance_ratio_ = self.explained_variance_ / (variances.sum() or 1)
        return transformed.astype(X.dtype, copy=False)

    def transform(self, X: Any) -> Any:
        check_is_fitted(self)
        return validate_data(self, unmasked(X), reset=False, **ACCEPTED) @ self.components_.T

    def inverse_transform(self, X: Any) -> Any:
        check_is_fitted(self)
        return check_array(unmasked(X)) @ self.components_

    @property
    def _n_features_out(self) -> int:
        return len(self.components_)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
