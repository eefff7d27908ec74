"""A simulated cohort of CT slices, each labelled by what that slice shows."""

from pathlib import Path

import numpy as np

from hepatex.core.arrays import Ints, Mask
from hepatex.simulate.ct_cohort import write_scans
from hepatex.simulate.liver_phantom import Scan
from hepatex.simulate.sheet import Row

SLICES_A_PATIENT = 5
VISIBLE_AREA = 200  # square millimetres; a slice that only grazes a lesion has no fair label


def write_cohort(folder: str | Path, *, patients: int = 10, seed: int = 0) -> Path:
    """Write a few slices for each of `patients` people a class, and return the sheet's path."""
    return write_scans(Path(folder), patients, seed, _labelled_slices)


def _labelled_slices(patient: str, diagnosis: str, scan: Scan) -> list[Row]:
    """A patient with lesions gives slices through them, and a normal one that misses them all."""
    liver_area = scan.liver.sum(axis=(1, 2))
    lesion_area = scan.lesions.sum(axis=(1, 2)) * scan.spacing[1] * scan.spacing[2]
    wide = liver_area >= 0.3 * liver_area.max()
    if scan.lesions.any():
        labels = dict.fromkeys(_spread(lesion_area >= VISIBLE_AREA, SLICES_A_PATIENT), diagnosis)
        labels |= dict.fromkeys(_spread(wide & (lesion_area == 0), 1), "normal")
    else:
        labels = dict.fromkeys(_spread(wide, SLICES_A_PATIENT), diagnosis)
    return [
        {"case": f"{patient}s{plane:02}", "label": label, "slice": int(plane)}
        for plane, label in sorted(labels.items())
    ]


def _spread(eligible: Mask, count: int) -> Ints:
    """Up to `count` of the eligible slices, evenly spaced."""
    planes = np.flatnonzero(eligible)
    count = min(count, len(planes))
    return planes[(2 * np.arange(count) + 1) * len(planes) // (2 * count)]
