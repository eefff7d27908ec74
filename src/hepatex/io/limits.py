"""How large an input may be. Each limit is checked from a header, before allocating."""

import math
from collections.abc import Sequence
from pathlib import Path

from hepatex.core.errors import InputError
from hepatex.io.files import shown

MAX_PIXELS = 8192 * 8192  # in one plane
MAX_VOXELS = 512 * 512 * 4096
MAX_FRAMES = 200_000  # in one DICOM file
MAX_ROWS = 500_000
MAX_CELLS = 50_000_000
MAX_TEXT_BYTES = 512 * 2**20  # a sheet or a polygon file, unpacked
MAX_UNPACKED_BYTES = 2**31  # one deflated DICOM file


def check_limit(path: Path | str, found: int, limit: int, what: str) -> None:
    if found > limit:
        name = shown(path) if isinstance(path, Path) else path
        raise InputError(
            f"{name} has {found:,} {what}, over the limit of {limit:,}. "
            "If the file is sound, crop or split it."
        )


def check_shape(path: Path, shape: Sequence[int]) -> None:
    """Refuse a (..., rows, columns) image that is empty or too large."""
    if min(shape) < 1:
        raise InputError(f"{shown(path)} has no pixels: its header gives the size {tuple(shape)}.")
    check_limit(path, math.prod(shape[-2:]), MAX_PIXELS, "pixels in a plane")
    check_limit(path, math.prod(shape), MAX_VOXELS, "voxels")
