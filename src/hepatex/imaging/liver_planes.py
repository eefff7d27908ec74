"""A liver as planes on a grid in millimetres, in contrast against its own usual level.

Of a scan in Hounsfield units only the pixels inside the mask are read, so nothing depends on what
surrounds the liver.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hepatex.core.arrays import Array, Floats, Mask
from hepatex.core.errors import InputError
from hepatex.core.image import Image
from hepatex.imaging.boxes import bounding_box

STEP = 1.5  # millimetres between the grid's points
THICKNESS = 2.5  # millimetres; thinner slices are averaged up to this
ASSUMED_PIXEL, ASSUMED_FIELD = 0.8, 410  # millimetres, for a picture that gives no spacing
WIDEST_LIVER = 800  # millimetres
BLURS = np.array([1.3, 2, 3, 4.5, 6.75, 10, 15, 22, 34])  # Gaussian sigmas in millimetres
NEIGHBOURS = 2  # planes that are looked at on either side

# Contrasts are in Hounsfield units. Grey values are scaled as if their darkest pixel lay this far
# below the liver, which is about what a soft-tissue window shows.
GREY_SPAN = 200
BRIGHTEST = 120  # beyond this a vessel is as good as bone
LIVER_LIKE = 35
FAT = -20  # Hounsfield units, darker than a cyst or a necrosis
FAT_DEPTH = 20  # this much darker again is surely fat, and air counts as no darker
ENHANCED_LIVER = 100
PEELS = 3  # grid steps
REFERENCE_PLANES = 9
_MARGIN = 2  # grid steps, so that no walk over the liver leaves the grid


@dataclass(frozen=True, eq=False)
class Plane:
    """Layers come in pairs: first how much darker than the liver, then how much brighter."""

    mask: Mask
    tissue: Mask  # the mask, less a rim that is not liver
    contrast: Floats
    fine: Floats  # the contrast, with pixel noise smoothed
    support: Floats  # (blurs, rows, columns): the share of tissue round each point
    layers: Floats  # (2, blurs, rows, columns)


class _Axis:
    """One direction of the grid, centred on the liver so that a mirrored scan gets its mirror."""

    def __init__(self, span: slice, size: int, spacing: float) -> None:
        if (extent := (span.stop - span.start) * spacing) > WIDEST_LIVER:
            raise InputError(
                f"The liver mask is {extent:,.0f} mm across, at {spacing:g} mm a pixel; expected "
                f"under {WIDEST_LIVER} mm. Correct the spacing in the file, or the mask."
            )
        self._width = STEP / spacing
        length = int(np.ceil((span.stop - span.start) / self._width)) + 2 * _MARGIN
        middle = (span.start + span.stop - 1) / 2
        self._pixels = middle + (np.arange(length) - (length - 1) / 2) * self._width
        offsets = np.arange(size) - self._pixels[:, None]
        self.from_image = _overlap(offsets, self._width)  # (points, pixels)
        self.to_image = _overlap(offsets.T / self._width, 1)  # linear interpolation
        sigmas = (BLURS / STEP)[:, None, None]
        distances = np.abs(np.arange(length) - np.arange(length)[:, None]) / sigmas
        weights = np.exp(-0.5 * distances**2) * (distances <= 3.5) / (sigmas * np.sqrt(2 * np.pi))
        self.blurs = weights.astype(np.float32)

    def __len__(self) -> int:
        return len(self._pixels)

    def to_pixels(self, points: Floats) -> Floats:
        return np.asarray(self._pixels[0] + points * self._width)

    def covering(self, span: slice) -> slice:
        """The points that these pixels reach."""
        return bounding_box(self.from_image[:, span] > 0)[0]


class Liver:
    """One scan's liver, whose mask must not be empty. Planes are made when they are asked for."""

    def __init__(self, image: Image, mask: Mask) -> None:
        self._image = image
        self._pixels = image.pixels.reshape(image.stack_shape)
        self._mask = mask.reshape(image.stack_shape)
        pixel = min(ASSUMED_PIXEL, ASSUMED_FIELD / max(mask.shape[-2:]))
        spacing = (THICKNESS, *(image.spacing or (pixel, pixel)))[-3:]
        self._slices_a_plane = THICKNESS / spacing[0]
        self.stride = max(1, round(self._slices_a_plane))  # slices from a plane to the next
        self.areas = np.array([np.count_nonzero(plane) for plane in self._mask])
        _, rows, columns = bounding_box(self._mask)
        self.rows = _Axis(rows, mask.shape[-2], spacing[1])
        self.columns = _Axis(columns, mask.shape[-1], spacing[2])
        self._planes: dict[int, Plane] = {}
        self._level, self._unit, self.grain = self._measure_parenchyma()
        # The contrast at which fat begins. Grey values can only suppose an enhanced liver.
        self.fat = FAT - (self._level if image.units == "HU" else ENHANCED_LIVER)

    @cached_property
    def reference_slices(self) -> list[int]:
        """Slices that stand for equal shares of the liver's volume."""
        shares = (np.arange(REFERENCE_PLANES) + 0.5) / REFERENCE_PLANES
        volumes = np.cumsum(self.areas)
        return sorted(set(np.searchsorted(volumes, shares * volumes[-1]).tolist()))

    def plane(self, index: int) -> Plane:
        plane = self._planes.pop(index, None) or self._make_plane(index)
        self._planes[index] = plane
        if len(self._planes) > (2 * NEIGHBOURS + 1) * self.stride + 1:
            del self._planes[next(iter(self._planes))]
        return plane

    def neighbours(self, index: int) -> list[Plane]:
        """The planes one below, one above, two below and two above; none for a lone slice.

        A mask that was drawn on this slice and on neither side makes it a lone slice too.
        """
        steps = [side * step for step in range(1, NEIGHBOURS + 1) for side in (-1, 1)]
        indices = np.clip(index + self.stride * np.array(steps), 0, len(self.areas) - 1).tolist()
        if not any(self.areas[other] for other in indices[:2] if other != index):
            return []
        return [self.plane(other) for other in indices]

    def _resample(self, index: int) -> tuple[Floats, Mask, tuple[slice, slice]]:
        """The mean of the liver round each point, where it is the majority, and the grid's box."""
        rows, columns = bounding_box(self._mask[index])
        box = self.rows.covering(rows), self.columns.covering(columns)
        inside = self._mask[index, rows, columns]
        pixels = np.where(inside, self._thickened(index, rows, columns), 0)
        layers = np.array([pixels, inside], dtype=np.float32)
        down, across = self.rows.from_image[box[0], rows], self.columns.from_image[box[1], columns]
        sums, cover = down @ layers @ across.T
        return sums / np.maximum(cover, 1e-6), cover > 0.499, box

    def _thickened(self, index: int, rows: slice, columns: slice) -> Array:
        if self._slices_a_plane <= 1:
            return np.asarray(self._pixels[index, rows, columns])
        shares = _overlap(np.arange(len(self.areas)) - index, self._slices_a_plane)
        window = bounding_box(shares > 0)[0], rows, columns
        weights = shares[window[0], None, None] * self._mask[window]
        sums = (np.where(weights, self._pixels[window], 0) * weights).sum(axis=0)
        return np.asarray(sums / np.maximum(weights.sum(axis=0), 1e-6))

    def _measure_parenchyma(self) -> tuple[float, float, float]:
        """Its commonest value, Hounsfield units for each of the image's, and its pixel noise."""
        smooth, residuals = [], []
        for index in self.reference_slices:
            values, mask, _ = self._resample(index)
            smooth.append(self._smooth(values, mask, 2)[mask])
            residuals.append(values[mask] - smooth[-1])
        level, unit = _commonest(np.concatenate(smooth)), 1.0
        if self._image.units != "HU":
            span = level - float(np.nanmin(self._pixels[self.reference_slices]))
            unit = GREY_SPAN / span if span > 1e-4 * abs(level) else 1.0
        return level, unit, max(unit * robust_spread(np.concatenate(residuals)), 1.0)

    def _make_plane(self, index: int) -> Plane:
        shape = len(self.rows), len(self.columns)
        mask, tissue = np.zeros((2, *shape), dtype=bool)
        contrast, fine = np.zeros((2, *shape), np.float32)
        blurred = np.zeros((3, len(BLURS), *shape), np.float32)
        if self.areas[index]:
            values, inside, box = self._resample(index)
            darkest = min(self.fat - FAT_DEPTH, -2 * LIVER_LIKE)
            values = ((values - self._level) * self._unit).clip(darkest, BRIGHTEST)
            mask[box], contrast[box], fine[box] = inside, values, self._smooth(values, inside, 0)
            tissue = _peel(mask, np.abs(fine) < LIVER_LIKE)
            blurred[..., *box] = self._scale_space(values, tissue[box])
        return Plane(mask, tissue, contrast, fine, support=blurred[0], layers=blurred[1:])

    def _scale_space(self, contrast: Floats, tissue: Mask) -> Floats:
        """Every blur of the tissue, of its darkness and of its brightness."""
        # Capped, or the gap between two bright vessels would pass for a dark lesion.
        sided = np.maximum(np.stack([-contrast, contrast]), -self.grain - 5) * tissue
        blurred = self._blur(np.stack([tissue, *sided])[:, None], slice(None))
        blurred[1:] /= blurred[0] + 0.03  # with little support, fade to the liver's level
        return blurred

    def _smooth(self, values: Floats, mask: Mask, blur: int) -> Floats:
        sums, cover = self._blur(np.stack([values * mask, mask]), blur)
        return np.asarray(sums / np.maximum(cover, 1e-4))

    def _blur(self, values: Floats, blurs: int | slice) -> Floats:
        height, width = values.shape[-2:]
        down = self.rows.blurs[blurs, :height, :height]
        return np.asarray(down @ values @ self.columns.blurs[blurs, :width, :width])


