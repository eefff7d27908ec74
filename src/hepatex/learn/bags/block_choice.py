"""Giving a bag classifier the blocks of one size, from bags that hold several sizes."""

import time
from collections.abc import Sequence
from typing import Any, Self

from sklearn.base import ClassifierMixin, clone

from hepatex.core.arrays import Array, Floats
from hepatex.learn.bags.classifier import BagClassifier
from hepatex.learn.base import Estimator


def blocks_of_side(bags: Sequence[Floats], side: int) -> list[Floats]:
    """Each instance starts with its block's side. Keep those of one side, less that column."""
    return [bag[bag[:, 0] == side, 1:] for bag in bags]


class OnBlocks(ClassifierMixin, Estimator, stored_as="on_blocks"):
    own_decision = True

    def __init__(self, side: int, estimator: BagClassifier) -> None:
        self.side = side
        self.estimator = estimator

    def fit(self, X: Sequence[Floats], y: Any, groups: Any = None) -> Self:
        start = time.thread_time()
        self.estimator_ = clone(self.estimator).fit(blocks_of_side(X, self.side), y, groups)
        self.classes_ = self.estimator_.classes_
        self._seconds = time.thread_time() - start  # private, so that it stays out of model files
        return self

    @property
    def training_seconds(self) -> float:
        return self._seconds

    def decision_function(self, X: Sequence[Floats]) -> Floats:
        scores: Floats = self.estimator_.decision_function(blocks_of_side(X, self.side))
        return scores

    def predict(self, X: Sequence[Floats]) -> Array:
        predicted: Array = self.estimator_.predict(blocks_of_side(X, self.side))
        return predicted
