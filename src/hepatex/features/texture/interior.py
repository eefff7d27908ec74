"""What a region looks like inside. Each function takes the `Interior` and gives one family."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from hepatex.core.arrays import Floats, Mask
from hepatex.core.image import Image, Region
from hepatex.features.fusion_region import SMALLEST_SIDE
from hepatex.features.radiomics.extract import ibsi_vector
from hepatex.features.radiomics.settings import IbsiSettings
from hepatex.features.sgldm import SGLDM_NAMES, sgldm
from hepatex.features.texture.scales import soft_log, tail_shape
from hepatex.imaging.boxes import bounding_box
from hepatex.imaging.gabor import gabor_bands
from hepatex.imaging.wavelet import WAVELET_BANDS, wavelet_bands

Features = dict[str, float]

RIM = 2  # pixels along a mask's edge that mix the region with what lies beside it
SPOT_SIGMAS = (0.7, 1.4, 2.8, 5.6, 11.2)
MATRICES = IbsiSettings(families=("cm", "rlm", "szm", "ngt", "ngl"), bins=16, aggregations="merged")


class Interior(NamedTuple):
    """A region's box. Beyond the mask it carries on smoothly, so filters meet no edge."""

    pixels: Floats
    mask: Mask

    @classmethod
    def cut(cls, frame: Floats, mask: Mask) -> "Interior":
        box = bounding_box(mask)
        pixels, mask = frame[box].astype(np.float32), mask[box]
        if not mask.all():
            core = ndimage.binary_erosion(mask, iterations=RIM)
            mask = core if 2 * core.sum() > mask.sum() else mask
        if min(mask.shape) < SMALLEST_SIDE:
            margins = [(0, max(0, SMALLEST_SIDE - side)) for side in mask.shape]
            pixels, mask = np.pad(pixels, margins), np.pad(mask, margins)
        return cls(fill_outside(pixels, mask), mask)

    @property
    def values(self) -> Floats:
        return self.pixels[self.mask].astype(float)

    def inside(self, bands: Floats) -> Floats:
        """(bands, pixels of the mask) from (bands, rows, columns)."""
        return bands.reshape(len(bands), -1).compress(self.mask.ravel(), axis=1)


def fill_outside(pixels: Floats, known: Mask) -> Floats:
    """Give each other pixel the local mean of the known ones at the nearest known place."""
    if known.all():
        return pixels
    total, weight = (
        ndimage.gaussian_filter(np.where(known, values, np.float32(0)), 3, truncate=2)
        for values in (pixels, 1)
    )
    nearest = tuple(
        ndimage.distance_transform_edt(~known, return_distances=False, return_indices=True)
    )
    return np.where(known, pixels, total[nearest] / weight[nearest])


def brightness(interior: Interior) -> Features:
    """The level, spread and shape of the histogram."""
    values = interior.values
    p02, p10, p25, median, p75, p90, p98 = np.percentile(values, [2, 10, 25, 50, 75, 90, 98])
    deviation = values.std() + 0.1
    skewness, kurtosis = tail_shape(values)
    tails = {"p02": p02, "p10": p10, "p90": p90, "p98": p98}
    return {
        "mean": values.mean(),
        "p10": p10,
        "median": median,
        "p90": p90,
        "deviation": np.log(deviation),
        "iqr": np.log1p(p75 - p25),
        "variation": np.log(deviation / (values.mean() + 1)),
        "skewness": skewness,
        "kurtosis": kurtosis,
        **{f"tail_{name}": (value - median) / deviation for name, value in tails.items()},
    }


def haralick(interior: Interior) -> Features:
    """The fusion method's co-occurrence measures, on the fixed 256 levels."""
    values = sgldm(np.rint(interior.pixels).astype(np.uint8)[None], interior.mask)[0]
    return dict(zip((name.removeprefix("sgldm_") for name in SGLDM_NAMES), values, strict=True))


def matrices(interior: Interior) -> Features:
    """IBSI texture matrices on the region's own range, so that gain does not matter."""
    clipped = np.clip(interior.pixels, *np.percentile(interior.values, [2, 98]))
    vector = ibsi_vector(Region(Image(clipped), interior.mask), MATRICES)
    return dict(zip(vector.names, vector.values, strict=True))


def wavelets(interior: Interior) -> Features:
    """The log energy of each detail band of the fusion method's wavelet."""
    energies = [np.abs(interior.inside(b)).mean(axis=1) for b in wavelet_bands(interior.pixels)]
    logs = zip(WAVELET_BANDS, soft_log(np.concatenate(energies)), strict=True)
    return {band: energy for band, energy in logs if band not in ("00", "00_00")}


def gabor(interior: Interior) -> Features:
    """For each frequency, log energy summed up over the angles, so that turning matters little."""
    features: Features = {}
    overall = coarser = np.log(interior.values.std() + 0.1)
    for number, bands in enumerate(gabor_bands(interior.pixels), start=1):
        magnitudes = interior.inside(bands)
        energy = soft_log(magnitudes.mean(axis=1))
        measures = {
            "energy": energy.mean(),
            "strongest": energy.max(),
            "weakest": energy.min(),
            "anisotropy": energy.std(),
            "share": energy.mean() - overall,
            "unevenness": np.mean(soft_log(magnitudes.std(axis=1)) - energy),
        }
        if number > 1:
            measures["slope"] = energy.mean() - coarser
        coarser = energy.mean()
        features |= {f"f{number}_{name}": value for name, value in measures.items()}
    return features


def spots(interior: Interior) -> Features:
    """Dark and bright spots of five sizes: the tails of differences of Gaussians."""
    features: Features = {}
    sharper = interior.pixels - interior.pixels.mean()
    for size, (done, sigma) in enumerate(pairwise((0, *SPOT_SIGMAS)), start=1):
        blurred = ndimage.gaussian_filter(sharper, np.sqrt(sigma**2 - done**2), truncate=3)
        detail = (sharper - blurred)[interior.mask]
        tails = soft_log(np.abs(np.percentile(detail, [0, 2, 98, 100])), 0.1)
        names = "strength", "skewness", "kurtosis", "darkest", "dark", "bright", "brightest"
        values = np.hstack([soft_log(detail.std()), tail_shape(detail), tails])
        features |= {f"s{size}_{n}": value for n, value in zip(names, values, strict=True)}
        sharper = blurred
    return features
