"""The IBSI's processing before any feature: crop, resample, re-segment."""

from dataclasses import dataclass
from math import ceil, prod

import numpy as np

from hepatex.core.arrays import Array, Floats, Mask
from hepatex.core.errors import InputError
from hepatex.core.image import Region
from hepatex.features.intensity import have_values
from hepatex.features.radiomics.flat_mask import FlatMask
from hepatex.features.radiomics.settings import IbsiSettings
from hepatex.imaging.boxes import Box, bounding_box
from hepatex.imaging.resample import grid_positions, resample, resample_mask

MAX_RESAMPLED_VOXELS = 200_000_000


@dataclass(frozen=True, eq=False)
class Prepared:
    """A region ready to be measured. Both masks cover `box`, and a border around it."""

    pixels: Array  # the region and its surroundings
    box: Box  # of `pixels`
    spacing: Floats | None
    outline: FlatMask  # the IBSI's morphological mask
    kept: FlatMask  # its intensity mask: what re-segmentation left
    values: Floats  # of the kept voxels, in raster order

    @property
    def proportions(self) -> Floats | None:
        """The voxel's shape. A picture's pixels are square; slices could be any distance apart."""
        return np.ones(2) if self.spacing is None and self.pixels.ndim == 2 else self.spacing


def box_around(mask: Mask) -> Box:
    try:
        return bounding_box(mask)
    except IndexError:  # asking first would be a second pass over the whole scan
        raise InputError(
            "The mask is empty or the image all NaN; expected a voxel with a value."
        ) from None


def prepare(
    region: Region, settings: IbsiSettings, margin: float = 0, box: Box | None = None
) -> Prepared:
    """Resampling keeps `margin` millimetres around the region. Pass the mask's box if known."""
    pixels, mask = region.pixels, region.mask
    spacing = None if region.spacing is None else np.array(region.spacing, dtype=float)
    box = box or box_around(mask)
    if settings.dimensions == 3 and pixels.ndim == 2:
        raise InputError(
            "Setting dimensions is 3, but the region is a picture or one slice. Drop the setting, "
            "or give whole volumes."
        )
    if settings.spacing is not None:
        pixels, mask, spacing = _resampled(region, settings, settings.spacing, margin, box)
        box = bounding_box(mask)

    outline = FlatMask.around(mask[box])
    values = pixels[box][mask[box]].astype(np.float64, copy=False)
    keep = _resegment(values, settings)
    if keep.all():
        return Prepared(pixels, box, spacing, outline, outline, values)
    kept = outline.mask.copy()
    kept[outline.mask] = keep
    return Prepared(pixels, box, spacing, outline, FlatMask(kept), values[keep])


def _resampled(
    region: Region, settings: IbsiSettings, side: float, margin: float, box: Box
) -> tuple[Array, Mask, Floats]:
    if region.spacing is None:
        raise InputError(
            f"Cannot resample to {side:g} mm: the scan does not say how large its pixels are. "
            "Use a format that does, such as DICOM or NIfTI, or drop the spacing setting."
        )
    mask = region.mask
    new_spacing = np.full(mask.ndim, side, dtype=float)
    if settings.dimensions == 2:
        new_spacing[:-2] = region.spacing[:-2]
    axes = list(zip(mask.shape, region.spacing, new_spacing, box, strict=True))
    size = prod(
        min(count, part.stop - part.start + 2 * margin / old) * old / new
        for count, old, new, part in axes
    )
    if size > MAX_RESAMPLED_VOXELS:
        raise InputError(
            f"At {side:g} mm the region would take {size:,.0f} voxels; expected at most "
            f"{MAX_RESAMPLED_VOXELS:,}. Check the scan's spacing, or set a larger one."
        )
    positions = [_positions_near(*axis, margin) for axis in axes]
    mask = resample_mask(mask, positions)
    if not mask.any():
        raise InputError(
            f"The region vanishes when resampled to {side:g} mm: it is thinner than one new "
            "voxel. Set a smaller spacing."
        )
    pixels = resample(region.pixels, positions, settings.interpolation)
    if region.image.units == "HU":
        np.rint(pixels, out=pixels)
    return pixels, mask, new_spacing


def _positions_near(count: int, old: float, new: float, part: slice, margin: float) -> Floats:
    """The stretch of the whole scan's new grid that covers a part of one axis."""
    positions = grid_positions(count, old, new)
    first, last = positions.searchsorted([part.start - 0.5, part.stop - 0.5])
    reach = ceil(min(margin / new, len(positions))) + 1
    return positions[max(first - reach, 0) : last + reach]


def _resegment(values: Floats, settings: IbsiSettings) -> Mask:
    keep = have_values(values)
    if settings.range is not None:
        _narrow(keep, values, *settings.range, "range")
    if settings.outliers is not None:
        mean, reach = values[keep].mean(), settings.outliers * values[keep].std()
        _narrow(keep, values, mean - reach, mean + reach, "outliers")
    return keep


def _narrow(keep: Mask, values: Floats, low: float, high: float, setting: str) -> None:
    keep &= (values >= low) & (values <= high)
    if not keep.any():
        raise InputError(
            f"The region's values run from {np.nanmin(values):g} to {np.nanmax(values):g}, and "
            f"none is between {low:g} and {high:g}. Widen the {setting} setting, or check the mask."
        )
