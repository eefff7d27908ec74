"""Cheap models that say what a score is worth: shortcuts, and a stand-in for the recipe."""

from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np
from scipy.special import softmax
from sklearn.neighbors import KNeighborsClassifier

from hepatex.core.arrays import Floats, Ints
from hepatex.validation.held_out import HeldOut
from hepatex.validation.splits import Split, gather

NEIGHBOURS = 9
RIDGE = 0.1

# Standardised training rows, their labels and standardised held-out rows give class scores.
StandIn: TypeAlias = Callable[[Floats, Ints, Floats], Floats]


def cross_validate(
    model: StandIn, values: Floats, labels: Ints, groups: Ints, splits: Sequence[Split]
) -> HeldOut:
    answers = []
    for split in splits:
        train, test = _standardise(values[split.train], values[split.test])
        scores = model(train, labels[split.train], test)
        answers.append((scores, scores.argmax(axis=1)))
    return gather(splits, answers, labels, groups)


def nearest_neighbours(train: Floats, labels: Ints, test: Floats) -> Floats:
    """Quick to recognise a patient, which is what a split by image rewards."""
    model = KNeighborsClassifier(min(NEIGHBOURS, len(train)), algorithm="brute")
    return np.asarray(model.fit(train, labels).predict_proba(test))


def bent_line(train: Floats, labels: Ints, test: Floats) -> Floats:
    """Ridge regression that may bend at the mean, since a middling size can be the giveaway."""
    # The bend is damped, so that it costs little where a straight line is right.
    known, new = (np.hstack([rows, np.abs(rows) / 3]) for rows in (train, test))
    centre, truth = known.mean(axis=0), np.eye(labels.max() + 1)[labels]
    known, new = known - centre, new - centre
    scatter = known.T @ known + RIDGE * len(known) * np.eye(known.shape[1])
    weights = np.linalg.solve(scatter, known.T @ truth)
    return np.asarray(softmax(new @ weights + truth.mean(axis=0), axis=1))


def _standardise(train: Floats, test: Floats) -> tuple[Floats, Floats]:
    known = np.ma.masked_invalid(train)
    centre, spread = known.mean(axis=0).filled(0), known.std(axis=0).filled(0)
    scale = np.where(spread > 1e-9 * np.abs(centre), spread, np.inf)
    first, second = (np.nan_to_num((rows - centre) / scale).clip(-6, 6) for rows in (train, test))
    return first, second
