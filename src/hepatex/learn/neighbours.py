"""Classifiers that keep their training rows and judge by Euclidean distance to them."""

from abc import abstractmethod
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.base import ClassifierMixin
from sklearn.utils import check_scalar

from hepatex.core.arrays import Array, Floats, Ints
from hepatex.learn.base import Estimator, new_table, training_table
from hepatex.learn.distances import row_blocks


class DistanceClassifier(ClassifierMixin, Estimator):
    """Ties, of distance or of votes, go to the class that sorts first. Columns are not scaled."""

    @abstractmethod
    def _check_settings(self) -> None: ...

    @abstractmethod
    def _support(self, squared: Floats) -> Floats:
        """From (queries, rows) squared distances to (queries, classes) non-negative weights."""

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        self._check_settings()
        X, self.classes_, labels = training_table(self, X, y)
        by_class = np.argsort(labels, kind="stable")
        self.rows_, self.labels_ = X[by_class], labels[by_class]
        return self

    def predict_proba(self, X: Any) -> Floats:
        blocks = row_blocks(new_table(self, X), self.rows_)
        support = np.concatenate(
            [self._support(cdist(rows, self.rows_, "sqeuclidean")) for rows in blocks]
        )
        shares: Floats = support / support.sum(axis=1, keepdims=True)
        return shares

    def predict(self, X: Any) -> Array:
        best = self.predict_proba(X).argmax(axis=1)
        predicted: Array = self.classes_[best]
        return predicted


class KNN(DistanceClassifier, stored_as="knn"):
    """The k nearest rows vote, or all of them if there are fewer."""

    def __init__(self, k: int = 9) -> None:
        self.k = k

    def _check_settings(self) -> None:
        check_scalar(self.k, "k", Integral, min_val=1)

    def _weights(self, squared: Floats) -> Floats:
        return np.ones_like(squared)

    def _support(self, squared: Floats) -> Floats:
        nearest: Ints = np.argsort(squared, axis=1, kind="stable")[:, : self.k]
        weights = self._weights(np.take_along_axis(squared, nearest, axis=1))
        votes = self.labels_[nearest, None] == np.arange(len(self.classes_))
        support: Floats = (weights[..., None] * votes).sum(axis=1)
        return support


class FuzzyKNN(KNN, stored_as="fuzzy_knn"):
    """The k nearest rows vote with weight distance ** (-2 / (m - 1)).

    Neighbours at distance 0 share the whole vote.
    """

    def __init__(self, k: int = 9, m: float = 3.2, random_state: Any = None) -> None:
        self.k = k
        self.m = m
        self.random_state = random_state  # unused: nothing here is random

    def _check_settings(self) -> None:
        super()._check_settings()
        check_scalar(self.m, "m", Real, min_val=1, include_boundaries="neither")

    def _weights(self, squared: Floats) -> Floats:
        # Relative to the nearest neighbour, so that no m can overflow.
        closeness = np.divide(squared[:, :1], squared, out=np.ones_like(squared), where=squared > 0)
        weights: Floats = closeness ** (1 / (self.m - 1))
        return weights
