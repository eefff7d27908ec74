"""How many rows 9-NN gets right with their patient left out, for many masks of columns at once.

Masks are visited so that each is much like the last, and distances are updated by the columns that
changed. The arithmetic is in whole numbers, so neither that order nor the size of the blocks can
change a count. Queries are handled in strips of sixteen, one a lane.
"""

from math import isqrt
from typing import NamedTuple

import numpy as np

from hepatex.core.arrays import Array, Floats, Ints, Mask
from hepatex.core.jit import kernel
from hepatex.learn.fusion.lanes import (
    WIDTH,
    Lanes,
    aligned_table,
    dot_halves,
    join_halves,
    larger,
    load,
    repeat,
    smaller,
    store,
    transpose,
)

NEIGHBOURS = 9
# Five of nine votes win outright, so only each class's five nearest rows can matter.
MAJORITY = 5
FINEST_STEPS = 2048
# A query ranks a row by |row|^2 - 2 query.row, which stays within +-BIAS. Adding BIAS for the
# query's own patient and -BIAS for the others leaves exactly the rows that may vote below 0.
BIAS = 2**30
BLOCK_BYTES = 2**22  # of distances held at one time

# Steps of the main kernel need no entry point for Python, which shortens compilation.
step_kernel = kernel(no_cpython_wrapper=True, no_cfunc_wrapper=True)


class _Rows(NamedTuple):
    """The table, sorted by class and padded to whole strips with rows of no class."""

    columns: Array  # (columns + 1, rows); the last is zeros, to complete an odd number of changes
    patients: Array
    labels: Array
    class_starts: Array


class _Workspace(NamedTuple):
    cross: Array  # (strips, rows, WIDTH): the bias - 2 query.row
    norms: Array  # (1, rows): |row|^2
    changed: Array  # which columns joined or left the mask
    row_pairs: Array  # those columns, two to an int32
    query_pairs: Array  # the same for the block's queries, times -2 if joining and 2 if leaving
    nearest: Array  # (classes * MAJORITY, WIDTH)


