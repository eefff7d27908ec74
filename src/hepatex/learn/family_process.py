"""A Gaussian process that learns how much to trust each family of features."""

from collections.abc import Iterator, Sequence
from typing import Any, Self

import numpy as np
from scipy.linalg import cho_factor, cho_solve, lapack
from scipy.optimize import minimize
from scipy.special import softmax
from sklearn.base import ClassifierMixin

from hepatex.core.arrays import Array, Floats, Ints
from hepatex.learn.base import (
    Estimator,
    as_decision,
    new_table,
    patient_codes,
    require_two_classes,
    training_table,
)
from hepatex.learn.distances import rbf_kernel
from hepatex.learn.sampling import sample_rows
from hepatex.learn.scaling import StandardScaler, outlier_fences

# Variances, beside that of all the families together, which is 1.
ROW_NOISE, PATIENT_NOISE, LINEAR_SHARE, OFFSET = 0.5, 0.15, 0.2, 1.0
FAMILY_SPREAD = 1.5  # the prior's standard deviation for a family's log weight
# Time grows with the cube of the rows.
MOST_ROWS_TO_WEIGH, MOST_ROWS = 600, 3000
ROWS_AT_ONCE = 1000


class FamilyProcess(ClassifierMixin, Estimator, stored_as="family_process"):
    """Regression of the class indicators on a sum of kernels, one for each family of columns.

    `families` numbers each column's family from 0, or leaves it out with -1. The kernels' weights
    maximise the marginal likelihood under a prior that pulls them together. A patient's rows
    share part of their noise, so ten pictures of one liver do not count as ten livers.
    """

    def __init__(self, families: Sequence[int] | None = None, random_state: Any = None) -> None:
        self.families = families
        self.random_state = random_state

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        X, self.classes_, labels = training_table(self, X, y)
        require_two_classes(self.classes_)
        patients = patient_codes(groups, len(labels))
        self.low_, self.high_ = outlier_fences(X)
        self.scaler_ = StandardScaler().fit(np.clip(X, self.low_, self.high_))
        self.columns_ = self._varying_columns()
        table = self.standardise(X)
        indicators = np.eye(len(self.classes_))[labels]
        self.shares_ = indicators.mean(axis=0)
        targets = indicators - self.shares_

        few = sample_rows(labels, patients, MOST_ROWS_TO_WEIGH, self.random_state)
        used = np.array([len(columns) > 0 for columns in self.columns_])
        self.weights_ = np.zeros(len(used))
        if used.any():
            kernels = np.array([kernel for _, kernel in self._kernels(table[few], table[few])])
            self.weights_[used] = _weigh(kernels, _noise(patients[few]) + OFFSET, targets[few])

        kept = sample_rows(labels, patients, MOST_ROWS, self.random_state)
        self.rows_ = table[kept]
        covariance = self._covariance(self.rows_) + _noise(patients[kept])
        self.coefficients_ = cho_solve(cho_factor(covariance, overwrite_a=True), targets[kept])
        return self

    def decision_function(self, X: Any) -> Floats:
        return as_decision(self._indicators(X))

    def predict(self, X: Any) -> Array:
        best = self._indicators(X).argmax(axis=1)
        predicted: Array = self.classes_[best]
        return predicted

    def _indicators(self, X: Any) -> Floats:
        table = self.standardise(new_table(self, X))
        blocks = np.split(table, range(ROWS_AT_ONCE, len(table), ROWS_AT_ONCE))
        departures = np.vstack([self._covariance(block) @ self.coefficients_ for block in blocks])
        indicators: Floats = self.shares_ + departures
        return indicators

    def _varying_columns(self) -> list[Ints]:
        count = self.n_features_in_
        families = np.zeros(count, int) if self.families is None else np.asarray(self.families)
        if families.shape != (count,):
            raise ValueError(
                f"families is {self.families}; expected one for each of {count} columns"
            )
        varies = self.scaler_.factor_ > 0
        return [np.flatnonzero(varies & (families == each)) for each in range(families.max() + 1)]

    def standardise(self, X: Floats) -> Floats:
        return np.asarray(self.scaler_.transform(np.clip(X, self.low_, self.high_)))

    def _kernels(self, rows: Floats, others: Floats) -> Iterator[tuple[int, Floats]]:
        """Each family that varies, and its kernel: a Gaussian with a little of the linear one."""
        for family, columns in enumerate(self.columns_):
            if len(columns):
                left, right = (part[:, columns] / np.sqrt(len(columns)) for part in (rows, others))
                yield family, rbf_kernel(left, right, 0.5) + LINEAR_SHARE * left @ right.T

    def _covariance(self, rows: Floats) -> Floats:
        total = np.full((len(rows), len(self.rows_)), OFFSET)
        for family, kernel in self._kernels(rows, self.rows_):
            total += self.weights_[family] * kernel
        return total


def _noise(patients: Ints) -> Floats:
    noise: Floats = PATIENT_NOISE * (patients[:, None] == patients)
    noise[np.diag_indices_from(noise)] += ROW_NOISE
    return noise


def _weigh(kernels: Floats, rest: Floats, targets: Floats) -> Floats:
    start = np.zeros(len(kernels))
    found = minimize(
        weight_loss, start, (kernels, rest, targets), "L-BFGS-B", jac=True, options={"gtol": 0.05}
    )
    weights: Floats = softmax(found.x)
    return weights


def weight_loss(
    logs: Floats, kernels: Floats, rest: Floats, targets: Floats
) -> tuple[float, Floats]:
    """The negative log posterior of the log weights, and its gradient.

    The weights sum to 1: if their sum were free, near-copies among the rows would drive out the
    noise. The targets' scale is set to its best value. One of the indicators is redundant.
    """
    weights, free = softmax(logs), targets.shape[1] - 1
    factor, _ = cho_factor(np.tensordot(weights, kernels, 1) + rest, overwrite_a=True)
    solved = cho_solve((factor, False), targets)
    misfit = np.vdot(solved, targets)
    loss = free * (len(targets) / 2 * np.log(misfit) + np.log(factor.diagonal()).sum())

    upper = np.triu(lapack.dpotri(factor)[0])
    inverse = upper + np.triu(upper, 1).T
    slopes = inverse - len(targets) / misfit * solved @ solved.T
    by_weight = free / 2 * np.tensordot(kernels, slopes, 2)
    gradient = weights * (by_weight - weights @ by_weight)

    pull = logs / FAMILY_SPREAD**2
    return loss + logs @ pull / 2, gradient + pull
