"""The grey level run length family."""

from collections.abc import Iterator

import numpy as np

from hepatex.core.arrays import Array, Floats, Ints
from hepatex.core.jit import kernel
from hepatex.features.radiomics.flat_mask import whole_lanes
from hepatex.features.radiomics.grid import LevelGrid
from hepatex.features.radiomics.matrix import Matrix
from hepatex.features.radiomics.pairs import count_spans

RUN_MEASURES = (
    *("sre", "lre", "lgre", "hgre", "srlge", "srhge", "lrlge", "lrhge", "glnu", "glnu_norm"),
    *("rlnu", "rlnu_norm", "r_perc", "gl_var", "rl_var", "rl_entr"),
)


def run_matrices(grid: LevelGrid) -> Iterator[Matrix]:
    """One for each direction.

    No run is followed to its end, which would be a coin toss at every voxel. Each voxel learns
    its place in its run instead: as many voxels are in place n as runs are at least n long.
    """
    kept = grid.kept
    places = kept.blank(np.uint16)
    for step in kept.steps:
        _number_runs(grid.levels, kept.spans, step, places)
        at_least = grid.counters(max(kept.mask.shape))
        count_spans(places, grid.levels, kept.spans, at_least)
        yield Matrix.with_rows_from_one(_exactly(at_least), kept.count)


@kernel
def _number_runs(levels: Array, spans: Ints, step: int, places: Array) -> None:
    for span in range(len(spans)):
        start, stop = spans[span, 0], spans[span, 1]
        here, before = levels[start:], levels[start - step :]
        place, place_before = places[start:], places[start - step :]
        if step == 1:  # each depends on the last, so keep it in a register
            running = 0
            for x in range(stop - start):
                place[x] = running = running * (here[x] == before[x]) + 1
        else:
            for x in range(whole_lanes(stop - start)):
                place[x] = place_before[x] * np.uint16(here[x] == before[x]) + 1


@kernel
def _exactly(at_least: Ints) -> Floats:
    longest = 1
    while at_least[longest + 1].sum():
        longest += 1
    cells = np.empty((longest, at_least.shape[1] - 1))
    for row in range(longest):
        for column in range(cells.shape[1]):
            cells[row, column] = at_least[row + 1, column + 1] - at_least[row + 2, column + 1]
    return cells
