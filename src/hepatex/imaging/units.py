"""Telling Hounsfield units from grey values, where a file or an array does not say."""

import numpy as np

from hepatex.core.arrays import Array
from hepatex.core.cohort import Units

# Fat and air are far below this, and no standardised image reaches it.
_ONLY_CT_BELOW = -10
_SOFT_TISSUE_PEAK = (20, 500)


def likely_units(pixels: Array) -> Units:
    if pixels.dtype.kind in "ub":
        return "grey"
    low = np.fmin.reduce(pixels, axis=None)
    if low < _ONLY_CT_BELOW:
        return "HU"
    # A CT volume cropped to the liver has no fat or air, but nothing bright either.
    high = np.fmax.reduce(pixels, axis=None)
    is_volume = pixels.ndim == 3 and min(pixels.shape) > 1
    is_soft_tissue = _SOFT_TISSUE_PEAK[0] < high < _SOFT_TISSUE_PEAK[1] and (low, high) != (0, 255)
    return "HU" if is_volume and is_soft_tissue else "grey"
