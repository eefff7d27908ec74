"""The fusion features beside mahotas and a batched scipy.fft Gabor bank."""

from itertools import product

import mahotas
import numpy as np
from scipy import fft, ndimage
from timing import compare

from hepatex.features import haralick, hff
from hepatex.imaging.gabor import ANGLES, FREQUENCIES, gabor_filter

# Shape, how many regions a round, and the ratios to reach.
CASES = [
    ((64, 64), 40, 30, 3),
    ((28, 28), 40, None, None),
    ((45, 71), 40, None, None),
    ((128, 128), 10, None, None),
    ((256, 256), 4, None, None),
    ((601, 797), 1, None, None),
    ((600, 800), 1, None, None),
]


def speckle(shape, count):
    """Log-compressed simulated speckle, with the spread of grey levels of a liver region."""
    noise = np.random.default_rng(0).normal(size=(2, count, *shape))
    envelope = np.hypot(*ndimage.gaussian_filter(noise, (0, 0, 0.8, 1.5)))
    return np.clip(128 + 35 * np.log(envelope / envelope.mean()), 0, 255).astype(np.uint8)


def rival_haralick(regions):
    return [mahotas.features.haralick(one, use_x_minus_y_variance=True) for one in regions]


def rival_gabor(shape):
    """The filters' spectra are made once, outside the timing, each padded no more than it needs."""
    banks = []
    for frequency in FREQUENCIES:
        filters = np.array([gabor_filter(frequency, angle) for angle in ANGLES], np.complex64)
        half = filters.shape[-1] // 2
        size = [fft.next_fast_len(side + 2 * half) for side in shape]
        banks.append((half, size, fft.fft2(filters, size)))

    def bands(regions):
        for region, (half, size, spectra) in product(regions, banks):
            padded = np.pad(region.astype(np.float32), half, mode="symmetric")
            responses = fft.ifft2(fft.fft2(padded, size) * spectra, overwrite_x=True)
            np.abs(responses[:, 2 * half :, 2 * half :][:, : shape[0], : shape[1]])

    return bands


def run(shape, count, haralick_reach, fusion_reach):
    regions, gabor = speckle(shape, count), rival_gabor(shape)
    title = f"{count} of {shape[0]} x {shape[1]}"
    compare(
        f"Haralick, {title}",
        lambda: haralick(regions),
        lambda: rival_haralick(regions),
        reach=haralick_reach,
    )
    compare(
        f"All 235, {title}",
        lambda: hff(regions),
        lambda: (rival_haralick(regions), gabor(regions)),
        reach=fusion_reach,
    )


if __name__ == "__main__":
    for case in CASES:
        run(*case)
