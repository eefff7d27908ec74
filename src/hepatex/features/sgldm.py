"""Haralick's first 13 measures of the spatial grey-level dependence matrix, at 256 levels.

Most of the 65,536 cells are empty, so only the occupied ones are visited.
"""

import numpy as np

from hepatex.core.arrays import Array, Floats, Mask
from hepatex.core.jit import kernel
from hepatex.features.cooccurrence import PLANE_OFFSETS, count_pairs

MEASURES = (
    "asm",
    "contrast",
    "correlation",
    "variance",
    "idm",
    "sum_average",
    "sum_variance",
    "sum_entropy",
    "entropy",
    "difference_variance",
    "difference_entropy",
    "imc1",
    "imc2",
)
SGLDM_NAMES = tuple(f"sgldm_{name}_a{angle:03d}" for name in MEASURES for angle in (0, 45, 90, 135))
LEVELS = 256

_UNDEFINED = (np.nan,) * len(MEASURES)
_STEPS = np.array([(0, *offset) for offset in PLANE_OFFSETS])
_COUNT_LOGS = np.arange(1024) * np.log2(np.maximum(np.arange(1024), 1))


def sgldm(regions: Array, mask: Mask | None = None) -> Floats:
    """The values of `SGLDM_NAMES` for each of (n, H, W) uint8 regions.

    With a mask, only pairs inside it count, and a direction that has none gives NaN.
    """
    levels = np.add(regions, 1, dtype=np.uint16, order="C")
    if mask is not None:
        levels *= mask
    return _sgldm(levels, _STEPS, _COUNT_LOGS).reshape(len(regions), len(SGLDM_NAMES))


@kernel
def _sgldm(levels: Array, steps: Array, logs: Array) -> Array:
    values = np.empty((len(levels), len(MEASURES), len(steps)))
    counts = np.zeros((LEVELS + 1, LEVELS + 1), np.int32)
    occupied = np.empty(LEVELS**2 + 1, np.uint32)
    for region in range(len(levels)):
        for direction in range(len(steps)):
            filled = count_pairs(levels[region : region + 1], steps[direction], counts, occupied)
            for index, value in enumerate(_measures(counts, occupied[:filled], logs)):
                values[region, index, direction] = value
    return values


@kernel
def _measures(counts: Array, occupied: Array, logs: Array) -> tuple[float, ...]:
    """Measure the symmetric matrix, and leave `counts` empty for the next one."""
    of_level, of_difference = np.zeros(LEVELS + 1, np.int64), np.zeros(LEVELS + 1, np.int64)
    of_sum = np.zeros(2 * LEVELS + 1, np.int64)
    squares, log_sum, pairs = 0, 0.0, 0
    for cell in occupied:
        i, j = np.uint16(cell >> 16), np.uint16(cell)
        count = counts[i, j] if i else 0
        counts[i, j] = 0
        of_level[i] += count
        of_level[j] += count
        of_sum[i + j] += count
        of_difference[np.uint16(j - i)] += count
        # Two symmetric cells hold `count` each, or one on the diagonal holds twice that.
        squares += (count * count) << (i == j)
        log_sum += _count_log(count, logs)
        pairs += count
    if not pairs:
        return _UNDEFINED
    entropy = np.log2(2 * pairs) - (log_sum + of_difference[0]) / pairs

    _, variance, level_entropy = _summary(of_level, 2 * pairs, logs)
    sum_average, sum_variance, sum_entropy = _summary(of_sum, pairs, logs)
    mean_difference, difference_variance, difference_entropy = _summary(of_difference, pairs, logs)
    contrast = difference_variance + mean_difference**2
    idm = 0.0
    for difference in range(LEVELS):
        idm += of_difference[difference] / (1 + difference**2)
    correlation, imc1, imc2 = 1.0, 0.0, 0.0
    if variance > 0:
        correlation = 1 - contrast / (2 * variance)
        information = max(2 * level_entropy - entropy, 0.0)
        imc1, imc2 = -information / level_entropy, np.sqrt(1 - np.exp(-2 * information))
    return (
        squares / (2 * pairs**2),
        contrast,
        correlation,
        variance,
        idm / pairs,
        sum_average,
        sum_variance,
        sum_entropy,
        entropy if variance > 0 else 0.0,
        difference_variance,
        difference_entropy,
        imc1,
        imc2,
    )


@kernel
def _summary(histogram: Array, total: int, logs: Array) -> tuple[float, float, float]:
    """The mean, variance and entropy of the values that a histogram counts."""
    first, second, log_sum = 0, 0, 0.0
    for value in range(len(histogram)):
        first += value * histogram[value]
        second += value * value * histogram[value]
        log_sum += _count_log(histogram[value], logs)
    mean = first / total
    return mean, second / total - mean**2, (_count_log(total, logs) - log_sum) / total


@kernel(inline="always")
def _count_log(count: int, logs: Array) -> float:
    """count x log2(count), from a table where it can be."""
    return float(logs[np.uint64(count)] if count < len(logs) else count * np.log2(count))
