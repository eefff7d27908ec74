"""A mask as stretches of one flat array, so that kernels visit nothing outside it."""

from functools import cached_property
from itertools import product

import numpy as np
from numpy.typing import DTypeLike

from hepatex.core.arrays import Array, Ints, Mask
from hepatex.core.jit import kernel

LANES = 16  # vector loops run fastest over a multiple of this
_LINE_VOXELS = 2048


class FlatMask:
    """A 2-D or 3-D mask whose outermost voxels are all outside.

    Every voxel inside then has all its neighbours, each a fixed step away in the flat array.
    """

    def __init__(self, mask: Mask) -> None:
        self.mask = mask
        flat = mask.ravel()
        # The first voxel and the one past the last, of each unbroken stretch of a row.
        self.spans: Ints = np.flatnonzero(flat[1:] != flat[:-1]).reshape(-1, 2) + 1
        self.lengths: Ints = self.spans[:, 1] - self.spans[:, 0]
        self.count = int(self.lengths.sum())
        self.row_step: int = mask.shape[-1]
        self.plane_step: int = mask[0].size if mask.ndim == 3 else 0

    @classmethod
    def around(cls, mask: Mask) -> "FlatMask":
        """Any mask, with a border added."""
        bordered = np.zeros([side + 2 for side in mask.shape], bool)
        bordered[(slice(1, -1),) * mask.ndim] = mask
        return cls(bordered)

    @cached_property
    def steps(self) -> Ints:
        """To the 4 or 13 neighbours that come later: right, then in rows of three."""
        rows = [self.row_step]
        if self.plane_step:
            rows += [self.plane_step + row * self.row_step for row in (-1, 0, 1)]
        return np.array([1, *(row + column for row, column in product(rows, (-1, 0, 1)))])

    @cached_property
    def lines(self) -> Ints:
        """Spans in groups that fit the cache: the first, the one past the last, and their voxels.

        One loop over a whole group is much quicker than a short loop over each span.
        """
        return _group(self.lengths)

    @cached_property
    def starts(self) -> Ints:
        """The indices of each span's first voxel, as (spans, axes)."""
        return np.column_stack(np.unravel_index(self.spans[:, 0], self.mask.shape))

    def blank(self, dtype: DTypeLike) -> Array:
        """Flat zeros for every voxel, with room for a loop that runs to `whole_lanes`."""
        return np.zeros(self.mask.size + LANES, dtype)


@kernel
def _group(lengths: Ints) -> Ints:
    lines, line = np.zeros((len(lengths), 3), np.int64), 0
    for span in range(len(lengths)):
        if lines[line, 2] >= _LINE_VOXELS:
            line += 1
            lines[line, 0] = span
        lines[line, 1] = span + 1
        lines[line, 2] += lengths[span]
    return lines[: line + 1]


@kernel
def whole_lanes(length: int) -> int:
    return (length + LANES - 1) & -LANES
