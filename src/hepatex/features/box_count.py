"""Box-counting dimensions: how fast the boxes that cover a grey surface multiply as they shrink."""

from functools import cache

import numpy as np

from hepatex.core.arrays import Array, Floats, Ints
from hepatex.core.jit import kernel

FLAT_RANGE = 1e-3


def box_sides(largest: int) -> Ints:
    """The powers of two from 2 up to `largest`."""
    return 2 ** np.arange(1, int(largest).bit_length())


def slope_weights(scales: Floats | Ints) -> Floats:
    """Weights whose dot product with log(values) is their least-squares slope on log(scales)."""
    centred: Floats = np.log(scales) - np.log(scales).mean()
    return centred / np.sum(centred**2)


def deviation_dimensions(bands: Floats) -> Floats:
    """Lee and Hsieh's standard-deviation box count, for each of (n, H, W) float32 bands.

    A band is stretched to a range of 255. With M the shorter side, each whole s x s block counts
    2 floor(sd / (256 s / M)) + 1 boxes. A flat band has dimension 2.
    """
    return _deviation_dimensions(bands, _side_weights(min(bands.shape[1:]) // 2))


@cache
def _side_weights(largest: int) -> Floats:
    return slope_weights(box_sides(largest))


@kernel(fastmath=True)
def _deviation_dimensions(bands: Array, weights: Array) -> Array:
    count, rows, columns = bands.shape
    # The number of blocks alone gives a slope of 2. Their mean count of boxes adds the rest.
    dimensions = np.full(count, 2.0)
    for band in range(count):
        extent = _extent(bands[band].ravel())
        if extent < FLAT_RANGE:
            continue
        means, variances = _merge_blocks(bands[band], None)
        for level in range(len(weights)):
            if level:
                means, variances = _merge_blocks(means, variances)
            box_height = extent / 255 * 256 * (2 << level) / min(rows, columns)
            dimensions[band] -= weights[level] * np.log(_mean_boxes(variances.ravel(), box_height))
    return dimensions


@kernel
def _extent(values: Array) -> float:
    """The range of float32 values, through integers of the same order, which vectorise."""
    bits = values.view(np.int32)
    lowest = highest = _ordered(bits[0])
    for n in range(len(bits)):
        lowest, highest = min(lowest, _ordered(bits[n])), max(highest, _ordered(bits[n]))
    return float(
        np.int32(_ordered(highest)).view(np.float32) - np.int32(_ordered(lowest)).view(np.float32)
    )


@kernel(inline="always")
def _ordered(bits: np.int32) -> np.int32:
    """Reverse the order of the negative numbers. It is its own inverse."""
    return np.int32(bits ^ ((bits >> 31) & 0x7FFFFFFF))


@kernel(fastmath=True)
def _merge_blocks(means: Array, variances: Array | None) -> tuple[Array, Array]:
    """The means and variances of blocks twice as wide. Single pixels have no variances."""
    shape = means.shape[0] // 2, means.shape[1] // 2
    merged_means, merged_variances = np.empty(shape, np.float32), np.empty(shape, np.float32)
    quarter = np.float32(0.25)
    for row in range(shape[0]):
        top, bottom = 2 * row, 2 * row + 1
        for column in range(shape[1]):
            left, right = 2 * column, 2 * column + 1
            a, b = means[top, left], means[top, right]
            c, d = means[bottom, left], means[bottom, right]
            mean = (a + b + c + d) * quarter
            spread = (a - mean) ** 2 + (b - mean) ** 2 + (c - mean) ** 2 + (d - mean) ** 2
            if variances is not None:
                spread += variances[top, left] + variances[top, right]
                spread += variances[bottom, left] + variances[bottom, right]
            merged_means[row, column] = mean
            merged_variances[row, column] = spread * quarter
    return merged_means, merged_variances


@kernel(fastmath=True)
def _mean_boxes(variances: Array, box_height: float) -> float:
    per_height = np.float32(1 / box_height)
    floors = 0
    for n in range(len(variances)):
        floors += int(np.int32(np.sqrt(variances[n]) * per_height))
    return 2 * floors / len(variances) + 1
