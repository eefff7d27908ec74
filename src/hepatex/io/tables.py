"""Writing tables that a spreadsheet opens safely and `read_cohort` reads back unchanged."""

import math
import re
from numbers import Integral, Real
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hepatex.core.errors import InputError
from hepatex.io.atomic import replacing

if TYPE_CHECKING:
    import pandas as pd

# Text that already starts with the guard gets another, so that taking one off is always right.
_FORMULA = re.compile(r"'*\s*[=+\-@].|'*[\t\r]", re.S)
_SIGNED_NUMBER = re.compile(r"[+-][0-9]*\.?[0-9]+([eE][+-]?[0-9]+)?")
_EXCEL_ROWS, _EXCEL_COLUMNS = 1_048_576, 16_384


def guard(value: Any) -> Any:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    if isinstance(value, str) and _FORMULA.match(value) and not _SIGNED_NUMBER.fullmatch(value):
        return f"'{value}"
    return value


def unguard(text: str) -> str:
    return text[1:] if text.startswith("'") and guard(text[1:]) == text else text


def require_table_suffix(path: str | Path) -> None:
    if Path(path).suffix.lower() not in (".csv", ".tsv", ".xlsx", ".txt", ""):
        raise InputError(f"Cannot write {path}: name the table .csv, .tsv or .xlsx.")


def write_table(frame: "pd.DataFrame", path: str | Path) -> None:
    """Write xlsx or TSV if the name ends so, and otherwise CSV."""
    require_table_suffix(path)
    suffix = Path(path).suffix.lower()
    with replacing(path) as temporary:
        if suffix == ".xlsx":
            _write_workbook(frame, temporary)
        else:
            _write_text(frame, temporary, "\t" if suffix == ".tsv" else ",")


def _write_text(frame: "pd.DataFrame", path: Path, separator: str) -> None:
    guarded = frame.rename(columns=guard)
    for place, dtype in enumerate(frame.dtypes):
        if dtype.kind not in "biuf":
            guarded.isetitem(place, frame.iloc[:, place].astype(object).map(guard))
    guarded.to_csv(path, sep=separator, index=False, lineterminator="\n", encoding="utf-8")


def _write_workbook(frame: "pd.DataFrame", path: Path) -> None:
    from openpyxl import Workbook

    if len(frame) >= _EXCEL_ROWS or frame.shape[1] > _EXCEL_COLUMNS:
        raise InputError(f"A table of shape {frame.shape} is too large for xlsx. Name it .csv.")
    book = Workbook(write_only=True)
    sheet = book.create_sheet("hepatex")
    sheet.freeze_panes = "A2"
    sheet.append([_cell(sheet, str(name)) for name in frame.columns])
    for row in frame.astype(object).where(frame.notna(), None).itertuples(index=False):
        sheet.append([_cell(sheet, value) for value in row])
    book.save(path)


def _cell(sheet: Any, value: Any) -> Any:
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, WriteOnlyCell

    if value is None or isinstance(value, Integral):
        return value
    if isinstance(value, Real) and math.isfinite(value):
        cell = WriteOnlyCell(sheet, repr(float(value)))  # openpyxl itself drops the 17th digit
        cell.data_type = "n"
        return cell
    cell = WriteOnlyCell(sheet, ILLEGAL_CHARACTERS_RE.sub("\ufffd", str(value)))
    cell.data_type, cell.number_format = "s", "@"
    return cell
