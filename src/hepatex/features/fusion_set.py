"""The 235 texture features of Wu, Lee, Chen and Hsieh (2013), in five spaces."""

from collections.abc import Iterable
from itertools import chain
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from hepatex.core.arrays import Array, Floats
from hepatex.core.description import Describer, Needs, Vector
from hepatex.core.errors import InputError
from hepatex.core.image import Region
from hepatex.core.jit import kernel
from hepatex.features.box_count import deviation_dimensions
from hepatex.features.fusion_region import RegionSettings, check_size, fusion_square
from hepatex.features.sgldm import SGLDM_NAMES, sgldm
from hepatex.features.tables import feature_table
from hepatex.imaging.gabor import GABOR_BANDS, gabor_bands
from hepatex.imaging.wavelet import WAVELET_BANDS, wavelet_bands

if TYPE_CHECKING:
    import pandas as pd


# The region itself takes the place of the first-level low-low image.
_WAVELET, _GABOR = ("orig", *WAVELET_BANDS[1:]), ("orig", *GABOR_BANDS)
_NAMES_BY_SPACE = {
    "SGLDM": SGLDM_NAMES,
    "wavelet dimension": [f"wavelet_fd_{band}" for band in _WAVELET],
    "wavelet energy": [f"wavelet_energy_{band}" for band in _WAVELET],
    "Gabor dimension": [f"gabor_fd_{band}" for band in _GABOR],
    "Gabor energy": [f"gabor_{kind}_{band}" for kind in ("energy", "deviation") for band in _GABOR],
}
NAMES = tuple(chain(*_NAMES_BY_SPACE.values()))
SPACES = {space: tuple(map(NAMES.index, names)) for space, names in _NAMES_BY_SPACE.items()}


def hff(regions: ArrayLike) -> "pd.DataFrame":
    """All 235 features of an (H, W) or (n, H, W) array of grey levels 0 to 255, a row a region."""
    return feature_table(fusion_values(_checked(regions)), NAMES)


def haralick(regions: ArrayLike) -> "pd.DataFrame":
    """Haralick's 13 measures in four directions, for the same arrays as `hff`."""
    return feature_table(sgldm(_checked(regions)), SGLDM_NAMES)


def fusion_values(regions: Array) -> Floats:
    """The values of `NAMES` for each of (n, H, W) uint8 regions."""
    values = np.empty((len(regions), len(NAMES)))
    values[:, : len(SGLDM_NAMES)] = sgldm(regions)
    for row, region in zip(values, regions, strict=True):
        gabor = _measure(chain([region[None].astype(np.float32, "C")], gabor_bands(region)))
        wavelet = _measure(wavelet_bands(region))
        wavelet[:, 0] = gabor[:, 0]
        row[len(SGLDM_NAMES) :] = np.concatenate([*wavelet[:2], *gabor])
    return values


def fusion_vector(region: Region, settings: RegionSettings) -> Vector:
    return Vector(NAMES, fusion_values(fusion_square(region, settings)[None])[0])


def sub_bands(square: Array) -> dict[str, Floats]:
    """The images behind the features: `orig`, `wavelet_<band>` and `gabor_<band>`."""
    wavelet, gabor = np.vstack([*wavelet_bands(square)]), np.vstack([*gabor_bands(square)])
    return {
        "orig": square.astype(np.float32),
        **{f"wavelet_{n}": band for n, band in zip(WAVELET_BANDS[1:], wavelet[1:], strict=True)},
        **{f"gabor_{name}": band for name, band in zip(GABOR_BANDS, gabor, strict=True)},
    }


class FusionSet(Describer[RegionSettings]):
    name = "hff"
    needs = Needs(dimensions=(2,))
    Settings = RegionSettings

    def describe(self, region: Region) -> Vector:
        return fusion_vector(region, self.settings)


class HaralickSet(Describer[RegionSettings]):
    name = "haralick"
    needs = Needs(dimensions=(2,))
    Settings = RegionSettings

    def describe(self, region: Region) -> Vector:
        return Vector(SGLDM_NAMES, sgldm(fusion_square(region, self.settings)[None])[0])


def _measure(stacks: Iterable[Floats]) -> Floats:
    """Rows of dimension, energy and deviation, with a column for each band."""
    measured = [(deviation_dimensions(bands), *_magnitude_moments(bands)) for bands in stacks]
    return np.array([np.concatenate(measure) for measure in zip(*measured, strict=True)])


@kernel(fastmath=True)
def _magnitude_moments(bands: Array) -> tuple[Array, Array]:
    """The mean and the population standard deviation of each band's absolute values."""
    means, deviations = np.empty(len(bands)), np.empty(len(bands))
    for band in range(len(bands)):
        values = bands[band].ravel()
        origin = np.float64(abs(values[0]))  # so that a flat band's deviation is exactly 0
        total = squares = 0.0
        for n in range(len(values)):
            offset = abs(values[n]) - origin
            total += offset
            squares += offset * offset
        means[band] = origin + total / len(values)
        deviations[band] = np.sqrt(max(squares / len(values) - (total / len(values)) ** 2, 0.0))
    return means, deviations


def _checked(regions: ArrayLike) -> Array:
    """The regions as (n, H, W) uint8, or the reason why they cannot be."""
    try:
        stack = np.asarray(regions)
    except ValueError as error:
        raise InputError("The regions differ in size; pass them one at a time.") from error
    if stack.dtype.kind not in "iuf":
        raise InputError(
            f"The regions hold {stack.dtype.name} values; expected an array of numbers."
        )
    if stack.ndim not in (2, 3) or (stack.ndim == 3 and stack.shape[-1] in (3, 4)):
        raise InputError(
            f"The array has shape {stack.shape}; expected (H, W) or (n, H, W). "
            "Convert a colour picture to grey first."
        )
    check_size(stack.shape[-2:])
    if stack.dtype != np.uint8:
        wrong = ~((stack >= 0) & (stack <= 255) & (stack == np.rint(stack)))
        if wrong.any():
            raise InputError(
                f"The regions hold the value {stack[wrong][0]:g}; expected whole grey levels from "
                "0 to 255. Scale every region by the same mapping, and round."
            )
    return stack.astype(np.uint8, copy=False).reshape(-1, *stack.shape[-2:])
