"""The sheet of a simulated cohort."""

import csv
from collections.abc import Sequence
from pathlib import Path
from typing import TypeAlias

Row: TypeAlias = dict[str, str | int]


def write_sheet(folder: Path, rows: Sequence[Row]) -> Path:
    """Write `cohort.csv` with every row marked as simulated, and return its path."""
    sheet = folder / "cohort.csv"
    with sheet.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, [*rows[0], "simulated"])
        writer.writeheader()
        writer.writerows(row | {"simulated": "yes"} for row in rows)
    return sheet
