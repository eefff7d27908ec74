"""Moran's I and Geary's C over every pair of voxels, weighted by 1 / distance.

The sums over pairs are convolutions, so they are taken in the frequency domain, with no sampling.
"""

from math import prod

import numpy as np
from scipy import fft

from hepatex.core.arrays import Array, Floats, Mask
from hepatex.core.jit import kernel
from hepatex.features.radiomics.prepare import Prepared

_BATCH = 1 << 15  # frequencies transformed at once: enough to be quick, few enough to stay in cache


def autocorrelation(region: Prepared) -> dict[str, float]:
    """NaN for a flat region, and for a volume of unknown spacing."""
    values, spacing = region.values, region.proportions
    if spacing is None or values.min() == values.max():
        return {"morph_moran_i": np.nan, "morph_geary_c": np.nan}
    standard = (values - values.mean()) / values.std()
    mask = region.kept.mask[(slice(1, -1),) * len(spacing)]
    halves = [fft.next_fast_len(max(side - 1, 2), real=True) for side in mask.shape]
    spectra = [_first_transform(mask, field, 2 * halves[0]) for field in (1, standard, standard**2)]
    weights, products, squares = _sums_over_pairs(spectra, _weight_spectrum(halves, spacing))
    return {
        "morph_moran_i": products / weights,
        "morph_geary_c": (len(values) - 1) / len(values) * (squares - products) / weights,
    }


def _first_transform(mask: Mask, values: Floats | int, length: int) -> Array:
    field = np.zeros((length, *mask.shape[1:]), np.float32)
    field[: len(mask)][mask] = values
    spectrum: Array = fft.rfft(field, axis=0)
    return spectrum


def _sums_over_pairs(spectra: list[Array], weights: Floats) -> Floats:
    """The weighted sums of 1 by 1, of value by value, and of 1 by squared value.

    The remaining axes are padded and transformed a few planes at a time, to spare memory.
    """
    weights[1:-1] *= 2  # for the negative frequencies that a real transform leaves out
    padded = [2 * (side - 1) for side in weights.shape[1:]]
    batch = min(max(_BATCH // prod(padded), 1), len(weights))
    work = np.empty((3, batch, *padded), np.complex64)
    sums = np.zeros(3)
    for start in range(0, len(weights), batch):
        weight = weights[start : start + batch]
        for spectrum, part in zip(spectra, work, strict=True):
            _pad_and_transform(spectrum[start : start + batch], part[: len(weight)])
        rows = work.view(np.float32).reshape(3, batch, -1, 2 * padded[-1])
        _add_products(rows, weight.reshape(len(weight), -1, weight.shape[-1]), sums)
    return sums


def _pad_and_transform(planes: Array, out: Array) -> None:
    out.fill(0)
    filled = [slice(side) for side in planes.shape]
    out[tuple(filled)] = planes
    for axis in range(1, out.ndim):  # lines that hold only padding are skipped
        filled[axis] = slice(None)
        part = out[tuple(filled)]
        done = fft.fft(part, axis=axis, overwrite_x=True)
        if not np.may_share_memory(done, part):
            part[...] = done


@kernel(fastmath=True)
def _add_products(spectra: Floats, weights: Floats, sums: Floats) -> None:
    """Spectra hold real and imaginary parts in turn; weights, the non-negative frequencies."""
    rows, length = spectra.shape[2:]
    line = np.empty(length, np.float32)
    for plane in range(len(weights)):
        for row in range(rows):
            half = weights[plane, min(row, rows - row)]
            for x in range(len(half) - 1):
                line[2 * x] = line[2 * x + 1] = half[x]
                line[length - 2 * x - 2] = line[length - 2 * x - 1] = half[x + 1]
            ones, values, squares = (
                spectra[0, plane, row],
                spectra[1, plane, row],
                spectra[2, plane, row],
            )
            a = b = c = np.float32(0)
            for x in range(length):
                a += line[x] * ones[x] * ones[x]
                b += line[x] * values[x] * values[x]
                c += line[x] * ones[x] * squares[x]
            sums[0] += a
            sums[1] += b
            sums[2] += c


def _weight_spectrum(halves: list[int], spacing: Floats) -> Floats:
    """The weights are even along every axis, so a cosine transform of one corner gives it all."""
    offsets = [np.arange(half + 1) * step for half, step in zip(halves, spacing, strict=True)]
    weights = sum(np.ix_(*((offset**2).astype(np.float32) for offset in offsets)), np.zeros(1, "f"))
    weights.flat[0] = np.inf  # a voxel is not paired with itself
    np.reciprocal(np.sqrt(weights, out=weights), out=weights)
    spectrum: Floats = fft.dctn(weights, type=1, overwrite_x=True)
    return spectrum
