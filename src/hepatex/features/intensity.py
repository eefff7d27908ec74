"""The IBSI intensity statistics of a region's own values."""

import numpy as np

from hepatex.core.arrays import Array, Floats, Ints, Mask
from hepatex.core.description import Describer, NoSettings, Vector
from hepatex.core.errors import InputError
from hepatex.core.image import Region
from hepatex.core.jit import kernel

_PERCENTS = (10, 25, 50, 75, 90)
_BUCKETS = 2048


class Ranking:
    """Float64 values, or rising values that each occur `counts` times, and their percentiles."""

    def __init__(self, values: Floats, counts: Floats | None = None) -> None:
        self.values, self.counts = values, counts
        self.size = len(values) if counts is None else int(counts.sum())
        self.least, self.most = float(values.min()), float(values.max())
        below = {percent * (self.size - 1) // 100 for percent in _PERCENTS}
        ranks = sorted(below | {min(rank + 1, self.size - 1) for rank in below})
        if counts is None:
            found = ranked(values, np.array(ranks), self.least, self.most)
        else:
            found = values[counts.cumsum().searchsorted(ranks, side="right")]
        # By rank from 0, the values on either side of each of `_PERCENTS`.
        self.at: dict[int, float] = dict(zip(ranks, found.tolist(), strict=True))

    def percentile(self, percent: int) -> float:
        """By NumPy's linear rule."""
        rank, hundredths = divmod(percent * (self.size - 1), 100)
        below, above = self.at[rank], self.at[rank + (hundredths > 0)]
        return below + (above - below) * hundredths / 100


def statistics(ranking: Ranking) -> dict[str, float]:
    """A flat region has skewness and kurtosis 0, as the IBSI defines them.

    A ratio whose divisor is 0 is NaN, and so is the robust deviation when no value lies within
    its percentiles.
    """
    values, counts, least, most = ranking.values, ranking.counts, ranking.least, ranking.most
    p10, p25, median, p75, p90 = map(ranking.percentile, _PERCENTS)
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


def ranked(values: Floats, ranks: Ints, least: float, most: float) -> Floats:
    """`np.sort(values)[ranks]` for rising ranks, sorting only the values that are near them."""
    if least == most or len(values) < _BUCKETS:
        return np.sort(values)[ranks]
    near, places = _near_ranks(values, ranks, least, (_BUCKETS - 1) / (most - least))
    near.sort()
    return near[places]


@kernel
def _near_ranks(values: Floats, ranks: Ints, least: float, scale: float) -> tuple[Floats, Ints]:
    """The values in the buckets that hold the ranks, and the same ranks among those values."""
    buckets = np.empty(len(values), np.uint16)
    for index in range(len(values)):
        buckets[index] = np.int32((values[index] - least) * scale) & (_BUCKETS - 1)
    sizes, wanted = np.zeros(_BUCKETS, np.int64), np.zeros(_BUCKETS, np.uint8)
    for bucket in buckets:
        sizes[bucket] += 1
    places, passed, skipped, done = ranks.copy(), 0, 0, 0
    for bucket in range(_BUCKETS):
        passed += sizes[bucket]
        while done < len(ranks) and ranks[done] < passed:
            wanted[bucket] = 1
            places[done] -= skipped
            done += 1
        skipped += 0 if wanted[bucket] else sizes[bucket]
    near, count = np.empty(len(values) - skipped + 1), np.uint64(0)
    for index in range(len(values)):
        near[count] = values[index]
        count += wanted[buckets[index]]
    return near[:-1], places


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
