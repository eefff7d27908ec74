"""A logistic classifier that needs no preparation of its table."""

from typing import Any, Literal, Self

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax
from sklearn.base import ClassifierMixin

from hepatex.core.arrays import Array, Floats, Ints
from hepatex.learn.base import (
    Estimator,
    as_decision,
    new_table,
    require_two_classes,
    training_table,
)
from hepatex.learn.folds import inner_splits
from hepatex.learn.scaling import outlier_fences

STRENGTHS = np.logspace(4, -2, 13)  # strongest first: each fit starts from the one before
INNER_FOLDS = 5
UNTUNED_STRENGTH = 1.0  # when there are too few patients to hold any out
PATIENCE = 2  # strengths tried past the best one


class Logistic(ClassifierMixin, Estimator, stored_as="logistic"):
    """L2 logistic regression on standardised columns, with far outliers pulled in.

    `strength` is scikit-learn's 1 / C. "auto" picks it by log loss on inner patient folds.
    The last `covariates` columns together get as much room under the penalty as all the others,
    so that hundreds of features do not drown one clinical variable.
    """

    def __init__(
        self, strength: float | Literal["auto"] = 1.0, random_state: Any = None, covariates: int = 0
    ) -> None:
        self.strength = strength
        self.random_state = random_state
        self.covariates = covariates

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        X, self.classes_, labels = training_table(self, X, y)
        require_two_classes(self.classes_)
        self._out_of_fold_scores: Floats | None = None
        if self.strength == "auto":
            self.strength_ = self._tune(X, labels, groups)
        elif isinstance(self.strength, str) or not self.strength > 0:
            raise ValueError(f"strength is {self.strength!r}; expected a number above 0 or 'auto'")
        else:
            self.strength_ = float(self.strength)

        problem = _Problem(X, labels, self.covariates)
        weights, self.intercept_ = problem.solve(self.strength_)
        self.low_, self.high_, self.centre_ = problem.low, problem.high, problem.centre
        self.scale_, self.weights_ = problem.scale, weights
        return self

    @property
    def out_of_fold_scores_(self) -> Floats:
        """Each training row's score while its patient was held out. Never saved."""
        if self._out_of_fold_scores is None:
            raise AttributeError("only a tuned classifier has out-of-fold scores")
        return as_decision(self._out_of_fold_scores)

    def decision_function(self, X: Any) -> Floats:
        return as_decision(self._logits(X))

    def predict_proba(self, X: Any) -> Floats:
        probabilities: Floats = softmax(self._logits(X), axis=1)
        return probabilities

    def predict(self, X: Any) -> Array:
        best = self._logits(X).argmax(axis=1)
        predicted: Array = self.classes_[best]
        return predicted

    def standard_weights(self) -> Floats:
        """The change in each class's logit for one standard deviation, as (columns, classes)."""
        weights: Floats = self.weights_ * _emphasis(len(self.weights_), self.covariates)[:, None]
        return weights

    def _logits(self, X: Any) -> Floats:
        X = new_table(self, X)
        standard = (np.clip(X, self.low_, self.high_) - self.centre_) / self.scale_
        logits: Floats = standard @ self.weights_ + self.intercept_
        return logits

    def _tune(self, X: Floats, labels: Ints, groups: Any) -> float:
        splits = inner_splits(labels, groups, INNER_FOLDS, self.random_state)
        if not splits:
            return UNTUNED_STRENGTH
        problems = [_Problem(X[rows], labels[rows], self.covariates) for rows, _ in splits]
        tables = [p.standardise(X[held]) for p, (_, held) in zip(problems, splits, strict=True)]
        rows = np.concatenate([held for _, held in splits])
        log_prior = np.log(np.bincount(labels) / len(labels))

        trials, losses = [], []
        for strength in STRENGTHS:
            logits = []
            for problem, table in zip(problems, tables, strict=True):
                # The same penalty a row as in the final fit, so that scores are on its scale.
                weights, intercept = problem.solve(strength * (1 - len(table) / len(labels)))
                # A fold's own prevalence runs against that of the rows it left out.
                logits.append(table @ weights + intercept + log_prior - problem.log_prior)
            trials.append(np.concatenate(logits))
            losses.append(-log_softmax(trials[-1], axis=1)[range(len(rows)), labels[rows]].sum())
            best = int(np.argmin(losses))
            if len(losses) - best > PATIENCE and strength < len(labels):
                break
        if len(rows) == len(labels):
            self._out_of_fold_scores = trials[best][np.argsort(rows)]
        return float(STRENGTHS[best])


