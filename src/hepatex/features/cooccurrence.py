"""Counting pairs of grey levels. Levels count from 1, and 0 marks what is outside the region."""

from collections.abc import Sequence
from itertools import product

import numpy as np

from hepatex.core.arrays import Array, Ints
from hepatex.core.jit import kernel

# (rows, columns) to the neighbour at 0, 45, 90 and 135 degrees: right, up-right, up, up-left.
PLANE_OFFSETS = ((0, 1), (-1, 1), (-1, 0), (-1, -1))
# One of each opposite pair among a voxel's 26 neighbours.
VOLUME_OFFSETS = tuple(offset for offset in product((-1, 0, 1), repeat=3) if offset > (0, 0, 0))


def cooccurrence(
    levels: Array, level_count: int, offsets: Sequence[Sequence[int]], *, per_plane: bool = False
) -> Ints:
    """Symmetric counts for a 2-D or 3-D array of levels, as (offsets, levels, levels).

    An offset of two numbers stays within a plane. With `per_plane`, each plane is counted on its
    own, which adds a first axis. Contiguous uint16 levels are not copied.
    """
    if levels.size and not 0 <= levels.min() <= levels.max() <= level_count:
        raise ValueError(
            f"levels run from {levels.min()} to {levels.max()}; expected 0 to {level_count}"
        )
    volume = np.require(levels, np.uint16, ["C", "W"])
    if volume.ndim == 2:
        volume = volume[None]
    volumes = volume[:, None] if per_plane else volume[None]
    steps = np.array([(0, *offset)[-3:] for offset in offsets], dtype=np.int64)
    counts = np.zeros((len(volumes), len(steps), level_count + 1, level_count + 1), np.int32)
    _count_all(volumes, steps, counts)
    inside = counts[..., 1:, 1:]
    symmetric: Ints = np.add(inside, inside.swapaxes(-1, -2), dtype=np.int64)
    return symmetric if per_plane else symmetric[0]


@kernel
def _count_all(volumes: Array, steps: Array, counts: Array) -> None:
    for volume in range(len(volumes)):
        for direction in range(len(steps)):
            count_pairs(volumes[volume], steps[direction], counts[volume, direction], None)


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
