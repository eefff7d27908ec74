"""The IBSI's test configurations, and its rule for a match."""

import csv
from decimal import Decimal

import nibabel
import numpy as np

CONFIGURATIONS = {
    "digital": {"bin_width": 1},
    "config_a": {"dimensions": 2, "range": (-500, 400), "bin_width": 25},
    "config_b": {"dimensions": 2, "spacing": 2, "range": (-500, 400), "bins": 32},
    "config_c": {"spacing": 2, "range": (-1000, 400), "bin_width": 25, "ivh_bin_width": 2.5},
    "config_d": {"spacing": 2, "outliers": 3, "bins": 32},
    "config_e": {
        "spacing": 2,
        "interpolation": "cubic",
        "range": (-1000, 400),
        "outliers": 3,
        "bins": 32,
        "ivh_bins": 1000,
    },
}


def read_phantom(folder):
    """The scan, its mask and its spacing, slices first."""
    scan, mask = (nibabel.load(folder / f"{name}.nii.gz") for name in ("phantom", "mask"))
    return scan.get_fdata().T, np.asarray(mask.dataobj).T, scan.header.get_zooms()[::-1]


def read_reference(path):
    """Each tag's value and tolerance. With none given, the printed digits must agree."""
    with path.open(encoding="utf-8") as file:
        return {
            row["tag"]: (
                float(row["value"]),
                float(row["tolerance"] or 0) or half_digit(row["value"]),
            )
            for row in csv.DictReader(file)
        }


def half_digit(text):
    """The tables give three significant digits and drop trailing zeros; counts are given whole."""
    value = Decimal(text).normalize()
    return 0.5 * 10.0 ** min(value.as_tuple().exponent, value.adjusted() - 2)


def misses(features, reference):
    return {
        tag: (features[tag], value, tolerance)
        for tag, (value, tolerance) in reference.items()
        if not abs(features[tag] - value) <= tolerance * (1 + 1e-9)
    }
