"""Dealing patients to folds. Every split in hepatex, inner or outer, is made here."""

from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from hepatex.core.arrays import Array, Ints
from hepatex.learn.base import patient_codes


def deal_patients(labels: Array, groups: Any, folds: int, random_state: Any) -> Ints:
    """Each row's fold: random, balanced by class, and independent of the order of rows.

    Patients with the same set of labels form a stratum. Each patient in turn goes to the fold
    with the fewest patients of its rarest class, then of its stratum, then of all.
    """
    random = check_random_state(random_state)
    patients = patient_codes(groups, len(labels))
    classes = np.unique(labels, return_inverse=True)[1]
    has = np.zeros((patients.max() + 1, classes.max() + 1), dtype=bool)
    has[patients, classes] = True
    patients_per_class = has.sum(axis=0)
    rarest = np.where(has, patients_per_class, len(has) + 1).argmin(axis=1)
    stratum = np.unique(has, axis=0, return_inverse=True)[1].ravel()

    by_class = np.zeros((has.shape[1], folds), dtype=int)
    by_stratum = np.zeros((stratum.max() + 1, folds), dtype=int)
    fold_of = np.empty(len(has), dtype=int)
    for patient in np.lexsort((random.permutation(len(has)), stratum, patients_per_class[rarest])):
        load = by_stratum.sum(axis=0), by_stratum[stratum[patient]], by_class[rarest[patient]]
        fold = fold_of[patient] = np.lexsort((random.random_sample(folds), *load))[0]
        by_class[has[patient], fold] += 1
        by_stratum[stratum[patient], fold] += 1
    return fold_of[patients]


def inner_splits(
    labels: Array, groups: Any, folds: int, random_state: Any
) -> list[tuple[Ints, Ints]]:
    """(training, held-out) rows for tuning inside a fit.

    Splits that hold nothing out or leave a class untrained are dropped, so a tiny sample gives
    fewer than asked for, or none.
    """
    fold_of = deal_patients(labels, groups, folds, random_state)
    class_count = len(np.unique(labels))
    return [
        (np.flatnonzero(fold_of != fold), np.flatnonzero(fold_of == fold))
        for fold in np.unique(fold_of)
        if len(np.unique(labels[fold_of != fold])) == class_count
    ]
