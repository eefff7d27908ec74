"""Sorting a folder's frames into series, and each series into order."""

import math
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations, pairwise
from pathlib import Path

import numpy as np

from hepatex.core.arrays import Floats
from hepatex.core.errors import InputError
from hepatex.io.dicom.frames import Frame
from hepatex.io.files import shown
from hepatex.io.grouping import group_by

_SAME_PLACE = 0.01  # millimetres
_SAME_DIRECTION = 1e-3
# What may tell apart two passes over the same anatomy under one series UID.
_PHASE_TAGS = (
    ("FrameContentSequence", "TemporalPositionIndex"),
    ("", "TemporalPositionIdentifier"),
    ("FrameContentSequence", "StackID"),
    ("", "AcquisitionNumber"),
    ("", "EchoNumbers"),
    ("MREchoSequence", "EffectiveEchoTime"),
    ("MRDiffusionSequence", "DiffusionBValue"),
    ("", "ImageType"),
    ("", "ConvolutionKernel"),
    ("", "AcquisitionTime"),
)
_FEWEST_IN_A_PHASE = 2


@dataclass(frozen=True, eq=False)
class Series:
    name: str  # what to write in the sheet's `series` column
    frames: list[Frame]  # along the slice normal, or in time for a loop
    is_loop: bool

    @property
    def description(self) -> str:
        return str(self.frames[0].header.get("SeriesDescription") or "").strip()

    def __str__(self) -> str:
        first, count = self.frames[0], len(self.frames)
        facts = [
            first.header.get("Modality"),
            self.description and repr(self.description),
            f"{count} {'frame' if self.is_loop else 'slice'}{'s' * (count > 1)}"
            f" of {first.shape[1]} x {first.shape[0]}",
        ]
        numbers = {frame.instance for frame in self.frames if frame.instance is not None}
        if len(numbers) > 1:
            facts.append(f"instances {min(numbers)} to {max(numbers)}")
        return f"{self.name} ({', '.join(str(fact) for fact in facts if fact)})"


def sort_into_series(frames: Iterable[Frame]) -> list[Series]:
    """Frames of equal instance number stay in the order given."""
    ordered = sorted(frames, key=lambda frame: frame.instance or 0)
    by_uid = _grouped(ordered, lambda frame: frame.header.get("SeriesInstanceUID"))
    by_uid.sort(key=lambda group: (_number(group[0]), _uid(group[0])))
    stacks = [
        stack
        for group in by_uid
        for alike in _same_geometry(_without_copies(group))
        for stack in _stacks(alike)
    ]
    numbers = [_number(frames[0]) for frames, _ in stacks]
    totals, seen = Counter(numbers), Counter[int]()
    series = []
    for number, (members, is_loop) in zip(numbers, stacks, strict=True):
        suffix = _letters(seen[number]) if totals[number] > 1 else ""
        seen[number] += 1
        series.append(Series(f"{number}{suffix}", members, is_loop))
    return series


def choose_series(path: Path, found: Sequence[Series], wanted: str | None) -> Series:
    matches = list(found)
    if wanted is not None:
        text = wanted.casefold()
        matches = [series for series in found if series.name == text] or [
            series
            for series in found
            if text in (series.description.casefold(), _uid(series.frames[0]))
            or text.lstrip("0") == str(_number(series.frames[0]))
        ]
    if len(matches) == 1:
        return matches[0]
    if wanted is None:
        fault = f"holds {len(found)} series or phases"
    else:
        fault = f"has {len(matches) or 'no'} series that {wanted!r} could mean. It holds"
    listing = "".join(f"\n    {series}" for series in found)
    raise InputError(f"{shown(path)} {fault}:{listing}\n    Name one in the sheet's series column.")


def normal_of(frame: Frame) -> Floats:
    assert frame.orientation is not None
    normal = np.cross(frame.orientation[:3], frame.orientation[3:])
    return np.asarray(normal / (np.linalg.norm(normal) or 1))


def _heights(frames: Sequence[Frame]) -> Floats:
    return np.asarray(np.array([frame.position for frame in frames]) @ normal_of(frames[0]))


def _number(frame: Frame) -> int:
    number = frame.header.get("SeriesNumber")
    return int(number) if isinstance(number, int | float) else 1


def _uid(frame: Frame) -> str:
    return str(frame.header.get("SeriesInstanceUID") or "")


