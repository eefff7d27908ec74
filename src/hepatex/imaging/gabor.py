"""A bank of Gabor filters at five frequencies and six angles, with mirrored borders.

A Gabor filter is the sum of four real parts, each even or odd along each axis, and its mirror
image at 180 degrees less its angle is made of the same four. So 12 real filters give six angles.

Each column of a mirrored image is a sum of cosines, which such a part only scales or turns to
sines. So the columns are transformed once, each cosine's row of weights is filtered along its
length, and the columns are put together again. Nothing is approximated.
"""

from collections.abc import Iterator
from functools import cache, lru_cache

import numpy as np
from scipy import fft

from hepatex.core.arrays import Array, Floats
from hepatex.core.jit import kernel

FREQUENCIES = tuple(np.sqrt(2) / period for period in (32, 16, 8, 4, 2))  # cycles a pixel
ANGLES = (0, 30, 60, 90, 120, 150)  # degrees, anticlockwise with y up
GABOR_BANDS = tuple(
    f"f{number}_a{angle:03d}" for number in range(1, len(FREQUENCIES) + 1) for angle in ANGLES
)
SIGMA_ALONG, SIGMA_ACROSS = 0.5622, 0.6993  # in wavelengths

# The 12 parts, as (odd down, odd across, angle). The others are zero or repeat these.
_PARTS = (
    *((False, False, angle) for angle in (30, 60, 0, 90)),
    *((False, True, angle) for angle in (30, 60, 0)),
    *((True, False, angle) for angle in (30, 60, 90)),
    *((True, True, angle) for angle in (30, 60)),
)
_FIRST_ODD_DOWN = 7
_ODD_ACROSS = np.array([odd_across for _, odd_across, _ in _PARTS], dtype=np.uint8)
_TAPS_A_PASS = 6
_MARGIN = 48  # the widest filter's half-side
_LONGEST_PRODUCT = 96  # up to this height a matrix product beats the fast cosine transform


def gabor_filter(frequency: float, angle: float) -> Array:
    """Complex taps with no response to a constant."""
    half = int(np.ceil(3 * SIGMA_ACROSS / frequency))
    down, right = np.mgrid[-half : half + 1, -half : half + 1] * frequency
    cosine, sine = np.cos(np.radians(angle)), np.sin(np.radians(angle))
    along, across = right * cosine - down * sine, right * sine + down * cosine
    envelope = np.exp(-0.5 * ((along / SIGMA_ALONG) ** 2 + (across / SIGMA_ACROSS) ** 2))
    envelope /= envelope.sum()
    wave = np.exp(2j * np.pi * along)
    taps: Array = envelope * (wave - np.sum(envelope * wave))
    return taps


def gabor_bands(region: Array) -> Iterator[Floats]:
    """For each frequency, the float32 magnitudes of the responses at each angle."""
    rows, columns = region.shape
    height = _quick_height(rows)
    centred = (region - region.mean()).astype(np.float32)
    spectrum = fft.dct(centred[_mirrored_indices(rows, 0, height)], axis=0)
    width = columns + -columns % 8  # whole vectors
    padded = spectrum.take(_mirrored_indices(columns, -_MARGIN, width + _MARGIN), axis=1)
    parts = np.empty((len(_PARTS), height, columns), np.float32)
    for taps in _row_taps(height):
        _filter_rows(padded, taps, _ODD_ACROSS, parts)
        cosines = _synthesise(parts[:_FIRST_ODD_DOWN], odd=False)
        sines = _synthesise(parts[_FIRST_ODD_DOWN:], odd=True)
        yield _magnitudes(cosines, sines, rows)


def _quick_height(rows: int) -> int:
    """An awkward height is mirrored out to a quick one, so far that no filter sees the new end."""
    if rows <= _LONGEST_PRODUCT or rows == fft.next_fast_len(rows, real=True):
        return rows
    return int(fft.next_fast_len(rows + _MARGIN, real=True))


def _mirrored_indices(length: int, start: int, stop: int) -> Array:
    phase = np.arange(start, stop) % (2 * length)
    indices: Array = np.minimum(phase, 2 * length - 1 - phase)
    return indices


