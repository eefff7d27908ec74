"""A scan in memory, and the part of it that one row of the sheet points at."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hepatex.core.arrays import Array, Floats, Mask
from hepatex.core.cohort import Square
from hepatex.core.cohort import Units as Units


@dataclass(frozen=True, eq=False)
class Layout:
    """How an image's three axes lie in its file, whose own order is (slice, y, x)."""

    axes: tuple[int, ...] = (0, 1, 2)  # the file's axis behind each of the image's
    flipped: tuple[bool, ...] = (False, False, False)  # for each of the image's axes
    first_slice: int | None = None  # where in the file the image starts; None for a picture
    instances: tuple[int | None, ...] = ()  # the DICOM InstanceNumber of each of the file's slices
    affine: Floats | None = None  # (x, y, slice - first_slice, 1) to DICOM's patient millimetres

    @property
    def is_turned_in_plane(self) -> bool:
        return self.axes != (0, 1, 2) or any(self.flipped[1:])

    def turn(self, stored: Array) -> Array:
        """A view of a 3-D array in the file's order, in the image's."""
        return np.flip(stored.transpose(self.axes), tuple(np.flatnonzero(self.flipped)))

    def restore(self, turned: Array) -> Array:
        """Undo `turn`."""
        unflipped = np.flip(turned, tuple(np.flatnonzero(self.flipped)))
        return unflipped.transpose(np.argsort(self.axes))

    def to_file(self, indices: Array, shape: tuple[int, ...]) -> Array:
        """Turn (n, 3) indices into an image of this shape into the file's (slice, y, x)."""
        unflipped = np.where(self.flipped, np.subtract(shape, 1) - indices, indices)
        stored: Array = unflipped[:, np.argsort(self.axes)] + [self.first_slice or 0, 0, 0]
        return stored

    def from_file(self, stored: Array, shape: tuple[int, ...]) -> Array:
        """Undo `to_file`."""
        indices = (stored - [self.first_slice or 0, 0, 0])[:, self.axes]
        return np.where(self.flipped, np.subtract(shape, 1) - indices, indices)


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
    coloured: Mask | None = None  # where the file had Doppler colour or coloured marks
    layout: Layout = Layout()

    @property
    def stack_shape(self) -> tuple[int, ...]:
        """(slices, rows, columns), a picture being one slice."""
        return (1, *self.pixels.shape)[-3:]

    @cached_property
    def has_padding(self) -> bool:
        return self.pixels.dtype.kind == "f" and bool(np.isnan(self.pixels.min()))


@dataclass(frozen=True, eq=False)
class Region:
    """One case: a picture, a volume or one plane of a volume, with its mask or square."""

    image: Image
    whole_mask: Mask | None = None  # on the image's grid, all planes; never covers padding
    plane: int | None = None  # along the image's first axis
    square: Square | None = None  # in the rows and columns of `pixels`
    remarks: tuple[str, ...] = ()  # what reading it brought up

    @property
    def pixels(self) -> Array:
        """The plane asked for, or the whole image."""
        return self.part_of(self.image.pixels)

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
        """Which of `pixels` are in the region: the mask, the square, or all but padding."""
        if self.whole_mask is not None:
            return self.part_of(self.whole_mask)
        if self.square is None:
            inside = np.ones(self.pixels.shape, dtype=bool)
        else:
            inside = np.zeros(self.pixels.shape, dtype=bool)
            inside[(..., *self.square.slices)] = True
        if self.image.has_padding:
            inside &= ~np.isnan(self.pixels)
        return inside

    @property
    def position_text(self) -> str:
        """Which plane of the file this is, such as "slice 12, instance 288"; else empty."""
        if self.pixels.ndim == 3:
            return ""
        number = self.file_points(np.zeros((1, 2)))[0, 2]
        if np.isnan(number) or self.image.layout.axes[0] != 0:
            return ""
        instances = self.image.layout.instances
        instance = instances[int(number)] if instances else None
        return f"slice {number:.0f}" + ("" if instance is None else f", instance {instance}")

    def part_of(self, values: Array) -> Array:
        """From an array on the image's grid, the part that goes with `pixels`."""
        return values if self.plane is None else values[self.plane]

    def file_points(self, indices: Array) -> Floats:
        """Turn (n, pixels.ndim) indices into the file's own (x, y, slice); no slice is NaN."""
        indices = np.asarray(indices, dtype=float)
        if self.pixels.ndim == 2:
            indices = np.column_stack([np.full(len(indices), self.plane or 0), indices])
        layout = self.image.layout
        stored = layout.to_file(indices, self.image.stack_shape)
        if self.image.pixels.ndim == 2 and layout.first_slice is None:
            stored[:, 0] = np.nan
        return np.ascontiguousarray(stored[:, ::-1])
