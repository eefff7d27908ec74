"""Moran's I and Geary's C over every pair of voxels, weighted by 1 / distance.

The sums over pairs are convolutions, so they are taken in the frequency domain, with no sampling.
"""

import numpy as np
from scipy import fft

from hepatex.core.arrays import Floats
from hepatex.features.radiomics.prepare import Prepared

_BATCH = 1 << 15  # frequencies transformed at once: enough to be quick, few enough to stay in cache


def autocorrelation(region: Prepared) -> dict[str, float]:
    """NaN for a flat region, and for a volume of unknown spacing."""
    values, spacing = region.values, region.proportions
    if spacing is None or values.min() == values.max():
        return {"morph_moran_i": np.nan, "morph_geary_c": np.nan}
    standard = (values - values.mean()) / values.std()
    mask = region.kept.mask[(slice(1, -1),) * len(spacing)]
    fields = np.zeros((3, *mask.shape), np.float32)
    fields[0], fields[1][mask], fields[2][mask] = mask, standard, standard * standard
    weights, products, squares = _sums_over_pairs(fields, spacing)
    return {
        "morph_moran_i": products / weights,
        "morph_geary_c": (len(values) - 1) / len(values) * (squares - products) / weights,
    }


def _sums_over_pairs(fields: Floats, spacing: Floats) -> Floats:
    """The weighted sums of the first field by itself, the second by itself, the first by the third."""
    halves = [fft.next_fast_len(max(side - 1, 1), real=True) for side in fields.shape[1:]]
    weights = _weight_spectrum(halves, spacing)
    weights[1:-1] *= 2  # for the negative frequencies that a real transform leaves out
    spectra = fft.rfft(fields, 2 * halves[0], axis=1)
    mirror = np.ix_(*(np.r_[0:half, half:0:-1] for half in halves[1:]))
    batch = max(_BATCH // np.prod(np.multiply(halves[1:], 2)), 1)

    sums = np.zeros(3)
    for start in range(0, len(weights), batch):
        part = spectra[:, start : start + batch]
        for axis, half in enumerate(halves[1:], start=2):
            part = fft.fft(part, 2 * half, axis=axis)
        weight = weights[start : start + batch][(slice(None), *mirror)]
        inside, values, squares = part
        weighted = weight * inside
        sums += np.real(
            [
                np.vdot(weighted, inside),
                np.vdot(weight * values, values),
                np.vdot(weighted, squares),
            ]
        )
    return sums


def _weight_spectrum(halves: list[int], spacing: Floats) -> Floats:
    """The weights are even along every axis, so a cosine transform of one corner gives it all."""
    offsets = [np.arange(half + 1) * step for half, step in zip(halves, spacing, strict=True)]
    weights = sum(np.ix_(*((offset**2).astype(np.float32) for offset in offsets)), np.zeros(1, "f"))
    weights.flat[0] = np.inf  # a voxel is not paired with itself
    np.reciprocal(np.sqrt(weights, out=weights), out=weights)
    spectrum: Floats = fft.dctn(weights, type=1, overwrite_x=True)
    return spectrum
