"""The size of a mask, and how elongated, dented and lobed its largest part is."""

from itertools import pairwise

import numpy as np
from scipy import ndimage
from scipy.spatial import ConvexHull
from skimage.measure import find_contours

from hepatex.core.arrays import Array, Floats, Mask
from hepatex.features.texture.scales import soft_log
from hepatex.imaging.boxes import bounding_box

POINTS = 256  # along the outline, evenly spaced
LOBES = (2, 4, 8, 16, 32)  # edges of the bands of waves a turn
STRIDES = (3, 8, 20)  # in points: the scales at which bends are measured
OUTLINE_NAMES = (
    *("area", "elongation", "tallness", "tilt", "ellipse_misfit"),
    *(f"lobes_{count}" for count in LOBES[:-1]),
    *("roughness", "concave_area", "concave_length", "deepest_dent"),
    *(f"{kind}_{stride}" for stride in STRIDES for kind in ("inward_bends", "sharpest_bend")),
)


def outline(mask: Mask) -> Floats:
    """The values of `OUTLINE_NAMES`. Only the area, in pixels, depends on size."""
    mask = mask[bounding_box(mask)]
    parts = ndimage.label(mask, np.ones((3, 3)))[0]
    largest = parts == 1 + np.bincount(parts[mask] - 1).argmax()
    points = _trace(largest)
    fit = _against_ellipse(largest, points)
    return np.hstack([np.log(mask.sum()), fit, _against_hull(points), _bends(points)])


def _trace(part: Mask) -> Floats:
    """(row, column) points on the outer edge, with the pixels' staircase smoothed away."""
    contours = find_contours(np.pad(part, 1), 0.5, fully_connected="high")
    edge = max(contours, key=lambda contour: np.ptp(contour, axis=0).sum())[:-1] - 1
    smooth = ndimage.gaussian_filter1d(edge, min(1.5, len(edge) / 16), axis=0, mode="wrap")
    steps = np.linalg.norm(smooth - np.roll(smooth, 1, axis=0), axis=1)
    even = np.arange(POINTS) * steps.sum() / POINTS
    return np.column_stack(
        [np.interp(even, steps.cumsum(), axis, period=steps.sum()) for axis in smooth.T]
    )


def _against_ellipse(part: Mask, points: Floats) -> Array:
    """The ellipse with the same second moments, and the waves by which the edge departs from it."""
    pixels = np.argwhere(part)
    centre = pixels.mean(axis=0)
    moments = (pixels - centre).T @ (pixels - centre) / len(pixels) + np.eye(2) / 12
    minor, major = np.linalg.eigvalsh(moments)
    radii = np.linalg.norm(
        np.linalg.solve(np.linalg.cholesky(moments), (points - centre).T), axis=0
    )
    radii /= radii.mean()
    waves = np.abs(np.fft.rfft(radii)) / POINTS
    lobes = [np.linalg.norm(waves[first:last]) for first, last in pairwise(LOBES)]
    return np.hstack(
        [
            np.log(major / minor),
            np.log(moments[0, 0] / moments[1, 1]),
            abs(moments[0, 1]) / np.sqrt(moments[0, 0] * moments[1, 1]),
            soft_log(radii.std()),
            soft_log(lobes, 1e-3),
        ]
    )


def _against_hull(points: Floats) -> Array:
    following = np.roll(points, -1, axis=0)
    perimeter = np.linalg.norm(following - points, axis=1).sum()
    area = abs(points[:, 0] @ following[:, 1] - points[:, 1] @ following[:, 0]) / 2
    hull = ConvexHull(points)
    hull_area, hull_perimeter = hull.volume, hull.area  # Qhull names them for solids
    dents = -np.max(points @ hull.equations[:, :2].T + hull.equations[:, 2], axis=1)
    return np.hstack(
        [
            soft_log(perimeter**2 / (4 * np.pi * area) - 1),
            soft_log([1 - area / hull_area, perimeter / hull_perimeter - 1], 3e-3),
            soft_log(dents.max() / np.sqrt(area)),
        ]
    )


def _bends(points: Floats) -> Array:
    places = points[:, 1] + 1j * points[:, 0]
    measures = []
    for stride in STRIDES:
        chords = np.roll(places, -stride) - places
        turns = np.angle(np.roll(chords, -stride) * chords.conj())
        turns *= np.sign(turns.sum())
        measures += [soft_log(-turns[turns < 0].sum() / stride, 0.1), soft_log(np.abs(turns).max())]
    return np.array(measures)
