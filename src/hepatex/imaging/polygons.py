"""Turning outlines into pixels."""

from collections.abc import Sequence

import numpy as np

from hepatex.core.arrays import Floats, Mask


def fill_even_odd(polygons: Sequence[Floats], shape: tuple[int, ...]) -> Mask:
    """The pixels whose centres lie inside an odd number of polygons of (row, column) points.

    A centre exactly on an outline is inside at the top and left, so neighbours never overlap.
    """
    # Rounding keeps a point that is on a pixel's centre from falling either side by chance.
    starts = np.vstack(polygons).round(6)
    ends = np.vstack([np.roll(polygon, -1, axis=0) for polygon in polygons]).round(6)
    bounds = np.sort([starts[:, 0], ends[:, 0]], axis=0)
    first, stop = np.ceil(bounds).clip(0, shape[0]).astype(int)
    counts = stop - first
    edges = np.repeat(np.arange(len(starts)), counts)
    rows = np.arange(len(edges)) - np.repeat(np.cumsum(counts) - counts - first, counts)
    start, move = starts[edges], (ends - starts)[edges]
    crossings = start[:, 1] + (rows - start[:, 0]) * move[:, 1] / move[:, 0]
    columns = np.ceil(crossings.round(6)).clip(0, shape[1]).astype(int)
    toggles = np.zeros((shape[0], shape[1] + 1), dtype=bool)
    np.logical_xor.at(toggles, (rows, columns), True)
    return np.asarray(np.logical_xor.accumulate(toggles, axis=1)[:, :-1])
