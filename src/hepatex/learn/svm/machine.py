"""A plain RBF support vector machine whose fitted state is arrays."""

from itertools import combinations
from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.svm import SVC

from hepatex.core.arrays import Array, Floats
from hepatex.learn.base import Estimator, new_table, training_table
from hepatex.learn.distances import rbf_kernel, row_blocks


def pairwise_votes(margins: Floats, class_count: int) -> Floats:
    """Votes from (rows, pairs) margins, plus under half a vote of summed margin to break ties."""
    toward = np.zeros((margins.shape[1], class_count))
    for pair, (first, second) in enumerate(combinations(range(class_count), 2)):
        toward[pair, [first, second]] = -1, 1
    votes = (margins > 0) @ (toward > 0).astype(float) + (margins <= 0) @ (toward < 0).astype(float)
    total = margins @ toward
    scores: Floats = votes + total / (3 * (np.abs(total) + 1))
    return scores


class SVM(ClassifierMixin, Estimator, stored_as="svm"):
    """One machine for each pair of classes. Features are used as given, unscaled.

    `gamma="scale"` is 1 / (features x the variance of all values).
    """

    def __init__(self, C: float = 1.0, gamma: float | str = "scale") -> None:
        self.C = C
        self.gamma = gamma

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        X, self.classes_, labels = training_table(self, X, y)
        scale = 1 / (X.shape[1] * X.var() or 1)
        self.gamma_ = scale if self.gamma == "scale" else float(self.gamma)
        machine = SVC(C=self.C, gamma=self.gamma_).fit(X, labels)
        self.support_vectors_ = machine.support_vectors_
        self.weights_, self.intercepts_ = _pair_coefficients(machine, labels[machine.support_])
        return self

    def margins(self, X: Any) -> Floats:
        """(rows, pairs), in the order (0, 1), (0, 2) .. (1, 2) ..; above 0 means the second."""
        X, vectors = new_table(self, X), self.support_vectors_
        blocks = (rbf_kernel(rows, vectors, self.gamma_) for rows in row_blocks(X, vectors))
        margins: Floats = np.vstack([block @ self.weights_ for block in blocks]) + self.intercepts_
        return margins

    def decision_function(self, X: Any) -> Floats:
        """The margin for two classes; otherwise (rows, classes) votes, with ties broken."""
        margins = self.margins(X)
        count = len(self.classes_)
        return margins[:, 0] if count == 2 else pairwise_votes(margins, count)

    def predict(self, X: Any) -> Array:
        winners = pairwise_votes(self.margins(X), len(self.classes_)).argmax(axis=1)
        predicted: Array = self.classes_[winners]
        return predicted


def _pair_coefficients(machine: SVC, support_labels: Array) -> tuple[Floats, Floats]:
    """Unpack libsvm's coefficients into one column of weights, and one intercept, a pair."""
    pairs = list(combinations(range(len(machine.classes_)), 2))
    weights = np.zeros((len(support_labels), len(pairs)))
    for pair, (first, second) in enumerate(pairs):
        for label, row in (first, second - 1), (second, first):
            rows = support_labels == label
            weights[rows, pair] = machine.dual_coef_[row, rows]
    sign = 1 if len(pairs) == 1 else -1  # scikit-learn turns the sign round for two classes only
    return sign * weights, sign * machine.intercept_
