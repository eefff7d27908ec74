"""Pairwise SVMs joined in a directed acyclic graph (Platt, Cristianini and Shawe-Taylor, 2000)."""

from collections.abc import Callable
from typing import Any

import numpy as np

from hepatex.core.arrays import Array, Floats, Ints
from hepatex.learn.svm.machine import SVM


class DagRule:
    """Test the first remaining class against the last and drop the loser, until one is left."""

    classes_: Array
    margins: Callable[[Any], Floats]  # as `SVM.margins`

    def predict(self, X: Any) -> Array:
        winners = _survivors(self._contests(X))
        predicted: Array = self.classes_[winners]
        return predicted

    def decision_function(self, X: Any) -> Floats:
        """The margin for two classes; otherwise each class's worst margin against another.

        When every class loses some contest, the one that the graph picks is raised to 0.
        """
        contests = self._contests(X)
        if len(self.classes_) == 2:
            return contests[:, 1, 0]
        scores: Floats = contests.min(axis=2)
        picked = np.arange(len(scores)), _survivors(contests)
        scores[picked] = scores[picked].clip(0)
        return scores

    def _contests(self, X: Any) -> Floats:
        """Entry (row, a, b) is the margin by which class a beats class b."""
        margins = self.margins(X)
        count = len(self.classes_)
        first, second = np.triu_indices(count, 1)
        contests = np.full((len(margins), count, count), np.inf)
        contests[:, second, first], contests[:, first, second] = margins, -margins
        return contests


class DAGSVM(DagRule, SVM, stored_as="dag_svm"):
    """A graph of RBF SVMs that share one C and gamma. Features are used as given, unscaled."""

    def __init__(
        self, C: float = 1.0, gamma: float | str = "scale", random_state: Any = None
    ) -> None:
        super().__init__(C, gamma)
        self.random_state = random_state  # unused: nothing here is random


def _survivors(contests: Floats) -> Ints:
    rows, count = np.arange(len(contests)), contests.shape[1]
    first, last = np.zeros_like(rows), np.full_like(rows, count - 1)
    for _ in range(count - 1):
        last_wins = contests[rows, last, first] > 0
        first += last_wins
        last -= ~last_wins
    return first
