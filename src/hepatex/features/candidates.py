"""The places in a slice or a scan that could be lesions, and maps of their scores."""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from hepatex.core.arrays import Floats, Mask
from hepatex.core.errors import NothingToScore
from hepatex.core.image import Image, Region
from hepatex.features.blob_measures import measure_blobs
from hepatex.features.blobs import Outlines, find_blobs, responses
from hepatex.imaging.liver_planes import STEP, Liver, robust_spread

BLOBS_A_SIDE = 14  # in a slice
BLOBS_A_SIDE_IN_SCAN = 600  # shared among its planes, to bound the size of a bag
LEAST_TISSUE = 50  # square millimetres
# Hounsfield units. In a very smooth scan a smaller ripple would count as a lesion.
NOISE_FLOOR = 2


@dataclass(frozen=True, eq=False)
class _Found:
    """The candidates of one plane."""

    index: int
    measures: Floats
    outlines: Outlines


@dataclass(frozen=True, eq=False)
class Candidates:
    region: Region
    liver: Liver
    planes: list[_Found]

    @property
    def measures(self) -> Floats:
        return np.concatenate([found.measures for found in self.planes])

    @property
    def centres(self) -> Floats:
        """Indices into the region's pixels."""
        rows, columns = np.concatenate([found.outlines.centres() for found in self.planes]).T
        slices = np.concatenate([[found.index] * len(found.measures) for found in self.planes])
        indices = [slices, self.liver.rows.to_pixels(rows), self.liver.columns.to_pixels(columns)]
        return np.column_stack(indices[-self.region.pixels.ndim :])

    def paint(self, odds: Floats) -> Floats:
        """For each of the region's pixels, the probability from the summed odds that cover it."""
        mask = self.region.mask.reshape(-1, *self.region.pixels.shape[-2:])
        heat = np.zeros(mask.shape, np.float32)
        down, across = self.liver.rows.to_image, self.liver.columns.to_image
        ends = np.cumsum([len(found.measures) for found in self.planes])
        for found, own in zip(self.planes, np.split(odds, ends[:-1]), strict=True):
            total = np.zeros((down.shape[1], across.shape[1]))
            np.add.at(total, tuple(found.outlines.points.T), np.repeat(own, found.outlines.sizes))
            first = found.index - self.liver.stride // 2
            slab = slice(max(first, 0), first + self.liver.stride) if len(heat) > 1 else 0
            heat[slab] = down @ (total / (1 + total)).astype(np.float32) @ across.T
        return np.reshape(heat.clip(0, 1) * mask, self.region.pixels.shape)


def find_candidates(region: Region) -> Candidates:
    """Raise NothingToScore if there is no liver to look in, or nothing in it."""
    if not region.mask.any():
        raise NothingToScore("the mask holds no liver here")
    mask = region.mask if region.whole_mask is None else region.whole_mask
    liver, noise = _prepare(_Scan(region.image, mask))
    slices = _slices(region, liver)
    count = min(BLOBS_A_SIDE, math.ceil(BLOBS_A_SIDE_IN_SCAN / len(slices)))
    has_tissue, planes = False, []
    for index in slices:
        plane = liver.plane(index)
        if np.count_nonzero(plane.tissue) * STEP**2 < LEAST_TISSUE:
            continue
        has_tissue = True
        if blobs := find_blobs(plane, noise, count):
            planes.append(_Found(index, *measure_blobs(blobs, liver, index, noise)))
    if not has_tissue:
        raise NothingToScore(f"under {LEAST_TISSUE} square millimetres of liver lie inside its rim")
    if not planes:
        raise NothingToScore("the liver is flat, which leaves an empty bag")
    return Candidates(region, liver, planes)


def _slices(region: Region, liver: Liver) -> list[int]:
    """The slice asked for; or of a whole scan, one for each plane's thickness."""
    if region.pixels.ndim == 2:
        return [region.plane or 0]
    chosen: list[int] = []
    for index in np.flatnonzero(liver.areas).tolist():
        if not chosen or index >= chosen[-1] + liver.stride:
            chosen.append(index)
    return chosen


@dataclass(frozen=True, eq=False)
class _Scan:
    """A cache key that is equal for the very same image and mask."""

    image: Image
    mask: Mask

    def __hash__(self) -> int:
        return id(self.mask)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Scan) and self.image is other.image and self.mask is other.mask


@lru_cache(maxsize=1)
def _prepare(scan: _Scan) -> tuple[Liver, Floats]:
    """The liver and its noise at each scale, which the rows of one scan share."""
    liver = Liver(scan.image, scan.mask)
    planes = map(liver.plane, liver.reference_slices)
    samples = np.hstack([responses(plane, plane.tissue) for plane in planes])
    return liver, np.hypot([robust_spread(scale) for scale in samples], NOISE_FLOOR)
