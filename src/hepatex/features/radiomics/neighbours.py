"""The two families that compare a voxel with its 8 or 26 neighbours: tone and dependence."""

from typing import NamedTuple

import numpy as np

from hepatex.core.arrays import Array, Floats, Ints
from hepatex.core.jit import kernel
from hepatex.features.radiomics.flat_mask import LANES, FlatMask, whole_lanes
from hepatex.features.radiomics.matrix import Matrices

TONE_MEASURES = ("coarseness", "contrast", "busyness", "complexity", "strength")
DEPENDENCE_MEASURES = (
    *("lde", "hde", "lgce", "hgce", "ldlge", "ldhge", "hdlge", "hdhge", "glnu", "glnu_norm"),
    *("dcnu", "dcnu_norm", "dc_perc", "gl_var", "dc_var", "dc_entr", "dc_energy"),
)
MAX_COARSENESS = 1e6  # the IBSI's value for a flat region


class Neighbourhoods(NamedTuple):
    tone: Matrices  # two rows: voxels that have a neighbour, and their summed differences
    dependence: Matrices  # a row for each number of equal voxels, counting the middle one


def survey_neighbourhoods(levels: Array, kept: FlatMask, level_count: int) -> Neighbourhoods:
    planes = np.array([-kept.plane_step, 0, kept.plane_step] if kept.plane_step else [0])
    # Indexed by a number of voxels in the block, then by level. Whole numbers add up exactly.
    gaps, by_equal = np.zeros((2, 9 * len(planes) + 1, level_count + 1), np.int64)
    blocks = np.zeros((3, kept.row_step + LANES), np.uint16)
    _survey(levels, kept.spans, kept.row_step, planes, blocks, gaps, by_equal)
    differences = 1 / np.arange(1, len(gaps) - 1) @ gaps[2:, 1:]
    tone = np.array([by_equal[1:, 1:].sum(axis=0), differences])
    by_equal[1] += by_equal[0]  # voxels with no neighbour at all were set aside
    return Neighbourhoods(
        Matrices.with_sizes_from_one(tone[None], kept.count),
        Matrices.with_sizes_from_one(by_equal[None, 1:, 1:].astype(np.float64), kept.count),
    )


@kernel
def _survey(
    levels: Array,
    spans: Ints,
    row_step: int,
    planes: Ints,
    blocks: Array,
    gaps: Ints,
    by_equal: Ints,
) -> None:
    totals, sizes, equals = blocks[0], blocks[1], blocks[2]
    for span in range(len(spans)):
        start, length = spans[span, 0], spans[span, 1] - spans[span, 0]
        here = levels[start : start + whole_lanes(length)]
        for x in range(len(here)):
            totals[x] = sizes[x] = equals[x] = 0
        for plane in planes:
            corner = levels[start + plane - row_step - 1 :]
            _add_squares(here, corner, row_step, totals, sizes, equals)
        for x in range(len(here)):
            equals[x] *= sizes[x] > 1
        for x in range(length):
            level, size = here[x], sizes[x]
            gaps[size, level] += abs(np.int64(level) * size - np.int64(totals[x]))
            by_equal[equals[x], level] += 1


@kernel(inline="always")
def _add_squares(
    here: Array, top: Array, row_step: int, totals: Array, sizes: Array, equals: Array
) -> None:
    """Add one plane's 3 x 3 square to the block of each voxel `here`."""
    middle, bottom = top[row_step:], top[2 * row_step :]
    short = np.uint16  # narrow sums fill more lanes
    for x in range(len(here)):
        level, total, size, equal = here[x], totals[x], sizes[x], equals[x]
        for column in range(3):
            a, b, c = top[x + column], middle[x + column], bottom[x + column]
            total = short(total + a + b + c)
            size = short(size + short(a != 0) + short(b != 0) + short(c != 0))
            equal = short(equal + short(a == level) + short(b == level) + short(c == level))
        totals[x], sizes[x], equals[x] = total, size, equal


def measure_tone(matrices: Matrices) -> list[tuple[float, ...]]:
    """`TONE_MEASURES`, unless no voxel has a neighbour."""
    counts, differences = matrices.cells[0]
    return [_measure_tone(counts, differences)] if counts.any() else []


@kernel
def _measure_tone(counts: Floats, differences: Floats) -> tuple[float, ...]:
    voxels, total_difference = counts.sum(), differences.sum()
    present, weighted = 0, 0.0
    spread = imbalance = complexity = strength = 0.0
    for i in range(len(counts)):
        if not counts[i]:
            continue
        p = counts[i] / voxels
        present += 1
        weighted += p * differences[i]
        for j in range(len(counts)):
            if counts[j]:
                q = counts[j] / voxels
                spread += p * q * (i - j) ** 2
                imbalance += abs((i + 1) * counts[i] - (j + 1) * counts[j]) / voxels
                complexity += abs(i - j) * (p * differences[i] + q * differences[j]) / (p + q)
                strength += (p + q) * (i - j) ** 2
    if present == 1:
        return MAX_COARSENESS, 0.0, 0.0, 0.0, 0.0
    return (
        min(1 / weighted, MAX_COARSENESS),
        spread / (present * (present - 1)) * total_difference / voxels,
        weighted / imbalance if imbalance else np.nan,
        complexity / voxels,
        strength / total_difference if total_difference else 0.0,
    )
