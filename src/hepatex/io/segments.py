"""The parts of a mask file, and which of them a row means."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from hepatex.core.arrays import Mask
from hepatex.core.errors import InputError
from hepatex.io.files import shown
from hepatex.io.sheet_columns import name_key

_MOST_LISTED = 120


@dataclass(frozen=True, eq=False)
class Segment:
    """One value of a label map, or one named structure."""

    number: float | None = None
    name: str | None = None
    size: int | None = None  # in voxels, where it is known without drawing

    @property
    def handle(self) -> str:
        """What to write in `mask_label`."""
        return (self.name or "") if self.number is None else f"{self.number:.10g}"


@dataclass(frozen=True, eq=False)
class Segmentation:
    path: Path
    segments: Sequence[Segment]
    draw: Callable[[Sequence[Segment]], Mask]  # their union, on the scan's grid as stored
    is_label_map: bool = False  # it has no entry for a label that this scan lacks

    def choose(self, mask_label: str | None) -> list[Segment]:
        if not self.segments or (mask_label is None and len(self.segments) == 1):
            return list(self.segments)
        if mask_label is None:
            raise InputError(
                f"The mask {shown(self.path)} has several labels: {self._listing()}. "
                "Say which in a mask_label column; join several with +."
            )
        if whole := self._matching(mask_label):
            return whole
        found = {part.strip(): self._matching(part.strip()) for part in mask_label.split("+")}
        # With 1+2, a liver with no tumour has no 2; but an unknown name may be a slip.
        may_lack = self.is_label_map and any(found.values())
        for part, matches in found.items():
            if not matches and not (may_lack and part.isdecimal()):
                raise InputError(
                    f"The mask {shown(self.path)} has no label {part!r}. "
                    f"It has: {self._listing()}. Correct mask_label."
                )
        return list(dict.fromkeys(match for matches in found.values() for match in matches))

    def _matching(self, text: str) -> list[Segment]:
        try:
            number = float(text)
        except ValueError:
            number = math.nan
        return (
            [s for s in self.segments if s.name == text]
            or [s for s in self.segments if s.number and math.isclose(s.number, number)]
            or [s for s in self.segments if s.name and name_key(s.name) == name_key(text)]
        )

    def _listing(self) -> str:
        present = [segment for segment in self.segments if segment.size != 0]
        more = len(present) - _MOST_LISTED
        listed = [self._describe(segment) for segment in present[:_MOST_LISTED]]
        return ", ".join(listed) + (f" and {more} more" if more > 0 else "")

    def _describe(self, segment: Segment) -> str:
        name = f" {segment.name!r}" if segment.name and segment.number is not None else ""
        try:
            size = np.count_nonzero(self.draw([segment])) if segment.size is None else segment.size
        except InputError:
            return f"{segment.handle}{name} (off the scan's grid)"
        return f"{segment.handle}{name} ({size:,} voxels)"
