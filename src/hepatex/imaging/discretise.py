"""Grey levels from intensities, by the IBSI's two rules. Levels count from 1."""

import numpy as np

from hepatex.core.arrays import Array, Floats
from hepatex.core.errors import InputError
from hepatex.core.jit import kernel

MAX_LEVELS = 2048  # a co-occurrence matrix holds the square of this
# In bins. Keeps a value that lies on a bin's edge, such as 0.3 at width 0.1, in the bin above.
EDGE_TOLERANCE = 1e-9


def fixed_bin_count(values: Floats, bins: int) -> Array:
    """`bins` equal bins from the least value to the greatest, which goes in the last."""
    low, high = values.min(), values.max()
    if low == high:
        return np.full(len(values), bins, np.uint16)
    return _levels(values, low, bins / (high - low), bins)


def fixed_bin_width(values: Floats, width: float, low: float | None = None) -> Array:
    """Bins of one width, starting at `low` or else at the least value."""
    low, high = values.min() if low is None else low, values.max()
    bins = np.floor((high - low) * (1 / width) + EDGE_TOLERANCE) + 1
    if bins > MAX_LEVELS:
        raise InputError(
            f"Values from {low:g} to {high:g} need {bins:,.0f} bins of width {width:g}; expected "
            f"at most {MAX_LEVELS:,}. Set a larger bin_width, a narrower range, or bins."
        )
    return _levels(values, float(low), 1 / width, int(bins))


@kernel
def _levels(values: Floats, low: float, bins_per_unit: float, bins: int) -> Array:
    levels = np.empty(len(values), np.uint16)
    for index in range(len(values)):
        position = (values[index] - low) * bins_per_unit + EDGE_TOLERANCE
        levels[index] = min(int(np.int32(position)) + 1, bins)
    return levels
