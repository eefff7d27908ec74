"""Bounding quadratic work by drawing rows evenly from every patient."""

from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from hepatex.core.arrays import Array, Ints

RESERVED_SHARE = 0.1  # of the limit, split equally between classes so that none vanishes


def sample_rows(labels: Array, patients: Ints, limit: int, random_state: Any) -> Ints:
    """At most `limit` rows, in order, with each class and patient in proportion."""
    if len(labels) <= limit:
        return np.arange(len(labels))
    random = check_random_state(random_state)
    classes, counts = np.unique(labels, return_counts=True)
    reserved = np.minimum(counts, max(1, int(RESERVED_SHARE * limit / len(classes))))
    spare = counts - reserved
    quotas = reserved + spare * max(0, limit - reserved.sum()) // max(1, spare.sum())
    by_patient = np.lexsort((random.random_sample(len(labels)), patients))
    chosen = []
    for label, quota in zip(classes, quotas, strict=True):
        rows = by_patient[labels[by_patient] == label]
        chosen.append(rows[(np.arange(quota) * len(rows) + random.randint(len(rows))) // quota])
    return np.sort(np.concatenate(chosen))