@cache
def _right_halves(frequency: float) -> Floats:
    """The parts from their middle column on, filled out with zeros to a whole number of passes."""
    halves = []
    for odd_down, odd_across, angle in _PARTS:
        taps = gabor_filter(frequency, angle)
        halves.append((taps.real if odd_down == odd_across else taps.imag)[:, len(taps) // 2 :])
    return np.pad(halves, ((0, 0), (0, 0), (0, -(len(taps) // 2) % _TAPS_A_PASS)))


@lru_cache(maxsize=8)
def _row_taps(height: int) -> list[Floats]:
    """For each frequency, the (cosines, parts, steps) taps that are left to apply along rows."""
    row_taps = []
    for halves in map(_right_halves, FREQUENCIES):
        half = halves.shape[1] // 2
        phases = np.outer(np.arange(height) * np.pi / height, np.arange(-half, half + 1))
        even, odd = np.split(halves, [_FIRST_ODD_DOWN])
        taps = np.vstack([np.cos(phases) @ even, -np.sin(phases) @ odd])
        row_taps.append(taps.swapaxes(0, 1).astype(np.float32, "C"))
    return row_taps


@kernel(fastmath=True)
def _filter_rows(padded: Array, taps: Array, odd_across: Array, parts: Array) -> None:
    part_count, height, columns = parts.shape
    width = padded.shape[1] - 2 * _MARGIN
    # Sums and differences of the pixels a step to either side serve all twelve parts.
    folded = np.empty((2, _TAPS_A_PASS, width), np.float32)
    totals = np.empty((part_count, width), np.float32)
    for row in range(height):
        for part in range(part_count):
            for n in range(width):
                totals[part, n] = taps[row, part, 0] * padded[row, _MARGIN + n]
        for first in range(1, taps.shape[2], _TAPS_A_PASS):
            for k in range(_TAPS_A_PASS):
                for n in range(width):
                    right = padded[row, np.uint64(_MARGIN + n + first + k)]
                    left = padded[row, np.uint64(_MARGIN + n - first - k)]
                    folded[0, k, n], folded[1, k, n] = right + left, right - left
            for part in range(part_count):
                kind = odd_across[part]
                for n in range(width):
                    total = totals[part, n]
                    for k in range(_TAPS_A_PASS):
                        total += taps[row, part, np.uint64(first + k)] * folded[kind, k, n]
                    totals[part, n] = total
        for part in range(part_count):
            # Sines are numbered from 1; the zero that is left over goes to the end.
            place = row - 1 if part >= _FIRST_ODD_DOWN else row
            for n in range(columns):
                parts[part, place, n] = totals[part, n]


def _synthesise(weights: Floats, *, odd: bool) -> Floats:
    """Add up each column's weighted cosines, or sines."""
    height = weights.shape[1]
    if height <= _LONGEST_PRODUCT:
        return _synthesis_matrix(height, odd) @ weights
    columns: Floats = (fft.idst if odd else fft.idct)(weights, axis=1, overwrite_x=True)
    return columns


@lru_cache(maxsize=32)
def _synthesis_matrix(height: int, odd: bool) -> Floats:
    matrix: Floats = (fft.idst if odd else fft.idct)(np.eye(height), axis=0)
    return matrix.astype(np.float32)


@kernel(fastmath=True)
def _magnitudes(even_down: Array, odd_down: Array, rows: int) -> Array:
    """The six angles from the twelve parts, for the first `rows` rows."""
    columns = even_down.shape[2]
    even, odd = even_down.reshape(len(even_down), -1), odd_down.reshape(len(odd_down), -1)
    bands = np.empty((6, rows * columns), np.float32)
    for pair in range(2):
        band, mirror = bands[1 + pair], bands[5 - pair]
        a, b, c, d = even[pair], odd[3 + pair], even[4 + pair], odd[pair]
        for n in range(len(band)):
            band[n] = np.sqrt((a[n] + b[n]) ** 2 + (c[n] + d[n]) ** 2)
            mirror[n] = np.sqrt((a[n] - b[n]) ** 2 + (c[n] - d[n]) ** 2)
    for n in range(rows * columns):
        bands[0, n] = np.sqrt(even[2, n] ** 2 + even[6, n] ** 2)
        bands[3, n] = np.sqrt(even[3, n] ** 2 + odd[2, n] ** 2)
    return bands.reshape(6, rows, columns)