class _Problem:
    """One training table on its principal axes, where a few steps solve any strength."""

    def __init__(self, table: Floats, labels: Ints, covariates: int) -> None:
        self.low, self.high = outlier_fences(table)
        table = np.clip(table, self.low, self.high)
        self.centre, spread = table.mean(axis=0), table.std(axis=0)
        # A column that varies only by rounding must not be blown up into a feature.
        self.scale = np.where(spread > 1e-10 * np.abs(self.centre), spread, np.inf)
        self.scale /= _emphasis(table.shape[1], covariates)
        standard = (table - self.centre) / self.scale
        self.axes, self.scatter = _principal_axes(standard)
        self.design = np.vstack([self.axes.T @ standard.T, np.ones(len(table))])

        self.targets = (labels == np.arange(labels.max() + 1)[:, None]).astype(float)
        self.log_prior = np.log(self.targets.mean(axis=1))
        self.solution = np.zeros((len(self.targets), len(self.design)))
        self.solution[:, -1] = self.log_prior

    def standardise(self, table: Floats) -> Floats:
        standard: Floats = (np.clip(table, self.low, self.high) - self.centre) / self.scale
        return standard

    def solve(self, strength: float) -> tuple[Floats, Floats]:
        """Weights (columns, classes) and intercepts, starting from the last solution."""
        classes, rows = self.targets.shape
        if classes == 2:  # each class carries half of the one weight vector
            strength *= 2
        penalty = np.append(np.full(len(self.scatter), strength), 0)
        step = 1 / np.sqrt(np.append(self.scatter, rows) / 10 + penalty)  # evens out curvature

        def loss_and_gradient(flat: Floats) -> tuple[float, Floats]:
            weights = flat.reshape(classes, -1) * step
            logits = weights @ self.design
            logits -= logits.max(axis=0)
            odds = np.exp(logits)
            total = odds.sum(axis=0)
            loss = np.log(total).sum() - np.vdot(logits, self.targets)
            gradient = (odds / total - self.targets) @ self.design.T + penalty * weights
            return loss + np.vdot(penalty * weights, weights) / 2, (gradient * step).ravel()

        start = (self.solution / step).ravel()
        options = {"gtol": 1e-4, "ftol": 1e-10, "maxiter": 500}
        found = minimize(loss_and_gradient, start, jac=True, method="L-BFGS-B", options=options)
        self.solution = found.x.reshape(classes, -1) * step
        return self.axes @ self.solution[:, :-1].T, self.solution[:, -1].copy()


def _emphasis(columns: int, covariates: int) -> Floats:
    """The standard deviation that each column is given."""
    emphasis = np.ones(columns)
    if columns > 2 * covariates > 0:
        emphasis[-covariates:] = np.sqrt(columns / covariates - 1)
    return emphasis


def _principal_axes(centred: Floats) -> tuple[Floats, Floats]:
    """Unit axes as columns, and the sum of squares along each, from the smaller Gram matrix."""
    wide = centred.shape[1] > centred.shape[0]
    scatter, vectors = np.linalg.eigh(centred @ centred.T if wide else centred.T @ centred)
    kept = scatter > 1e-10 * scatter[-1]
    scatter, vectors = scatter[kept], vectors[:, kept]
    return (centred.T @ vectors / np.sqrt(scatter) if wide else vectors), scatter