def _letters(place: int) -> str:
    """a to z, then aa, as spreadsheets name columns."""
    return (_letters(place // 26 - 1) if place >= 26 else "") + chr(ord("a") + place % 26)


def _grouped(frames: Iterable[Frame], key: Callable[[Frame], Hashable]) -> list[list[Frame]]:
    return list(group_by(frames, key).values())


def _without_copies(frames: Sequence[Frame]) -> list[Frame]:
    """Drop files that were exported twice."""
    kept = []
    for twins in _grouped(frames, _identity):
        kept += [
            frame
            for place, frame in enumerate(twins)
            if not any(_is_copy(frame, earlier) for earlier in twins[:place])
        ]
    return kept


def _identity(frame: Frame) -> Hashable:
    return frame.instance, frame.index, frame.position or frame.header.get("SOPInstanceUID")


def _is_copy(first: Frame, second: Frame) -> bool:
    same_object = first.header.get("SOPInstanceUID") == second.header.get("SOPInstanceUID")
    return bool(same_object and first.header.get("PixelData") == second.header.get("PixelData"))


def _same_geometry(frames: Sequence[Frame]) -> list[list[Frame]]:
    """Part a localiser, or another field of view, from the slices that share its UID."""
    groups: list[list[Frame]] = []
    for frame in frames:
        home = next((group for group in groups if _alike(group[0], frame)), None)
        if home is None:
            groups.append([frame])
        else:
            home.append(frame)
    return groups


def _alike(first: Frame, second: Frame) -> bool:
    if (first.shape, first.is_placed) != (second.shape, second.is_placed):
        return False
    if first.spacing is None or second.spacing is None:
        return first.spacing == second.spacing
    if max(abs(a / b - 1) for a, b in zip(first.spacing, second.spacing, strict=True)) > 1e-4:
        return False
    if first.orientation is None or second.orientation is None:
        return True
    return math.dist(first.orientation, second.orientation) < _SAME_DIRECTION


def _stacks(frames: list[Frame]) -> list[tuple[list[Frame], bool]]:
    """Each volume or loop among frames of one geometry, and whether it is a loop."""
    files = _grouped(frames, lambda frame: frame.header)
    if not frames[0].is_placed or all(len(file) > 1 and _stands_still(file) for file in files):
        clips = files if len(files) < len(frames) else [frames]
        return [(clip, len(clip) > 1) for clip in clips]
    if len(frames) > 1 and _stands_still(frames):
        return [(frames, True)]
    return [(_by_height(phase), False) for phase in _phases(frames)]


def _stands_still(frames: Sequence[Frame]) -> bool:
    return bool(np.ptp(_heights(frames)) < _SAME_PLACE)


def _by_height(frames: Sequence[Frame]) -> list[Frame]:
    return [frames[place] for place in np.argsort(_heights(frames), kind="stable")]


def _repeats_a_place(frames: Sequence[Frame]) -> bool:
    return bool((np.diff(np.sort(_heights(frames))) < _SAME_PLACE).any())


def _phases(frames: list[Frame]) -> list[list[Frame]]:
    """Split wherever passes cover the same stretch of the patient."""
    repeats = _repeats_a_place(frames)
    # Interleaved slices have their own times; only a second visit to a place makes time a phase.
    for group, keyword in _PHASE_TAGS if repeats else _PHASE_TAGS[:-1]:
        parts = _grouped(frames, lambda frame: str(frame.value(group, keyword)))  # noqa: B023
        if _are_phases(parts, by_time=keyword == "AcquisitionTime"):
            return [phase for part in parts for phase in _phases(part)]
    files = _grouped(frames, lambda frame: frame.header)
    if _are_phases(files):
        return [phase for file in files for phase in _phases(file)]
    return _by_visit(frames) if repeats else [frames]


def _are_phases(parts: Sequence[Sequence[Frame]], *, by_time: bool = False) -> bool:
    if len(parts) < 2 or min(map(len, parts)) < _FEWEST_IN_A_PHASE:
        return False
    spans = [(heights.min(), heights.max()) for heights in map(_heights, parts)]
    overlap = (min(a[1], b[1]) - max(a[0], b[0]) > _SAME_PLACE for a, b in combinations(spans, 2))
    return all(overlap) if by_time else any(overlap)


def _by_visit(frames: Sequence[Frame]) -> list[list[Frame]]:
    """With no tag to go by, the n-th instance at each place belongs to the n-th pass."""
    heights = _heights(frames)
    order = np.argsort(heights, kind="stable")
    breaks = np.flatnonzero(np.diff(heights[order]) >= _SAME_PLACE) + 1
    places = [sorted(order[start:stop]) for start, stop in pairwise([0, *breaks, len(frames)])]
    return [
        [frames[place[visit]] for place in places if visit < len(place)]
        for visit in range(max(map(len, places)))
    ]
