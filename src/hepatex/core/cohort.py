"""The cohort sheet in memory."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, TypeAlias

from hepatex.core.errors import Problem

Units: TypeAlias = Literal["HU", "grey"]


@dataclass(frozen=True)
class Square:
    x: int  # first column
    y: int  # first row
    size: int = 64

    @property
    def slices(self) -> tuple[slice, slice]:
        return slice(self.y, self.y + self.size), slice(self.x, self.x + self.size)


@dataclass(frozen=True)
class Case:
    """One row. Coordinates are the file's own and paths are absolute."""

    row: int  # as a spreadsheet numbers it
    name: str
    image: Path | None = None
    patient: str | None = None
    label: str | None = None
    mask: Path | None = None
    mask_label: str | None = None
    square: Square | None = None
    slice: int | None = None
    instance: int | None = None
    series: str | None = None
    centre: str | None = None
    extra: Mapping[str, str] = field(default_factory=dict)  # the other columns, as text
    pixel_units: Units | None = None  # for files that do not say


@dataclass(frozen=True)
class Cohort:
    """The usable rows in the sheet's order, and what is wrong with the others."""

    cases: tuple[Case, ...]
    columns: tuple[str, ...] = ()  # which of hepatex's own columns the sheet has
    extra_columns: tuple[str, ...] = ()
    problems: tuple[Problem, ...] = ()
    source: Path | None = None  # None for a DataFrame
    simulated: bool = False
    decimal_comma: bool = False  # the sheet was saved where 1,5 is one and a half
