"""A CSV, TSV or xlsx file, or a DataFrame, as rows of text under a header."""

import csv
import io
import re
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, time
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from charset_normalizer import from_bytes

from hepatex.core.errors import InputError
from hepatex.io.files import first_bytes, reading
from hepatex.io.limits import MAX_CELLS, MAX_ROWS, MAX_TEXT_BYTES, check_limit
from hepatex.io.sheet_columns import count_known
from hepatex.io.tables import unguard

if TYPE_CHECKING:
    import pandas as pd

_HEADER_WITHIN = 30  # rows, to leave room for a title and notes
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_INVISIBLE = re.compile("[\ufeff\u200b\u200e\u200f\u202a\u202c\x1a]")


@dataclass(frozen=True)
class Table:
    header: list[str]
    rows: list[tuple[int, list[str]]]  # each with its number in a spreadsheet; none is empty
    decimal_comma: bool = False


def read_table(path: Path) -> Table:
    if not path.is_file():
        hint = " It is a folder: draft a sheet with `hepatex init`." if path.is_dir() else ""
        raise InputError(f"There is no sheet at {path}.{hint}")
    check_limit(path, path.stat().st_size, MAX_TEXT_BYTES, "bytes")
    start = first_bytes(path, 4)
    if start == b"\xd0\xcf\x11\xe0" or path.suffix.lower() in (".ods", ".numbers"):
        raise InputError(
            f"{path.name} is an old, encrypted or foreign kind of workbook. "
            "Save it as .xlsx without a password, or as CSV."
        )
    with reading(path):
        return _workbook_table(path) if start == b"PK\x03\x04" else _text_table(path)


