"""Where each frame of a DICOM file lies, and how large its pixels are."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from pydicom import Dataset

from hepatex.core.errors import InputError
from hepatex.io.dicom.header import Header
from hepatex.io.files import reading, shown
from hepatex.io.limits import MAX_FRAMES, check_limit, check_shape

Numbers: TypeAlias = tuple[float, ...]

_CENTIMETRES, _PLANAR = 3, 1  # codes in an ultrasound region


@dataclass(frozen=True, eq=False)
class Frame:
    header: Header
    index: int  # within its file
    groups: tuple[Dataset, ...]  # its own and the shared functional groups, in an enhanced file
    shape: tuple[int, int]
    instance: int | None
    spacing: Numbers | None  # between rows and between columns
    orientation: Numbers | None  # the direction along a row, then the one down a column
    position: Numbers | None

    @property
    def path(self) -> Path:
        return self.header.path

    @property
    def is_placed(self) -> bool:
        return bool(self.spacing and self.orientation and self.position)

    def value(self, group: str, keyword: str) -> Any:
        return _value(self.header, self.groups, group, keyword)


def frames_of(header: Header) -> list[Frame]:
    with reading(header.path):
        count = int(header.get("NumberOfFrames") or 1)
        shape = int(header["Rows"]), int(header["Columns"])
        check_limit(header.path, count, MAX_FRAMES, "frames")
        check_shape(header.path, shape)
        own = header.get("PerFrameFunctionalGroupsSequence") or []
        shared = header.get("SharedFunctionalGroupsSequence") or []
        if count < 1 or (own and len(own) < count):
            raise InputError(
                f"{shown(header.path)} claims {count} frames but describes {len(own)}."
            )
        return [
            _frame(header, index, (own[index], *shared) if own else tuple(shared), shape)
            for index in range(count)
        ]


def _frame(
    header: Header, index: int, groups: tuple[Dataset, ...], shape: tuple[int, int]
) -> Frame:
    def numbers(group: str, keyword: str, count: int) -> Numbers | None:
        return _numbers(_value(header, groups, group, keyword), count)

    axes = numbers("PlaneOrientationSequence", "ImageOrientationPatient", 6)
    sizes = _ultrasound_spacing(header) or numbers("PixelMeasuresSequence", "PixelSpacing", 2)
    instance = _numbers([header.get("InstanceNumber")], 1)
    return Frame(
        header=header,
        index=index,
        groups=groups,
        shape=shape,
        instance=int(instance[0]) if instance else None,
        spacing=sizes if sizes and min(sizes) > 0 else None,
        orientation=axes if axes and any(axes[:3]) and any(axes[3:]) else None,
        position=numbers("PlanePositionSequence", "ImagePositionPatient", 3),
    )


def _value(header: Header, groups: Sequence[Dataset], group: str, keyword: str) -> Any:
    for holder in groups:
        if (items := holder.get(group)) and keyword in items[0]:
            return items[0].get(keyword)
    return header.get(keyword)


def _numbers(values: Any, count: int) -> Numbers | None:
    try:
        numbers = tuple(map(float, values))
    except (TypeError, ValueError):  # absent, or blanked by an anonymiser
        return None
    return numbers if len(numbers) == count and all(map(math.isfinite, numbers)) else None


def _ultrasound_spacing(header: Header) -> Numbers | None:
    """The pixel size of the frame's 2-D regions; zero, so unknown, if they disagree."""
    sizes = [
        (abs(region.PhysicalDeltaY) * 10, abs(region.PhysicalDeltaX) * 10)
        for region in header.get("SequenceOfUltrasoundRegions") or []
        if region.get("RegionSpatialFormat") in (_PLANAR, None)
        and region.get("PhysicalUnitsXDirection") == _CENTIMETRES
        and region.get("PhysicalUnitsYDirection") == _CENTIMETRES
        and region.get("PhysicalDeltaX")
        and region.get("PhysicalDeltaY")
    ]
    if not sizes:
        return None
    return _numbers(sizes[0], 2) if np.allclose(sizes, sizes[0], rtol=1e-3, atol=0) else (0, 0)
