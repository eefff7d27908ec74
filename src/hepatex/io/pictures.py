"""PNG, JPEG, TIFF and other pictures."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from PIL import Image as Pillow
from PIL import ImageOps

from hepatex.core.arrays import Array
from hepatex.core.cohort import Units
from hepatex.core.errors import InputError
from hepatex.core.image import Image
from hepatex.imaging.colour import is_grey, to_grey
from hepatex.imaging.grid import Grid
from hepatex.io.files import reading, shown
from hepatex.io.limits import MAX_PIXELS, check_shape
from hepatex.io.scan import Scan, colour_image, native, volume_image

_FORMATS = ("PNG", "JPEG", "TIFF", "BMP", "GIF", "WEBP", "PPM")
_GREY_MODES = ("L", "I", "F", "I;16", "I;16B", "I;16L", "I;16N")
_EXIF_ORIENTATION = 274
_MOST_LABEL_COLOURS = 16


def open_picture(path: Path, units: Units | None, *, as_mask: bool = False) -> Scan:
    with _opened(path) as picture:
        check_shape(path, picture.size)
        # The second picture in a camera's MPO file is a preview.
        count = 1 if picture.format == "MPO" else getattr(picture, "n_frames", 1)
        is_lossy = picture.format in ("JPEG", "MPO")
        first = _frame(path, picture, as_mask)

    def frame(index: int) -> Array:
        if index == 0:
            return first
        with _opened(path) as picture:
            picture.seek(index)
            check_shape(path, picture.size)
            pixels = _frame(path, picture, as_mask)
        if pixels.shape[:2] != first.shape[:2]:
            raise InputError(f"The pages of {shown(path)} differ in size. Save each on its own.")
        return pixels

    def decode(planes: range) -> Image:
        check_shape(path, (len(planes), *first.shape[:2]))
        pixels = np.stack([frame(index) for index in planes])
        if pixels.ndim == 3:
            return volume_image(pixels, units)
        return colour_image(pixels, 8 * pixels.itemsize)

    grid = Grid((count, *first.shape[:2]))
    return Scan(path=path, grid=grid, decode=decode, is_loop=count > 1, is_lossy=is_lossy)


@contextmanager
def _opened(path: Path) -> Iterator[Pillow.Image]:
    with reading(path):
        try:
            with Pillow.open(path, formats=_FORMATS) as picture:
                yield picture
        except Pillow.DecompressionBombError as error:
            raise InputError(
                f"{shown(path)} is over the limit of {MAX_PIXELS:,} pixels in a plane. "
                "If the file is sound, crop it."
            ) from error


def _frame(path: Path, picture: Pillow.Image, as_mask: bool) -> Array:
    """The current frame as viewers show it: (rows, columns) or (rows, columns, 3)."""
    if _is_deep_colour(picture):
        from hepatex.io.itk import read_deep_colour

        return read_deep_colour(path)
    picture.load()
    if picture.getexif().get(_EXIF_ORIENTATION, 1) != 1:
        picture = ImageOps.exif_transpose(picture)
    if picture.mode in _GREY_MODES:
        return native(np.asarray(picture))
    return _mask_values(picture) if as_mask else np.asarray(picture.convert("RGB"))


def _is_deep_colour(picture: Pillow.Image) -> bool:
    """Pillow would keep only the top 8 bits of 16-bit channels."""
    tiles = getattr(picture, "tile", [])
    return (
        picture.mode not in _GREY_MODES
        and any(";16" in str(tile.args) for tile in tiles[:1])
        and (picture.format != "BMP")
    )


def _mask_values(picture: Pillow.Image) -> Array:
    """One number for each colour of a mask, with 0 for black or transparent."""
    rgba = np.asarray(picture.convert("RGBA"))
    rgb, alpha = rgba[..., :3], rgba[..., 3]
    if alpha.min() < alpha.max():
        painted = rgb[alpha > 0]
        if (painted == painted[0]).all():
            return alpha
        rgb = rgb * (alpha > 0)[..., None]
    if is_grey(rgb):
        return rgb[..., 0]
    if picture.mode == "P" and not rgb[np.asarray(picture) == 0].any():
        return np.asarray(picture)
    if picture.getcolors(_MOST_LABEL_COLOURS) is None:  # a blurred edge, or no mask at all
        return to_grey(rgb)[0]
    return np.asarray(rgb.astype(np.uint32) @ np.array([1 << 16, 1 << 8, 1], dtype=np.uint32))
