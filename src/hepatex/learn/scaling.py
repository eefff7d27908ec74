"""Bringing columns onto one scale, in ways that a model file can hold."""

from abc import abstractmethod
from typing import Any, Self

import numpy as np
from sklearn.base import OneToOneFeatureMixin, TransformerMixin
from sklearn.utils.validation import validate_data

from hepatex.core.arrays import Floats
from hepatex.learn.base import Estimator, new_table

FLAT_RANGE = 1e-9


class Scaler(OneToOneFeatureMixin, TransformerMixin, Estimator):
    """(X - offset_) * factor_. A column that was flat in training is always 0."""

    @abstractmethod
    def _offset_and_spread(self, X: Floats) -> tuple[Floats, Floats]: ...

    def fit(self, X: Any, y: Any = None, groups: Any = None) -> Self:
        X = validate_data(self, X, dtype=np.float64)
        self.offset_, spread = self._offset_and_spread(X)
        varies = np.ptp(X, axis=0) >= FLAT_RANGE
        self.factor_ = np.divide(1, spread, out=np.zeros_like(spread), where=varies)
        return self

    def transform(self, X: Any) -> Floats:
        scaled: Floats = (new_table(self, X) - self.offset_) * self.factor_
        return scaled


class RangeScaler(Scaler, stored_as="range_scaler"):
    """Maps each training column to [0, 1]. New values may fall outside."""

    def _offset_and_spread(self, X: Floats) -> tuple[Floats, Floats]:
        return X.min(axis=0), np.ptp(X, axis=0)


class StandardScaler(Scaler, stored_as="standard_scaler"):
    """Gives each training column mean 0 and population standard deviation 1."""

    def _offset_and_spread(self, X: Floats) -> tuple[Floats, Floats]:
        return X.mean(axis=0), X.std(axis=0)


def outlier_fences(table: Floats) -> tuple[Floats, Floats]:
    """Limits for each column, about four standard deviations out if it is normal."""
    least, low, high, most = np.percentile(table, [0, 10, 90, 100], axis=0)
    spread = high - low
    return np.where(spread > 0, low - spread, least), np.where(spread > 0, high + spread, most)
