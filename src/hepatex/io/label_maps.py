"""Telling what the values in a mask image mean."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from hepatex.core.arrays import Array, Mask
from hepatex.core.errors import InputError
from hepatex.io.files import shown
from hepatex.io.placing import Target
from hepatex.io.scan import Scan
from hepatex.io.segments import Segment, Segmentation

_FEW_VALUES = 8  # up to this many are labels, however they lie
_FAINTEST_IN_JPEG = 32
_MOST_LABELS = 1000
_ROUGHEST_MASK = 0.4  # the share of its pixels that differ from the next in the row
_BLUR_WIDTH = 3  # pixels on each side of an edge
_LARGEST_ALL_EDGE = 500  # pixels; a larger region with no interior is noise
_PLATEAU = 0.25  # of the mask's height; JPEG's ripples stay within it


def image_segments(mask: Scan, target: Target) -> Segmentation:
    place = partial(target.place, mask.path, grid=mask.grid)
    return label_map(mask.path, mask.decode_all().pixels, place, mask.names, is_lossy=mask.is_lossy)


def label_map(
    path: Path,
    values: Array,
    place: Callable[[Mask], Mask],
    names: Mapping[int, str],
    *,
    is_lossy: bool,
) -> Segmentation:
    """The segments of a (slices, rows, columns) mask; `place` moves one onto the scan's grid."""
    if values.dtype.kind == "f":
        values = np.nan_to_num(values)
    marked = values != 0
    labels, sizes = _count_values(values[marked])
    if is_lossy and len(labels) and labels[-1] < _FAINTEST_IN_JPEG:
        raise InputError(
            f"The mask {shown(path)} is a JPEG with values up to {labels[-1]}, which is too faint "
            "to tell from JPEG's noise. Save it again from the original, as PNG."
        )
    is_many = len(labels) > (1 if is_lossy else _FEW_VALUES)
    # A blur has many shades near the top; labels 1 to 9 beside a 255 for "ignore" have one.
    may_be_blur = is_many and (is_lossy or labels[-3] > _PLATEAU * labels[-1])
    if may_be_blur and (sharp := _sharpened(values, labels)) is not None:
        marked = sharp
        labels, sizes = np.array([_nominal_height(values, sharp)]), np.array([sharp.sum()])
    elif is_many and _is_scan(values, marked, labels):
        raise InputError(
            f"{shown(path)} is not a mask: it has {len(labels):,} different values, from "
            f"{values.min():g} to {values.max():g}, like a scan. A mask is 0 outside the region "
            "and one value for each label. Are image and mask swapped?"
        )
    segments = [
        Segment(label, names.get(label), size)
        for label, size in zip(labels.tolist(), sizes.tolist(), strict=True)
    ]
    # A named organ that this scan lacks is still a known name.
    if len(segments) > 1:
        present = set(labels.tolist())
        segments += [Segment(v, name, 0) for v, name in names.items() if v and v not in present]

    def draw(chosen: Sequence[Segment]) -> Mask:
        if len(chosen) == len(segments):
            return place(marked)
        numbers = np.array([segment.number for segment in chosen], dtype=values.dtype)
        return place(values == numbers[0] if len(numbers) == 1 else np.isin(values, numbers))

    return Segmentation(path, segments, draw, is_label_map=True)


def _count_values(values: Array) -> tuple[Array, Array]:
    if values.size and values.min() == values.max():
        return values[:1], np.array([values.size])
    if values.dtype != np.uint8:
        return np.unique(values, return_counts=True)
    sizes = np.bincount(values)
    return np.flatnonzero(sizes), sizes[sizes > 0]


def _is_scan(values: Array, marked: Mask, labels: Array) -> bool:
    if len(labels) > _MOST_LABELS or (labels != np.round(labels)).any():
        return True
    lit = marked & (values != labels[0])  # a scan's blank surround need not be zero
    changes = np.count_nonzero((values[..., 1:] != values[..., :-1]) & lit[..., 1:])
    return bool(changes > _ROUGHEST_MASK * np.count_nonzero(lit))


def _sharpened(values: Array, labels: Array) -> Mask | None:
    """The region of a two-level mask whose edge JPEG or resizing has blurred, if it is one."""
    peak = float(labels[-1])
    if labels[0] < -_PLATEAU * peak:
        return None
    inside = values > peak / 2
    high = values >= (1 - _PLATEAU) * peak
    between = (values > _PLATEAU * peak) & ~high
    # Many organs' labels fill whole areas; the shades of a blur are spread thinly.
    flat = (values[..., 1:, 1:] == values[..., :-1, :-1]) & (
        values[..., 1:, :-1] == values[..., :-1, 1:]
    )
    flat &= values[..., 1:, 1:] == values[..., 1:, :-1]
    if np.count_nonzero(flat & between[..., 1:, 1:]) > 0.2 * np.count_nonzero(between):
        return None
    from scipy.ndimage import maximum_filter

    width = [min(size, 2 * _BLUR_WIDTH + 1) for size in values.shape]
    edge = maximum_filter(inside, width) & maximum_filter(~inside, width)
    core, outside = values[inside & ~edge], values[~inside & ~edge]
    is_blur = (
        not (between & ~edge).any()
        and outside.size > 0
        and outside.mean() < 0.02 * peak
        and (core.std() < 0.04 * peak if core.size else inside.sum() <= _LARGEST_ALL_EDGE)
        and np.count_nonzero(high) > np.count_nonzero(between) / 2
    )
    return inside if is_blur else None


def _nominal_height(values: Array, inside: Mask) -> float:
    """What the region's value was before the blur, to match `mask_label` with."""
    peak = float(values.max())
    return 255 if values.dtype == np.uint8 and peak > 240 else round(np.median(values[inside]))
