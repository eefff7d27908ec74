"""The IBSI's diagnostic features: the scan and its masks after each step of processing."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from hepatex.core.image import Region
from hepatex.features.radiomics.prepare import Prepared, prepare
from hepatex.features.radiomics.settings import IbsiSettings
from hepatex.imaging.boxes import bounding_box


def diagnostics(region: Region, settings: IbsiSettings) -> dict[str, float]:
    """These describe the whole scan, so all of it is resampled."""
    initial = prepare(region, IbsiSettings())
    interpolated = prepare(region, replace(settings, range=None, outliers=None), margin=np.inf)
    resegmented = prepare(region, settings, margin=np.inf)
    steps = {
        "init_img": _scan(initial),
        "interp_img": _scan(interpolated),
        "init_roi": _masks(initial),
        "interp_roi": _masks(interpolated),
        "reseg_roi": _masks(resegmented),
    }
    return {f"{name}_{step}": found[name] for step, found in steps.items() for name in found}


def _scan(region: Prepared) -> dict[str, float]:
    pixels = region.pixels
    spacing = [np.nan] * pixels.ndim if region.spacing is None else region.spacing
    return {
        **_by_axis("img_dim", pixels.shape),
        **_by_axis("vox_dim", spacing),
        "mean_int": np.nanmean(pixels, dtype=np.float64),
        "min_int": np.nanmin(pixels),
        "max_int": np.nanmax(pixels),
    }


def _masks(region: Prepared) -> dict[str, float]:
    found = _by_axis("int_mask_dim", region.pixels.shape)
    for name, flat in ("int_mask", region.kept), ("morph_mask", region.outline):
        sides = [part.stop - part.start for part in bounding_box(flat.mask)]
        found |= _by_axis(f"{name}_bb_dim", sides) | {f"{name}_vox_count": flat.count}
    return found | {
        "int_mask_mean_int": region.values.mean(),
        "int_mask_min_int": region.values.min(),
        "int_mask_max_int": region.values.max(),
    }


def _by_axis(name: str, values: ArrayLike) -> dict[str, float]:
    return {f"{name}_{axis}": value for axis, value in zip("xyz", np.flip(values), strict=False)}
