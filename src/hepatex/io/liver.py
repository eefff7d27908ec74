"""Keeping a liver mask's shape from giving the diagnosis away."""

import re
from collections.abc import Callable, Sequence

import numpy as np

from hepatex.core.arrays import Mask
from hepatex.core.errors import InputError
from hepatex.imaging.holes import fill_holes
from hepatex.io.files import shown
from hepatex.io.segments import Segment, Segmentation

# With more labels than this it is a map of organs, where the gallbladder and the great veins
# touch the liver and pass through it in places without being part of it.
_FEW_LABELS = 4
_ANATOMY = re.compile("vein|vena|vessel|arter|aorta|duct|gall|kidney|spleen|stomach", re.I)
_ENCLOSED_ORGAN = 0.5  # the share of its voxels in the liver's holes
_NOTCH_CONTACT = 0.3  # the share of its outline that borders on the liver


def whole_liver(
    segmentation: Segmentation, chosen: Sequence[Segment], draw: Callable[[Sequence[Segment]], Mask]
) -> Mask:
    """The chosen labels with their holes filled. A label left out from inside is an error."""
    liver = draw(chosen)
    filled = fill_holes(liver)
    present = [segment for segment in segmentation.segments if segment.size != 0]
    suspects = [s for s in present if s not in chosen and not _ANATOMY.search(s.name or "")]
    if not suspects:
        return filled
    holes, few = filled & ~liver, len(present) <= _FEW_LABELS
    if not few:  # spares drawing a hundred organs that are too large for the holes
        room = np.count_nonzero(holes) / _ENCLOSED_ORGAN
        suspects = [segment for segment in suspects if (segment.size or 1) <= room]
    inside = []
    for segment in suspects:
        try:
            other = draw([segment])
        except InputError:  # it is not on this scan's grid, so not in its liver either
            continue
        if _sits_in(other, liver, holes, few=few):
            inside.append(segment)
    if inside:
        names = " and ".join(segment.handle for segment in inside)
        suggestion = "+".join(segment.handle for segment in [*chosen, *inside])
        raise InputError(
            f"Label {names} of {shown(segmentation.path)} sits in the liver but is left out, so "
            f"the mask's shape could give the diagnosis away. Set mask_label to {suggestion}."
        )
    return filled


def _sits_in(other: Mask, liver: Mask, holes: Mask, *, few: bool) -> bool:
    planes = other.any(axis=(1, 2))
    other, liver, holes = other[planes], liver[planes], holes[planes]
    size, enclosed = np.count_nonzero(other), np.count_nonzero(other & holes)
    if np.count_nonzero(other & liver) >= size / 2:  # the liver's own outline covers it
        return False
    if not few:
        return bool(enclosed >= _ENCLOSED_ORGAN * size)
    outline = _grown(other) & ~other
    return bool(enclosed or np.count_nonzero(outline & liver) > _NOTCH_CONTACT * outline.sum())


def _grown(mask: Mask) -> Mask:
    grown = mask.copy()
    grown[:, 1:] |= mask[:, :-1]
    grown[:, :-1] |= mask[:, 1:]
    grown[:, :, 1:] |= mask[:, :, :-1]
    grown[:, :, :-1] |= mask[:, :, 1:]
    return grown
