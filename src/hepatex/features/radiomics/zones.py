"""Zones of one grey level, 8- or 26-connected, for the size and distance zone families."""

from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np

from hepatex.core.arrays import Array, Ints
from hepatex.core.jit import kernel
from hepatex.features.radiomics.flat_mask import FlatMask, whole_lanes
from hepatex.features.radiomics.matrix import Matrix

SIZE_ZONE_MEASURES = (
    *("sze", "lze", "lgze", "hgze", "szlge", "szhge", "lzlge", "lzhge", "glnu", "glnu_norm"),
    *("zsnu", "zsnu_norm", "z_perc", "gl_var", "zs_var", "zs_entr"),
)
DISTANCE_ZONE_MEASURES = (
    *("sde", "lde", "lgze", "hgze", "sdlge", "sdhge", "ldlge", "ldhge", "glnu", "glnu_norm"),
    *("zdnu", "zdnu_norm", "z_perc", "gl_var", "zd_var", "zd_entr"),
)
# The neighbours in the order of `FlatMask.steps`. Bit n of a set of them stands for the nth.
_NEIGHBOURS = [offset for offset in product((-1, 0, 1), repeat=3) if offset > (0, 0, 0)]
_PARENT, _SIZE, _LEVEL, _DEPTH = range(4)  # the columns of the table of labels


class Zones(NamedTuple):
    sizes: Ints
    levels: Ints
    depths: Ints  # the fewest steps from the zone to a voxel outside the outline

    def matrix(self, quantity: Ints, level_count: int, voxels: int) -> Matrix:
        """Zones by level and by size or depth, with a row only for the values that occur."""
        rows = np.unique(quantity)
        cell = rows.searchsorted(quantity) * level_count + (self.levels - 1)
        counts = np.bincount(cell, minlength=len(rows) * level_count).reshape(len(rows), -1)
        return Matrix(counts.astype(np.float64), rows.astype(np.float64), voxels)


def find_zones(levels: Array, kept: FlatMask, outline: FlatMask) -> Zones:
    depths = outline.blank(np.uint16)
    # A picture has no planes, so its row step serves twice.
    _measure_depths(outline.spans, outline.row_step, outline.plane_step or outline.row_step, depths)
    labels = np.empty((kept.count + 1, 4), np.uint32)
    count = _label(levels, depths, kept.spans, kept.steps, _group_leaders(), labels)
    return Zones(*labels[:count, _SIZE:].T)


@cache
def _group_leaders() -> Array:
    """For each set of earlier neighbours, one from each group that touch one another.

    Equal neighbours that touch are in one zone already, so the others need no look. Columns: the
    first leader counted from 1, or 0 with none; the remaining leaders as a set.
    """
    offsets = np.array(_NEIGHBOURS)
    bits = 1 << np.arange(len(offsets))
    touching = (np.abs(offsets[:, None] - offsets).max(axis=2) <= 1) @ bits
    left = np.arange(2 * bits[-1])
    reach = np.bitwise_or.reduce(((left[:, None] & bits) > 0) * touching, axis=1)
    leaders = np.zeros_like(left)
    while left.any():
        group = left & -left
        leaders |= group
        for _ in offsets:
            group = reach[group] & left
        left &= ~group
    first = np.frexp(leaders & -leaders)[1]
    return np.column_stack([first, leaders & (leaders - 1)]).astype(np.uint16)


