"""The fixed mapping from a scan's values to 256 grey levels."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from msgspec import Meta

from hepatex.core.arrays import Array, Floats
from hepatex.core.errors import InputError
from hepatex.core.image import Image, Region

HOUNSFIELD_WINDOW = -100, 200


@dataclass(frozen=True, kw_only=True)
class GreySettings:
    window: Annotated[
        tuple[float, float] | None,
        Meta(
            description="The values that become grey levels 0 and 255. By default -100,200 for "
            "Hounsfield units, and otherwise the range of the bit depth"
        ),
    ] = None
    bit_depth: Annotated[
        Annotated[int, Meta(ge=1, le=32)] | None,
        Meta(description="Bits that the grey values use, where the files claim more or do not say"),
    ] = None

    def __post_init__(self) -> None:
        if self.window is not None and not -np.inf < self.window[0] < self.window[1] < np.inf:
            raise InputError(
                f"window is {self.window[0]:g},{self.window[1]:g}; "
                "expected the lowest value, then a higher one, such as window=-100,200."
            )
        if self.window is not None and self.bit_depth is not None:
            raise InputError("window and bit_depth both say what becomes level 255; set only one.")


def grey_levels(region: Region, settings: GreySettings) -> Floats:
    """The frame from 0 to 255, by a mapping that never looks at its values. Padding stays NaN."""
    low, high = settings.window or _full_range(region.image, region.pixels, settings.bit_depth)
    levels: Floats = np.clip((region.pixels.astype(float) - low) * (255 / (high - low)), 0, 255)
    return levels


def _full_range(image: Image, pixels: Array, bit_depth: int | None) -> tuple[float, float]:
    if image.units == "HU":
        return HOUNSFIELD_WINDOW
    depth = bit_depth or image.bit_depth or (8 if pixels.dtype == np.uint8 else None)
    if depth is None or np.nanmin(pixels) < 0 or np.nanmax(pixels) >= 2**depth:
        expected = (
            "their bit depth is unknown" if depth is None else f"{depth} bits cannot hold them"
        )
        raise InputError(
            f"Grey values run from {np.nanmin(pixels):g} to {np.nanmax(pixels):g} and {expected}. "
            "Say how the whole cohort maps to 256 levels: --set bit_depth=N or window=LOW,HIGH."
        )
    return 0, 2**depth - 1
