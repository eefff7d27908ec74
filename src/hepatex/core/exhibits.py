"""Tables and figures as plain data. Recipes make them and the report draws them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

from hepatex.core.arrays import Array


@dataclass(frozen=True, kw_only=True, eq=False)
class Titled:
    title: str
    caption: str = ""


@dataclass(frozen=True, kw_only=True, eq=False)
class Table(Titled):
    columns: Sequence[str]
    rows: Sequence[Sequence[str | int | float | None]]


@dataclass(frozen=True, kw_only=True, eq=False)
class Lines(Titled):
    x_label: str
    y_label: str
    series: Mapping[str, tuple[Array, Array]]
    guides: Mapping[str, tuple[Array, Array]] = field(default_factory=dict)  # thin and grey
    log_x: bool = False
    y_limits: tuple[float, float] | None = None


@dataclass(frozen=True, kw_only=True, eq=False)
class Bars(Titled):
    value_label: str
    values: Mapping[str, float]


@dataclass(frozen=True, kw_only=True, eq=False)
class Picture:
    """Part of a region, never a whole frame: frames often carry burnt-in names."""

    label: str
    pixels: Array  # (rows, columns); NaN is drawn black
    limits: tuple[float, float] | None = None  # black and white; by default the pixels' range
    heat: Array | None = None  # 0 to 1, laid over the pixels
    outline: Array | None = None  # a mask whose edge is drawn
    boxes: Sequence[tuple[float, float, float, float]] = ()  # row, column, height, width


@dataclass(frozen=True, kw_only=True, eq=False)
class Gallery(Titled):
    rows: Sequence[Sequence[Picture]]


Exhibit: TypeAlias = Table | Lines | Bars | Gallery