def frame_table(frame: "pd.DataFrame") -> Table:
    check_limit("The table", len(frame), MAX_ROWS, "rows")
    if any(name and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    values = frame.astype(object).where(frame.notna(), None).to_numpy().tolist()
    rows = [(number, [_text(value) for value in row]) for number, row in enumerate(values, 2)]
    return Table([_text(name) for name in frame.columns], [row for row in rows if any(row[1])])


def _text(value: Any) -> str:
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e16:
        value = int(value)
    elif isinstance(value, datetime) and value.time() == time():
        value = value.date()
    return "" if value is None else _INVISIBLE.sub("", str(value)).strip()


def _find_header(rows: Iterable[Sequence[str]]) -> tuple[int, int, int]:
    """Of the likeliest header: how many of our columns it names, its cells, and its place."""
    scores = [
        (count_known(row), sum(bool(cell.strip()) for cell in row), place)
        for place, row in enumerate(islice(rows, _HEADER_WITHIN))
    ]
    return max(scores, key=lambda score: score[:2], default=(0, 0, 0))


def _under_header(path: Path, rows: Iterator[list[str]], place: int) -> Table:
    header = next(islice(rows, place, None), [])
    if not any(header):
        raise InputError(f"{path.name} is empty. It needs a header and one row for each case.")
    body, cells = [], 0
    for number, row in enumerate(rows, place + 2):
        if any(row) and row != header:  # sheets pasted together repeat the header
            body.append((number, row))
            cells += max(len(row), len(header))
            check_limit(path, len(body), MAX_ROWS, "rows or more")
            check_limit(path, cells, MAX_CELLS, "cells or more")
    return Table(header, body)


def _text_table(path: Path) -> Table:
    readings = from_bytes(path.read_bytes(), cp_isolation=_ENCODINGS, threshold=10)
    # Nearly any bytes pass for Windows text, so that reading comes last.
    text = str(min(readings, key=lambda reading: reading.encoding == "cp1252", default="\0"))
    if "\0" in text:
        raise InputError(f"{path.name} is not text that can be read. Save it as CSV UTF-8 or xlsx.")
    lines = io.StringIO(_INVISIBLE.sub("", text), newline="").readlines()
    headers = {
        mark: _find_header(csv.reader(lines[:_HEADER_WITHIN], delimiter=mark)) for mark in ",;\t|"
    }
    separator = max(headers, key=lambda mark: headers[mark][:2])
    table = _under_header(path, _split(path, lines, separator), headers[separator][2])
    return Table(table.header, table.rows, decimal_comma=separator == ";")


def _split(path: Path, lines: Sequence[str], separator: str) -> Iterator[list[str]]:
    parse = partial(csv.reader, delimiter=separator, skipinitialspace=True)
    reader, start, number = parse(lines), 0, 1
    try:
        for row in reader:
            if reader.line_num > start + 1:  # a note over several lines, or swallowed rows
                next(parse(lines[start : reader.line_num], strict=True))
            start, number = reader.line_num, number + 1
            yield [unguard(cell.strip()) for cell in row]
    except csv.Error as error:
        raise InputError(
            f"Row {number} of {path.name} has a stray quotation mark ({error}). "
            'Close it, or write one inside a quoted cell twice: "".'
        ) from error


def _workbook_table(path: Path) -> Table:
    from openpyxl import load_workbook

    with zipfile.ZipFile(path) as archive:
        unpacked = sum(member.file_size for member in archive.infolist())
    check_limit(path, unpacked, MAX_TEXT_BYTES, "bytes when unpacked")
    content = io.BytesIO(path.read_bytes())
    book = load_workbook(content, data_only=True, read_only=True)
    typed = load_workbook(content, read_only=True)
    headers = {
        sheet.title: _find_header(_worksheet_rows(sheet, typed[sheet.title]))
        for sheet in book.worksheets
        if sheet.sheet_state == "visible"
    }
    best = max(headers, key=lambda title: headers[title][:2])
    rivals = [title for title in headers if headers[title][0] == headers[best][0] > 0]
    if len(rivals) > 1:
        raise InputError(
            f"{path.name} has several worksheets that could be the cohort: {', '.join(rivals)}. "
            "Hide the others, or save the right one on its own."
        )
    rows = _fill_merged(_worksheet_rows(book[best], typed[best]), _merged_cells(book[best]))
    return _under_header(path, rows, headers[best][2])


def _worksheet_rows(values: Any, typed: Any) -> Iterator[list[str]]:
    """A formula gives its saved result, or its own text if no spreadsheet ever ran it."""
    for sheet in (values, typed):
        sheet.reset_dimensions()  # the stated size is often wrong
    for cells, entries in zip(values.iter_rows(), typed.iter_rows(), strict=True):
        yield [
            _text(entry.value) if cell.value is None and cell.data_type == "n" else _displayed(cell)
            for cell, entry in zip(cells, entries, strict=True)
        ]


def _displayed(cell: Any) -> str:
    """The number 7 in the format 000 is patient 007."""
    text = _text(cell.value)
    padded = cell.data_type == "n" and re.fullmatch("00+", cell.number_format or "")
    return text.zfill(len(cell.number_format)) if padded and text.isdigit() else text


def _merged_cells(sheet: Any) -> dict[int, list[tuple[int, int]]]:
    """Cells merged downwards, by first row: their column from 0, and their last row."""
    from openpyxl.utils import range_boundaries

    # The streaming reader skips merges, and the other one allocates every merged cell.
    with sheet._get_source() as source:
        ranges = re.findall(rb'<(?:\w+:)?mergeCell ref="([A-Z]+\d+:[A-Z]+\d+)"', source.read())
    merged: dict[int, list[tuple[int, int]]] = {}
    for text in ranges:
        left, top, _, bottom = range_boundaries(text.decode())
        merged.setdefault(top, []).append((left - 1, bottom))
    return merged


def _fill_merged(
    rows: Iterable[list[str]], merged: dict[int, list[tuple[int, int]]]
) -> Iterator[list[str]]:
    """A patient or label merged over several rows belongs to each of them."""
    carried: dict[int, tuple[str, int]] = {}
    for number, row in enumerate(rows, 1):
        for column, (text, last) in carried.items():
            if number <= last and any(row):
                row += [""] * (column + 1 - len(row))
                row[column] = text
        for column, last in merged.get(number, []):
            if column < len(row):
                carried[column] = row[column], last
        yield row
