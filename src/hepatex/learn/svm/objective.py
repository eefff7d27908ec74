"""What every search over an SVM's C and gamma maximises."""

from itertools import combinations
from typing import Any

import numpy as np

from hepatex.core.arrays import Array, Floats
from hepatex.learn.base import patient_codes, require_two_classes
from hepatex.learn.distances import squared_distances
from hepatex.learn.folds import inner_splits
from hepatex.learn.sampling import sample_rows
from hepatex.learn.svm import smo
from hepatex.learn.svm.machine import pairwise_votes

LOWEST_EXPONENT = -60.0  # the kernel is nil by here, and subnormal numbers are slow


class SvmObjective:
    """The share of rows that an RBF SVM gets right when their patients are held out.

    Memory is 8 bytes times the square of the rows used, which are a sample when there are more
    than `max_rows`. With too few patients to hold any out, `splits` is empty and all scores are 0.
    """

    def __init__(
        self,
        X: Floats,
        y: Array,
        groups: Any = None,
        *,
        folds: int = 3,
        max_rows: int = 1500,
        random_state: Any = None,
    ) -> None:
        patients = patient_codes(groups, len(y))
        classes, labels = np.unique(y, return_inverse=True)
        require_two_classes(classes)
        self.rows = sample_rows(labels, patients, max_rows, random_state)
        self._labels, self._class_count = labels[self.rows], len(classes)
        # Indices into `rows`.
        self.splits = inner_splits(self._labels, patients[self.rows], folds, random_state)
        self.scores: dict[tuple[float, float], float] = {}  # of every (C, gamma) tried

        features = np.asarray(X, dtype=float)[self.rows]
        self._distances = squared_distances(features, features).astype(np.float32)
        np.fill_diagonal(self._distances, 0)
        self._gram, self._gamma = np.empty_like(self._distances), np.nan
        self._signs = [self._pair_signs(training) for training, _ in self.splits]

    def __call__(self, candidates: Any) -> Floats:
        """The accuracy of each (C, gamma) in an (n, 2) batch."""
        pairs = [(C, gamma) for C, gamma in np.asarray(candidates, dtype=float).tolist()]
        if not all(0 < value < np.inf for pair in pairs for value in pair):
            raise ValueError(f"C and gamma must be finite and above 0; found {pairs}.")
        for C, gamma in sorted(set(pairs).difference(self.scores), key=lambda pair: pair[1]):
            self.scores[C, gamma] = self._accuracy(C, gamma)
        return np.array([self.scores[pair] for pair in pairs])

    def _pair_signs(self, training: Array) -> Floats:
        """(pairs of classes, rows): -1 and 1 for the training rows of the pair, otherwise 0."""
        signs = np.zeros((self._class_count, len(self.rows)))
        signs[self._labels[training], training] = 1
        return np.array([second - first for first, second in combinations(signs, 2)])

    def _accuracy(self, C: float, gamma: float) -> float:
        if gamma != self._gamma:
            np.multiply(self._distances, -gamma, out=self._gram)
            np.exp(np.maximum(self._gram, LOWEST_EXPONENT, out=self._gram), out=self._gram)
            self._gamma = gamma
        hits = total = 0
        for (_, held_out), pair_signs in zip(self.splits, self._signs, strict=True):
            margins = [smo.margins(self._gram, signs, C)[held_out] for signs in pair_signs]
            if self._class_count == 2:
                predicted = margins[0] > 0
            else:
                predicted = pairwise_votes(np.column_stack(margins), self._class_count).argmax(
                    axis=1
                )
            hits += int(np.count_nonzero(predicted == self._labels[held_out]))
            total += len(held_out)
        return hits / max(total, 1)