def robust_spread(values: Floats) -> float:
    """A standard deviation from the median absolute deviation, which lesions do not move."""
    return 1.4826 * float(np.median(np.abs(values - np.median(values)))) if values.size else 0.0


def _commonest(values: Floats) -> float:
    """The middle of the densest third. A median would slide towards a large tumour."""
    if not values.size:
        return 0.0
    ordered, third = np.sort(values), len(values) // 3
    start = np.argmin(ordered[third:] - ordered[: len(ordered) - third])
    return float(ordered[start + third // 2])


def _peel(mask: Mask, liver_like: Mask) -> Mask:
    """Take fat, lung and rib off a rough outline, and then the partial volume beside them."""
    for _ in range(PEELS):
        mask = _eroded(mask) | (mask & liver_like)
    return _eroded(mask)


def _eroded(mask: Mask) -> Mask:
    eroded = np.zeros_like(mask)
    upright = mask[:-2, 1:-1] & mask[1:-1, 1:-1] & mask[2:, 1:-1]
    eroded[1:-1, 1:-1] = upright & mask[1:-1, :-2] & mask[1:-1, 2:]
    return eroded


def _overlap(offsets: Array, width: float) -> Floats:
    """The share of a box of this width that a unit pixel covers, at each offset from its centre."""
    lengths = np.clip((width + 1) / 2 - np.abs(offsets), 0, min(1, width))
    return np.asarray(lengths / width, dtype=np.float32)
