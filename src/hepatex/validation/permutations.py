"""Labels that have lost their link to the images but kept their structure."""

from collections.abc import Sequence

import numpy as np

from hepatex.core.arrays import Ints


def permute_labels(labels: Ints, groups: Ints, scans: Ints, places: Ints, seed: int) -> Ints:
    """Shuffle labels between the patients that have one; shift the others' round.

    A shift runs along a scan, in the order of `places`. Where each of a patient's scans has one
    label, it runs along all of the patient's cases.
    """
    random = np.random.default_rng(seed)
    permuted = labels.copy()
    uniform = []
    for rows in _rows_of_each(groups, np.lexsort((places, scans))):
        if not _differ(labels[rows]):
            uniform.append(rows)
            continue
        runs = _rows_of_each(scans, rows)
        for run in runs if any(_differ(labels[run]) for run in runs) else [rows]:
            permuted[run] = np.roll(labels[run], random.integers(len(run)))
    for rows, donor in zip(uniform, random.permutation(len(uniform)), strict=True):
        permuted[rows] = labels[uniform[donor][0]]
    return permuted


def describe_null(labels: Ints, groups: Ints) -> str:
    """What `permute_labels` does to this cohort, and so which hypothesis it tests."""
    patients = _rows_of_each(groups, np.arange(len(labels)))
    mixed = sum(_differ(labels[rows]) for rows in patients)
    if mixed == 0:
        return (
            "Labels were shuffled between patients. The null hypothesis is that a patient's "
            "images say nothing about the patient's label."
        )
    others = "" if mixed == len(patients) else ", and shuffled between the other patients"
    return (
        f"Labels were shifted round within each scan for the {mixed} patients whose cases differ "
        f"in label (within the patient, where each scan has one label){others}. The null "
        "hypothesis is that the images do not show which of a patient's cases carry the label."
    )


def p_value(observed: float, null: Sequence[float]) -> float:
    """(b + 1) / (N + 1), where b of the N null scores are not below the observed one."""
    return (sum(not score < observed - 1e-12 for score in null) + 1) / (len(null) + 1)


def _differ(labels: Ints) -> bool:
    return bool((labels != labels[0]).any())


def _rows_of_each(owners: Ints, rows: Ints) -> list[Ints]:
    return [rows[owners[rows] == owner] for owner in np.unique(owners[rows])]
