"""The grey level co-occurrence family: symmetric, at distance 1."""

from collections.abc import Iterator

import numpy as np

from hepatex.core.arrays import Array, Floats, Ints
from hepatex.core.jit import kernel
from hepatex.features.cooccurrence import count_line
from hepatex.features.radiomics.flat_mask import LANES, whole_lanes
from hepatex.features.radiomics.grid import LevelGrid
from hepatex.features.radiomics.matrix import Matrices, entropy, in_batches, mean_and_variance

PAIR_MEASURES = (
    *("joint_max", "joint_avg", "joint_var", "joint_entr", "diff_avg", "diff_var", "diff_entr"),
    *("sum_avg", "sum_var", "sum_entr", "energy", "contrast", "dissimilarity", "inv_diff"),
    *("inv_diff_norm", "inv_diff_mom", "inv_diff_mom_norm", "inv_var", "corr", "auto_corr"),
    *("clust_tend", "clust_shade", "clust_prom", "info_corr1", "info_corr2"),
)


def pair_matrices(grid: LevelGrid) -> Iterator[Matrices]:
    """A pair is counted once here; `measure_pairs` adds its mirror image."""
    side = grid.level_count + 1
    for steps in in_batches(grid.kept.steps, side * side):
        counts = np.zeros((len(steps), side, side), np.int32)
        _count_pairs(grid.levels, grid.kept_levels, grid.kept.spans, grid.kept.lines, steps, counts)
        yield Matrices.with_sizes_from_one(counts[:, 1:, 1:].astype(np.float64), grid.kept.count)


@kernel
def _count_pairs(
    levels: Array, kept_levels: Array, spans: Ints, lines: Ints, steps: Ints, counts: Ints
) -> None:
    done = 0
    for first, last, length in lines:
        neighbours = np.empty(length + LANES, np.uint16)
        for direction in range(len(steps)):
            _line_up(levels[steps[direction] :], spans[first:last], neighbours)
            count_line(kept_levels[done : done + length], neighbours, counts[direction], None, 0)
        done += length


@kernel
def _line_up(levels: Array, spans: Ints, line: Array) -> None:
    filled = 0
    for span in range(len(spans)):
        source, length = levels[spans[span, 0] :], spans[span, 1] - spans[span, 0]
        target = line[filled:]
        for x in range(whole_lanes(length)):
            target[x] = source[x]
        filled += length


def measure_pairs(matrices: Matrices) -> list[tuple[float, ...]]:
    """`PAIR_MEASURES` of each matrix with a pair. One level has correlation 1 and information 0."""
    totals = matrices.cells.sum(axis=(1, 2)).tolist()
    return [_measure(cells, n) for cells, n in zip(matrices.cells, totals, strict=True) if n]


@kernel
def _measure(cells: Floats, pairs: float) -> tuple[float, ...]:
    of_level, of_difference, of_sum, largest, energy, joint_entropy = _marginals(cells, pairs)
    mean, variance = mean_and_variance(of_level, np.arange(1.0, len(of_level) + 1))
    difference, difference_variance = mean_and_variance(of_difference, np.arange(0.0, len(cells)))
    contrast = difference_variance + difference**2
    tendency = shade = prominence = 0.0
    for index in range(len(of_sum)):
        deviation = index + 2 - 2 * mean
        tendency += of_sum[index] * deviation**2
        shade += of_sum[index] * deviation**3
        prominence += of_sum[index] * deviation**4
    covariance = (tendency - contrast) / 4
    inverse, inverse_norm, moment, moment_norm, inverse_variance = _inverses(of_difference)
    level_entropy = entropy(of_level)
    information = max(2 * level_entropy - joint_entropy, 0.0)
    return (
        largest,
        mean,
        variance,
        joint_entropy,
        difference,
        difference_variance,
        entropy(of_difference),
        2 * mean,
        tendency,
        entropy(of_sum),
        energy,
        contrast,
        difference,
        inverse,
        inverse_norm,
        moment,
        moment_norm,
        inverse_variance,
        covariance / variance if variance else 1.0,
        covariance + mean * mean,
        tendency,
        shade,
        prominence,
        -information / level_entropy if variance else 0.0,
        np.sqrt(1 - np.exp(-2 * information)),
    )


@kernel
def _marginals(cells: Floats, pairs: float) -> tuple[Floats, Floats, Floats, float, float, float]:
    """Shares of each level, difference and sum; then the largest share, energy and entropy."""
    count = len(cells)
    of_level, of_difference, of_sum = np.zeros(count), np.zeros(count), np.zeros(2 * count)
    largest = energy = joint_entropy = 0.0
    for i in range(count):
        for j in range(i + 1):
            both = (cells[i, j] + cells[j, i] if i != j else cells[i, i]) / pairs
            if both:
                of_level[i] += both / 2
                of_level[j] += both / 2
                of_difference[i - j] += both
                of_sum[i + j] += both
                share = both / 2 if i != j else both
                largest = max(largest, share)
                energy += both * share
                joint_entropy -= both * np.log2(share)
    return of_level, of_difference, of_sum, largest, energy, joint_entropy


@kernel
def _inverses(of_difference: Floats) -> tuple[float, float, float, float, float]:
    plain = normalised = moment = normalised_moment = inverse_variance = 0.0
    for difference in range(len(of_difference)):
        share, relative = of_difference[difference], difference / len(of_difference)
        plain += share / (1 + difference)
        normalised += share / (1 + relative)
        moment += share / (1 + difference**2)
        normalised_moment += share / (1 + relative**2)
        if difference:
            inverse_variance += share / difference**2
    return plain, normalised, moment, normalised_moment, inverse_variance
