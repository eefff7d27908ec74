"""What every format's reader gives: a header now, and pixels when they are asked for."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from hepatex.core.arrays import Array, Floats
from hepatex.core.cohort import Units
from hepatex.core.errors import InputError
from hepatex.core.image import Image
from hepatex.imaging.colour import to_grey
from hepatex.imaging.grid import SHEAR_TOLERANCE, Grid
from hepatex.imaging.units import likely_units
from hepatex.io.files import shown


@dataclass(frozen=True, eq=False, kw_only=True)
class Scan:
    path: Path
    grid: Grid
    # Some planes as a 3-D image in the file's own order. Its spacing is the grid's.
    decode: Callable[[range], Image]
    is_loop: bool = False  # the planes are frames in time, or separate pictures
    is_lossy: bool = False
    names: Mapping[int, str] = field(default_factory=dict)  # of a label map's values
    # DICOM only; all but the last tell of each plane.
    instances: tuple[int | None, ...] = ()
    files: tuple[Path, ...] = ()
    reference: Callable[[int], tuple[str, int]] | None = None  # SOPInstanceUID, and frame from 0
    frame_of_reference: str | None = None

    def decode_all(self) -> Image:
        return self.decode(range(self.grid.shape[0]))


def checked_grid(path: Path, shape: tuple[int, ...], steps: Floats, origin: Floats) -> Grid:
    """The grid that a volume's header describes, unless no scanner could have made it."""
    lengths = np.linalg.norm(steps, axis=1)
    if not (np.isfinite([*lengths, *origin]).all() and abs(np.linalg.det(steps)) > 1e-15):
        raise InputError(
            f"{shown(path)} has no usable geometry: its voxels measure {lengths[::-1].tolist()} "
            "mm. Convert it again from the original scan."
        )
    grid = Grid.placed(shape, steps, origin)
    if grid.shear > SHEAR_TOLERANCE:
        raise InputError(
            f"{shown(path)} is sheared: its axes are {grid.tilt:.1f} "
            "degrees from perpendicular, as after a gantry tilt. Resample it to an upright grid."
        )
    return grid


def native(pixels: Array) -> Array:
    """In this machine's byte order, and with infinities as missing values."""
    pixels = pixels.astype(pixels.dtype.newbyteorder("="), copy=False)
    if pixels.dtype.kind == "f" and np.isinf(pixels).any():
        return np.where(np.isinf(pixels), np.nan, pixels)
    return pixels


def volume_image(pixels: Array, units: Units | None) -> Image:
    """The image of a format that records no units; unless given, they are told from the values."""
    if (units or likely_units(pixels)) == "HU":
        return Image(pixels.astype(np.result_type(pixels, np.float32), copy=False), units="HU")
    return Image(pixels, bit_depth={"uint8": 8, "uint16": 16}.get(pixels.dtype.name))


def colour_image(rgb: Array, bit_depth: int = 8) -> Image:
    """The image of (..., 3) pixels, in grey."""
    grey, coloured = to_grey(rgb, bit_depth)
    return Image(grey, bit_depth=bit_depth, coloured=coloured)