@kernel
def _label(
    levels: Array, depths: Array, spans: Ints, steps: Ints, leaders: Array, labels: Array
) -> int:
    """Union-find in one pass. The first rows of `labels` become the zones; returns how many."""
    back = np.zeros(len(steps) + 1, np.uint64)
    for index in range(len(steps)):
        back[index + 1] = steps[index]
    ring = 1  # labels are remembered only as far back as a neighbour can lie
    while ring <= 2 * steps[-1]:
        ring *= 2
    wrap = np.uint64(ring - 1)
    recent = np.empty(ring, np.uint32)
    equal = np.empty(whole_lanes(steps[2]), np.uint16)
    meetings = np.empty(len(equal), np.uint32)

    count = np.uint32(0)
    for span in range(len(spans)):
        start, length = spans[span, 0], spans[span, 1] - spans[span, 0]
        _equal_neighbours(levels, start, length, steps, equal)
        met = np.uint32(0)
        # No branch here: a new label is always drafted and a meeting noted, but seldom kept.
        for x in range(length):
            voxel, first = np.uint64(start + x), leaders[equal[x], 0]
            recent[voxel & wrap] = labels[count, _PARENT] = count
            labels[count, _SIZE], labels[count, _LEVEL] = 0, levels[voxel]
            labels[count, _DEPTH] = depths[voxel]
            recent[voxel & wrap] = label = recent[(voxel - back[first]) & wrap]
            labels[label, _SIZE] += 1
            labels[label, _DEPTH] = min(labels[label, _DEPTH], depths[voxel])
            count = np.uint32(count + (first == 0))
            meetings[met] = x
            met = np.uint32(met + (leaders[equal[x], 1] != 0))
        for x in meetings[:met]:
            voxel, others = np.uint64(start + x), leaders[equal[x], 1]
            while others:
                other = recent[(voxel - back[leaders[others, 0]]) & wrap]
                recent[voxel & wrap] = _unite(labels, recent[voxel & wrap], other)
                others = np.uint16(others & (others - 1))
    return _gather(labels[:count])


@kernel
def _equal_neighbours(levels: Array, start: int, length: int, steps: Ints, equal: Array) -> None:
    """For each voxel of a span, the set of earlier neighbours with its level."""
    here, left = levels[start:], levels[start - 1 :]
    for x in range(whole_lanes(length)):
        equal[x] = here[x] == left[x]
    for bit in range(1, len(steps), 3):
        row, weight = levels[start - steps[bit + 2] :], np.uint16(1 << bit)
        for x in range(whole_lanes(length)):
            three = (here[x] == row[x + 2]) + 2 * (here[x] == row[x + 1]) + 4 * (here[x] == row[x])
            equal[x] += np.uint16(three) * weight


@kernel
def _root(labels: Array, label: np.uint32) -> np.uint32:
    while labels[label, _PARENT] != label:
        grandparent = labels[labels[label, _PARENT], _PARENT]
        labels[label, _PARENT] = grandparent
        label = grandparent
    return label


@kernel
def _unite(labels: Array, one: np.uint32, other: np.uint32) -> np.uint32:
    one, other = _root(labels, one), _root(labels, other)
    labels[max(one, other), _PARENT] = root = min(one, other)
    return root


@kernel
def _gather(labels: Array) -> int:
    """Pour each label into its parent, which is always earlier, and move the roots to the front."""
    for label in range(len(labels) - 1, -1, -1):
        parent = labels[label, _PARENT]
        labels[parent, _SIZE] += labels[label, _SIZE] * (parent != label)
        labels[parent, _DEPTH] = min(labels[parent, _DEPTH], labels[label, _DEPTH])
    count = 0
    for label in range(len(labels)):
        for column in range(_SIZE, 4):
            labels[count, column] = labels[label, column]
        count += labels[label, _PARENT] == label
    return count


@kernel
def _measure_depths(spans: Ints, row_step: int, plane_step: int, depths: Array) -> None:
    """City-block distance to the outside: along the row, then a sweep forwards and one back."""
    for span in range(len(spans)):
        line = depths[spans[span, 0] : spans[span, 1]]
        for x in range(len(line)):
            line[x] = min(np.int32(x + 1), np.int32(len(line) - x))
    for way in (1, -1):
        for start, stop in spans[::way]:
            line = depths[start:stop]
            row, plane = depths[start - way * row_step :], depths[start - way * plane_step :]
            for x in range(len(line)):
                line[x] = min(line[x], np.uint16(min(row[x], plane[x]) + 1))
