"""From one row's text to a case."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

from hepatex.core.cohort import Case, Square, Units
from hepatex.core.errors import InputError
from hepatex.io.sheet_numbers import is_missing, parse_whole

_UNITS: dict[str, Units] = {"hu": "HU", "grey": "grey", "gray": "grey"}


class RowParser:
    """Turns one row's text into a case, gathering every fault on the way."""

    def __init__(self, row: Mapping[str, str], folder: Path, *, decimal_comma: bool) -> None:
        self.row, self.folder, self.decimal_comma = defaultdict(str, row), folder, decimal_comma
        self.faults: list[str] = []

    def case(self, number: int) -> Case:
        mask = self._optional("mask")
        case = Case(
            row=number,
            name=self.row["case"],
            image=_resolve(self.row["image"], self.folder) if self.row["image"] else None,
            patient=self.row["patient"] or None,
            label=self.row["label"] or None,
            mask=_resolve(mask, self.folder) if mask else None,
            mask_label=self._choice("mask_label"),
            square=self._square(),
            slice=self._whole("slice"),
            instance=self._whole("instance"),
            series=self._choice("series"),
            centre=self.row["centre"] or None,
            pixel_units=self._units(),
        )
        if case.slice is not None and case.instance is not None:
            self.faults.append("it has both slice and instance. Keep one.")
        if case.mask and case.square:
            self.faults.append("it has both a mask and a square (roi_x, roi_y). Keep one.")
        if case.mask_label and not case.mask:
            self.faults.append(f"mask_label is {case.mask_label!r}, but there is no mask.")
        return case

    def _optional(self, column: str) -> str | None:
        return None if is_missing(self.row[column]) else self.row[column]

    def _choice(self, column: str) -> str | None:
        text = self._optional(column)
        return text and re.sub(r"^([0-9]+)[.,]0+$", r"\1", text)

    def _whole(self, column: str, least: int = 0) -> int | None:
        try:
            return parse_whole(column, self.row[column], least, decimal_comma=self.decimal_comma)
        except InputError as error:
            self.faults.append(str(error))
            return None

    def _square(self) -> Square | None:
        x, y, size = self._whole("roi_x"), self._whole("roi_y"), self._whole("roi_size", 1)
        corner = [self._optional("roi_x"), self._optional("roi_y")]
        if not all(corner) and (any(corner) or (size and not self._optional("mask"))):
            self.faults.append("a square needs both roi_x and roi_y. Fill them in.")
        return None if x is None or y is None else Square(x, y, size or Square.size)

    def _units(self) -> Units | None:
        text = self._optional("pixel_units")
        if text and text.lower() not in _UNITS:
            self.faults.append(f"pixel_units is {text!r}; expected HU or grey.")
        return _UNITS.get((text or "").lower())


def folded(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def _resolve(text: str, folder: Path) -> Path:
    """The file meant, also when the sheet was made on another system."""
    text = text.strip('"').replace("\\", "/").replace("\0", "")
    written = Path(os.path.normpath(folder / os.path.expanduser(text)))  # noqa: PTH111
    if os.path.exists(written):  # noqa: PTH110 - Path.exists raises on an overlong name
        return written
    # Windows and macOS ignore case, and macOS stores accents apart from their letters.
    found = Path(written.anchor)
    try:
        for part in written.parts[1:]:
            if (found / part).exists():
                found /= part
            else:
                (found,) = (p for p in found.iterdir() if folded(p.name) == folded(part))
    except (OSError, ValueError):
        return written
    return found
