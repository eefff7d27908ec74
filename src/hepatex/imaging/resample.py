"""A scan on another voxel spacing. The new grid shares the old one's centre, as the IBSI asks."""

from collections.abc import Sequence
from math import ceil, floor
from typing import Literal, TypeAlias

import numpy as np

from hepatex.core.arrays import Array, Floats, Ints, Mask
from hepatex.core.jit import kernel

Interpolation: TypeAlias = Literal["linear", "cubic", "nearest"]

_HEADER_PRECISION = 1e-6  # files hold spacing in single precision
_SPLINE_REACH = 16  # a voxel this far away changes a cubic spline by one part in 10**9


def grid_positions(count: int, spacing: float, new_spacing: float) -> Floats:
    """The centres of the new voxels along one axis, in units of the old indices."""
    step = new_spacing / spacing
    if abs(step - 1) < _HEADER_PRECISION:
        return np.arange(count, dtype=float)
    new_count = ceil(count / step * (1 - _HEADER_PRECISION))
    return (count - 1) / 2 + step * (np.arange(new_count) - (new_count - 1) / 2)


def resample(pixels: Array, positions: Sequence[Floats], interpolation: Interpolation) -> Floats:
    """Values at every combination of rising positions. Only the part around them is read.

    Beyond the edge the outermost voxel repeats. A voxel beside NaN or infinity becomes NaN.
    """
    values, positions = _around(pixels, positions, _SPLINE_REACH if interpolation == "cubic" else 0)
    if np.isinf(values).any():
        values = np.where(np.isinf(values), np.nan, values)
    if interpolation == "nearest":
        positions = [np.floor(along + 0.5) for along in positions]
    if interpolation != "cubic":
        return _linear(values, positions, np.float64)
    if np.isnan(values).any():
        smooth = resample(_fill_from_nearest(values), positions, "cubic")
        return np.where(np.isnan(_linear(values, positions, np.float64)), np.nan, smooth)
    for axis, along in enumerate(positions):
        if (along % 1).any():
            values = _cubic(values, along, axis)
        else:
            values = values.take(along.astype(int), axis, mode="clip")
    return np.asarray(values, dtype=np.float64)


def resample_mask(mask: Mask, positions: Sequence[Floats]) -> Mask:
    """The voxels that are at least half inside, by linear interpolation."""
    return _linear(*_around(mask, positions, 0), np.float32) >= 0.5 - _HEADER_PRECISION


def _around(
    pixels: Array, positions: Sequence[Floats], reach: int
) -> tuple[Floats, Sequence[Floats]]:
    """A copy of the part of the scan that is needed, and the positions within it."""
    box = tuple(
        slice(max(floor(along[0]) - reach, 0), max(ceil(along[-1]), 0) + reach + 1)
        for along in positions
    )
    values = pixels[box].astype(np.result_type(pixels, np.float32), order="C")
    return values, [along - part.start for along, part in zip(positions, box, strict=True)]


def _linear(values: Floats, positions: Sequence[Floats], dtype: type) -> Floats:
    axes = [
        np.clip(along, 0, side - 1) for along, side in zip(positions, values.shape, strict=True)
    ]
    out: Floats = np.empty([len(along) for along in axes], dtype)
    missing = 3 - values.ndim
    as_volume = (None,) * missing
    planes, rows, columns = [np.zeros(1)] * missing + axes
    _trilinear(values[as_volume], planes, rows, columns, out[as_volume])
    return out


@kernel
def _trilinear(values: Floats, planes: Floats, rows: Floats, columns: Floats, out: Floats) -> None:
    """Blend two planes, then two rows of that, then two columns."""
    plane, line = np.empty(values.shape[1:]), np.empty(values.shape[2])
    left, right = np.floor(columns).astype(np.uint32), np.ceil(columns).astype(np.uint32)
    shares = columns % 1
    for z, depth in enumerate(planes):
        _blend(values[floor(depth)].ravel(), values[ceil(depth)].ravel(), depth % 1, plane.ravel())
        for y, height in enumerate(rows):
            _blend(plane[floor(height)], plane[ceil(height)], height % 1, line)
            for x in range(len(columns)):
                out[z, y, x] = line[left[x]] + (line[right[x]] - line[left[x]]) * shares[x]


@kernel
def _blend(below: Floats, above: Floats, share: float, out: Floats) -> None:
    for index in range(len(out)):
        out[index] = below[index] + (np.float64(above[index]) - below[index]) * share


def _cubic(values: Array, positions: Floats, axis: int) -> Array:
    from scipy.ndimage import spline_filter1d

    extended = np.arange(-_SPLINE_REACH, values.shape[axis] + _SPLINE_REACH)
    coefficients = spline_filter1d(values.take(extended, axis, mode="clip").astype(float), 3, axis)
    first: Ints = np.floor(positions).astype(int) - 1 + _SPLINE_REACH
    t = (positions % 1).reshape(-1, *[1] * (values.ndim - 1 - axis))
    u = 1 - t
    weights = u**3, 4 - 3 * t * t * (1 + u), 4 - 3 * u * u * (1 + t), t**3
    terms = (
        weight / 6 * coefficients.take(first + tap, axis, mode="clip")
        for tap, weight in enumerate(weights)
    )
    return np.asarray(sum(terms))


def _fill_from_nearest(values: Array) -> Array:
    """A spline would carry one NaN along its whole row."""
    from scipy.ndimage import distance_transform_edt

    nearest = distance_transform_edt(np.isnan(values), return_distances=False, return_indices=True)
    filled: Array = np.nan_to_num(values[tuple(nearest)])
    return filled
