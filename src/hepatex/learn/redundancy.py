"""Dropping features that say the same as another, before a logistic regression."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from scipy.stats import rankdata
from sklearn.base import ClassifierMixin
from sklearn.utils.validation import validate_data

from hepatex.core.arrays import Array, Floats, Ints
from hepatex.learn.base import Estimator, new_table
from hepatex.learn.linear import Logistic


def distinct_columns(table: Floats, max_correlation: float) -> Ints:
    """From left to right, the columns that vary and repeat none kept before (by Spearman)."""
    varying = np.flatnonzero(np.ptp(table, axis=0))
    ranks = rankdata(table[:, varying], axis=0) - (len(table) + 1) / 2
    ranks /= np.linalg.norm(ranks, axis=0)
    too_alike = np.abs(ranks.T @ ranks).round(12) > max_correlation
    kept: list[int] = []
    for column in range(len(varying)):
        if not too_alike[column, kept].any():
            kept.append(column)
    return varying[kept]


class PrunedLogistic(ClassifierMixin, Estimator, stored_as="pruned_logistic"):
    """A tuned `Logistic` on the distinct ones of `columns`, and on the last `covariates`."""

    def __init__(
        self,
        max_correlation: float = 0.95,
        columns: Sequence[int] | None = None,
        covariates: int = 0,
        random_state: Any = None,
    ) -> None:
        self.max_correlation = max_correlation
        self.columns = columns
        self.covariates = covariates
        self.random_state = random_state

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        X, y = validate_data(self, X, y, dtype=np.float64)
        features, clinical = np.split(np.arange(X.shape[1]), [X.shape[1] - self.covariates])
        if self.columns is not None:
            features = features[list(self.columns)]
        # No label is looked at here, so the inner folds below still hold their patients out.
        distinct = features[distinct_columns(X[:, features], self.max_correlation)]
        self.kept_ = np.concatenate([distinct if len(distinct) else features[:1], clinical])
        self.model_ = Logistic("auto", self.random_state, self.covariates)
        self.classes_ = self.model_.fit(X[:, self.kept_], y, groups).classes_
        return self

    @property
    def out_of_fold_scores_(self) -> Floats:
        return self.model_.out_of_fold_scores_

    def decision_function(self, X: Any) -> Floats:
        table = self._kept_columns(X)
        return self.model_.decision_function(table)

    def predict_proba(self, X: Any) -> Floats:
        table = self._kept_columns(X)
        return self.model_.predict_proba(table)

    def predict(self, X: Any) -> Array:
        table = self._kept_columns(X)
        return self.model_.predict(table)

    def _kept_columns(self, X: Any) -> Floats:
        return new_table(self, X)[:, self.kept_]
