"""The range of the training data, to tell when a new case lies far outside it."""

import numpy as np

from hepatex.core.arrays import Floats, Mask
from hepatex.core.plain import Plain

# All in widths of a feature's training range.
TOLERATED = 0.5
MOST_FROM_ONE_FEATURE = 25.0
FAR_ON_AVERAGE = 0.1


class Envelope(Plain, stored_as="envelope"):
    def __init__(self, values: Floats) -> None:
        self.low = np.fmin.reduce(values, axis=0)
        self.high = np.fmax.reduce(values, axis=0)

    def is_far(self, values: Floats) -> Mask:
        """Whether each row overshoots the range, in many features or hugely in a few."""
        width = np.where(self.high > self.low, self.high - self.low, np.abs(self.high) / 2)
        with np.errstate(invalid="ignore"):
            beyond = np.maximum(self.low - values, values - self.high)
            overshoot = beyond / np.where(width > 0, width, np.nan) - TOLERATED
        counted = np.nan_to_num(overshoot.clip(0, MOST_FROM_ONE_FEATURE))
        return np.asarray(counted.mean(axis=1) > FAR_ON_AVERAGE)
