"""Boxes around masks."""

from collections.abc import Sequence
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


def widened(box: Box, margins: Sequence[int]) -> Box:
    """The box with a margin on both sides of each axis. It may reach past an array's end."""
    return tuple(
        slice(max(side.start - margin, 0), side.stop + margin)
        for side, margin in zip(box, margins, strict=True)
    )
