"""A scan on another voxel spacing. The new grid shares the old one's centre, as the IBSI asks."""

from collections.abc import Sequence
from math import ceil
from typing import Literal, TypeAlias

import numpy as np

from hepatex.core.arrays import Array, Floats, Ints, Mask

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
    reach = _SPLINE_REACH if interpolation == "cubic" else 0
    box = tuple(
        slice(max(int(np.floor(along[0])) - reach, 0), max(ceil(along[-1]), 0) + reach + 1)
        for along in positions
    )
    values = pixels[box]
    if values.dtype.kind == "f" and np.isinf(values).any():
        values = np.where(np.isinf(values), np.nan, values)
    positions = [along - part.start for along, part in zip(positions, box, strict=True)]
    if interpolation == "cubic" and np.isnan(values).any():
        smooth = resample(_fill_from_nearest(values), positions, "cubic")
        return np.where(np.isnan(resample(values, positions, "linear")), np.nan, smooth)

    along_axis = {"linear": _linear, "cubic": _cubic, "nearest": _nearest}[interpolation]
    # Axes that shrink go first, which leaves less to do for the others.
    for axis in np.argsort(np.divide([len(along) for along in positions], values.shape)):
        whole = not (positions[axis] % 1).any()
        values = (_nearest if whole else along_axis)(values, positions[axis], int(axis))
    return np.asarray(values, dtype=np.float64)


def resample_mask(mask: Mask, positions: Sequence[Floats]) -> Mask:
    """The voxels that are at least half inside, by linear interpolation."""
    return resample(mask, positions, "linear") >= 0.5 - _HEADER_PRECISION


def _nearest(values: Array, positions: Floats, axis: int) -> Array:
    return values.take(np.floor(positions + 0.5).astype(int), axis, mode="clip")


def _linear(values: Array, positions: Floats, axis: int) -> Array:
    below = values.take(np.floor(positions).astype(int), axis, mode="clip")
    above = values.take(np.ceil(positions).astype(int), axis, mode="clip")
    blend: Floats = np.subtract(above, below, dtype=np.float64)
    blend *= _lay_along(positions % 1, axis, values.ndim)
    blend += below
    return blend


def _cubic(values: Array, positions: Floats, axis: int) -> Array:
    from scipy.ndimage import spline_filter1d

    extended = np.arange(-_SPLINE_REACH, values.shape[axis] + _SPLINE_REACH)
    coefficients = spline_filter1d(values.take(extended, axis, mode="clip").astype(float), 3, axis)
    first: Ints = np.floor(positions).astype(int) - 1 + _SPLINE_REACH
    t = _lay_along(positions % 1, axis, values.ndim)
    u = 1 - t
    weights = u**3, 4 - 3 * t * t * (1 + u), 4 - 3 * u * u * (1 + t), t**3
    spline: Array = sum(
        weight / 6 * coefficients.take(first + tap, axis, mode="clip")
        for tap, weight in enumerate(weights)
    )
    return spline


def _lay_along(vector: Floats, axis: int, dimensions: int) -> Floats:
    return vector.reshape(-1, *[1] * (dimensions - 1 - axis))


def _fill_from_nearest(values: Array) -> Array:
    """A spline would carry one NaN along its whole row."""
    from scipy.ndimage import distance_transform_edt

    nearest = distance_transform_edt(np.isnan(values), return_distances=False, return_indices=True)
    filled: Array = np.nan_to_num(values[tuple(nearest)])
    return filled
