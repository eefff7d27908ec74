"""From a case to the 256-level region that the fusion features describe."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from msgspec import Meta
from scipy import ndimage

from hepatex.core.arrays import Array, Mask
from hepatex.core.cohort import Square
from hepatex.core.errors import InputError
from hepatex.core.image import Region
from hepatex.features.grey_levels import GreySettings, grey_levels
from hepatex.imaging.boxes import bounding_box

SMALLEST_SIDE = 16


@dataclass(frozen=True, kw_only=True)
class RegionSettings(GreySettings):
    side: Annotated[
        int,
        Meta(description="Side in pixels of the square that a mask gives", ge=SMALLEST_SIDE),
    ] = 64


def fusion_square(region: Region, settings: RegionSettings) -> Array:
    """The whole picture unchanged, or a square of the frame after shifting it to mean 128."""
    frame = np.rint(grey_levels(region, settings))
    square = deepest_square(region.mask, settings.side) if region.is_outlined else region.square
    patch = frame if square is None else frame[square.slices]
    check_size(patch.shape)
    padding = np.isnan(patch)
    if padding.all():
        raise InputError("The region holds only padding; move it onto the scanned area.")
    if padding.any():
        patch = np.where(padding, np.nanmean(patch), patch)
    if square is not None and (frame > 0).any():
        patch = patch + (128 - frame[frame > 0].mean())
    levels: Array = np.clip(np.rint(patch), 0, 255).astype(np.uint8)
    return levels


def check_size(shape: tuple[int, ...]) -> None:
    if min(shape) < SMALLEST_SIDE:
        raise InputError(
            f"The region is {shape[0]} x {shape[1]} pixels; the fusion features need at least "
            f"{SMALLEST_SIDE} x {SMALLEST_SIDE}. Use a larger region."
        )


def deepest_square(mask: Mask, side: int) -> Square:
    """The square centred on the point farthest from the mask's edge, kept inside the frame."""
    if side > min(mask.shape):
        raise InputError(
            f"The frame is {mask.shape[0]} x {mask.shape[1]} pixels, too small for a square of "
            f"{side}. Use --set side={min(mask.shape)} or less."
        )
    box = bounding_box(mask)
    depth = ndimage.distance_transform_edt(np.pad(mask[box], 1))
    # A ridge of equal depth gives the point nearest its middle.
    deepest = np.argwhere(depth == depth.max())
    centre = deepest[np.argmin(np.sum((deepest - deepest.mean(axis=0)) ** 2, axis=1))]
    corner = centre - 1 + [box[0].start, box[1].start] - side // 2
    y, x = np.clip(corner, 0, np.subtract(mask.shape, side)).tolist()
    return Square(x, y, side)
