"""Zones of one grey level, 8- or 26-connected, for the size and distance zone families."""

from functools import cache
from typing import NamedTuple

import numpy as np

from hepatex.core.arrays import Array, Floats, Ints
from hepatex.core.jit import kernel
from hepatex.features.cooccurrence import VOLUME_OFFSETS
from hepatex.features.radiomics.flat_mask import LANES, FlatMask, whole_lanes
from hepatex.features.radiomics.matrix import Matrices

SIZE_ZONE_MEASURES = (
    *("sze", "lze", "lgze", "hgze", "szlge", "szhge", "lzlge", "lzhge", "glnu", "glnu_norm"),
    *("zsnu", "zsnu_norm", "z_perc", "gl_var", "zs_var", "zs_entr"),
)
DISTANCE_ZONE_MEASURES = (
    *("sde", "lde", "lgze", "hgze", "sdlge", "sdhge", "ldlge", "ldhge", "glnu", "glnu_norm"),
    *("zdnu", "zdnu_norm", "z_perc", "gl_var", "zd_var", "zd_entr"),
)
_PARENT, _SIZE, _LEVEL, _DEPTH = range(4)  # the columns of the table of labels
_FAR = 2**16


class Zones(NamedTuple):
    sizes: Ints
    levels: Ints
    depths: Ints  # the fewest steps from the zone to a voxel outside the outline

    def matrix(self, quantity: Ints, level_count: int, voxels: int) -> Matrices:
        """Zones by level and by size or depth, with a row only for the values that occur."""
        cells, sizes = _tabulate(quantity, self.levels, level_count)
        return Matrices(cells[None], voxels, sizes)


@kernel
def _tabulate(quantity: Ints, levels: Ints, level_count: int) -> tuple[Floats, Floats]:
    row_of = np.zeros(quantity.max() + 1, np.uint32)
    for value in quantity:
        row_of[value] = 1
    rows, count = np.empty(len(quantity)), 0
    for value in range(len(row_of)):
        if row_of[value]:
            row_of[value], rows[count] = count, value
            count += 1
    cells = np.zeros((count, level_count))
    for zone in range(len(levels)):
        cells[row_of[quantity[zone]], levels[zone] - 1] += 1
    return cells, rows[:count]


def find_zones(levels: Array, kept: FlatMask, outline: FlatMask) -> Zones:
    depths = outline.blank(np.uint16)
    # A picture has no planes, so its row step serves twice.
    _measure_depths(outline.spans, outline.row_step, outline.plane_step or outline.row_step, depths)
    labels = np.empty((kept.count, 4), np.uint32)
    count = _label(levels, depths, kept.spans, kept.steps, _group_leaders(), labels)
    return Zones(*(labels[:count, column].copy() for column in (_SIZE, _LEVEL, _DEPTH)))


@cache
def _group_leaders() -> Array:
    """For each set of earlier neighbours, one from each group that touch one another.

    Equal neighbours that touch are in one zone already, so the others need no look. Columns: the
    first leader counted from 1, or 0 with none; the remaining leaders as a set.
    """
    offsets = np.array(VOLUME_OFFSETS)  # in the order of `FlatMask.steps`; bit n stands for the nth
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
    back = np.zeros(len(steps) + 1, np.uint64)  # the step to each neighbour, counted from 1
    for index in range(len(steps)):
        back[index + 1] = steps[index]
    ring = 1  # labels are remembered only as far back as a neighbour can lie
    while ring <= 2 * steps[-1]:
        ring *= 2
    recent = np.empty(ring, np.uint32)
    equals = np.empty(steps[2] + LANES, np.uint16)
    scratch = np.empty(len(equals), np.uint32)

    count = int(np.int64(0))  # a literal 0 would compile `_inherit` twice
    for start, stop in spans:
        equal, own = equals[: stop - start], scratch[: stop - start]
        _equal_neighbours(levels, start, stop - start, steps, equals)
        old_count, count = count, _inherit(recent, start, equal, leaders, back, count, own)
        for label in range(old_count, count):
            labels[label, _PARENT], labels[label, _SIZE], labels[label, _DEPTH] = label, 0, _FAR
        _add_voxels(labels, own, levels[start:], depths[start:])
        _join_groups(labels, recent, start, equal, leaders, back, scratch)
    return _gather(labels[:count])


@kernel
def _equal_neighbours(levels: Array, start: int, length: int, steps: Ints, equal: Array) -> None:
    """For each voxel of a span, the set of earlier neighbours with its level."""
    here, left = levels[start:], levels[start - 1 :]
    short = np.uint16  # narrow numbers fill more lanes
    for x in range(whole_lanes(length)):
        equal[x] = short(here[x] == left[x])
    for bit in range(1, len(steps), 3):
        row = levels[start - steps[bit + 2] :]
        a, b, c = short(1 << bit), short(2 << bit), short(4 << bit)
        for x in range(whole_lanes(length)):
            level = here[x]
            found = short(level == row[x + 2]) * a | short(level == row[x + 1]) * b
            equal[x] |= found | short(level == row[x]) * c


@kernel
def _inherit(
    recent: Array, start: int, equal: Array, leaders: Array, back: Array, count: int, own: Array
) -> int:
    """Give each voxel its first equal neighbour's label or a new one. Returns the labels in use."""
    wrap = np.uint64(len(recent) - 1)
    # To spare a branch, every voxel drafts a new label; one with no neighbour inherits its own.
    for x in range(len(equal)):
        voxel, first = np.uint64(start + x), leaders[equal[x], 0]
        recent[voxel & wrap] = count
        count += first == 0
        own[x] = (voxel - back[first]) & wrap
    for x in range(len(equal)):
        recent[np.uint64(start + x) & wrap] = own[x] = recent[own[x]]
    return count


@kernel
def _add_voxels(labels: Array, own: Array, levels: Array, depths: Array) -> None:
    for x in range(len(own)):
        label = own[x]
        labels[label, _SIZE] += 1
        labels[label, _LEVEL] = levels[x]
        labels[label, _DEPTH] = min(labels[label, _DEPTH], depths[x])


@kernel
def _join_groups(
    labels: Array,
    recent: Array,
    start: int,
    equal: Array,
    leaders: Array,
    back: Array,
    joins: Array,
) -> None:
    """Unite the zones of equal neighbours that touch a voxel but not one another."""
    wrap, count = np.uint64(len(recent) - 1), np.uint32(0)
    for x in range(len(equal)):
        joins[count] = x
        count = np.uint32(count + (leaders[equal[x], 1] != 0))
    for place in joins[:count]:
        voxel, others = np.uint64(start + place), leaders[equal[place], 1]
        while others:
            other = recent[(voxel - back[leaders[others, 0]]) & wrap]
            recent[voxel & wrap] = _unite(labels, recent[voxel & wrap], other)
            others = np.uint16(others & (others - 1))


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
