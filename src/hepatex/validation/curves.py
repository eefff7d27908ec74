"""Curves of one class against the rest, each as (x, y)."""

from typing import TypeAlias

import numpy as np
from sklearn.metrics import roc_curve

from hepatex.core.arrays import Floats
from hepatex.validation.held_out import HeldOut

Curve: TypeAlias = tuple[Floats, Floats]

FALSE_ALARM_RATES = np.linspace(1e-9, 1, 201)
THRESHOLDS = np.linspace(0.01, 0.99, 99)


def roc(held_out: HeldOut, label: int) -> Curve:
    """The folds' curves averaged by their pairs, so that the area is the reported AUC."""
    has = held_out.labels == label
    total, pairs = np.zeros(len(FALSE_ALARM_RATES)), 0
    for folds, probabilities in zip(held_out.folds, held_out.probabilities, strict=True):
        for rows in (folds == fold for fold in np.unique(folds)):
            if weight := has[rows].sum() * (~has[rows]).sum():
                false_alarms, hits, _ = roc_curve(has[rows], probabilities[rows, label])
                total += weight * np.interp(FALSE_ALARM_RATES, false_alarms, hits)
                pairs += weight
    return np.append(0, FALSE_ALARM_RATES), np.append(0, total / (pairs or np.nan))


def precision_recall(held_out: HeldOut, label: int) -> Curve:
    """What the averaged ROC curve gives at this cohort's prevalence."""
    false_alarms, recall = (axis[1:] for axis in roc(held_out, label))
    prevalence = np.mean(held_out.labels == label)
    found = recall * prevalence
    precision = found / (found + false_alarms * (1 - prevalence))
    if recall[0] > 1e-6:
        return np.append(0, recall), np.append(precision[0], precision)
    return recall[1:], precision[1:]


def reliability(held_out: HeldOut, label: int) -> Curve:
    """Mean probability and observed share, in bins of about equal count."""
    claimed = held_out.probabilities[..., label].ravel()
    observed = np.tile(held_out.labels == label, len(held_out.folds))
    bins = int(np.clip(len(np.unique(held_out.groups)) // 8, 3, 10))
    edges = np.quantile(claimed, np.linspace(0, 1, bins + 1)[1:-1])
    bin_of = np.unique(edges.searchsorted(claimed), return_inverse=True)[1]
    sizes = np.bincount(bin_of)
    return np.bincount(bin_of, claimed) / sizes, np.bincount(bin_of, observed) / sizes


def net_benefit(held_out: HeldOut, label: int, *, treat_all: bool = False) -> Curve:
    """True calls less false ones at the threshold's odds, per case (Vickers and Elkin)."""
    has = held_out.labels == label
    claimed = np.ones((1, len(has))) if treat_all else held_out.probabilities[..., label]
    benefit = [
        np.mean((claimed >= threshold) * np.where(has, 1, -threshold / (1 - threshold)))
        for threshold in THRESHOLDS
    ]
    return THRESHOLDS, np.array(benefit)
