"""The IBSI intensity statistics of a region's own values."""

import numpy as np

from hepatex.core.arrays import Array, Floats, Mask
from hepatex.core.description import Describer, NoSettings, Vector
from hepatex.core.errors import InputError
from hepatex.core.image import Region
from hepatex.core.jit import kernel
from hepatex.features.ranking import PERCENTS, Ranking


def statistics(ranking: Ranking) -> dict[str, float]:
    """A flat region has skewness and kurtosis 0, as the IBSI defines them.

    A ratio whose divisor is 0 is NaN, and so is the robust deviation when no value lies within
    its percentiles.
    """
    values, counts, least, most = ranking.values, ranking.counts, ranking.least, ranking.most
    p10, p25, median, p75, p90 = map(ranking.percentile, PERCENTS)
    # Summing equal values would leave a rounding error for a spread.
    mean = least if least == most else _mean_between(values, counts, least, most)
    variance, third, fourth, deviation, median_deviation = _moments(values, counts, mean, median)
    return {
        "mean": mean,
        "var": variance,
        "skew": third / variance**1.5 if variance else 0.0,
        "kurt": fourth / variance**2 - 3 if variance else 0.0,
        "median": median,
        "min": least,
        "p10": p10,
        "p90": p90,
        "max": most,
        "iqr": p75 - p25,
        "range": most - least,
        "mad": deviation,
        "rmad": _deviation_between(values, counts, p10, p90) if p10 < p90 else 0.0,
        "medad": median_deviation,
        "cov": variance**0.5 / mean if mean else np.nan,
        "qcod": (p75 - p25) / (p75 + p25) if p75 + p25 else np.nan,
        "energy": (variance + mean * mean) * ranking.size,
        "rms": (variance + mean * mean) ** 0.5,
    }


@kernel(fastmath={"reassoc"})
def _moments(
    values: Floats, counts: Floats | None, mean: float, median: float
) -> tuple[float, ...]:
    """The second to fourth central moments, then the mean distances from mean and median."""
    size = second = third = fourth = from_mean = from_median = 0.0
    for index in range(len(values)):
        count = 1.0 if counts is None else counts[index]
        deviation = values[index] - mean
        square = deviation * deviation
        size += count
        second += count * square
        third += count * square * deviation
        fourth += count * square * square
        from_mean += count * abs(deviation)
        from_median += count * abs(values[index] - median)
    return second / size, third / size, fourth / size, from_mean / size, from_median / size


@kernel(fastmath={"reassoc"})
def _mean_between(values: Floats, counts: Floats | None, low: float, high: float) -> float:
    size = total = 0.0
    for index in range(len(values)):
        count = 1.0 if counts is None else counts[index]
        count = count if (values[index] >= low) & (values[index] <= high) else 0.0
        size += count
        total += count * values[index]
    return total / size


@kernel(fastmath={"reassoc"})
def _deviation_between(values: Floats, counts: Floats | None, low: float, high: float) -> float:
    mean = _mean_between(values, counts, low, high)
    size = total = 0.0
    for index in range(len(values)):
        count = 1.0 if counts is None else counts[index]
        count = count if (values[index] >= low) & (values[index] <= high) else 0.0
        size += count
        total += count * abs(values[index] - mean)
    return total / size


def have_values(values: Array) -> Mask:
    """Which of a region's pixels are finite. At least one must be."""
    finite: Mask = np.isfinite(values)
    if not finite.any():
        raise InputError(
            "The region has no pixel with a value; expected at least one. "
            "Check that the mask lies on the scan and not on its padding."
        )
    return finite


class IntensitySet(Describer[NoSettings]):
    """The size of the region and the statistics of its values. NaN pixels are no part of it."""

    name = "intensity"

    def describe(self, region: Region) -> Vector:
        values = region.pixels[region.mask]
        values = values[have_values(values)].astype(np.float64)
        found = statistics(Ranking(values))
        return Vector(
            ("voxel_count", *(f"stat_{measure}" for measure in found)),
            np.array([len(values), *found.values()]),
        )
