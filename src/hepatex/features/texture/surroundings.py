"""How a masked region stands out from the tissue around it, and how sharp its margin is."""

import numpy as np
from scipy import ndimage

from hepatex.core.arrays import Array, Floats, Mask
from hepatex.features.texture.interior import fill_outside
from hepatex.features.texture.scales import soft_log
from hepatex.imaging.boxes import bounding_box, widened

BAND_SHARE, NARROWEST_BAND = 0.2, 3.0  # of the region's equivalent radius; in pixels
RING_BANDS = 2.5  # how many bands wide the surroundings are
EDGE_SIGMAS = (1, 2, 4)
SURROUNDINGS_NAMES = (
    *("core_step", "margin_step", "halo_step", "contrast", "margin_separation"),
    *("level", "deviation", "relative_deviation"),
    *("below", "above", "below_region", "fall_with_depth"),
    *(
        f"{name}_{sigma}"
        for sigma in EDGE_SIGMAS
        for name in ("edge", "sharpness", "polarity", "edge_following", "ring_following", "ring")
    ),
)


def surroundings(frame: Floats, mask: Mask) -> Floats:
    """The values of `SURROUNDINGS_NAMES`; NaN for a zone that the frame does not hold."""
    band = max(BAND_SHARE * np.sqrt(mask.sum() / np.pi), NARROWEST_BAND)
    reach = int(RING_BANDS * band) + 2
    box = widened(bounding_box(mask), [reach] * mask.ndim)
    pixels, mask = frame[box].astype(np.float32), mask[box]
    known = np.isfinite(pixels)
    if not (known & ~mask).any():
        return np.full(len(SURROUNDINGS_NAMES), np.nan)
    distance = ndimage.distance_transform_edt(~mask) - ndimage.distance_transform_edt(mask)
    outward = np.array(np.gradient(np.pad(ndimage.gaussian_filter(distance, 2), 1, mode="edge")))
    outward = outward[:, 1:-1, 1:-1] / (np.hypot(*outward)[1:-1, 1:-1] + 1e-6)
    distance[~known] = np.inf
    pixels = fill_outside(pixels, known)
    ring = (distance > 0) & (distance <= RING_BANDS * band)
    return np.hstack(
        [
            _across_the_margin(pixels, distance / band, ring),
            _along_the_beam(pixels, mask, ring),
            *(_edges(pixels, distance, outward, ring, sigma) for sigma in EDGE_SIGMAS),
        ]
    )


def _mean(values: Array) -> float:
    return float(values.mean()) if values.size else np.nan


def _spread(values: Array) -> float:
    return float(values.std()) if values.size else np.nan


def _across_the_margin(pixels: Floats, bands: Floats, ring: Mask) -> list[float]:
    """Steps between the core, a band on either side of the edge, and the tissue beyond."""
    region, around = pixels[bands < 0], pixels[ring]
    core = _mean(pixels[bands < -1] if bands.min() < -1 else region)
    inner, outer = _mean(pixels[(bands >= -1) & (bands < 0)]), _mean(pixels[ring & (bands <= 1)])
    return [
        core - inner,
        outer - inner,
        _mean(pixels[ring & (bands > 1)]) - outer,
        _mean(around) - _mean(region),
        (outer - inner) / (1 + _spread(pixels[np.abs(bands) <= 1])),
        _mean(around),
        np.log1p(_spread(around)),
        np.log1p(_spread(around)) - np.log1p(_spread(region)),
    ]


def _along_the_beam(pixels: Floats, mask: Mask, ring: Mask) -> list[float]:
    """In ultrasound, fluid brightens what lies below it and dense tissue casts a shadow."""
    rows, columns = np.ogrid[: mask.shape[0], : mask.shape[1]]
    centre = np.argwhere(mask).mean(axis=0)
    down, sideways = rows - centre[0], np.abs(columns - centre[1])
    lower, upper = down > sideways, -down > sideways
    below, beside = _mean(pixels[ring & lower]), _mean(pixels[ring & ~lower & ~upper])
    return [
        below - beside,
        _mean(pixels[ring & upper]) - beside,
        below - _mean(pixels[mask]),
        _mean(pixels[mask & upper]) - _mean(pixels[mask & lower]),
    ]


def _edges(pixels: Floats, distance: Floats, outward: Floats, ring: Mask, sigma: int) -> Array:
    """How strong the gradients are at the edge and around it, and whether they follow it."""
    blurred = ndimage.gaussian_filter(pixels, sigma, truncate=3)
    gradient = np.array(np.gradient(np.pad(blurred, 1, mode="edge")))[:, 1:-1, 1:-1]
    strength, across = np.hypot(*gradient), np.sum(gradient * outward, axis=0)
    edge = np.abs(distance) <= max(2, sigma)
    at_edge, in_ring = soft_log([_mean(strength[edge]), _mean(strength[ring])], 0.1)
    polarity = _mean(across[edge]) / (_mean(strength[edge]) + 0.01)
    following = [_mean(across[at] ** 2) / (_mean(strength[at] ** 2) + 0.01) for at in (edge, ring)]
    return np.array([at_edge, at_edge - in_ring, polarity, *following, in_ring])
