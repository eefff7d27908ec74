"""The fusion features as their definitions read, in double precision and with no shortcuts."""

from itertools import product

import numpy as np
from scipy.signal import fftconvolve

from hepatex.imaging.wavelet import three_band_filters, two_band_filters


def speckle(shape, seed=0):
    noise = np.random.default_rng(seed).normal(size=(shape[0] + 1, shape[1] + 2))
    smooth = fftconvolve(noise, np.ones((2, 3)), mode="valid")
    return np.clip(120 + 12 * smooth, 0, 255).astype(np.uint8)


def split(image, filters, spacing, lead):
    def along_rows(values, taps):
        padded = np.pad(values, ((0, 0), (lead, spacing * len(taps))), mode="symmetric")
        return sum(
            tap * padded[:, spacing * k :][:, : values.shape[1]] for k, tap in enumerate(taps)
        )

    return {
        f"{down}{across}": along_rows(along_rows(image.T, filters[down]).T, filters[across])
        for down, across in product(range(len(filters)), repeat=2)
    }


def wavelet_bands(region):
    first = split(region.astype(float), three_band_filters(), 1, 2)
    second = {
        f"{name}_{suffix}": band
        for name, image in first.items()
        for suffix, band in split(image, two_band_filters(), 3, 4).items()
    }
    return first | second


def gabor_band(region, frequency, degrees):
    half = int(np.ceil(3 * 0.6993 / frequency))
    x, y = np.meshgrid(np.arange(-half, half + 1), np.arange(half, -half - 1, -1))
    turned = (x + 1j * y) * np.exp(-1j * np.radians(degrees)) * frequency
    envelope = np.exp(-((turned.real / 0.5622) ** 2 + (turned.imag / 0.6993) ** 2) / 2)
    wave = np.exp(2j * np.pi * turned.real)
    taps = envelope / envelope.sum() * (wave - np.average(wave, weights=envelope))
    padded = np.pad(region.astype(float), half, mode="symmetric")
    return np.abs(fftconvolve(padded, taps, mode="valid"))


def gabor_bands(region):
    return {
        f"f{number}_a{degrees:03d}": gabor_band(region, np.sqrt(2) * 2.0 ** (number - 6), degrees)
        for number in range(1, 6)
        for degrees in range(0, 180, 30)
    }


def dimension(band):
    if np.ptp(band) < 1e-3:
        return 2.0
    band = band * 255.0 / np.ptp(band)
    shorter = min(band.shape)
    sides = np.array([2**power for power in range(1, 16) if 2**power <= shorter / 2])
    counts = []
    for side in sides:
        rows, columns = np.array(band.shape) // side
        blocks = band[: rows * side, : columns * side].reshape(rows, side, columns, side)
        boxes = 2 * np.floor(blocks.std(axis=(1, 3)) / (256 * side / shorter)) + 1
        counts.append(boxes.mean() * band.size / side**2)
    return np.polyfit(np.log(shorter / sides), np.log(counts), 1)[0]


def band_features(region):
    features = {}
    for bank, bands in ("wavelet", wavelet_bands(region)), ("gabor", gabor_bands(region)):
        bands.pop("00", None)
        for name, band in {"orig": region.astype(float), **bands}.items():
            features[f"{bank}_fd_{name}"] = dimension(band)
            features[f"{bank}_energy_{name}"] = np.abs(band).mean()
            if bank == "gabor":
                features[f"gabor_deviation_{name}"] = np.abs(band).std()
    return features
