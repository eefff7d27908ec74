"""Every family for one 2-D region. A column is named `<family>_<measure>`."""

import numpy as np

from hepatex.core.description import Vector
from hepatex.core.errors import InputError
from hepatex.core.image import Region
from hepatex.features.grey_levels import GreySettings, grey_levels
from hepatex.features.texture import interior
from hepatex.features.texture.outline import OUTLINE_NAMES, outline
from hepatex.features.texture.surroundings import SURROUNDINGS_NAMES, surroundings

INTERIOR_FAMILIES = {
    "brightness": interior.brightness,
    "haralick": interior.haralick,
    "matrices": interior.matrices,
    "wavelets": interior.wavelets,
    "gabor": interior.gabor,
    "spots": interior.spots,
}
FAMILIES = (*INTERIOR_FAMILIES, "outline", "surroundings")


def texture_vector(region: Region, settings: GreySettings) -> Vector:
    """Without a mask, the outline and the surroundings are NaN."""
    frame = grey_levels(region, settings)
    scanned = region.mask & np.isfinite(frame)
    if not scanned.any():
        raise InputError("The region holds only padding; move it onto the scanned area.")
    inside = interior.Interior.cut(frame, scanned)
    families = {name: measure(inside) for name, measure in INTERIOR_FAMILIES.items()}
    # The rest of the frame stands in for the scanner's gain.
    rest = frame[~scanned & (frame > 0)]
    above_frame = inside.values.mean() - rest.mean() if rest.size else np.nan
    families["brightness"]["above_frame"] = above_frame
    families["outline"] = dict.fromkeys(OUTLINE_NAMES, np.nan)
    families["surroundings"] = dict.fromkeys(SURROUNDINGS_NAMES, np.nan)
    if region.is_outlined:
        families["outline"] = dict(zip(OUTLINE_NAMES, outline(scanned), strict=True))
        around = surroundings(frame, scanned)
        families["surroundings"] = dict(zip(SURROUNDINGS_NAMES, around, strict=True))
    columns = {
        f"{family}_{name}": value
        for family, features in families.items()
        for name, value in features.items()
    }
    return Vector(tuple(columns), np.array(list(columns.values()), dtype=float))
