"""Co-occurrence counts of one block in four directions at distances 1 and 2.

Three pixels hold three pairs. With few levels it pays to count a pixel against two neighbours
packed into one number, and then to sum each pixel out: three passes give all eight matrices.
"""

import numpy as np

from hepatex.core.arrays import Array
from hepatex.core.jit import kernel
from hepatex.features.cooccurrence import PLANE_OFFSETS, count_line, count_pairs

DISTANCES = (1, 2)
STEPS = np.array([(0, d * rows, d * columns) for d in DISTANCES for rows, columns in PLANE_OFFSETS])
MARGIN = max(DISTANCES)
BASE = 17  # packing takes levels 1 to 16, and 0 for outside the block

# The (row, column) of a pixel's two neighbours; then which of STEPS joins the pixel and the first,
# the pixel and the second, and the two neighbours. The last is needed from two triples only.
SPARE = len(STEPS)
TRIPLES = np.array([(0, 1, 1, 0, 0, 2, 1), (0, 2, 2, 0, 4, 6, 5), (1, 1, 2, 2, 3, 7, SPARE)])


@kernel
def block_pairs(block: Array, levels: int) -> Array:
    """Counts for each of STEPS, indexed by level. Add a matrix to its transpose for symmetry."""
    if levels < BASE:
        return _count_triples(block)
    counts = np.zeros((len(STEPS), levels + 1, levels + 1), np.int32)
    for step in range(len(STEPS)):
        count_pairs(block.reshape((1, *block.shape)), STEPS[step].copy(), counts[step], None)
    return counts


@kernel
def _count_triples(block: Array) -> Array:
    height, width = block.shape
    padded, runs = _pad(block)
    codes = np.empty(height * (width + MARGIN), np.uint16)
    counts = np.zeros((SPARE + 1, BASE, BASE), np.int32)
    for triple in TRIPLES:
        firsts = padded[triple[0] * (width + MARGIN) + triple[1] :]
        seconds = padded[triple[2] * (width + MARGIN) + triple[3] :]
        for at in range(len(codes)):
            codes[at] = firsts[at] * BASE + seconds[at]
        table = np.zeros((BASE, BASE * BASE), np.int32)
        for row in range(height):
            start, end = runs[row, 0], runs[row, 1]
            count_line(padded[start:end], codes[start:end], table, None, 0)
        _sum_out(table, counts[triple[4]], counts[triple[5]], counts[triple[6]])

    for step in range(len(STEPS)):
        pairs = (height - abs(STEPS[step, 1])) * (width - abs(STEPS[step, 2]))
        counts[step, 1, 1] += pairs - counts[step, 1:, 1:].sum()  # those skipped as blank
    return counts[:SPARE]


@kernel
def _pad(block: Array) -> tuple[Array, Array]:
    """The block as one line, with 0 to its right and below, and a (start, end) for each row.

    Triples that begin outside those runs hold nothing but blank, so they need no visit.
    """
    height, width = block.shape
    stride = width + MARGIN
    padded = np.zeros((height + MARGIN + 1) * stride, np.uint16)
    runs = np.empty((height, 2), np.int64)
    for row in range(height):
        line, first, end = padded[row * stride :], np.int32(width), np.int32(0)
        for column in range(width):
            level = line[column] = block[row, column]
            first = min(first, np.int32(column if level > 1 else width))
            end = max(end, np.int32(column + 1 if level > 1 else 0))
        runs[row, 0], runs[row, 1] = first, end
    for row in range(height):
        first, end = runs[row, 0], runs[row, 1]
        for below in range(row + 1, min(row + MARGIN + 1, height)):
            first, end = min(first, runs[below, 0]), max(end, runs[below, 1])
        runs[row, 0], runs[row, 1] = row * stride + max(first - MARGIN, 0), row * stride + end
    return padded, runs


@kernel
def _sum_out(table: Array, with_first: Array, with_second: Array, between: Array) -> None:
    """Rows of `table` are a pixel's level and columns its packed neighbours."""
    joint = between.reshape(-1)
    for pixel in range(1, BASE):
        cells = table[pixel]
        for code in range(BASE * BASE):
            joint[code] += cells[code]
        for level in range(1, BASE):
            as_first = as_second = np.int32(0)
            for other in range(BASE):
                as_first += cells[np.uint64(level * BASE + other)]
                as_second += cells[np.uint64(other * BASE + level)]
            with_first[pixel, level], with_second[pixel, level] = as_first, as_second
