"""Local fractal dimensions of a slice: one map by blankets and three by counting boxes.

Pixels outside the mask take no part in any blanket, box or sum, so its edge is not seen as a cliff.
Whole arrays of 16-bit integers are shifted and combined, which runs at the speed of memory.
"""

from collections.abc import Callable

import numpy as np

from hepatex.core.arrays import Array, Floats, Mask
from hepatex.core.jit import kernel
from hepatex.features.box_count import box_sides, slope_weights

WINDOWS = (4, 8, 16)
MAP_NAMES = ("blanket", *(f"box {window}" for window in WINDOWS))
BLANKET_WINDOW = 8
MARGIN = max(WINDOWS) // 2
FAR = np.int16(2**13)  # outside pixels lie so far off that they never win a maximum or minimum
# Looking up is four times as fast as computing. Only windows that miss the mask sum to 0.
LOGS = np.log(np.arange(2**16).clip(1)).astype(np.float32)


def fractal_maps(levels: Array, mask: Mask, *, blankets: int = 4, box_height: int = 1) -> Floats:
    """(4, rows, columns) dimensions of grey levels 0..255: 2 where flat, NaN outside the mask.

    A box of side s is s x `box_height` grey levels high. The window of side w round a pixel starts
    w / 2 rows above it and w / 2 columns to its left.
    """
    inside = np.pad(mask, MARGIN).astype(np.int16)
    surface = np.pad(levels.astype(np.int16), MARGIN)
    maps = np.full((len(MAP_NAMES), *levels.shape), np.nan, dtype=np.float32)
    np.copyto(maps, 2, where=mask)
    _subtract_blanket_slope(maps[0], surface, inside, blankets)
    _subtract_box_slopes(maps[1:], surface, inside, box_height)
    return maps


def _subtract_blanket_slope(dimension: Floats, surface: Array, inside: Array, count: int) -> None:
    """The dimension is 2 less the slope of log area on log thickness."""
    outside = (1 - inside) * FAR
    pixels = _window_sum(inside, 1, BLANKET_WINDOW)
    # The lower blanket is held upside down, so that both grow in the same way.
    upper, lower = surface * inside, -surface * inside
    weights = slope_weights(np.arange(1, count + 1))
    for thickness, weight in enumerate(weights, start=1):
        upper, lower = _grow(upper - outside) * inside, _grow(lower - outside) * inside
        volume = _window_sum(upper + lower, 1, BLANKET_WINDOW)
        _subtract_log_ratio(dimension, weight, volume, 2 * thickness * pixels, LOGS)


def _grow(blanket: Array) -> Array:
    grown = blanket + 1
    middle = grown[1:-1, 1:-1]
    for neighbour in blanket[:-2, 1:-1], blanket[2:, 1:-1], blanket[1:-1, :-2], blanket[1:-1, 2:]:
        np.maximum(middle, neighbour, out=middle)
    return grown


def _subtract_box_slopes(dimensions: Floats, surface: Array, inside: Array, height: int) -> None:
    """The number of columns alone gives a slope of 2. Their mean count of boxes adds the rest."""
    outside = (1 - inside) * FAR
    highest, lowest = surface - outside, surface + outside
    for scale, side in enumerate(box_sides(max(WINDOWS)).tolist()):
        highest = _merge(highest, side // 2, np.maximum)
        lowest = _merge(lowest, side // 2, np.minimum)
        columns = (highest >= lowest).astype(np.int16)
        boxes = (highest // (side * height) - lowest // (side * height) + 1) * columns
        summed = side
        for dimension, window in zip(dimensions, WINDOWS, strict=True):
            if window >= side:
                boxes, columns = (_window_sum(part, summed, window) for part in (boxes, columns))
                summed = window
                weight = slope_weights(box_sides(window))[scale]
                _subtract_log_ratio(dimension, weight, boxes, columns, LOGS)


def _window_sum(values: Array, side: int, window: int) -> Array:
    """From a value for the square of this side at every position, their sum over each window."""
    while side < window:
        values, side = _merge(values, side, np.add), 2 * side
    return values


def _merge(values: Array, side: int, combine: Callable[[Array, Array], Array]) -> Array:
    """From a value for the square of this side at every position, that for twice the side."""
    values = combine(values[:-side], values[side:])
    return combine(values[:, :-side], values[:, side:])


@kernel
def _subtract_log_ratio(
    dimension: Array, weight: float, above: Array, below: Array, logs: Array
) -> None:
    """`above` and `below` hold a sum for each window that fits in the padded slice."""
    start, single = (len(above) - len(dimension)) // 2, np.float32(weight)
    for row in range(len(dimension)):
        tops, bottoms = above[start + row, start:], below[start + row, start:]
        for column in range(dimension.shape[1]):
            ratio = logs[np.uint16(tops[column])] - logs[np.uint16(bottoms[column])]
            dimension[row, column] -= single * ratio
