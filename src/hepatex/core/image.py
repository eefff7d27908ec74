"""A scan in memory, and the part of it that one row of the sheet points at."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from hepatex.core.arrays import Array, Floats, Mask
from hepatex.core.cohort import Square

Units: TypeAlias = Literal["HU", "grey"]


@dataclass(frozen=True, eq=False)
class Image:
    """Pixels as (rows, columns) or (slices, rows, columns).

    With a geometry, columns run to the patient's left, rows to the back and slices to the head.
    Pictures keep their stored type and direction. Padding is NaN.
    """

    pixels: Array
    spacing: tuple[float, ...] | None = None  # millimetres along each axis; None when unknown
    units: Units = "grey"
    bit_depth: int | None = None  # of grey values that run from 0 to 2**bit_depth - 1
    modality: str | None = None
    scanner: str | None = None


@dataclass(frozen=True, eq=False)
class Region:
    """One case: a picture, a volume or one plane of a volume, with its mask or square."""

    image: Image
    whole_mask: Mask | None = None  # on the image's grid, all planes
    plane: int | None = None  # along the image's first axis
    square: Square | None = None  # in the rows and columns of `pixels`

    @property
    def pixels(self) -> Array:
        """The plane asked for, or the whole image."""
        return self.image.pixels if self.plane is None else self.image.pixels[self.plane]

    @property
    def spacing(self) -> tuple[float, ...] | None:
        """Millimetres along each axis of `pixels`."""
        spacing = self.image.spacing
        return None if spacing is None else spacing[-self.pixels.ndim :]

    @property
    def is_outlined(self) -> bool:
        return self.whole_mask is not None

    @property
    def mask(self) -> Mask:
        """Which of `pixels` are in the region: the mask, the square, or all of them."""
        if self.whole_mask is not None:
            return self.whole_mask if self.plane is None else self.whole_mask[self.plane]
        if self.square is None:
            return np.ones(self.pixels.shape, dtype=bool)
        inside = np.zeros(self.pixels.shape, dtype=bool)
        inside[(..., *self.square.slices)] = True
        return inside

    def file_points(self, indices: Array) -> Floats:
        """Turn (n, pixels.ndim) indices into the file's own (x, y, slice); no slice is NaN."""
        indices = np.asarray(indices, dtype=float)
        plane = np.nan if self.plane is None else self.plane
        depth = indices[:, 0] if self.pixels.ndim == 3 else np.full(len(indices), plane)
        return np.column_stack([indices[:, -1], indices[:, -2], depth])
