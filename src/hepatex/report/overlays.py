"""Pages of regions drawn on their scans, to look through before a study."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from hepatex.core.cohort import Case
from hepatex.core.description import Needs
from hepatex.core.errors import Problem
from hepatex.imaging.preview import paint, preview
from hepatex.io.atomic import replacing
from hepatex.report.pages import fill, picture_address
from hepatex.study.intake import Intake
from hepatex.study.survey import batches, read_again
from hepatex.study.workshop import Workshop

TILE_SIDE = 216
TILES_A_PAGE = 400
MARGIN = 0.2


@dataclass(frozen=True)
class Tile:
    case: Case
    address: str
    position: str


def write_overlays(
    intake: Intake, remarks: Sequence[Problem], needs: Needs, folder: Path, workshop: Workshop
) -> Path:
    """Return the first page."""
    calls = [partial(_tiles, cases, needs) for cases in batches(intake.cases)]
    drawn = (tile for batch in workshop.do("Drawing overlays", calls) for tile in batch)
    tiles = sorted(drawn, key=lambda tile: tile.case.row)
    notes = defaultdict(list)
    for remark in remarks:
        notes[remark.row].append(remark.message)
    starts = range(0, max(len(tiles), 1), TILES_A_PAGE)
    pages = ["overlays.html"] + [f"overlays-{number}.html" for number in range(2, len(starts) + 1)]
    for page, start in zip(pages, starts, strict=True):
        text = fill(
            "overlays.html",
            tiles=tiles[start : start + TILES_A_PAGE],
            notes=notes,
            problems=[] if start else intake.left_out,
            page=page,
            pages=pages,
            simulated=intake.cohort.simulated,
        )
        with replacing(folder / page) as draft:
            draft.write_text(text, encoding="utf-8")
    return folder / pages[0]


def _tiles(cases: Sequence[Case], needs: Needs) -> list[Tile]:
    tiles = []
    for case, region in zip(cases, read_again(cases, needs), strict=True):
        picture = paint(preview(region, case.name, margin=MARGIN), TILE_SIDE)
        tiles.append(Tile(case, picture_address(picture), region.position_text))
    return tiles
