"""Putting skewed measures on scales where a distance between two cases means something."""

import numpy as np
from numpy.typing import ArrayLike

from hepatex.core.arrays import Floats


def soft_log(values: ArrayLike, floor: float = 0.01) -> Floats:
    """A logarithm that levels out below `floor`, where differences are only rounding."""
    logs: Floats = np.log(np.maximum(values, 0) + floor)
    return logs


def tail_shape(values: Floats) -> Floats:
    """Skewness and kurtosis, both tamed. Nearly flat values have little of either."""
    standard = (values - values.mean()) / (values.std() + 0.01)
    squares = standard * standard
    return np.array([np.arcsinh(np.mean(squares * standard)), soft_log(np.mean(squares * squares))])
