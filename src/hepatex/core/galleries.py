"""Choosing the cases that a gallery shows."""

import numpy as np

from hepatex.core.arrays import Floats, Ints, Mask

PICTURES_A_ROW = 4


def one_a_patient(patients: Ints, eligible: Mask, priority: Floats, rows: int = 1) -> Ints:
    """Rows of the eligible cases, highest priority first, each from another patient."""
    cases = np.flatnonzero(eligible)
    cases = cases[np.argsort(-priority[cases], stable=True)]
    firsts = np.unique(patients[cases], return_index=True)[1]
    return cases[np.sort(firsts)[: rows * PICTURES_A_ROW]]
