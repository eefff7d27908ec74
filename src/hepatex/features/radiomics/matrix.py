"""Texture matrices, and the measures that four of the families share."""

from typing import NamedTuple

import numpy as np

from hepatex.core.arrays import Floats, Ints
from hepatex.core.jit import kernel

_STACK_CELLS = 1 << 18


class Matrices(NamedTuple):
    """A stack, one for each of some directions. Column 0 is grey level 1."""

    cells: Floats  # (directions, rows, levels)
    voxels: int  # how many each matrix looked at
    sizes: Floats  # what each row stands for, rising: a run's length, a zone's size or the like

    @classmethod
    def with_sizes_from_one(cls, cells: Floats, voxels: int) -> "Matrices":
        return cls(cells, voxels, np.arange(1.0, cells.shape[1] + 1))

    def merged(self) -> "Matrices":
        """Across directions."""
        voxels = self.voxels * len(self.cells)
        return Matrices(self.cells.sum(axis=0, keepdims=True), voxels, self.sizes)

    def plus(self, other: "Matrices") -> "Matrices":
        sizes = np.union1d(self.sizes, other.sizes)
        cells = np.zeros((len(self.cells), len(sizes), self.cells.shape[2]))
        for part in self, other:
            cells[:, sizes.searchsorted(part.sizes)] += part.cells
        return Matrices(cells, self.voxels + other.voxels, sizes)


def in_batches(steps: Ints, cells_each: int) -> list[Ints]:
    """Usually all directions at once, but fewer when their matrices are large."""
    batch = max(_STACK_CELLS // cells_each, 1)
    return [steps[start : start + batch] for start in range(0, len(steps), batch)]


def emphases(matrices: Matrices) -> list[tuple[float, ...]]:
    """Seventeen measures of each matrix of sizes by levels, in the order of the IBSI manual."""
    return [_emphases(cells, matrices.sizes, matrices.voxels) for cells in matrices.cells]


@kernel
def _emphases(cells: Floats, sizes: Floats, voxels: int) -> tuple[float, ...]:
    of_size, of_level = np.zeros(cells.shape[0]), np.zeros(cells.shape[1])
    small_low = small_high = large_low = large_high = count_logs = squares = 0.0
    for row in range(len(of_size)):
        low = high = 0.0
        for column in range(len(of_level)):
            count = cells[row, column]
            if count:
                of_size[row] += count
                of_level[column] += count
                low += count / (column + 1) ** 2
                high += count * (column + 1) ** 2
                count_logs += count * np.log2(count)
                squares += count * count
        weight = sizes[row] ** 2
        small_low += low / weight
        small_high += high / weight
        large_low += low * weight
        large_high += high * weight

    total = of_size.sum()
    small, large, size_evenness, size_variance = _marginal(of_size, sizes, total)
    low, high, level_evenness, level_variance = _marginal(
        of_level, np.arange(1.0, len(of_level) + 1), total
    )
    return (
        small,
        large,
        low,
        high,
        small_low / total,
        small_high / total,
        large_low / total,
        large_high / total,
        level_evenness * total,
        level_evenness,
        size_evenness * total,
        size_evenness,
        total / voxels,
        level_variance,
        size_variance,
        max(np.log2(total) - count_logs / total, 0.0),
        squares / total**2,
    )


@kernel
def _marginal(counts: Floats, values: Floats, total: float) -> tuple[float, float, float, float]:
    """The means of 1 / value^2 and of value^2, the sum of squared shares, and the variance."""
    low = high = squares = 0.0
    for index in range(len(counts)):
        share = counts[index] / total
        low += share / values[index] ** 2
        high += share * values[index] ** 2
        squares += share * share
    return low, high, squares, mean_and_variance(counts, values)[1]


@kernel
def mean_and_variance(counts: Floats, values: Floats) -> tuple[float, float]:
    total = weighted = squares = 0.0
    for index in range(len(counts)):
        total += counts[index]
        weighted += counts[index] * values[index]
    mean = weighted / total
    for index in range(len(counts)):
        squares += counts[index] * (values[index] - mean) ** 2
    return mean, squares / total


@kernel
def entropy(counts: Floats) -> float:
    """In bits."""
    total, bits = counts.sum(), 0.0
    for count in counts:
        if count:
            bits -= count / total * np.log2(count / total)
    return bits
