"""Reading the cohort sheet."""

import os
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from hepatex.core.cohort import Case, Cohort
from hepatex.core.errors import InputError, Problem
from hepatex.io.case_names import with_names
from hepatex.io.grouping import group_by
from hepatex.io.sheet_cells import Table, frame_table
from hepatex.io.sheet_columns import locate_columns
from hepatex.io.sheet_file import read_table
from hepatex.io.sheet_rows import RowParser, folded

if TYPE_CHECKING:
    import pandas as pd

_MASK_LIKE = re.compile("mask|seg|roi|contour|outline|annot|liver|lesion|tumou?r|label|gt", re.I)
_SPREADSHEET_ERRORS = {"#N/A", "#REF!", "#VALUE!", "#NAME?", "#DIV/0!", "#NUM!", "#NULL!"}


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
    if "image" in require and not own.keys() & {"mask", "roi_x"}:
        _refuse_stray_masks(table, extra, folder)
    for row in rows if "label" in own else ():
        row["label"] = _without_point_zero(row["label"])
    for column in own.keys() & {"patient", "label", "centre"}:
        spelling = _usual_spellings(row[column] for row in rows)
        for row in rows:
            row[column] = spelling[row[column]]

    cases, faults = [], []
    for (number, cells), row in zip(table.rows, rows, strict=True):
        parser = RowParser(row, folder, decimal_comma=table.decimal_comma)
        cases.append(replace(parser.case(number), extra=_cells_by_name(cells, extra)))
        blanks = [_blank(column) for column in require if not row[column]]
        faults.append(
            _overflow(cells, table.header) + blanks + _failed_formulas(row, require) + parser.faults
        )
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


def _check_table(table: Table, own: Mapping[str, int], require: Sequence[str]) -> None:
    missing = [column for column in require if column not in own]
    if missing:
        named = [name[:40] for name in table.header if name]
        found = ", ".join(map(repr, named[:20])) + (", ..." if len(named) > 20 else "")
        why_patients = (
            " A patient's rows must stay together, or the score is inflated. If every row really "
            "is a different person, say so with --independent-rows."
        )
        raise InputError(
            f"The sheet has no column {' or '.join(map(repr, missing))}; its header is: {found}. "
            f"Add or rename a column.{why_patients if 'patient' in missing else ''}"
        )
    if not table.rows:
        raise InputError("The sheet has a header but no rows. Add one row for each case.")


def _refuse_stray_masks(table: Table, extra: Mapping[str, int], folder: Path) -> None:
    """Passing over a column of masks would silently make each whole image the region."""
    for name, place in extra.items():
        if _MASK_LIKE.search(name):
            cells = (row[place] for _, row in table.rows[:20] if place < len(row) and row[place])
            if any(os.path.exists(folder / cell.replace("\\", "/")) for cell in cells):  # noqa: PTH110
                raise InputError(
                    f"The column {name!r} names files, but no column is called 'mask'. Rename it "
                    "to use them as masks, or remove it to use whole images."
                )


def _cells_by_name(cells: Sequence[str], places: Mapping[str, int]) -> dict[str, str]:
    return {name: cells[place] if place < len(cells) else "" for name, place in places.items()}


def _blank(column: str) -> str:
    other_way = ", or say --independent-rows if each row is another person"
    return f"{column} is blank. Fill it in{other_way if column == 'patient' else ''}."


def _failed_formulas(row: Mapping[str, str], require: Sequence[str]) -> list[str]:
    return [
        f"{column} is {row[column]}, a spreadsheet's error. Put the formula right."
        for column in require
        if row[column] in _SPREADSHEET_ERRORS
    ]


def _overflow(cells: Sequence[str], header: Sequence[str]) -> list[str]:
    if not any(cells[len(header) :]):
        return []
    return [
        f"it has {len(cells)} cells under a header of {len(header)}. "
        "Put quotation marks round a cell that holds the separator, or name the last column."
    ]


def _without_point_zero(text: str) -> str:
    return re.sub(r"^([0-9]+)\.0$", r"\1", text)


def _usual_spellings(cells: Iterable[str]) -> dict[str, str]:
    """Map each spelling to the commonest of its kind, a tie going to the first in the alphabet."""
    counts = Counter(cells)
    kinds = group_by(counts, lambda text: _without_point_zero(folded(text)))
    usual: dict[str, str] = {}
    for spellings in kinds.values():
        best = min(spellings, key=lambda text: (-counts[text], text))
        usual |= dict.fromkeys(spellings, unicodedata.normalize("NFC", best))
    return usual


def _note_repeated_names(cases: Sequence[Case], faults: Sequence[list[str]]) -> None:
    """Every row of a repeated name is at fault, or row order would decide which one stays."""
    namesakes = group_by(cases, lambda case: case.name)
    for case, found in zip(cases, faults, strict=True):
        if case.name and len(namesakes[case.name]) > 1:
            other = next(each.row for each in namesakes[case.name] if each.row != case.row)
            found.append(
                f"the case name {case.name!r} is also in row {other}. "
                "Make the names unique, or remove the case column."
            )
