"""The IBSI intensity statistics of a region's own values."""

import numpy as np

from hepatex.core.arrays import Array, Floats
from hepatex.core.description import Describer, NoSettings, Vector
from hepatex.core.errors import InputError
from hepatex.core.image import Region

MEASURES = (
    *("mean", "var", "skew", "kurt", "median", "min", "p10", "p90", "max", "iqr", "range"),
    *("mad", "rmad", "medad", "cov", "qcod", "energy", "rms"),
)
_QUANTILES = np.array([0.1, 0.25, 0.5, 0.75, 0.9])


def tally(values: Array) -> tuple[Floats, Floats]:
    """The distinct values in rising order, and how often each occurs."""
    distinct, counts = np.unique(values, return_counts=True)
    return distinct.astype(np.float64), counts.astype(np.float64)


def statistics(values: Floats, counts: Floats) -> dict[str, float]:
    """`MEASURES` of a tally.

    A flat region has skewness and kurtosis 0, as the IBSI defines them. A ratio whose divisor
    is 0 is NaN, and so is the robust deviation when no value lies within its percentiles.
    """
    shares = counts / counts.sum()
    mean = shares @ values
    deviations = values - mean
    squares = deviations * deviations
    variance = shares @ squares
    p10, p25, median, p75, p90 = _quantiles(values, counts)
    energy = counts @ (values * values)
    central = slice(values.searchsorted(p10), values.searchsorted(p90, side="right"))
    return {
        "mean": mean,
        "var": variance,
        "skew": shares @ (squares * deviations) / variance**1.5 if variance else 0.0,
        "kurt": shares @ (squares * squares) / variance**2 - 3 if variance else 0.0,
        "median": median,
        "min": values[0],
        "p10": p10,
        "p90": p90,
        "max": values[-1],
        "iqr": p75 - p25,
        "range": values[-1] - values[0],
        "mad": shares @ np.abs(deviations),
        "rmad": _mean_deviation(values[central], counts[central]),
        "medad": shares @ np.abs(values - median),
        "cov": np.sqrt(variance) / mean if mean else np.nan,
        "qcod": (p75 - p25) / (p75 + p25) if p75 + p25 else np.nan,
        "energy": energy,
        "rms": np.sqrt(energy / counts.sum()),
    }


def _quantiles(values: Floats, counts: Floats) -> Floats:
    """What NumPy's linear rule gives for the untallied values."""
    ends = counts.cumsum()
    ranks = _QUANTILES * (ends[-1] - 1)
    below = values[ends.searchsorted(np.floor(ranks), side="right")]
    above = values[ends.searchsorted(np.ceil(ranks), side="right")]
    return below + (above - below) * (ranks % 1)


def _mean_deviation(values: Floats, counts: Floats) -> float:
    if not len(values):
        return np.nan
    shares = counts / counts.sum()
    return float(shares @ np.abs(values - shares @ values))


class IntensitySet(Describer[NoSettings]):
    """The size of the region and the statistics of its values. NaN pixels are no part of it."""

    name = "intensity"

    def describe(self, region: Region) -> Vector:
        values = region.pixels[region.mask]
        values = values[np.isfinite(values)]
        if not values.size:
            raise InputError(
                "The region has no pixel with a value; expected at least one. "
                "Check that the mask lies on the scan and not on its padding."
            )
        found = statistics(*tally(values))
        return Vector(
            ("voxel_count", *(f"stat_{measure}" for measure in MEASURES)),
            np.array([values.size, *(found[measure] for measure in MEASURES)]),
        )
