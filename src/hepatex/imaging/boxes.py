"""Boxes around masks."""

from typing import TypeAlias

import numpy as np

from hepatex.core.arrays import Mask

Box: TypeAlias = tuple[slice, ...]


def bounding_box(mask: Mask) -> Box:
    """The smallest box around a mask that is not empty."""
    along = np.flatnonzero(mask.any(axis=tuple(range(1, mask.ndim))))
    first = slice(int(along[0]), int(along[-1]) + 1)
    if mask.ndim == 1:
        return (first,)
    return (first, *bounding_box(np.asarray(mask[first].any(axis=0))))
