"""The intensity histogram and intensity-volume histogram families."""

from math import ceil, floor
from typing import NamedTuple

import numpy as np

from hepatex.core.arrays import Array, Floats
from hepatex.core.jit import kernel
from hepatex.features.intensity import statistics
from hepatex.features.radiomics.matrix import entropy
from hepatex.features.radiomics.settings import IbsiSettings
from hepatex.features.ranking import Ranking
from hepatex.imaging.discretise import EDGE_TOLERANCE

_HISTOGRAM_MEASURES = (
    *("mean", "var", "skew", "kurt", "median", "min", "p10", "p90", "max", "mode", "iqr", "range"),
    *("mad", "rmad", "medad", "cov", "qcod", "entropy", "uniformity"),
    *("max_grad", "max_grad_g", "min_grad", "min_grad_g"),
)
_FINE_BINS = 1000


class _Bins(NamedTuple):
    low: float  # the first bin's lower edge
    width: float
    number: int
    first: float  # the intensity that the first bin stands for
    step: float  # and how much more each next one does


def histogram(levels: Array) -> dict[str, float]:
    """With one bin there is no gradient, so those four are NaN."""
    counts = _count_levels(levels, int(levels.max()))
    present = counts.nonzero()[0]
    found = statistics(Ranking(present + 1.0, counts[present]))
    modes = ((counts == counts.max()).nonzero()[0] + 1).tolist()
    found["mode"] = min(modes, key=lambda level: round(abs(level - found["mean"]), 9))
    found["entropy"] = entropy(counts)
    found["uniformity"] = float(counts @ counts) / len(levels) ** 2
    if len(counts) > 1:
        gradient = np.gradient(counts)
        found["max_grad"], found["max_grad_g"] = gradient.max(), gradient.argmax() + 1.0
        found["min_grad"], found["min_grad_g"] = gradient.min(), gradient.argmin() + 1.0
    return {f"ih_{measure}": found.get(measure, np.nan) for measure in _HISTOGRAM_MEASURES}


@kernel
def _count_levels(levels: Array, level_count: int) -> Floats:
    counts = np.zeros(level_count + 1, np.int64)
    for level in levels:
        counts[level] += 1
    return counts[1:].astype(np.float64)


def volume_histogram(ranking: Ranking, settings: IbsiSettings) -> dict[str, float]:
    """The bins are never laid out, so any number of them is cheap.

    Where even the top bin holds more than the fraction of the volume, its intensity is given.
    """
    values = ranking.values
    low, width, bins, first, step = _binning(ranking, settings)

    def volume_from(fraction: float) -> float:
        first_bin = ceil(fraction * (bins - 1) - EDGE_TOLERANCE)
        return np.count_nonzero(values >= low + (first_bin - EDGE_TOLERANCE) * width) / len(values)

    def intensity_above(value: float) -> float:
        return first + step * min(floor((value - low) / width + EDGE_TOLERANCE) + 1, bins - 1)

    # The greatest value that must be left out for at most this share of the volume to remain.
    # It always lies beside the opposite percentile, so the ranking has it.
    i10, i90 = (
        intensity_above(ranking.at[len(values) - 1 - percent * len(values) // 100])
        for percent in (10, 90)
    )
    v10, v90 = volume_from(0.1), volume_from(0.9)
    return {
        "ivh_v10": v10,
        "ivh_v90": v90,
        "ivh_i10": i10,
        "ivh_i90": i90,
        "ivh_diff_v10_v90": v10 - v90,
        "ivh_diff_i10_i90": i10 - i90,
    }


def _binning(ranking: Ranking, settings: IbsiSettings) -> _Bins:
    least, most = ranking.least, ranking.most
    if (count := settings.ivh_bins) is not None:
        if least == most:
            return _Bins(least, 1, 1, first=count, step=1)
        return _Bins(least, (most - least) / count, count, first=1, step=1)
    low, high = settings.range or (least, most)
    width = settings.ivh_bin_width
    if low == high:
        return _Bins(low, 1, 1, first=low, step=1)
    if width is None and least.is_integer() and _all_whole(ranking.values):
        return _Bins(ceil(low), 1, floor(high) - ceil(low) + 1, first=ceil(low), step=1)
    width = width or (high - low) / _FINE_BINS
    count = max(ceil((high - low) / width - EDGE_TOLERANCE), 1)
    return _Bins(low, width, count, first=low + width / 2, step=width)


@kernel
def _all_whole(values: Floats) -> bool:
    fractions = 0
    for index in range(len(values)):
        fractions += values[index] != np.floor(values[index])
    return not fractions
