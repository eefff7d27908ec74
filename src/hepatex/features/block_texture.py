"""The 16 co-occurrence features of a block (Jiang, Zheng, Yi and Zhao, 2013)."""

import numpy as np

from hepatex.core.arrays import Array, Floats, Ints
from hepatex.core.jit import kernel
from hepatex.features.block_pairs import DISTANCES, block_pairs
from hepatex.imaging.liver_square import cut_blocks

MEASURES = ("asm", "entropy", "contrast", "correlation")
NAMES = tuple(
    f"{measure}_{summary}_d{distance}"
    for distance in DISTANCES
    for summary in ("mean", "variance")
    for measure in MEASURES
)
LOGS = np.log(np.arange(2048).clip(1))  # most counts are small, and looking up is faster


def textured_blocks(square: Array, side: int, levels: int) -> tuple[Floats, Ints]:
    """The features and first (row, column) of each block whose ASM is below 1.

    Dropping the others, which are blank or flat, is the paper's first instance optimisation.
    """
    blocks, corners = cut_blocks(square, side)
    features = block_features(blocks, levels)
    textured = features[:, NAMES.index("asm_mean_d1")] < 1
    return features[textured], corners[textured]


def block_features(blocks: Array, levels: int) -> Floats:
    """`NAMES` for each of (blocks, rows, columns) with levels from 1: over the four directions."""
    if not 1 <= blocks.min() <= blocks.max() <= levels:
        raise ValueError(
            f"levels run from {blocks.min()} to {blocks.max()}; expected 1 to {levels}"
        )
    measures = np.empty((len(blocks), 4 * len(DISTANCES), len(MEASURES)))
    _measure_blocks(np.require(blocks, np.uint16, ["C", "W"]), levels, measures)
    directions = measures.reshape(-1, 4, len(MEASURES))
    means = directions.sum(axis=1, keepdims=True) / 4  # `mean` and `var` are slow to call
    variances = np.square(directions - means).sum(axis=1, keepdims=True) / 4
    summaries = np.concatenate([means, variances], axis=1)
    return summaries.reshape(len(blocks), len(NAMES))


@kernel
def _measure_blocks(blocks: Array, levels: int, out: Floats) -> None:
    for block in range(len(blocks)):
        counts = block_pairs(blocks[block], levels)
        for step in range(len(counts)):
            _measure(counts[step], out[block, step])


@kernel
def _measure(counts: Array, out: Floats) -> None:
    """`MEASURES` of the symmetric matrix. Entropy is in nats; a flat block has correlation 1."""
    total = energy = sums = squares = gaps = 0  # whole numbers, so a flat block is exactly flat
    information = 0.0
    for first in range(1, len(counts)):
        for second in range(first, len(counts)):
            count = counts[first, second] + counts[second, first]
            pairs = count if first == second else 2 * count  # with the mirrored cell
            total += pairs
            energy += pairs * count
            information += pairs * (LOGS[count] if count < len(LOGS) else np.log(count))
            sums += pairs * (first + second)
            squares += pairs * (first * first + second * second)
            gaps += pairs * (first - second) ** 2
    contrast = gaps / total
    variance = squares / (2 * total) - (sums / (2 * total)) ** 2
    out[0] = energy / total**2
    out[1] = np.log(total) - information / total
    out[2] = contrast
    out[3] = 1 - contrast / (2 * variance) if variance > 0 else 1.0
