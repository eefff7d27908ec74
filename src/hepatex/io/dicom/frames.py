"""The headers of DICOM files, frame by frame. No tag that names a patient is kept."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from pydicom import Dataset, dcmread, uid

from hepatex.core.arrays import Floats
from hepatex.core.errors import InputError
from hepatex.io.files import first_bytes, reading, shown
from hepatex.io.limits import MAX_UNPACKED_BYTES, check_limit, check_shape

_LEAVE_ON_DISK = 4096  # bytes; larger values, pixels above all, are read when they are needed
_PIXEL_TAGS = (0x7FE00010, 0x7FE00008, 0x7FE00009)
_CENTIMETRES, _PLANAR = 3, 1  # codes in an ultrasound region
_MASK_MODALITIES = ("SEG", "RTSTRUCT")
_MOST_FRAMES = 200_000


@dataclass(frozen=True, eq=False)
class Frame:
    path: Path
    dataset: Dataset
    index: int  # within its file
    groups: tuple[Dataset, ...]  # its own and the shared functional groups, in an enhanced file
    shape: tuple[int, int]
    instance: int | None
    spacing: tuple[float, float] | None  # between rows and between columns
    directions: Floats | None  # (2, 3): down a column, and along a row
    position: Floats | None

    def value(self, group: str, keyword: str) -> Any:
        return _value(self.dataset, self.groups, group, keyword)

    @property
    def is_placed(self) -> bool:
        return not (self.spacing is None or self.directions is None or self.position is None)


def read_header(path: Path) -> Dataset:
    with reading(path):
        _check_deflated_size(path)
        dataset = dcmread(path, defer_size=_LEAVE_ON_DISK, force=True)
        if "TransferSyntaxUID" not in dataset.file_meta:
            implicit, little = dataset.original_encoding
            explicit = uid.ExplicitVRLittleEndian if little else uid.ExplicitVRBigEndian
            syntax = uid.ImplicitVRLittleEndian if implicit else explicit
            dataset.file_meta.TransferSyntaxUID = syntax
        if not has_pixels(dataset) and _promises_pixels(dataset):
            raise EOFError("it ends before its pixels")
        return dataset


def _promises_pixels(dataset: Dataset) -> bool:
    """A slice cut short must not pass for a stray file, or its series would lose an end."""
    kind = dataset.file_meta.get("MediaStorageSOPClassUID")
    return "Image Storage" in uid.UID(kind or "").name or (len(dataset) == 0 and not kind)


def _check_deflated_size(path: Path) -> None:
    """pydicom inflates such a file in one go, whatever that takes."""
    start = first_bytes(path, 1024)
    if uid.DeflatedExplicitVRLittleEndian.encode() not in start:
        return
    inflater, size = zlib.decompressobj(-zlib.MAX_WBITS), 0
    with path.open("rb") as file:
        file.seek(144 + int.from_bytes(start[140:144], "little"))
        while not inflater.eof and (packed := file.read(2**14)):
            size += len(inflater.decompress(packed))
            check_limit(path, size, MAX_UNPACKED_BYTES, "bytes or more when unpacked")


def has_pixels(dataset: Dataset) -> bool:
    return any(tag in dataset for tag in _PIXEL_TAGS)


def is_mask(dataset: Dataset) -> bool:
    return dataset.get("Modality") in _MASK_MODALITIES or "ROIContourSequence" in dataset


def is_scan(dataset: Dataset) -> bool:
    return has_pixels(dataset) and not is_mask(dataset) and dataset.get("Modality") != "RTDOSE"


def frames_of(path: Path, dataset: Dataset) -> list[Frame]:
    with reading(path):
        count = int(dataset.get("NumberOfFrames") or 1)
        shape = int(dataset.Rows), int(dataset.Columns)
        check_limit(path, count, _MOST_FRAMES, "frames")
        check_shape(path, shape)
        own = dataset.get("PerFrameFunctionalGroupsSequence") or []
        shared = list(dataset.get("SharedFunctionalGroupsSequence") or [])
        if count < 1 or (own and len(own) < count):
            raise InputError(f"{shown(path)} claims {count} frames but describes {len(own)}.")
        return [
            _frame(path, dataset, index, (*own[index : index + 1], *shared), shape)
            for index in range(count)
        ]


def _frame(
    path: Path, dataset: Dataset, index: int, groups: tuple[Dataset, ...], shape: tuple[int, int]
) -> Frame:
    def numbers(group: str, keyword: str, count: int) -> Floats | None:
        return _numbers(_value(dataset, groups, group, keyword), count)

    orientation = numbers("PlaneOrientationSequence", "ImageOrientationPatient", 6)
    sizes = _ultrasound_spacing(dataset)
    if sizes is None:
        sizes = numbers("PixelMeasuresSequence", "PixelSpacing", 2)
    instance = _numbers(dataset.get("InstanceNumber"), 1)
    return Frame(
        path=path,
        dataset=dataset,
        index=index,
        groups=groups,
        shape=shape,
        instance=None if instance is None else int(instance[0]),
        spacing=None if sizes is None or sizes.min() <= 0 else (float(sizes[0]), float(sizes[1])),
        directions=None if orientation is None else _directions(orientation),
        position=numbers("PlanePositionSequence", "ImagePositionPatient", 3),
    )


def _value(dataset: Dataset, groups: Sequence[Dataset], group: str, keyword: str) -> Any:
    for holder in groups:
        if (items := holder.get(group)) and keyword in items[0]:
            return items[0].get(keyword)
    return dataset.get(keyword)


def _numbers(value: Any, count: int) -> Floats | None:
    try:
        numbers = np.array(list(value) if count > 1 else [value], dtype=float)
    except (TypeError, ValueError):  # absent, or blanked by an anonymiser
        return None
    return numbers if len(numbers) == count and np.isfinite(numbers).all() else None


def _directions(orientation: Floats) -> Floats | None:
    directions = orientation.reshape(2, 3)[::-1]
    lengths = np.linalg.norm(directions, axis=1, keepdims=True)
    return directions / lengths if lengths.min() > 0.5 else None


def _ultrasound_spacing(dataset: Dataset) -> Floats | None:
    """The pixel size of the frame's 2-D regions; zero, so unknown, if they disagree."""
    sizes = np.array(
        [
            (region.PhysicalDeltaY, region.PhysicalDeltaX)
            for region in dataset.get("SequenceOfUltrasoundRegions") or []
            if region.get("RegionSpatialFormat") in (_PLANAR, None)
            and region.get("PhysicalUnitsXDirection") == _CENTIMETRES
            and region.get("PhysicalUnitsYDirection") == _CENTIMETRES
            and region.get("PhysicalDeltaX")
            and region.get("PhysicalDeltaY")
        ]
    )
    if not len(sizes):
        return None
    agree = np.isfinite(sizes).all() and np.allclose(sizes, sizes[0], rtol=1e-3, atol=0)
    return np.abs(sizes[0]) * 10 if agree else np.zeros(2)
