"""The intensity histogram and intensity-volume histogram families."""

import numpy as np

from hepatex.core.arrays import Array, Floats
from hepatex.features.intensity import statistics
from hepatex.features.radiomics.matrix import entropy
from hepatex.features.radiomics.settings import IbsiSettings
from hepatex.imaging.discretise import EDGE_TOLERANCE

_HISTOGRAM_MEASURES = (
    *("mean", "var", "skew", "kurt", "median", "min", "p10", "p90", "max", "mode", "iqr", "range"),
    *("mad", "rmad", "medad", "cov", "qcod", "entropy", "uniformity"),
    *("max_grad", "max_grad_g", "min_grad", "min_grad_g"),
)
_FINE_BINS = 1000


def histogram(levels: Array) -> dict[str, float]:
    """With one bin there is no gradient, so those four are NaN."""
    counts = np.bincount(levels)[1:].astype(np.float64)
    present = np.flatnonzero(counts)
    found = statistics(present + 1.0, counts[present])
    modes = np.flatnonzero(counts == counts.max()) + 1
    found["mode"] = modes[np.abs(modes - found["mean"]).round(9).argmin()]
    found["entropy"] = entropy(counts)
    found["uniformity"] = counts @ counts / len(levels) ** 2
    if len(counts) > 1:
        gradient = np.gradient(counts)
        found["max_grad"], found["max_grad_g"] = gradient.max(), gradient.argmax() + 1.0
        found["min_grad"], found["min_grad_g"] = gradient.min(), gradient.argmin() + 1.0
    return {f"ih_{measure}": found.get(measure, np.nan) for measure in _HISTOGRAM_MEASURES}


def volume_histogram(values: Floats, counts: Floats, settings: IbsiSettings) -> dict[str, float]:
    """From a tally. The bins are never laid out, so any number of them is cheap.

    Where even the top bin holds more than the fraction of the volume, its intensity is given.
    """
    low, width, bins, first, step = _binning(values, settings)
    below = np.concatenate([[0], counts.cumsum()])

    def volume_from(fraction: float) -> float:
        first_bin = np.ceil(fraction * (bins - 1) - EDGE_TOLERANCE)
        edge = low + (first_bin - EDGE_TOLERANCE) * width
        return float(1 - below[values.searchsorted(edge)] / below[-1])

    def intensity_above(fraction: float) -> float:
        last_left_out = values[below.searchsorted((1 - fraction) * below[-1] - 1e-6) - 1]
        next_bin = np.floor((last_left_out - low) / width + EDGE_TOLERANCE) + 1
        return float(first + step * min(next_bin, bins - 1))

    v10, v90 = volume_from(0.1), volume_from(0.9)
    i10, i90 = intensity_above(0.1), intensity_above(0.9)
    return {
        "ivh_v10": v10,
        "ivh_v90": v90,
        "ivh_i10": i10,
        "ivh_i90": i90,
        "ivh_diff_v10_v90": v10 - v90,
        "ivh_diff_i10_i90": i10 - i90,
    }


def _binning(values: Floats, settings: IbsiSettings) -> tuple[float, float, float, float, float]:
    """The bins' lowest edge, width and number; the first one's intensity and the step to the next."""
    least, most = values[0], values[-1]
    if settings.ivh_bins is not None:
        bins = settings.ivh_bins
        return (
            (least, (most - least) / bins, bins, 1, 1) if most > least else (least, 1, 1, bins, 1)
        )
    low, high = settings.range or (least, most)
    width = settings.ivh_bin_width
    if low == high:
        return low, 1, 1, low, 1
    if width is None and (values == np.rint(values)).all():
        low, high = np.ceil(low), np.floor(high)
        return low, 1, high - low + 1, low, 1
    width = width or (high - low) / _FINE_BINS
    return low, width, np.ceil((high - low) / width - EDGE_TOLERANCE), low + width / 2, width
