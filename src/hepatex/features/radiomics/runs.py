"""The grey level run length family."""

from collections.abc import Iterator

import numpy as np

from hepatex.core.arrays import Array, Floats, Ints
from hepatex.core.jit import inner_kernel, kernel
from hepatex.features.radiomics.flat_mask import LANES, whole_lanes
from hepatex.features.radiomics.grid import LevelGrid
from hepatex.features.radiomics.matrix import Matrices, in_batches

RUN_MEASURES = (
    *("sre", "lre", "lgre", "hgre", "srlge", "srhge", "lrlge", "lrhge", "glnu", "glnu_norm"),
    *("rlnu", "rlnu_norm", "r_perc", "gl_var", "rl_var", "rl_entr"),
)


def run_matrices(grid: LevelGrid) -> Iterator[Matrices]:
    """No run is followed to its end, which would be a coin toss at every voxel.

    Each voxel learns its place in its run instead: as many are in place n as runs reach length n.
    """
    kept, columns = grid.kept, grid.level_count + 1
    rows = max(kept.mask.shape)
    places = kept.blank(np.uint16)
    for steps in in_batches(kept.steps, rows * columns):
        reaching = np.zeros((len(steps), rows, columns), np.int32)
        _count_places(grid.levels, kept.spans, kept.lines, steps, places, reaching)
        yield Matrices.with_sizes_from_one(_of_exact_length(reaching), kept.count)


@kernel
def _count_places(
    levels: Array, spans: Ints, lines: Ints, steps: Ints, places: Array, counts: Ints
) -> None:
    cells = np.empty(lines[:, 2].max() + LANES, np.uint32)
    columns = np.uint16(counts.shape[2])
    for direction in range(len(steps)):
        flat_counts = counts[direction].ravel()
        for first, last, length in lines:
            _number_runs(levels, spans[first:last], steps[direction], places, columns, cells)
            for index in range(length):
                flat_counts[cells[index]] += 1


@inner_kernel
def _number_runs(
    levels: Array, spans: Ints, step: int, places: Array, columns: np.uint16, cells: Array
) -> None:
    """Count places from 0, and line up each voxel's cell in the table of places by levels."""
    filled = 0
    for span in range(len(spans)):
        start, length = spans[span, 0], spans[span, 1] - spans[span, 0]
        here, before, cell = levels[start:], levels[start - step :], cells[filled:]
        if step == 1:  # each place depends on the last, so it stays in a register
            place = 0
            for x in range(length):
                place = (place + 1) * (here[x] == before[x])
                cell[x] = place * columns + here[x]
        else:
            own, earlier = places[start:], places[start - step :]
            for x in range(whole_lanes(length)):
                own[x] = (earlier[x] + 1) * np.uint16(here[x] == before[x])
            for x in range(whole_lanes(length)):
                cell[x] = own[x] * columns + here[x]
        filled += length


def _of_exact_length(reaching: Ints) -> Floats:
    longest = np.count_nonzero(np.any(reaching.any(axis=0), axis=1))
    cells: Floats = np.subtract(
        reaching[:, :longest, 1:], reaching[:, 1 : longest + 1, 1:], dtype=float
    )
    return cells
