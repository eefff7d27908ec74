"""A slice's liver as a square of equalised grey levels, cut into blocks."""

import numpy as np

from hepatex.core.arrays import Array, Floats, Ints, Mask
from hepatex.core.errors import NothingToScore
from hepatex.core.jit import kernel
from hepatex.imaging.boxes import Box, bounding_box

SIDE = 339
STEPS = 4096  # of the histogram, across the liver's range of values


def liver_square(pixels: Array, mask: Mask, levels: int) -> tuple[Array, Box]:
    """Crop, blank, resize and equalise to levels from 1, the blank's. Also gives the crop."""
    if not mask.any():
        raise NothingToScore("the mask has no liver on this slice")
    crop = bounding_box(mask)
    values = pixels[crop].astype(np.float32, order="C")
    inside = np.logical_and(mask[crop], np.isfinite(values), order="C")
    liver = values[inside]
    if not liver.size:
        raise NothingToScore("the liver mask covers only padding on this slice")
    darkest, brightest = liver.min(), liver.max()
    _stretch(values, inside, darkest, np.float32((STEPS - 1) / (brightest - darkest or 1)))
    return _equalise(_resize(values, inside), levels), crop


def cut_blocks(square: Array, side: int) -> tuple[Array, Ints]:
    """Whole blocks in reading order, from a centred grid, and the (row, column) each starts at."""
    count, spare = divmod(SIDE, side)
    grid = slice(spare // 2, spare // 2 + count * side)
    blocks = square[grid, grid].reshape(count, side, count, side).swapaxes(1, 2)
    corners = grid.start + side * np.indices((count, count)).reshape(2, -1).T
    return blocks.reshape(-1, side, side), corners


def to_slice(points: Array, crop: Box) -> Floats:
    """The slice's own (row, column) indices for indices in the square."""
    first, end = np.array([(span.start, span.stop) for span in crop]).T
    indices: Floats = first + (points + 0.5) * (end - first) / SIDE - 0.5
    return indices


@kernel
def _stretch(values: Floats, inside: Mask, darkest: np.float32, factor: np.float32) -> None:
    flat, kept = values.reshape(-1), inside.reshape(-1)
    for at in range(len(flat)):
        flat[at] = (flat[at] - darkest) * factor if kept[at] else np.float32(0)


@kernel
def _sources(length: int) -> tuple[Ints, Ints, Floats, Ints]:
    """The two pixels that each resized one lies between, the second's weight, and the nearer."""
    before, after = np.empty(SIDE, np.uint32), np.empty(SIDE, np.uint32)
    weights, nearest = np.empty(SIDE, np.float32), np.empty(SIDE, np.uint32)
    for index in range(SIDE):
        place = max((index + 0.5) * length / SIDE - 0.5, 0.0)
        before[index], after[index] = int(place), min(int(place) + 1, length - 1)
        weights[index], nearest[index] = place - int(place), int(place + 0.5)
    return before, after, weights, nearest


@kernel
def _resize(values: Floats, inside: Mask) -> Array:
    """Bilinear, rounded to steps counted from 1, with 0 where the nearest pixel is outside."""
    height, width = values.shape
    wide, wide_inside = np.empty((height, SIDE), np.float32), np.empty((height, SIDE), np.bool_)
    lefts, rights, weights, nearest = _sources(width)
    for row in range(height):
        line, kept, out, out_kept = values[row], inside[row], wide[row], wide_inside[row]
        for column in range(SIDE):
            start, end = line[lefts[column]], line[rights[column]]
            out[column] = start + weights[column] * (end - start)
        for column in range(SIDE):
            out_kept[column] = kept[nearest[column]]

    steps = np.empty((SIDE, SIDE), np.uint16)
    aboves, belows, weights, nearest = _sources(height)
    for row in range(SIDE):
        upper, lower, kept = wide[aboves[row]], wide[belows[row]], wide_inside[nearest[row]]
        weight = weights[row]
        for column in range(SIDE):
            value = upper[column] + weight * (lower[column] - upper[column])
            steps[row, column] = np.int32(value + np.float32(1.5)) if kept[column] else 0
    return steps


@kernel
def _equalise(steps: Array, levels: int) -> Array:
    """In place, 1 + floor(levels x the share of liver pixels that are darker)."""
    flat = steps.reshape(-1)
    counts = np.zeros(STEPS + 1, np.int32)
    for pixel in range(len(flat)):
        if flat[pixel]:
            counts[flat[pixel]] += 1
    total, darker = max(counts.sum(), 1), 0
    level_of = np.ones(STEPS + 1, np.uint16)
    for step in range(1, STEPS + 1):
        level_of[step] += levels * darker // total
        darker += counts[step]
    for pixel in range(len(flat)):
        flat[pixel] = level_of[flat[pixel]]
    return steps
