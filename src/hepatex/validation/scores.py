"""Scores of held-out predictions. Repeats are averaged; they are never extra rows."""

from collections.abc import Sequence

import numpy as np

from hepatex.core.arrays import Array, Floats, Mask
from hepatex.validation.held_out import HeldOut
from hepatex.validation.intervals import Estimate, Score, average


def all_scores(held_out: HeldOut, classes: Sequence[str]) -> dict[str, Score]:
    """Every score by name. Those of one class are named like `sensitivity:cyst`."""
    estimates = {
        "auc": auc(held_out),
        "accuracy": accuracy(held_out),
        "balanced_accuracy": balanced_accuracy(held_out),
        "brier": brier(held_out),
    }
    for label, name in enumerate(classes):
        called = held_out.predicted == label
        estimates[f"sensitivity:{name}"] = sensitivity(held_out, called, label)
        estimates[f"specificity:{name}"] = specificity(held_out, called, label)
    return {name: estimate.score() for name, estimate in estimates.items()}


def accuracy(held_out: HeldOut) -> Estimate:
    return mean_of(held_out, held_out.predicted == held_out.labels)


def sensitivity(held_out: HeldOut, called: Mask, label: int) -> Estimate:
    return mean_of(held_out, called, held_out.labels == label)


def specificity(held_out: HeldOut, called: Mask, label: int) -> Estimate:
    return mean_of(held_out, ~called, held_out.labels != label)


def balanced_accuracy(held_out: HeldOut) -> Estimate:
    labels = range(held_out.class_count)
    return average([sensitivity(held_out, held_out.predicted == label, label) for label in labels])


def brier(held_out: HeldOut) -> Estimate:
    """Half the squared error summed over classes: the usual Brier score when there are two."""
    truth = np.eye(held_out.class_count)[held_out.labels]
    return mean_of(held_out, ((held_out.probabilities - truth) ** 2).sum(axis=2) / 2)


def called_milder(held_out: HeldOut, mildest_first: Sequence[int]) -> Estimate:
    """The share of the cases that are not of the mildest class but were called milder."""
    severity = np.argsort(mildest_first)
    truth = severity[held_out.labels]
    return mean_of(held_out, severity[held_out.predicted] < truth, truth > 0)


def auc(held_out: HeldOut) -> Estimate:
    """With more than two classes, the mean of each class against the rest."""
    if held_out.class_count == 2:
        return class_auc(held_out, 1)
    return average([class_auc(held_out, label) for label in range(held_out.class_count)])


def class_auc(held_out: HeldOut, label: int) -> Estimate:
    """The share of pairs ranked rightly. Only cases of one fold are paired."""
    has = held_out.labels == label
    wins, pairs = np.zeros((2, *held_out.folds.shape))
    for repeat, folds in enumerate(held_out.folds):
        scores = held_out.probabilities[repeat, :, label]
        for fold in np.unique(folds):
            sick, well = (folds == fold) & has, (folds == fold) & ~has
            wins[repeat, sick] = _beaten(scores[sick], scores[well])
            wins[repeat, well] = _beaten(-scores[well], -scores[sick])
            pairs[repeat, sick], pairs[repeat, well] = well.sum(), sick.sum()
    with np.errstate(invalid="ignore"):
        total = pairs[:, has].sum(axis=1, keepdims=True)
        shares = wins[:, has].sum(axis=1, keepdims=True) / total
        influence = (wins - shares * pairs) / total
    rarer = min(len(np.unique(held_out.groups[side])) for side in (has, ~has))
    return _estimate(held_out, float(shares.mean()), influence, 2 * rarer)


def mean_of(held_out: HeldOut, values: Array, among: Mask | None = None) -> Estimate:
    """The mean of (repeats, cases) values over some of the cases."""
    among = np.ones(len(held_out.labels), dtype=bool) if among is None else among
    with np.errstate(invalid="ignore"):
        means = (values * among).sum(axis=1, keepdims=True) / among.sum()
        influence = (values - means) * among / among.sum()
    patients = len(np.unique(held_out.groups[among]))
    return _estimate(held_out, float(means.mean()), influence, patients)


def _beaten(scores: Floats, rivals: Floats) -> Floats:
    """How many rivals each score exceeds; a tie counts half."""
    ranked = np.sort(rivals)
    return (ranked.searchsorted(scores, "left") + ranked.searchsorted(scores, "right")) / 2


def _estimate(held_out: HeldOut, value: float, influence: Floats, patients: int) -> Estimate:
    owner = np.unique(held_out.groups, return_inverse=True)[1]
    by_patient = np.array([np.bincount(owner, weights=repeat) for repeat in influence], float)
    folds = int(held_out.folds.max()) + 1 if held_out.refitted else None
    return Estimate(value, by_patient, min(patients, by_patient.shape[1]), folds)
