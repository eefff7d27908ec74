"""A sheet of any kind as rows of text under a header."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, time
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hepatex.core.errors import InputError
from hepatex.io.limits import MAX_CELLS, MAX_ROWS, check_limit
from hepatex.io.sheet_columns import count_known

if TYPE_CHECKING:
    import pandas as pd

HEADER_WITHIN = 30  # rows, to leave room for a title and notes
INVISIBLE = re.compile("[\ufeff\u200b\u200e\u200f\u202a\u202c\x1a]")


@dataclass(frozen=True)
class Table:
    header: list[str]
    rows: list[tuple[int, list[str]]]  # each with its number in a spreadsheet; none is empty
    decimal_comma: bool = False


def frame_table(frame: "pd.DataFrame") -> Table:
    check_limit("The table", len(frame), MAX_ROWS, "rows")
    if any(name and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    values = frame.astype(object).where(frame.notna(), None).to_numpy().tolist()
    rows = [(number, [cell_text(value) for value in row]) for number, row in enumerate(values, 2)]
    return Table([cell_text(name) for name in frame.columns], [row for row in rows if any(row[1])])


def cell_text(value: Any) -> str:
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e16:
        value = int(value)
    elif isinstance(value, datetime) and value.time() == time():
        value = value.date()
    return "" if value is None else INVISIBLE.sub("", str(value)).strip()


def find_header(rows: Iterable[Sequence[str]]) -> tuple[int, int, int]:
    """Of the likeliest header: how many of our columns it names, its cells, and its place."""
    scores = [
        (count_known(row), sum(bool(cell.strip()) for cell in row), place)
        for place, row in enumerate(islice(rows, HEADER_WITHIN))
    ]
    return max(scores, key=lambda score: score[:2], default=(0, 0, 0))


def under_header(path: Path, rows: Iterator[list[str]], place: int) -> Table:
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
