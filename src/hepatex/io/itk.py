"""NRRD and MetaImage files, through SimpleITK."""

import math
from pathlib import Path
from typing import Any

import numpy as np
import SimpleITK as sitk

from hepatex.core.arrays import Array
from hepatex.core.cohort import Units
from hepatex.core.errors import InputError
from hepatex.core.image import Image
from hepatex.imaging.grid import Grid
from hepatex.io.files import reading, shown
from hepatex.io.limits import MAX_VOXELS, check_limit, check_shape
from hepatex.io.scan import Scan, checked_grid, colour_image, native, volume_image


class ItkFile:
    """A file whose header has been read and checked."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._reader: Any = sitk.ImageFileReader()
        is_nrrd = path.suffix.lower() in (".nrrd", ".nhdr")
        self._reader.SetImageIO("NrrdImageIO" if is_nrrd else "MetaImageIO")
        self._reader.SetFileName(str(path))
        with reading(path):
            self._reader.ReadImageInformation()
            self.channels: int = self._reader.GetNumberOfComponents()
            self.grid = self._grid()

    def _grid(self) -> Grid:
        reader, sizes = self._reader, self._reader.GetSize()
        if math.prod(sizes[3:]) != 1:
            raise InputError(
                f"{shown(self.path)} has {len(sizes)} dimensions; expected 2 or 3. "
                "Save each phase as its own file."
            )
        shape = (*sizes, 1, 1)[2::-1]
        check_shape(self.path, shape)
        check_limit(self.path, math.prod(shape) * self.channels, MAX_VOXELS, "values")
        count = min(len(sizes), 3)
        moves = np.reshape(reader.GetDirection(), (len(sizes), -1)) * reader.GetSpacing()
        steps, origin = np.eye(3), np.zeros(3)
        steps[:count, :count], origin[:count] = moves[:count, :count].T, reader.GetOrigin()[:count]
        return checked_grid(self.path, shape, steps[::-1], origin)

    def voxels(self) -> Array:
        """(slices, rows, columns, channels)."""
        with reading(self.path):
            values = sitk.GetArrayFromImage(self._reader.Execute())
            return native(values.reshape(*self.grid.shape, self.channels))

    def slicer_segments(self) -> list[tuple[str, int, int]]:
        """The name, layer and value of each segment that 3D Slicer lists in the header."""
        segments: list[tuple[str, int, int]] = []
        with reading(self.path):
            fields = {key: self._reader.GetMetaData(key) for key in self._reader.GetMetaDataKeys()}
            while (prefix := f"Segment{len(segments)}_") + "Name" in fields:
                # Old versions give each segment a layer of its own and do not say so.
                layer = int(fields.get(f"{prefix}Layer", len(segments)))
                value = int(fields.get(f"{prefix}LabelValue", 1))
                segments.append((fields[f"{prefix}Name"], min(layer, self.channels - 1), value))
        return segments

    def scan(self, units: Units | None) -> Scan:
        def decode(planes: range) -> Image:
            values = self.voxels()[planes.start : planes.stop]
            if self.channels == 1:
                return volume_image(values[..., 0], units)
            if self.channels not in (3, 4) or values.dtype != np.uint8:
                raise InputError(
                    f"{shown(self.path)} has {self.channels} values in each voxel; expected one, "
                    "or 8-bit colour. Save each phase or channel as its own file."
                )
            return colour_image(values[..., :3])

        return Scan(path=self.path, grid=self.grid, decode=decode)


def read_deep_colour(path: Path) -> Array:
    """A PNG or TIFF with 16-bit channels, as grey or RGB, without its alpha."""
    pixels: Array = sitk.GetArrayFromImage(sitk.ReadImage(str(path)))
    if pixels.ndim != 3:
        raise InputError(f"{shown(path)} has several 16-bit colour pages. Save each on its own.")
    return pixels[..., 0] if pixels.shape[-1] < 3 else pixels[..., :3]
