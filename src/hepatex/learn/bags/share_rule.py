"""The threshold rule: a bag is negative when more than a share P of its instances are."""

import numpy as np

from hepatex.core.arrays import Floats
from hepatex.learn.bags.data import Bags, LabelledBags

PUBLISHED_THRESHOLD = 0.86
THRESHOLDS = np.arange(50) / 50


def deciding_margins(bags: Bags, margins: Floats, threshold: float) -> Floats:
    """The margin of the instance that tips each bag: above 0 just when the rule says positive."""
    tolerated = (threshold * bags.sizes + 1e-9).astype(int)  # 0.58 x 50 must not round down
    return margins[bags.ranked(margins, np.minimum(tolerated, bags.sizes - 1))]


def threshold_accuracies(bags: LabelledBags, margins: Floats) -> Floats:
    """The mean of sensitivity and specificity at each of `THRESHOLDS`.

    Bags whose margins are NaN are left out. If a whole class is, the result is NaN.
    """
    scored = np.isfinite(bags.mean(margins))
    negative, positive = (scored & (bags.labels == label) for label in (0, 1))
    if not (negative.any() and positive.any()):
        return np.full(len(THRESHOLDS), np.nan)
    calls = np.array([deciding_margins(bags, margins, share) > 0 for share in THRESHOLDS])
    accuracies: Floats = (calls[:, positive].mean(axis=1) + 1 - calls[:, negative].mean(axis=1)) / 2
    return accuracies


def best_threshold(bags: LabelledBags, margins: Floats) -> float:
    """Of equally good thresholds, the middle one; the published one if none beats chance."""
    accuracies = threshold_accuracies(bags, margins)
    if not accuracies.max() > 0.5:
        return PUBLISHED_THRESHOLD
    best = THRESHOLDS[np.isclose(accuracies, accuracies.max())]
    return float(best[len(best) // 2])
