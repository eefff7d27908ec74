"""Counting pairs of grey levels. Levels count from 1, and 0 marks what is outside the region."""

from itertools import product

import numpy as np

from hepatex.core.arrays import Array
from hepatex.core.jit import kernel

# (rows, columns) to the neighbour at 0, 45, 90 and 135 degrees: right, up-right, up, up-left.
PLANE_OFFSETS = ((0, 1), (-1, 1), (-1, 0), (-1, -1))
# One of each opposite pair among a voxel's 26 neighbours.
VOLUME_OFFSETS = tuple(offset for offset in product((-1, 0, 1), repeat=3) if offset > (0, 0, 0))


@kernel
def count_pairs(levels: Array, step: Array, counts: Array, occupied: Array | None) -> int:
    """`count_line` for each row of a volume and the row that lies `step` from it."""
    planes, rows, columns = levels.shape
    dz, dy, dx = step[0], step[1], step[2]
    first, length = max(0, -dx), max(0, columns - abs(dx))
    filled = 0
    for z in range(max(0, -dz), min(planes, planes - dz)):
        for y in range(max(0, -dy), min(rows, rows - dy)):
            here, there = levels[z, y, first : first + length], levels[z + dz, y + dy, first + dx :]
            filled = count_line(here, there, counts, occupied, filled)
    return filled


@kernel
def count_line(
    here: Array, there: Array, counts: Array, occupied: Array | None, filled: int
) -> int:
    """Add 1 to `counts[level, neighbour's level]` for each voxel of `here` inside the region.

    A caller that wants to skip empty cells passes `occupied`, longer than the number that can
    fill. Pairs are then counted at `[low, high]`, and each newly filled cell is appended to the
    first `filled` as low << 16 | high. Their new number is returned.
    """
    for x in range(len(here)):
        level, neighbour = here[x], there[x]
        if occupied is not None:
            low, high = min(level, neighbour), max(level, neighbour)
            count = counts[low, high]
            counts[low, high] = count + 1
            # Always written, rarely kept: cheaper than a branch that is a coin toss.
            occupied[np.uint64(filled)] = low << 16 | high
            filled += count == 0
        elif level:
            counts[level, neighbour] += 1
    return filled
