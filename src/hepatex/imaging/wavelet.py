"""An undecimated three-band wavelet split, then a two-band split of each of its images."""

from collections.abc import Iterator
from itertools import product
from typing import TypeAlias

import numpy as np

from hepatex.core.arrays import Array, Floats
from hepatex.core.jit import kernel

Bank: TypeAlias = tuple[tuple[np.float32, ...], ...]


def three_band_filters() -> Floats:
    """Three orthonormal 6-tap filters, low-pass first, with two vanishing moments."""
    direction = np.array([15, 9, 3]) - np.sqrt(57)
    projection = np.outer(direction, direction) / (direction @ direction)
    rotation = np.array([[1.0, 1, 1], [-2, 1, 1], [0, -1, 1]])
    rotation /= np.linalg.norm(rotation, axis=1, keepdims=True)
    return np.hstack([rotation @ (np.eye(3) - projection), rotation @ projection])


def two_band_filters() -> Floats:
    """Daubechies' 4-tap low-pass and high-pass filters."""
    low = (np.array([1, 3, 3, 1]) + np.sqrt(3) * np.array([1, 1, -1, -1])) / np.sqrt(32)
    return np.array([low, low[::-1] * [1, -1, 1, -1]])


def _as_bank(filters: Floats) -> Bank:
    """A tuple's length is known when compiling, so the loop over taps unrolls."""
    return tuple(tuple(taps) for taps in filters.astype(np.float32))


_THREE_BAND, _TWO_BAND = _as_bank(three_band_filters()), _as_bank(two_band_filters())
# Each pair of digits is the vertical filter, then the horizontal one.
_FIRST, _SECOND = (["".join(pair) for pair in product(d, d)] for d in ("012", "01"))
WAVELET_BANDS = (*_FIRST, *map("_".join, product(_FIRST, _SECOND)))


def wavelet_bands(region: Array) -> Iterator[Floats]:
    """Stacks of float32 bands, in the order of `WAVELET_BANDS`. Borders are mirrored."""
    # Filtering without the mean keeps single precision's rounding out of the detail bands.
    mean = np.float32(region.mean())
    first_level = _split(region.astype(np.float32) - mean, _THREE_BAND, 1, 2)
    smooth = _split(first_level[0], _TWO_BAND, 3, 4)
    first_level[0] += 3 * mean
    smooth[0] += 6 * mean
    yield first_level
    yield smooth
    for image in first_level[1:]:
        yield _split(image, _TWO_BAND, 3, 4)


@kernel(fastmath=True)
def _split(image: Array, bank: Bank, spacing: int, lead: int) -> Array:
    """y[n] = sum of h[k] x[n + spacing k - lead] along both axes, for each pair of filters."""
    rows, columns = image.shape
    reach = spacing * (len(bank[0]) - 1)
    padded = _mirrored(image, lead, reach - lead).ravel()
    width = columns + reach
    # Rows laid end to end make long loops. What straddles two rows is dropped afterwards.
    vertical = np.empty(rows * width, np.float32)
    both = np.empty(rows * width - reach, np.float32)
    bands = np.empty((len(bank) ** 2, rows, columns), np.float32)
    for down in range(len(bank)):
        _correlate(padded, bank[down], spacing * width, vertical)
        for across in range(len(bank)):
            _correlate(vertical, bank[across], spacing, both)
            for row in range(rows):
                source, target = both[row * width :], bands[down * len(bank) + across, row]
                for column in range(columns):
                    target[column] = source[column]
    return bands


@kernel(fastmath=True, inline="always")
def _correlate(signal: Array, taps: tuple[np.float32, ...], stride: int, out: Array) -> None:
    for n in range(len(out)):
        total = np.float32(0)
        for k in range(len(taps)):
            total += taps[k] * signal[np.uint64(n + k * stride)]
        out[n] = total


@kernel
def _mirrored(image: Array, before: int, after: int) -> Array:
    """NumPy's `symmetric` padding, for margins no wider than the image."""
    rows, columns = image.shape
    padded = np.empty((before + rows + after, before + columns + after), np.float32)
    for row in range(-before, rows + after):
        source = image[min(max(row, -1 - row), 2 * rows - 1 - row)]
        target = padded[before + row]
        middle = target[before:]
        for column in range(columns):
            middle[column] = source[column]
        for column in range(before):
            target[before - 1 - column] = source[column]
        for column in range(after):
            middle[columns + column] = source[columns - 1 - column]
    return padded
