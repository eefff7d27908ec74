"""Regions as pictures for people, without the rest of the frame and its burnt-in names."""

import numpy as np
from PIL import Image
from scipy import ndimage

from hepatex.core.arrays import Array, Floats, Mask
from hepatex.core.exhibits import Picture
from hepatex.core.image import Region
from hepatex.imaging.boxes import bounding_box, widened

LIVER_WINDOW = (-60.0, 240.0)
# A larger picture that is its own region is a whole frame, with lettering towards its edges.
LARGEST_PATCH = 200
OUTLINE = (86, 180, 233)
BOX = (240, 228, 66)
HEAT_LOW, HEAT_HIGH = np.array([213, 60, 0]), np.array([255, 235, 60])


def preview(
    region: Region, label: str, *, margin: float = 0.0, heat: Floats | None = None
) -> Picture:
    """The region alone, or outlined within a margin, given as a share of its size.

    Of a volume, this is the plane with the most heat, or else with the most of the region.
    """
    pixels, mask = region.pixels, region.mask
    if pixels.ndim == 3:
        plane = fullest_plane(mask, heat)
        pixels, mask, heat = pixels[plane], mask[plane], None if heat is None else heat[plane]
    is_frame = mask.all() and max(mask.shape) > LARGEST_PATCH and region.image.units != "HU"
    is_dark = region.is_outlined and region.image.units != "HU"
    window = _window(mask, -0.25 if is_frame else margin)
    shown = pixels[window].astype(np.float32)
    if not margin:
        shown[~mask[window]] = np.nan
    return Picture(
        label=label,
        pixels=shown,
        limits=grey_limits(region),
        heat=None if heat is None else heat[window],
        # A dark region on black has no visible edge of its own.
        outline=mask[window] if (margin or is_dark) and not is_frame else None,
    )


def fullest_plane(mask: Mask, heat: Floats | None = None) -> int:
    return int(np.argmax(mask.sum(axis=(1, 2)) if heat is None else heat.max(axis=(1, 2))))


def grey_limits(region: Region) -> tuple[float, float] | None:
    if region.image.units == "HU":
        return LIVER_WINDOW
    return (0.0, 255.0) if region.image.bit_depth == 8 else None


def paint(picture: Picture, side: int | None = None) -> Image.Image:
    """The picture in colour, with its longer side brought to `side`."""
    pixels = np.asarray(picture.pixels, dtype=np.float32)
    known = pixels[np.isfinite(pixels)]
    low, high = picture.limits or ((known.min(), known.max()) if known.size else (0, 1))
    zoom = 1.0 if side is None else side / max(pixels.shape)
    grey = _zoom(np.nan_to_num((pixels - low) / ((high - low) or 1)).clip(0, 1), zoom)
    colour = np.repeat(255 * grey[..., None], 3, axis=2)
    if picture.heat is not None:
        heat = _zoom(np.nan_to_num(picture.heat).clip(0, 1), zoom)[..., None]
        colour += 0.8 * heat * (HEAT_LOW + heat * (HEAT_HIGH - HEAT_LOW) - colour)
    if picture.outline is not None:
        colour[_edge(_zoom(picture.outline, zoom) > 0.25)] = OUTLINE
    for box in picture.boxes:
        top, left, height, width = (max(round(value * zoom), 0) for value in box)
        inside = np.zeros(grey.shape, dtype=bool)
        inside[top : top + height, left : left + width] = True
        colour[_edge(inside)] = BOX
    painted = Image.fromarray(colour.round().astype(np.uint8))
    is_grey = picture.heat is None and picture.outline is None and not len(picture.boxes)
    return painted.convert("L") if is_grey else painted


def _window(mask: Mask, margin: float) -> tuple[slice, ...]:
    bounds = bounding_box(mask if mask.any() else ~mask)
    return widened(bounds, [round(margin * (side.stop - side.start)) for side in bounds])


def _zoom(values: Array, zoom: float) -> Floats:
    height, width = (max(round(length * zoom), 1) for length in values.shape)
    method = Image.Resampling.NEAREST if zoom >= 1 else Image.Resampling.BOX
    return np.asarray(Image.fromarray(values.astype(np.float32)).resize((width, height), method))


def _edge(mask: Mask) -> Mask:
    return np.asarray(mask & ~ndimage.binary_erosion(mask, iterations=2))
