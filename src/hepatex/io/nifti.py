"""NIfTI files."""

import math
import re
from pathlib import Path
from typing import Any

import nibabel
import numpy as np

from hepatex.core.arrays import Array
from hepatex.core.cohort import Units
from hepatex.core.errors import InputError
from hepatex.core.image import Image
from hepatex.imaging.grid import Grid, rounded_spacing
from hepatex.io.files import reading, shown
from hepatex.io.limits import check_shape
from hepatex.io.scan import Scan, checked_grid, colour_image, native, volume_image

# NIfTI's axes run to the right and the front, DICOM's to the left and the back.
RAS_TO_LPS = np.diag([-1.0, -1.0, 1.0, 1.0])
_MILLIMETRES = {1: 1000.0, 3: 0.001}  # by the header's code for metres and micrometres
_BEST_GZIP_RATIO = 1040
_LABEL = re.compile(r'<Label Key="(\d+)"[^>]*>(?:<!\[CDATA\[)?([^<\]]+)')


def open_nifti(path: Path, units: Units | None) -> Scan:
    with reading(path), nibabel.imageglobals.LoggingOutputSuppressor():
        file: Any = nibabel.load(path, mmap=False)
        shape = _checked_shape(path, file)
        grid = _grid(path, file, shape)
        names = _label_names(file)

    def decode(planes: range) -> Image:
        with reading(path):
            stored = np.asarray(file.dataobj.get_unscaled()).T.reshape(shape)
            stored = stored[planes.start : planes.stop]
            if stored.dtype.names:
                return colour_image(np.stack([stored[name] for name in "RGB"], axis=-1))
            return volume_image(_scaled(native(stored), file.dataobj), units)

    return Scan(path=path, grid=grid, decode=decode, names=names)


def _checked_shape(path: Path, file: Any) -> tuple[int, ...]:
    sizes = [int(size) for size in file.shape]
    dtype = file.get_data_dtype()
    if math.prod(sizes[3:]) != 1 or dtype.kind == "c":
        raise InputError(
            f"{shown(path)} holds {' x '.join(map(str, sizes))} values of type {dtype.name}; "
            "expected one real 2-D or 3-D image. Save each phase or channel as its own file."
        )
    shape = tuple([*sizes, 1, 1][2::-1])
    check_shape(path, shape)
    room = path.stat().st_size * (_BEST_GZIP_RATIO if path.suffix.lower() == ".gz" else 1)
    if math.prod(shape) * dtype.itemsize > room:
        raise EOFError(f"too small for its {' x '.join(map(str, sizes))} voxels")
    return shape


def _grid(path: Path, file: Any, shape: tuple[int, ...]) -> Grid:
    header = file.header
    scale = _MILLIMETRES.get(int(header["xyzt_units"]) % 8, 1.0)
    if not (header["sform_code"] or header["qform_code"]):
        spacing = rounded_spacing(header["pixdim"][3:0:-1] * scale)
        return Grid(shape, spacing if all(0 < size < math.inf for size in spacing) else None)
    affine = (RAS_TO_LPS @ file.affine)[:3] * scale
    return checked_grid(path, shape, affine[:, 2::-1].T, affine[:, 3])


def _scaled(stored: Array, proxy: Any) -> Array:
    if (proxy.slope, proxy.inter) == (1, 0):
        return stored
    values: Array = stored.astype(np.result_type(stored, np.float32))
    values *= values.dtype.type(proxy.slope)
    values += values.dtype.type(proxy.inter)
    return values


def _label_names(file: Any) -> dict[int, str]:
    """The table of organ names that TotalSegmentator puts in a header extension."""
    tables = [ext.get_content() for ext in file.header.extensions if ext.get_code() in (0, 6, 30)]
    text = b"".join(tables).decode(errors="replace")
    return {int(value): name for value, name in _LABEL.findall(text)}
