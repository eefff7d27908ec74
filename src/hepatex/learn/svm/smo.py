"""Sequential minimal optimisation on a ready RBF kernel, for searches that fit thousands of SVMs.

Pairs are chosen by second-order gain (Fan, Chen and Lin, JMLR 6, 2005). A row's weight is its
label times its multiplier, and its residual is its label less the weighted sum of its kernel row.
"""

import numpy as np

from hepatex.core.arrays import Floats
from hepatex.core.jit import kernel

TOLERANCE = 1e-3  # libsvm's
STEPS_PER_ROW = 200  # a hopeless candidate is scored as it stands
LEAST_CURVATURE = 1e-12  # twin rows have none

# A value and its row are packed into one integer, whose maximum vectorises where argmax does not.
ROW_BITS = (1 << 20) - 1
NO_ROW = -(1 << 63)


@kernel(inline="always")
def _packed(value: float, row: int) -> int:
    bits = np.float64(value).view(np.int64)
    ordered = bits ^ ((bits >> 63) & ~NO_ROW)
    return (ordered & ~ROW_BITS) | row  # type: ignore[return-value]


@kernel
def _extremes(residuals: Floats, weights: Floats, lower: Floats, upper: Floats) -> tuple[int, int]:
    """The row with the highest residual that can rise, and with the lowest that can fall."""
    highest = lowest = NO_ROW
    for row in range(len(residuals)):
        rising, falling = _packed(residuals[row], row), _packed(-residuals[row], row)
        highest = max(highest, rising if weights[row] < upper[row] else NO_ROW)
        lowest = max(lowest, falling if weights[row] > lower[row] else NO_ROW)
    return highest & ROW_BITS, lowest & ROW_BITS


@kernel
def _partner(similar: Floats, top: float, residuals: Floats, weights: Floats, lower: Floats) -> int:
    """The row whose fall gains the most, when the row with residual `top` rises."""
    best = NO_ROW
    for row in range(len(residuals)):
        gap = top - residuals[row]
        gain = _packed(gap * abs(gap) / (1.0 - similar[row] + LEAST_CURVATURE), row)
        best = max(best, gain if weights[row] > lower[row] else NO_ROW)
    return best & ROW_BITS


@kernel
def margins(gram: Floats, signs: Floats, C: float) -> Floats:
    """Fit an SVM and return the margin of every row.

    `gram` has ones on its diagonal. `signs` holds -1 and 1 for training rows, at least one of
    each, and 0 for rows that are only to be scored.
    """
    count = len(signs)
    weights, lower, upper = np.zeros(count), np.zeros(count), np.zeros(count)
    residuals = np.zeros(count)
    for row in range(count):
        residuals[row] = signs[row]
        lower[row], upper[row] = min(C * signs[row], 0.0), max(C * signs[row], 0.0)

    rising, lowest = _extremes(residuals, weights, lower, upper)
    for _ in range(STEPS_PER_ROW * count):
        if residuals[rising] - residuals[lowest] < TOLERANCE:
            break
        falling = _partner(gram[rising], residuals[rising], residuals, weights, lower)
        curvature = 2.0 * (1.0 - gram[rising, falling] + LEAST_CURVATURE)
        headroom, legroom = upper[rising] - weights[rising], weights[falling] - lower[falling]
        step = min((residuals[rising] - residuals[falling]) / curvature, headroom, legroom)
        weights[rising] = upper[rising] if step == headroom else weights[rising] + step
        weights[falling] = lower[falling] if step == legroom else weights[falling] - step
        for row in range(count):
            residuals[row] -= step * (np.float64(gram[rising, row]) - gram[falling, row])
        rising, lowest = _extremes(residuals, weights, lower, upper)

    intercept = (residuals[rising] + residuals[lowest]) / 2
    for row in range(count):
        residuals[row] = signs[row] - residuals[row] + intercept
    return residuals