def grid_steps(columns: int) -> int:
    """Into how many steps [0, 1] is cut: fewer beyond 255 columns, so that sums fit 32 bits."""
    return min(FINEST_STEPS, isqrt((BIAS - 1) // columns))


class NeighbourHits:
    """Counts hits on a table scaled to [0, 1]. Ties go to the lower label, as in `KNN`."""

    def __init__(self, scaled: Floats, labels: Ints, patients: Ints) -> None:
        count, columns = scaled.shape
        padded = count + -count % WIDTH
        by_class = np.argsort(labels, kind="stable")
        grid = aligned_table(columns + 1, padded)
        grid[:columns, :count] = np.rint(scaled[by_class].T * grid_steps(columns))
        tags = np.full((2, 1, padded), -1, dtype=np.int32)
        tags[:, 0, :count] = patients[by_class], labels[by_class]
        class_sizes = np.bincount(labels)
        self.rows = _Rows(grid, tags[0], tags[1], np.append(0, class_sizes.cumsum()))

        strips = min(padded // WIDTH, max(1, BLOCK_BYTES // (4 * WIDTH * padded)))
        pairs = (columns + 1) // 2
        self.workspace = _Workspace(
            cross=aligned_table(strips * padded, WIDTH).reshape(strips, padded, WIDTH),
            norms=aligned_table(1, padded),
            changed=np.zeros(columns + 1, dtype=np.int64),
            row_pairs=aligned_table(pairs, padded),
            query_pairs=aligned_table(pairs, strips * WIDTH),
            nearest=aligned_table(len(class_sizes) * MAJORITY, WIDTH),
        )

    def __call__(self, masks: Mask) -> Ints:
        # The route starts from the empty mask, and no mask on it holds the spare column.
        route = np.zeros((len(masks) + 1, masks.shape[1] + 1), dtype=bool)
        route[1:, :-1] = masks
        order = _nearest_first(route)
        hits = np.zeros((len(route), WIDTH), dtype=np.int32)
        block = len(self.workspace.cross) * WIDTH
        for first in range(0, self.rows.columns.shape[1], block):
            self.workspace.norms[:] = 0
            _walk(route, order, first, self.rows, self.workspace, hits)
        totals: Ints = hits[1:].sum(axis=1)
        return totals


def _nearest_first(route: Mask) -> Ints:
    """An order that begins at mask 0 and always moves to the most similar mask not yet visited."""
    padded = np.zeros((len(route), route.shape[1] + -route.shape[1] % 64), dtype=bool)
    padded[:, : route.shape[1]] = route
    order = np.arange(len(route))
    _order_greedily(np.packbits(padded, axis=1).view(np.int64), order)
    return order


@kernel
def _order_greedily(words: Array, order: Array) -> None:
    for done in range(1, len(order)):
        choice, fewest = done, BIAS
        for candidate in range(done, len(order)):
            differences = 0
            for word in range(words.shape[1]):
                bits = words[order[done - 1], word] ^ words[order[candidate], word]
                while bits:
                    bits &= bits - 1
                    differences += 1
            if differences < fewest:
                choice, fewest = candidate, differences
        order[done], order[choice] = order[choice], order[done]


@kernel
def _walk(route: Mask, order: Ints, first: int, rows: _Rows, work: _Workspace, hits: Array) -> None:
    """Add each mask's hits among the block of queries that starts at row `first`."""
    strips = min(len(work.cross), (rows.columns.shape[1] - first) // WIDTH)
    for strip in range(strips):
        _leave_patients_out(work.cross[strip], rows.patients, first + strip * WIDTH)
    for stop in range(1, len(order)):
        mask = order[stop]
        pairs = _pair_changes(route[order[stop - 1]], route[mask], first, strips, rows, work)
        for strip in range(strips):
            cross, query = work.cross[strip], strip * WIDTH
            changes = work.row_pairs, work.query_pairs, pairs, query
            _apply_changes(cross, 0, first, *changes)
            for earlier in range(strip):  # the table is symmetric, and these are up to date
                transpose(work.cross[earlier], first + query, cross, first + earlier * WIDTH)
            _apply_changes(cross, first + query, len(cross), *changes)
            _find_nearest(cross, work.norms, rows.class_starts, work.nearest)
            truth = load(rows.labels, 0, first + query)
            store(hits, mask, 0, load(hits, mask, 0) + (_elect(work.nearest) == truth))


@step_kernel
def _leave_patients_out(cross: Array, patients: Array, first: int) -> None:
    for row in range(len(cross)):
        for lane in range(WIDTH):
            cross[row, lane] = BIAS if patients[0, row] == patients[0, first + lane] else -BIAS


@step_kernel
def _pair_changes(
    before: Mask, after: Mask, first: int, strips: int, rows: _Rows, work: _Workspace
) -> int:
    """Lay out the columns that changed in pairs, update the norms, and count the pairs."""
    changes = 0
    for column in range(len(after)):
        work.changed[changes] = column  # ends on the spare column, which never changes
        changes += before[column] != after[column]
    pairs = (changes + 1) // 2
    for pair in range(pairs):
        one, other = work.changed[2 * pair], work.changed[2 * pair + 1]
        sign, other_sign = repeat(2 * after[one] - 1), repeat(2 * after[other] - 1)
        for row in range(0, rows.columns.shape[1], WIDTH):
            low, high = load(rows.columns, one, row), load(rows.columns, other, row)
            store(work.row_pairs, pair, row, join_halves(low, high))
            growth = sign * low * low + other_sign * high * high
            store(work.norms, 0, row, load(work.norms, 0, row) + growth)
        for query in range(0, strips * WIDTH, WIDTH):
            low = load(rows.columns, one, first + query) * sign * repeat(-2)
            high = load(rows.columns, other, first + query) * other_sign * repeat(-2)
            store(work.query_pairs, pair, query, join_halves(low, high))
    return pairs


@step_kernel
def _apply_changes(
    cross: Array,
    start: int,
    stop: int,
    row_pairs: Array,
    query_pairs: Array,
    pairs: int,
    query: int,
) -> None:
    """Update rows `start` to `stop` of a strip, four at a time so that sums stay in registers."""
    # Here and below, max(0, ...) shows the compiler that no index counts from the end.
    for tile in range(max(0, start) // 4, stop // 4):
        row = 4 * tile
        a, b = load(cross, row, 0), load(cross, row + 1, 0)
        c, d = load(cross, row + 2, 0), load(cross, row + 3, 0)
        for pair in range(pairs):
            queries = load(query_pairs, pair, query)
            a = a + dot_halves(queries, repeat(row_pairs[pair, row]))
            b = b + dot_halves(queries, repeat(row_pairs[pair, row + 1]))
            c = c + dot_halves(queries, repeat(row_pairs[pair, row + 2]))
            d = d + dot_halves(queries, repeat(row_pairs[pair, row + 3]))
        store(cross, row, 0, a)
        store(cross, row + 1, 0, b)
        store(cross, row + 2, 0, c)
        store(cross, row + 3, 0, d)


@step_kernel
def _find_nearest(cross: Array, norms: Array, class_starts: Array, nearest: Array) -> None:
    """Each class's five lowest ranks, by branch-free insertion. 0 marks an empty place."""
    for label in range(len(class_starts) - 1):
        a = b = c = d = e = repeat(0)
        for row in range(max(0, class_starts[label]), class_starts[label + 1]):
            new = load(cross, row, 0) + repeat(norms[0, row])
            e = smaller(e, larger(d, new))
            d = smaller(d, larger(c, new))
            c = smaller(c, larger(b, new))
            b = smaller(b, larger(a, new))
            a = smaller(a, new)
        for place, rank in enumerate((a, b, c, d, e)):
            store(nearest, label * MAJORITY + place, 0, rank)


@step_kernel
def _elect(nearest: Array) -> Lanes:
    """The class with the most of the nine nearest rows, or -2 where no row may vote."""
    classes = len(nearest) // MAJORITY
    winner, most = repeat(-2), repeat(0)
    for label in range(classes):
        votes = repeat(0)
        for place in range(MAJORITY):
            rank = load(nearest, label * MAJORITY + place, 0)
            ahead = repeat(place)
            for rival in range(label * MAJORITY):  # a lower label wins a tie
                ahead = ahead + (load(nearest, rival, 0) < rank + repeat(1))
            for rival in range((label + 1) * MAJORITY, len(nearest)):
                ahead = ahead + (load(nearest, rival, 0) < rank)
            votes = votes + ((ahead < repeat(NEIGHBOURS)) & (rank < repeat(0)))
        # Labels rise, so the last class to take the lead is the largest.
        winner = larger(winner, repeat(-2) + (most < votes) * repeat(label + 2))
        most = larger(most, votes)
    return winner
