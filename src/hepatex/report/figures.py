"""Exhibits drawn as SVG."""

import textwrap
import warnings
from io import StringIO
from itertools import cycle
from typing import Any

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from hepatex.core.exhibits import Bars, Gallery, Lines
from hepatex.imaging.preview import paint
from hepatex.report.pages import fill, picture_address

# Okabe and Ito's colours, which colour-blind readers can tell apart. Dashes differ too.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
DASHES = ("-", "--", "-.", (0, (1, 1)), (0, (5, 1, 1, 1, 1, 1)))
STYLE: dict[Any, Any] = {
    "font.size": 9,
    "font.family": "sans-serif",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "hepatex",
    "text.parse_math": False,
}
FIGURE_INCHES = 4.6
GALLERY_WIDTH, LARGEST_TILE, TILE_GAP, LINE_HEIGHT, LETTER_WIDTH = 920, 220, 10, 14, 6.4


def draw(exhibit: Lines | Bars | Gallery, *, simulated: bool) -> str:
    if isinstance(exhibit, Gallery):
        return _gallery(exhibit, simulated)
    with rc_context(STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # the reader's fonts draw the text, not ours
        figure = _lines(exhibit) if isinstance(exhibit, Lines) else _bars(exhibit)
        if simulated:
            figure.text(0.995, 0.995, "simulated data", ha="right", va="top", color="0.4", size=7)
        svg = StringIO()
        figure.savefig(
            svg, format="svg", metadata=dict.fromkeys(["Date", "Creator", "Format", "Type"])
        )
    return svg.getvalue()


def _canvas(height: float, left: float, bottom: float) -> tuple[Figure, Axes]:
    """Margins in inches. Fixed ones spare the automatic layout's extra drawing passes."""
    figure = Figure(figsize=(FIGURE_INCHES, height))
    width, rise = FIGURE_INCHES - left - 0.2, height - bottom - 0.2
    box = left / FIGURE_INCHES, bottom / height, width / FIGURE_INCHES, rise / height
    return figure, figure.add_axes(box)


def _lines(exhibit: Lines) -> Figure:
    names = [_short(name, 70) for name in (*exhibit.series, *exhibit.guides)]
    columns = 1 if max(map(len, names), default=0) > 28 else 2
    legend_height = 0.19 * -(-len(names) // columns) if len(names) > 1 else 0
    figure, axes = _canvas(3.2 + legend_height, 0.7, 0.55 + legend_height)
    handles = []
    for (x, y), colour, dashes in zip(exhibit.series.values(), cycle(COLOURS), cycle(DASHES)):
        marker = "o" if len(x) <= 12 else None
        handles += axes.plot(x, y, color=colour, linestyle=dashes, marker=marker, markersize=4)
    for (x, y), dashes in zip(exhibit.guides.values(), cycle((":", "--", "-."))):
        handles += axes.plot(x, y, color="0.45", linestyle=dashes, linewidth=0.9, zorder=1)
    axes.set(xlabel=exhibit.x_label, ylabel=exhibit.y_label, ylim=exhibit.y_limits)
    if exhibit.log_x:
        axes.set_xscale("log")
        axes.xaxis.set_major_formatter("{x:g}")
        axes.minorticks_off()
    if legend_height:
        figure.legend(handles, names, loc="lower center", ncols=columns, frameon=False, fontsize=8)
    return figure


def _bars(exhibit: Bars) -> Figure:
    names = [_short(name, 38) for name in exhibit.values]
    left = 0.25 + 0.06 * max(map(len, names), default=0)
    figure, axes = _canvas(0.8 + 0.2 * max(len(names), 2), left, 0.5)
    axes.barh(range(len(names)), list(exhibit.values.values()), color=COLOURS[0])
    axes.set_yticks(range(len(names)), names, fontsize=8)
    axes.set(xlabel=exhibit.value_label, ylim=(max(len(names), 1) - 0.4, -0.6))
    return figure


def _gallery(exhibit: Gallery, simulated: bool) -> str:
    columns = max(map(len, exhibit.rows), default=1)
    side = min(GALLERY_WIDTH // max(columns, 1) - TILE_GAP, LARGEST_TILE)
    tiles, top = [], 0
    for row in filter(None, exhibit.rows):
        painted = [paint(picture, side) for picture in row]
        labels = [textwrap.wrap(each.label, int(side / LETTER_WIDTH), max_lines=4) for each in row]
        height = max(picture.height for picture in painted)
        for column, (picture, lines) in enumerate(zip(painted, labels, strict=True)):
            tiles.append(
                {
                    "x": column * (side + TILE_GAP),
                    "y": top + height - picture.height,
                    "size": picture.size,
                    "address": picture_address(picture),
                    "lines": lines,
                }
            )
        top += height + LINE_HEIGHT * max(map(len, labels)) + TILE_GAP + 4
    return fill(
        "gallery.svg",
        tiles=tiles,
        width=columns * (side + TILE_GAP),
        height=top + LINE_HEIGHT * simulated,
        line_height=LINE_HEIGHT,
        simulated=simulated,
    )


def _short(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[: most - 1]}…"
