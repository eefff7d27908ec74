"""Texture matrices, and the measures that four of the families share."""

from dataclasses import dataclass

import numpy as np

from hepatex.core.arrays import Floats
from hepatex.core.jit import kernel


@dataclass(frozen=True, eq=False)
class Matrix:
    """Column 0 is grey level 1. Rows are run lengths, zone sizes or the like."""

    cells: Floats
    rows: Floats  # what each row stands for, rising
    voxels: int  # how many were looked at

    def __add__(self, other: "Matrix") -> "Matrix":
        """Merge two matrices."""
        voxels = self.voxels + other.voxels
        if np.array_equal(self.rows, other.rows):
            return Matrix(self.cells + other.cells, self.rows, voxels)
        rows = np.union1d(self.rows, other.rows)
        cells = np.zeros((len(rows), self.cells.shape[1]))
        for part in self, other:
            cells[rows.searchsorted(part.rows)] += part.cells
        return Matrix(cells, rows, voxels)

    @classmethod
    def with_rows_from_one(cls, cells: Floats, voxels: int) -> "Matrix":
        return cls(cells, np.arange(1.0, len(cells) + 1), voxels)


def emphases(matrix: Matrix) -> tuple[float, ...]:
    """Seventeen measures of a matrix of levels by sizes, in the order that the IBSI lists them."""
    return _emphases(matrix.cells, matrix.rows, matrix.voxels)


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
