"""The cohort in an xlsx workbook, as a spreadsheet shows it."""

import io
import re
import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from openpyxl import load_workbook
from openpyxl.reader.excel import ExcelReader
from openpyxl.utils import range_boundaries

from hepatex.core.errors import InputError
from hepatex.io.limits import MAX_TEXT_BYTES, check_limit
from hepatex.io.sheet_cells import Table, cell_text, find_header, under_header

_MERGE = re.compile(rb'<(?:\w+:)?mergeCell ref="([A-Z]+\d+:[A-Z]+\d+)"')


def workbook_table(path: Path) -> Table:
    with zipfile.ZipFile(path) as archive:
        unpacked = sum(member.file_size for member in archive.infolist())
    check_limit(path, unpacked, MAX_TEXT_BYTES, "bytes when unpacked")
    content = io.BytesIO(path.read_bytes())
    book = load_workbook(content, data_only=True, read_only=True)
    typed = load_workbook(content, read_only=True)
    headers = {
        sheet.title: find_header(_worksheet_rows(sheet, typed[sheet.title]))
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
    rows = _fill_merged(_worksheet_rows(book[best], typed[best]), _merged_cells(content, best))
    return under_header(path, rows, headers[best][2])


def _worksheet_rows(values: Any, typed: Any) -> Iterator[list[str]]:
    """A formula gives its saved result, or its own text if no spreadsheet ever ran it."""
    for sheet in (values, typed):
        sheet.reset_dimensions()  # the stated size is often wrong
    for cells, entries in zip(values.iter_rows(), typed.iter_rows(), strict=True):
        yield [
            cell_text(entry.value)
            if cell.value is None and cell.data_type == "n"
            else _displayed(cell)
            for cell, entry in zip(cells, entries, strict=True)
        ]


def _displayed(cell: Any) -> str:
    """The number 7 in the format 000 is patient 007."""
    text = cell_text(cell.value)
    padded = cell.data_type == "n" and re.fullmatch("00+", cell.number_format or "")
    return text.zfill(len(cell.number_format)) if padded and text.isdigit() else text


def _merged_cells(content: io.BytesIO, title: str) -> dict[int, list[tuple[int, int]]]:
    """Cells merged downwards, by first row: their column from 0, and their last row."""
    # The streaming reader skips merges, and the other one allocates every merged cell.
    reader = ExcelReader(content, read_only=True)
    reader.read_manifest()
    reader.read_workbook()
    parts = {sheet.name: link.target for sheet, link in reader.parser.find_sheets()}
    merged: dict[int, list[tuple[int, int]]] = {}
    for text in _MERGE.findall(reader.archive.read(parts[title])):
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
