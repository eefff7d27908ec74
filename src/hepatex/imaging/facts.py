"""Noting what the checks across a cohort need to know of each case."""

import hashlib
import math
from weakref import WeakKeyDictionary

import numpy as np
from PIL import Image as Pillow

from hepatex.core.arrays import Array, Floats, Mask
from hepatex.core.facts import Facts
from hepatex.core.image import Image, Region
from hepatex.imaging.boxes import bounding_box

_THUMBNAIL_SIDE = 40
_SCAN_SAMPLE_STEP = 5  # every fifth row of a volume tells it from any other

_scan_hashes: WeakKeyDictionary[Image, str] = WeakKeyDictionary()


def note_facts(region: Region) -> Facts:
    image, pixels, mask = region.image, region.pixels, region.mask
    box = bounding_box(mask) if mask.any() else (slice(0, 0),) * mask.ndim
    inside = mask[box]
    values = pixels[box][inside]
    ends = [
        end / size
        for extent, size in zip(box[-2:], mask.shape[-2:], strict=True)
        for end in (extent.start, extent.stop)
    ]
    return Facts(
        dimensions=pixels.ndim,
        units=image.units,
        modality=image.modality,
        scanner=image.scanner,
        picture_hash=_hash(pixels),
        thumbnail=_thumbnail(pixels if pixels.ndim == 2 else pixels[len(pixels) // 2]),
        shortcuts=_shortcuts(region, inside, values),
        remarks=(*region.remarks, *_remarks(region, mask, values)),
        scan_hash=_scan_hash(image),
        footprint=(*ends, values.size / mask.size),
    )


def _hash(pixels: Array) -> str:
    """Empty for a flat picture, which any two patients may share."""
    if not np.fmin.reduce(pixels, axis=None) < np.fmax.reduce(pixels, axis=None):
        return ""
    digest = hashlib.sha256(repr(pixels.shape).encode())
    for plane in pixels if pixels.ndim == 3 else [pixels]:
        digest.update(np.add(plane, 0, dtype=np.float32, order="C").data)  # -0.0 + 0 is 0.0
    return digest.hexdigest()[:32]


def _scan_hash(image: Image) -> str:
    if image.pixels.ndim == 2:
        return ""
    if image not in _scan_hashes:
        _scan_hashes[image] = _hash(image.pixels[:, ::_SCAN_SAMPLE_STEP])
    return _scan_hashes[image]


def _thumbnail(plane: Array) -> Floats:
    """A square from -1 to 1, of at most half the resolution: re-saving changes finer detail."""
    values = np.ascontiguousarray(plane, dtype=np.float32)
    if np.isnan(values.min()):
        values = np.nan_to_num(values, nan=np.nan_to_num(np.fmin.reduce(values, axis=None)))
    side = min(_THUMBNAIL_SIDE, (min(plane.shape) + 1) // 2)
    small = np.array(Pillow.fromarray(values).resize((side, side), Pillow.Resampling.BILINEAR))
    small -= small.mean()
    return np.asarray(small / (np.abs(small).max() or 1))


def _shortcuts(region: Region, inside: Mask, values: Array) -> dict[str, tuple[float, ...]]:
    shortcuts: dict[str, tuple[float, ...]] = {
        "region size": (float(values.size),),
        "picture size": tuple(map(float, (1, *region.pixels.shape)[-3:])),
    }
    if values.size:
        shortcuts["mean brightness"] = (float(values.mean(dtype=float)),)
    if values.size and region.is_outlined:
        shortcuts["mask shape"] = _mask_shape(inside)
    if region.image.spacing:
        spacing = region.image.spacing
        shortcuts["spacing"] = (spacing[0], *spacing[-2:])
    return shortcuts


def _mask_shape(inside: Mask) -> tuple[float, ...]:
    """How well it fills its box, the box's height over its width, and how ragged it is."""
    size = int(np.count_nonzero(inside))
    faces = 0
    for axis in range(inside.ndim):
        along = inside.swapaxes(0, axis)
        faces += 2 * (size - int(np.count_nonzero(along[1:] & along[:-1])))
    raggedness = faces / math.pow(size, 1 - 1 / inside.ndim)
    return float(size / inside.size), inside.shape[-2] / inside.shape[-1], float(raggedness)


def _remarks(region: Region, mask: Mask, values: Array) -> list[str]:
    remarks = []
    coloured = region.image.coloured
    if coloured is not None and (count := np.count_nonzero(region.part_of(coloured) & mask)):
        remarks.append(
            f"{count:,} of the region's {values.size:,} pixels are coloured, as by Doppler or "
            "calipers; they are read as grey and may give the diagnosis away"
        )
    if values.size == 0:
        remarks.append("the region is empty, so there is nothing to score")
    elif values.size == 1:
        remarks.append("the region is one pixel, so it has no texture")
    elif values.min() == values.max():
        remarks.append(f"the region is flat: every pixel is {values[0]:g}")
    return remarks
