"""A region from a caller's own arrays."""

from typing import get_args

import numpy as np
from numpy.typing import ArrayLike

from hepatex.core.arrays import Array, Mask
from hepatex.core.errors import InputError, unknown
from hepatex.core.image import Image, Region, Units
from hepatex.features.radiomics.prepare import box_around
from hepatex.imaging.boxes import Box
from hepatex.imaging.units import likely_units


def region_from_arrays(
    image: ArrayLike, mask: ArrayLike | None, spacing: ArrayLike | None, units: Units | None
) -> tuple[Region, Box | None]:
    """The region, and the box around its mask if it has one."""
    pixels = np.asarray(image)
    if pixels.ndim not in (2, 3) or pixels.dtype.kind not in "buif" or not pixels.size:
        raise InputError(
            f"The image is {pixels.dtype} of shape {pixels.shape}; expected numbers as "
            "(rows, columns) or (slices, rows, columns)."
        )
    if units is not None and units not in get_args(Units):
        raise unknown("units", units, get_args(Units))
    scan = Image(pixels, _checked_spacing(spacing, pixels.ndim), units or _guess_units(pixels))
    inside, box = (None, None) if mask is None else _checked_mask(mask, pixels.shape)
    return Region(scan, inside), box


def _guess_units(pixels: Array) -> Units:
    """A sample nearly always finds a CT's air, which saves reading all of it."""
    sample = pixels[(slice(None, None, 11),) * pixels.ndim].ravel()
    return "HU" if likely_units(sample) == "HU" else likely_units(pixels)


def _checked_spacing(spacing: ArrayLike | None, dimensions: int) -> tuple[float, ...] | None:
    if spacing is None:
        return None
    sides = np.asarray(spacing)
    is_numbers = sides.dtype.kind in "uif" and sides.shape in ((), (dimensions,))
    if not (is_numbers and ((sides > 0) & (sides < np.inf)).all()):
        raise InputError(
            f"The spacing is {spacing!r}; expected {dimensions} sizes above 0, in millimetres and "
            "in the order of the image's axes, or None if they are unknown."
        )
    return tuple(np.full(dimensions, sides, dtype=float).tolist())


def _checked_mask(mask: ArrayLike, shape: tuple[int, ...]) -> tuple[Mask, Box]:
    labels = np.asarray(mask)
    if labels.shape != shape or labels.dtype.kind not in "buif":
        raise InputError(
            f"The mask is {labels.dtype} of shape {labels.shape}; expected numbers of the "
            f"image's shape, {shape}."
        )
    if labels.dtype in (bool, np.uint8):  # only the box need be looked at twice
        box = box_around(labels.view(bool))
        if labels[box].max() == 1:
            return labels.view(bool), box
    inside: Mask = labels != 0
    box = box_around(inside)
    if np.ptp(labels[box][inside[box]]) != 0:
        found = ", ".join(f"{value:g}" for value in np.unique(labels)[:8])
        raise InputError(
            f"The mask's values begin {found}; expected 0 and one other. "
            "Pass `mask == 1` for one label, or `mask > 0` for all of them."
        )
    return inside, box
