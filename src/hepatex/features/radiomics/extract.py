"""IBSI features of one region, in the order of the reference manual."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from hepatex.core.arrays import Array
from hepatex.core.description import Describer, Vector
from hepatex.core.image import Region, Units
from hepatex.core.settings import build_settings
from hepatex.features.intensity import statistics
from hepatex.features.radiomics.arrays import region_from_arrays
from hepatex.features.radiomics.autocorrelation import autocorrelation
from hepatex.features.radiomics.diagnostics import diagnostics
from hepatex.features.radiomics.grid import LevelGrid
from hepatex.features.radiomics.histograms import histogram, volume_histogram
from hepatex.features.radiomics.morphology import morphology
from hepatex.features.radiomics.peaks import PEAK_RADIUS, intensity_peaks
from hepatex.features.radiomics.prepare import Prepared, prepare
from hepatex.features.radiomics.settings import DEFAULT_BIN_WIDTH, DEFAULT_BINS, IbsiSettings
from hepatex.features.radiomics.texture import TEXTURE_FAMILIES, texture
from hepatex.features.ranking import Ranking
from hepatex.features.tables import feature_table
from hepatex.imaging.boxes import Box
from hepatex.imaging.discretise import fixed_bin_count, fixed_bin_width

if TYPE_CHECKING:
    import pandas as pd


def ibsi(
    image: ArrayLike,
    mask: ArrayLike | None = None,
    spacing: ArrayLike | None = None,
    /,
    *,
    units: Units | None = None,
    **settings: Any,
) -> "pd.DataFrame":
    """One row of features for (rows, columns) or (slices, rows, columns) arrays of one shape.

    The third argument is the voxel's size in millimetres along each axis, or None if unknown.
    The setting `spacing=2` resamples. `units` is "HU" or "grey"; by default the values decide.
    """
    # The mask may come by name too, and so may the voxel's size: a sequence is not the setting.
    mask = settings.pop("mask", mask)
    if spacing is None and np.ndim(settings.get("spacing", 0)) == 1:
        spacing = settings.pop("spacing")
    checked = build_settings(IbsiSettings, settings)
    units_matter = checked.spacing is not None or (checked.bins, checked.bin_width) == (None, None)
    units = units or (None if units_matter else "grey")
    region, box = region_from_arrays(image, mask, spacing, units)
    vector = ibsi_vector(region, checked, box)
    return feature_table(vector.values[None], vector.names)


class IbsiSet(Describer[IbsiSettings]):
    """The standardised features. Pictures and volumes have different columns."""

    name = "ibsi"
    Settings = IbsiSettings

    def describe(self, region: Region) -> Vector:
        return ibsi_vector(region, self.settings)


def ibsi_vector(region: Region, settings: IbsiSettings, box: Box | None = None) -> Vector:
    """`box` is the one around the region's mask, if that is known already."""
    families = settings.families
    prepared = prepare(region, settings, PEAK_RADIUS if "loc" in families else 0, box)
    features: dict[str, float] = {}
    if "diagnostics" in families:
        features |= diagnostics(region, settings)
    if "morph" in families:
        features |= morphology(prepared)
    if "moran" in families:
        features |= autocorrelation(prepared)
    if "loc" in families:
        features |= intensity_peaks(prepared)
    if "stat" in families or "ivh" in families:
        ranking = Ranking(prepared.values)
        if "stat" in families:
            features |= {f"stat_{name}": value for name, value in statistics(ranking).items()}
        if "ivh" in families:
            features |= volume_histogram(ranking, settings)
    if "ih" in families or TEXTURE_FAMILIES.keys() & families:
        levels = _discretise(prepared, settings, region.image.units)
        if "ih" in families:
            features |= histogram(levels)
        if TEXTURE_FAMILIES.keys() & families:
            grid = LevelGrid(prepared.outline, prepared.kept, levels, int(levels.max()))
            features |= texture(grid, settings)
    return Vector(tuple(features), np.array(list(features.values()), dtype=np.float64))


def _discretise(prepared: Prepared, settings: IbsiSettings, units: Units) -> Array:
    if settings.bins is None and (settings.bin_width is not None or units == "HU"):
        low = None if settings.range is None else settings.range[0]
        return fixed_bin_width(prepared.values, settings.bin_width or DEFAULT_BIN_WIDTH, low)
    return fixed_bin_count(prepared.values, settings.bins or DEFAULT_BINS)
