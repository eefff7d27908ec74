"""Turning any classifier's scores into probabilities, inside the training fold."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax
from sklearn.base import clone

from hepatex.core.arrays import Floats, Ints
from hepatex.core.recipe import Classifier, take
from hepatex.learn.base import Estimator
from hepatex.learn.folds import inner_splits

INNER_FOLDS = 3
# The slope stays positive, so calibration never reverses or flattens a ranking.
LEAST_SLOPE = 1e-3
# Keeps a unanimous vote from counting as infinite evidence.
VOTE_FLOOR = 0.02


class Calibrated(Estimator, stored_as="calibrated"):
    """A classifier with median imputation before it and Platt scaling after it.

    Labels run from 0. With `positive`, `threshold_` is the highest probability of that class
    that still finds the share `sensitivity` of its out-of-fold training cases.
    """

    def __init__(
        self,
        estimator: Classifier,
        *,
        positive: int | None = None,
        sensitivity: float = 0.95,
        random_state: int = 0,
    ) -> None:
        self.estimator = estimator
        self.positive = positive
        self.sensitivity = sensitivity
        self.random_state = random_state

    def fit(self, X: Any, y: Ints, groups: Ints) -> Self:
        self.medians_ = _medians(X) if isinstance(X, np.ndarray) else None
        X = self.impute(X)
        self.estimator_ = clone(self.estimator).fit(X, y, groups=groups)
        scores = self._out_of_fold_scores(X, y, groups)
        known = np.isfinite(scores).all(axis=1)
        self.slope_, self.offsets_ = 1.0, np.zeros(y.max() + 1)
        self.reach_, self.threshold_ = np.inf, None
        if len(np.unique(y[known])) == len(self.offsets_):
            self.slope_, self.offsets_ = _platt(scores[known], y[known], groups[known])
            self.reach_ = float(np.abs(self.slope_ * _centred(scores[known])).max())
            if self.positive is not None:
                found = self._scale(scores[known & (y == self.positive)])[:, self.positive]
                self.threshold_ = float(np.quantile(found, 1 - self.sensitivity, method="lower"))
        return self

    def impute(self, X: Any) -> Any:
        return X if self.medians_ is None else np.where(np.isfinite(X), X, self.medians_)

    def judge(self, X: Any) -> tuple[Floats, Ints]:
        """Each case's class probabilities and its predicted class."""
        X = self.impute(X)
        probabilities = self._scale(class_scores(self.estimator_, X))
        if has_own_decision(self.estimator_):
            return probabilities, np.asarray(self.estimator_.predict(X))
        return probabilities, probabilities.argmax(axis=1)

    def _scale(self, scores: Floats) -> Floats:
        evidence = self.slope_ * _centred(scores)
        # The line was fitted only so far. Beyond, scores keep their order but add little.
        within = evidence.clip(-self.reach_, self.reach_)
        beyond = evidence - within
        logits = within + beyond / (1 + np.abs(beyond)) + self.offsets_
        probabilities: Floats = softmax(logits, axis=1)
        return probabilities

    def _out_of_fold_scores(self, X: Any, y: Ints, groups: Ints) -> Floats:
        ready = getattr(self.estimator_, "out_of_fold_scores_", None)
        if ready is not None:
            return _as_class_scores(self.estimator_, ready)

        def score(train: Ints, held_out: Ints) -> Floats:
            inner = clone(self.estimator).fit(take(X, train), y[train], groups=groups[train])
            return class_scores(inner, take(X, held_out))

        return scores_by_inner_folds(score, y, groups, (y.max() + 1,), self.random_state)


def scores_by_inner_folds(
    score: Callable[[Ints, Ints], Floats | float],
    y: Ints,
    groups: Ints,
    row_shape: tuple[int, ...],
    random_state: Any,
) -> Floats:
    """What `score(training rows, held-out rows)` gives each row; NaN if it was never held out."""
    scores = np.full((len(y), *row_shape), np.nan)
    for train, held_out in inner_splits(y, groups, INNER_FOLDS, random_state):
        scores[held_out] = score(train, held_out)
    return scores


def has_own_decision(classifier: Classifier) -> bool:
    """Whether a published rule, rather than the likeliest class, gives its answer."""
    return bool(getattr(classifier, "own_decision", False))


def class_scores(classifier: Classifier, X: Any) -> Floats:
    """(cases, classes) evidence on a log-odds-like scale, whichever method gives it."""
    if hasattr(classifier, "decision_function"):
        return _as_class_scores(classifier, classifier.decision_function(X))
    return _as_class_scores(classifier, classifier.predict_proba(X))


def _as_class_scores(classifier: Classifier, output: Any) -> Floats:
    scores = np.asarray(output, dtype=float)
    if not hasattr(classifier, "decision_function"):
        return np.asarray(np.log(scores + VOTE_FLOOR))
    return np.column_stack([-scores, scores]) / 2 if scores.ndim == 1 else scores


def _centred(scores: Floats) -> Floats:
    return np.asarray(scores - scores.mean(axis=1, keepdims=True))


def _medians(X: Floats) -> Floats:
    """Of each column's finite values; 0 for a column that has none."""
    known = np.isfinite(X)
    medians = np.median(np.where(known, X, 0), axis=0)
    for column in np.flatnonzero(known.any(axis=0) & ~known.all(axis=0)):
        medians[column] = np.median(X[known[:, column], column])
    return np.asarray(medians)


def _evidence(y: Ints, groups: Ints) -> Floats:
    """How many independent examples each class has: one for each patient.

    Where a patient's cases differ in label, each is news of its own, though not independent.
    """
    counts = np.zeros((groups.max() + 1, y.max() + 1))
    np.add.at(counts, (groups, y), 1)
    mixed = np.count_nonzero(counts, axis=1, keepdims=True) > 1
    return np.asarray(np.where(mixed, np.sqrt(counts), counts > 0).sum(axis=0))


def _platt(scores: Floats, y: Ints, groups: Ints) -> tuple[float, Floats]:
    """One slope and an offset a class. The targets are softened, as Platt's are."""
    classes = scores.shape[1]
    doubt = (1 / (_evidence(y, groups) + 2))[y, None]
    targets = np.where(np.eye(classes, dtype=bool)[y], 1 - doubt, doubt / (classes - 1))
    centred = _centred(scores)
    spread = float(centred.std(axis=0).mean()) or 1.0
    standard = centred / spread

    def loss(parameters: Floats) -> tuple[float, Floats]:
        logs = log_softmax(parameters[0] * standard + parameters[1:], axis=1)
        residuals = np.exp(logs) - targets
        gradient = np.append((residuals * standard).sum(), residuals.sum(axis=0))
        return -(targets * logs).sum() / len(y), gradient / len(y)

    bounds = [(LEAST_SLOPE, None)] + [(None, None)] * classes
    best = minimize(loss, np.append(0.5, np.zeros(classes)), jac=True, bounds=bounds).x
    return float(best[0] / spread), best[1:]
