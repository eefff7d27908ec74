"""Held-out predictions, as every score and curve takes them."""

from dataclasses import dataclass, replace

import numpy as np

from hepatex.core.arrays import Array, Floats, Ints


@dataclass(frozen=True, kw_only=True, eq=False)
class HeldOut:
    labels: Ints  # (cases,)
    groups: Ints  # (cases,): the independent units, which no split divides
    folds: Ints  # (repeats, cases)
    probabilities: Floats  # (repeats, cases, classes)
    predicted: Ints  # (repeats, cases)
    refitted: bool = True  # False when one fixed model made every prediction

    @property
    def class_count(self) -> int:
        return int(self.probabilities.shape[2])

    def __getitem__(self, rows: Array) -> "HeldOut":
        return replace(
            self,
            labels=self.labels[rows],
            groups=self.groups[rows],
            folds=self.folds[:, rows],
            probabilities=self.probabilities[:, rows],
            predicted=self.predicted[:, rows],
        )

    def by_patient(self, patients: Ints, *, by_vote: bool = False) -> "HeldOut":
        """One row for each (patient, label), with the mean of its cases' probabilities.

        Its class is the likeliest, or with `by_vote` the one predicted for most of its cases.
        """
        _, first, owner, sizes = np.unique(
            patients * self.class_count + self.labels,
            return_index=True,
            return_inverse=True,
            return_counts=True,
        )

        def totals(values: Floats) -> Floats:
            total = np.zeros((len(first), len(values), self.class_count))
            np.add.at(total, owner, values.swapaxes(0, 1))
            return total.swapaxes(0, 1)

        means = totals(self.probabilities) / sizes[:, None]
        votes = totals(np.eye(self.class_count)[self.predicted]) if by_vote else 0
        return replace(self[first], probabilities=means, predicted=(votes + means / 2).argmax(2))

    def confusion(self) -> Floats:
        """Cases by true class (rows) and predicted class (columns), averaged over repeats."""
        counts = np.zeros((self.class_count, self.class_count))
        np.add.at(counts, (self.labels, self.predicted), 1)
        return counts / len(self.predicted)
