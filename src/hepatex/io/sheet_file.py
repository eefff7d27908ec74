"""Opening the sheet's file: CSV, TSV or a workbook."""

import csv
import io
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from charset_normalizer import from_bytes

from hepatex.core.errors import InputError
from hepatex.io.files import first_bytes, reading
from hepatex.io.limits import MAX_TEXT_BYTES, check_limit
from hepatex.io.sheet_cells import HEADER_WITHIN, INVISIBLE, Table, find_header, under_header
from hepatex.io.tables import unguard

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]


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
        if start == b"PK\x03\x04":
            from hepatex.io.sheet_workbook import workbook_table  # openpyxl is slow to import

            return workbook_table(path)
        return _text_table(path)


def _text_table(path: Path) -> Table:
    readings = from_bytes(path.read_bytes(), cp_isolation=_ENCODINGS, threshold=10)
    # Nearly any bytes pass for Windows text, so that reading comes last.
    text = str(min(readings, key=lambda reading: reading.encoding == "cp1252", default="\0"))
    if "\0" in text:
        raise InputError(f"{path.name} is not text that can be read. Save it as CSV UTF-8 or xlsx.")
    lines = io.StringIO(INVISIBLE.sub("", text), newline="").readlines()
    headers = {
        mark: find_header(csv.reader(lines[:HEADER_WITHIN], delimiter=mark)) for mark in ",;\t|"
    }
    separator = max(headers, key=lambda mark: headers[mark][:2])
    table = under_header(path, _split(path, lines, separator), headers[separator][2])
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
