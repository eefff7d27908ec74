"""Reading the cohort sheet."""

import os
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from hepatex.core.arrays import Floats
from hepatex.core.cohort import Case, Cohort, Square, Units
from hepatex.core.errors import InputError, Problem, unknown
from hepatex.io.case_names import with_names
from hepatex.io.sheet_cells import Table, frame_table, read_table
from hepatex.io.sheet_columns import locate_columns, name_key
from hepatex.io.sheet_numbers import decimal_mark, is_missing, parse_number, parse_whole

if TYPE_CHECKING:
    import pandas as pd

_UNITS: dict[str, Units] = {"hu": "HU", "grey": "grey", "gray": "grey"}
_PLAIN_NUMBERS = re.compile(r"[0-9eE+\-.]*")


def read_cohort(source: "str | Path | pd.DataFrame", require: Sequence[str] = ("image",)) -> Cohort:
    """Read a sheet whose `require` columns must be there and filled in.

    Faults in rows go to `Cohort.problems`. A DataFrame's paths start at the current folder.
    """
    if isinstance(source, str | os.PathLike):
        path = Path(source).expanduser()
        table, folder = read_table(path), path.parent.resolve()
        sheet = folder / path.name
    elif hasattr(source, "columns"):
        table, folder, sheet = frame_table(source), Path.cwd(), None
    else:
        raise InputError(f"A cohort is a sheet's path or a DataFrame, not {type(source).__name__}.")
    own, extra = locate_columns(table.header)
    _check_table(table, own, require)
    rows = [_cells_by_name(cells, own) for _, cells in table.rows]
    for column in own.keys() & {"patient", "label", "centre"}:
        spelling = _usual_spellings(row[column] for row in rows)
        for row in rows:
            row[column] = spelling[row[column]]

    cases, faults = [], []
    for (number, cells), row in zip(table.rows, rows, strict=True):
        parser = _RowParser(row, folder, decimal_comma=table.decimal_comma)
        cases.append(replace(parser.case(number), extra=_cells_by_name(cells, extra)))
        blanks = [_blank(column) for column in require if not row[column]]
        faults.append(_overflow(cells, table.header) + blanks + parser.faults)
    _note_repeated_names(cases, faults)
    checked = list(zip(with_names(cases), faults, strict=True))
    return Cohort(
        cases=tuple(case for case, found in checked if not found),
        columns=tuple(own),
        extra_columns=tuple(extra),
        problems=tuple(
            Problem(case.row, case.name, fault) for case, found in checked for fault in found
        ),
        source=sheet,
        simulated=any(row.get("simulated", "").lower() in ("yes", "true", "1") for row in rows),
        decimal_comma=table.decimal_comma,
    )


def find_column(cohort: Cohort, column: str) -> str:
    """The sheet's own spelling of an extra column's name."""
    if column in cohort.extra_columns:
        return column
    matches = [name for name in cohort.extra_columns if name_key(name) == name_key(column)]
    if len(matches) != 1:
        raise unknown("column", column, matches or cohort.extra_columns)
    return matches[0]


def read_numbers(cohort: Cohort, column: str) -> tuple[Floats, list[Problem]]:
    """An extra column's value for each case. Missing cells are NaN; so are the faulty ones."""
    name = find_column(cohort, column)
    cells = [case.extra[name] for case in cohort.cases]
    if not cohort.decimal_comma and (plain := _plain_numbers(cells)) is not None:
        return plain, []
    mark = decimal_mark(cells)
    values, problems = np.full(len(cells), np.nan), []
    for place, (case, text) in enumerate(zip(cohort.cases, cells, strict=True)):
        try:
            values[place] = parse_number(text, mark, decimal_comma=cohort.decimal_comma)
        except InputError as error:
            problems.append(Problem(case.row, case.name, f"{name} {error}"))
    return values, problems


def _plain_numbers(cells: Sequence[str]) -> Floats | None:
    """The quick way through wide tables that a program wrote."""
    if not _PLAIN_NUMBERS.fullmatch("".join(cells)):
        return None
    try:
        values = np.array([float(text or "nan") for text in cells])
    except ValueError:
        return None
    return None if np.isinf(values).any() else values


def _check_table(table: Table, own: Mapping[str, int], require: Sequence[str]) -> None:
    missing = [column for column in require if column not in own]
    if missing:
        named = [name[:40] for name in table.header if name]
        found = ", ".join(map(repr, named[:20])) + (", ..." if len(named) > 20 else "")
        raise InputError(
            f"The sheet has no column {' or '.join(map(repr, missing))}; its header is: {found}. "
            "Add or rename a column."
        )
    if not table.rows:
        raise InputError("The sheet has a header but no rows. Add one row for each case.")


def _cells_by_name(cells: Sequence[str], places: Mapping[str, int]) -> dict[str, str]:
    return {name: cells[place] if place < len(cells) else "" for name, place in places.items()}


def _blank(column: str) -> str:
    other_way = ", or say --independent-rows if each row is another person"
    return f"{column} is blank. Fill it in{other_way if column == 'patient' else ''}."


def _overflow(cells: Sequence[str], header: Sequence[str]) -> list[str]:
    if not any(cells[len(header) :]):
        return []
    return [
        f"it has {len(cells)} cells under a header of {len(header)}. "
        "Put quotation marks round a cell that holds the separator, or name the last column."
    ]


def _folded(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def _usual_spellings(cells: Iterable[str]) -> dict[str, str]:
    """Map each spelling to the commonest of its kind, a tie going to the first in the alphabet."""
    counts = Counter(cells)
    kinds = defaultdict(list)
    for text in counts:
        kinds[re.sub(r"^([0-9]+)\.0$", r"\1", _folded(text))].append(text)
    usual: dict[str, str] = {}
    for spellings in kinds.values():
        best = min(spellings, key=lambda text: (-counts[text], text))
        usual |= dict.fromkeys(spellings, unicodedata.normalize("NFC", best))
    return usual


def _note_repeated_names(cases: Sequence[Case], faults: Sequence[list[str]]) -> None:
    """Every row of a repeated name is at fault, or row order would decide which one stays."""
    rows = defaultdict(list)
    for case in cases:
        rows[case.name].append(case.row)
    for case, found in zip(cases, faults, strict=True):
        if case.name and len(rows[case.name]) > 1:
            other = next(row for row in rows[case.name] if row != case.row)
            found.append(
                f"the case name {case.name!r} is also in row {other}. "
                "Make the names unique, or remove the case column."
            )


class _RowParser:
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
                (found,) = (p for p in found.iterdir() if _folded(p.name) == _folded(part))
    except (OSError, ValueError):
        return written
    return found
