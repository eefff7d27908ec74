"""Co-occurrence counts of one block in four directions at distances 1 and 2.

Three pixels hold three pairs. With few levels it pays to count a pixel against two neighbours
packed into one number, and then to sum each pixel out: three passes give all eight matrices.
"""

import numpy as np

from hepatex.core.arrays import Array
from hepatex.core.jit import kernel
from hepatex.features.cooccurrence import PLANE_OFFSETS, count_pairs

DISTANCES = (1, 2)
STEPS = np.array([(0, d * rows, d * columns) for d in DISTANCES for rows, columns in PLANE_OFFSETS])
MARGIN = max(DISTANCES)
BASE = 17  # packing takes levels 1 to 16, and 0 for outside the block
NEXT_PLANE = np.array([1, 0, 0])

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
    stride = width + MARGIN
    padded = np.zeros((height + MARGIN + 1) * stride, np.uint16)
    for row in range(height):
        line = padded[row * stride :]
        for column in range(width):
            line[column] = block[row, column]

    counts = np.zeros((SPARE + 1, BASE, BASE), np.int32)
    planes = np.empty((2, 1, height * stride), np.uint16)
    for triple in TRIPLES:
        first, second = triple[0] * stride + triple[1], triple[2] * stride + triple[3]
        _pack(padded, padded[first:], padded[second:], planes[0, 0], planes[1, 0])
        table = np.zeros((BASE, BASE * BASE), np.int32)
        count_pairs(planes, NEXT_PLANE.copy(), table, None)
        _sum_out(table, counts[triple[4]], counts[triple[5]], counts[triple[6]])

    for step in range(len(STEPS)):
        pairs = (height - abs(STEPS[step, 1])) * (width - abs(STEPS[step, 2]))
        counts[step, 1, 1] += pairs - counts[step, 1:, 1:].sum()  # the blank ones
    return counts[:SPARE]


@kernel
def _pack(pixels: Array, firsts: Array, seconds: Array, anchors: Array, codes: Array) -> None:
    """Blank triples are many, so they are skipped as if outside, and counted by subtraction."""
    for at in range(len(anchors)):
        pixel, first, second = pixels[at], firsts[at], seconds[at]
        anchors[at] = pixel if np.uint16(pixel | first | second) > np.uint16(1) else np.uint16(0)
        codes[at] = first * BASE + second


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
