"""A bank of Gabor filters at five frequencies and six angles, with mirrored borders.

A mirrored image is a sum of cosines. A filter that is even or odd along each axis only scales
them, or turns them to sines, so nothing needs padding. Each Gabor filter is the sum of four such
parts, and its mirror image at 180 degrees less its angle is made of the same four.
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
# Up to this length a matrix product beats the fast cosine transform.
_LONGEST_PRODUCT = 256
# The angles that have a part of each (vertical, horizontal) oddness.
_PARTS = {
    (False, False): (30, 60, 0, 90),
    (False, True): (30, 60, 0),
    (True, False): (30, 60, 90),
    (True, True): (30, 60),
}


@cache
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
    spectrum = fft.dctn((region - region.mean()).astype(np.float32))
    for gains in _gains(*region.shape):
        parts = [
            _synthesise(_synthesise(gain * spectrum, -1, odd_across), -2, odd_down)
            for (odd_down, odd_across), gain in zip(_PARTS, gains, strict=True)
        ]
        flat = (part.reshape(len(part), -1) for part in parts)
        yield _magnitudes(*flat).reshape(len(ANGLES), *region.shape)


@lru_cache(maxsize=2)
def _gains(rows: int, columns: int) -> list[list[Floats]]:
    """For each frequency and kind of part, what each angle does to each cosine of an image."""
    return [[_gain(frequency, odd, rows, columns) for odd in _PARTS] for frequency in FREQUENCIES]


def _gain(frequency: float, odd: tuple[bool, bool], rows: int, columns: int) -> Floats:
    filters = np.array([gabor_filter(frequency, angle) for angle in _PARTS[odd]])
    taps = filters.real if odd[0] == odd[1] else filters.imag
    offsets = np.arange(taps.shape[-1]) - taps.shape[-1] // 2
    down, across = (
        _waves(length, offsets, is_odd) for length, is_odd in zip((rows, columns), odd, strict=True)
    )
    gain: Floats = (down @ taps @ across.T).astype(np.float32)
    return gain


def _waves(length: int, positions: Array, odd: bool) -> Floats:
    """Each of an axis' cosines, or sines, at the given positions."""
    phases: Floats = np.outer(np.arange(length) * np.pi / length, positions)
    return np.sin(phases) if odd else np.cos(phases)


@lru_cache(maxsize=16)
def _synthesis_matrix(length: int, odd: bool) -> Floats:
    matrix = _waves(length, np.arange(length) + 0.5, odd) / length
    matrix[0] /= 2
    return matrix.astype(np.float32)


def _synthesise(weights: Floats, axis: int, odd: bool) -> Floats:
    """Add up the weighted cosines, or sines, along one of the last two axes."""
    length = weights.shape[axis]
    if length > _LONGEST_PRODUCT:
        # Sines are numbered from 1, and the weight that rolls round to the end is zero.
        series: Floats = (
            fft.idst(np.roll(weights, -1, axis), axis=axis, overwrite_x=True)
            if odd
            else fft.idct(weights, axis=axis, overwrite_x=True)
        )
        return series
    matrix = _synthesis_matrix(length, odd)
    if axis == -1:
        return (weights.reshape(-1, length) @ matrix).reshape(weights.shape)
    return matrix.T @ weights


@kernel(fastmath=True)
def _magnitudes(even: Array, odd_across: Array, odd_down: Array, odd_both: Array) -> Array:
    bands = np.empty((6, even.shape[1]), np.float32)
    for pair in range(2):
        band, mirror = bands[1 + pair], bands[5 - pair]
        a, b, c, d = even[pair], odd_both[pair], odd_across[pair], odd_down[pair]
        for n in range(len(band)):
            band[n] = np.sqrt((a[n] + b[n]) ** 2 + (c[n] + d[n]) ** 2)
            mirror[n] = np.sqrt((a[n] - b[n]) ** 2 + (c[n] - d[n]) ** 2)
    for n in range(bands.shape[1]):
        bands[0, n] = np.sqrt(even[2, n] ** 2 + odd_across[2, n] ** 2)
        bands[3, n] = np.sqrt(even[3, n] ** 2 + odd_down[2, n] ** 2)
    return bands
