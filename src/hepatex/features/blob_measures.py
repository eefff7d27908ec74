"""What tells a lesion from a vessel, a fissure, the liver's edge or noise.

But for the test for fat, every measure is a shape or a contrast against the same liver: absolute
brightness and noise would identify the patient and the scanner. Size is left out, so that large
lesions teach a model about small ones.
"""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from hepatex.core.arrays import Floats, Ints, Mask
from hepatex.features.blobs import SCALES, Blobs, Outlines, outline
from hepatex.imaging.liver_planes import FAT_DEPTH, Liver, Plane

Measures: TypeAlias = dict[str, Floats]

NEIGHBOUR_MEASURES = 23  # the last columns; all zero for a lone slice
_ANGLES = np.arange(16) * np.pi / 8
# (row or column, direction, distance), in sigmas
_RING = np.array([np.sin(_ANGLES), np.cos(_ANGLES)])[..., None] * [2.0, 2.6, 3.2]
_NEARBY = np.arange(-3, 4)  # grid steps


@dataclass(frozen=True, eq=False)
class _Ring:
    """The levels in the directions round each blob, from least to most like the blob."""

    low: Floats
    median: Floats
    high: Floats
    highest: Floats


def measure_blobs(blobs: Blobs, liver: Liver, index: int, noise: Floats) -> tuple[Floats, Outlines]:
    """(blobs, measures) and the outlines, for blobs in this slice. `noise` is for each scale."""
    plane, neighbours = liver.plane(index), liver.neighbours(index)
    ring = _ring(blobs, plane.layers, plane.tissue)
    outlines = outline(blobs, plane.layers, plane.tissue, ring.median)
    own = [
        _strength(blobs, plane, noise),
        _enclosure(blobs, plane.layers, ring, noise),
        _shape(blobs, outlines),
        _content(blobs, plane, outlines, ring, noise, liver.grain),
        _fat(plane, outlines, liver.fat),
        _setting(blobs, plane, ring),
    ]
    around: list[Measures] = []
    if neighbours:
        around = [
            _persistence(blobs, plane, neighbours, noise),
            _continuation(blobs, plane, neighbours, outlines, noise),
            *_in_slab(blobs, plane, neighbours, noise),
        ]
    columns = [values for group in own + around for values in group.values()]
    columns += [np.zeros(len(blobs))] * (0 if neighbours else NEIGHBOUR_MEASURES)
    return np.array(columns, dtype=np.float32).T, outlines


def _strength(blobs: Blobs, plane: Plane, noise: Floats) -> Measures:
    scales = blobs.scales
    finer, coarser = np.maximum(scales - 1, 0), np.minimum(scales + 1, SCALES - 1)
    response, centre = blobs.response(plane, scales), blobs.read(plane.layers, scales)
    return {
        "bright": blobs.sides.astype(float),
        "response": _soft(response, 10),
        "response over noise": _soft(response, 2 * noise[scales]),
        "finer response": _soft(blobs.response(plane, finer), 2 * noise[finer]),
        "coarser response": _soft(blobs.response(plane, coarser), 2 * noise[coarser]),
        "centre": _soft(centre, 10),
        "centre over noise": _soft(centre, 2 * noise[scales]),
    }


def _enclosure(blobs: Blobs, layers: Floats, ring: _Ring, noise: Floats) -> Measures:
    """A lesion stands out on all sides; a fissure or a vessel runs on in some direction."""
    centre, unit = blobs.read(layers, blobs.scales), noise[blobs.scales]
    return {
        "over the ring": _soft(centre - ring.median, 2 * unit),
        "over most of the ring": _soft(centre - ring.high, 2 * unit),
        "over all of the ring": _soft(centre - ring.highest, 2 * unit),
        "uneven ring": _soft(ring.high - ring.low, np.maximum(centre - ring.median, unit)),
    }


def _shape(blobs: Blobs, outlines: Outlines) -> Measures:
    y, x = (outlines.points - np.repeat(outlines.centroids, outlines.sizes, axis=0)).T
    yy, xx, xy = outlines.mean(np.array([y * y, x * x, x * y]))
    inertia = yy + xx + 1 / 6  # a point stands for a unit square
    drift = np.hypot(*(outlines.centroids.T - [blobs.rows, blobs.columns]))
    return {
        "area for its scale": np.log(outlines.sizes / blobs.sigmas**2),
        "elongation": np.hypot(yy - xx, 2 * xy) / inertia,
        "compactness": outlines.sizes / (2 * np.pi * inertia),
        "off centre": drift / blobs.sigmas,
        "border cut off": outlines.cut_off,
    }


def _content(
    blobs: Blobs, plane: Plane, outlines: Outlines, ring: _Ring, noise: Floats, grain: float
) -> Measures:
    contrast = outlines.read(plane.contrast)
    mean, square = outlines.mean(np.array([contrast, contrast**2]))
    height = _signs(blobs) * mean
    darkest = np.minimum.reduceat(outlines.read(plane.fine), outlines.starts)
    rise = np.maximum(blobs.read(plane.layers, blobs.scales) - ring.median, noise[blobs.scales])
    return {
        "mean": _soft(height, 10),
        "heterogeneity": _soft(np.sqrt(np.maximum(square - mean**2, 0)), grain),
        "sharpness": _soft(outlines.slope, rise / 3),
        "darkest": darkest,
        "dark core": _soft(-darkest - height, grain),
    }


def _fat(plane: Plane, outlines: Outlines, fat: float) -> Measures:
    """The hilum and the fissures hold fat, and filling a mask's holes takes them in."""
    over_fat = outlines.read(plane.fine) - fat
    darkest = np.minimum.reduceat(over_fat, outlines.starts)
    return {
        "share of fat": outlines.mean(over_fat < 0),
        "nearness to fat": darkest.clip(-FAT_DEPTH, 2 * FAT_DEPTH),
    }


def _setting(blobs: Blobs, plane: Plane, ring: _Ring) -> Measures:
    """How deep in the liver it lies, and whether there is fat beside it."""
    rows, columns = blobs.rows[:, None, None], blobs.columns[:, None, None]
    nearby = _on_grid(rows + _NEARBY[:, None], columns + _NEARBY, plane.tissue)
    return {
        "ring": _soft(ring.median, 10),
        "darkest nearby": (plane.fine[nearby] * plane.tissue[nearby]).min(axis=(1, 2)),
        "near support": plane.support[4, blobs.rows, blobs.columns],
        "far support": plane.support[7, blobs.rows, blobs.columns],
    }


def _persistence(blobs: Blobs, plane: Plane, neighbours: list[Plane], noise: Floats) -> Measures:
    """Noise is gone from the next plane, and a slanting vessel has moved."""
    centres = blobs.rows, blobs.columns
    found = np.array(
        [blobs.response(each, blobs.scales) * each.mask[centres] for each in (plane, *neighbours)]
    )
    unit = 2 * noise[blobs.scales]
    return {
        "response in three planes": _soft(found[:3].mean(axis=0), unit),
        "response in five planes": _soft(found.mean(axis=0), unit),
        **_either_side("response", _soft(found[1:], unit)),
        "support two planes away": np.min(
            [each.support[3][centres] for each in neighbours[2:]], axis=0
        ),
    }


def _continuation(
    blobs: Blobs, plane: Plane, neighbours: list[Plane], outlines: Outlines, noise: Floats
) -> Measures:
    """Partial volume with the lung, the gallbladder or fat deepens and then leaves the mask."""
    inside = np.array([outlines.read(each.mask) for each in neighbours])
    levels = np.array([outlines.read(each.fine) for each in neighbours]) * inside
    shares = outlines.mean(inside)
    heights = _signs(blobs) * outlines.mean(levels) / np.maximum(shares, 1e-6)
    own = _signs(blobs) * outlines.mean(outlines.read(plane.contrast))
    return {
        **_either_side("height", _soft(heights, np.maximum(own, noise[blobs.scales]))),
        "in the liver one plane away": shares[:2].min(axis=0),
        "in the liver two planes away": shares[2:].min(axis=0),
        "in the liver on the better side": shares[2:].max(axis=0),
    }


def _in_slab(blobs: Blobs, plane: Plane, neighbours: list[Plane], noise: Floats) -> list[Measures]:
    """Averaged over three planes, a faint lesion gains a shape and a slanting vessel smears."""
    layers = plane.layers[:, :SCALES] + neighbours[0].layers[:, :SCALES]
    layers += neighbours[1].layers[:, :SCALES]
    layers /= 3
    ring = _ring(blobs, layers, plane.tissue)
    outlines = outline(blobs, layers, plane.tissue, ring.median)
    return [_shape(blobs, outlines), _enclosure(blobs, layers, ring, noise)]


def _ring(blobs: Blobs, layers: Floats, tissue: Mask) -> _Ring:
    each = slice(None), None, None
    down, across = np.rint(_RING[:, None] * blobs.sigmas[each]).astype(int)
    points = _on_grid(blobs.rows[each] + down, blobs.columns[each] + across, tissue)
    inside = tissue[points]
    sums = (layers[blobs.sides[each], blobs.scales[each], *points] * inside).sum(axis=2)
    counts = inside.sum(axis=2)
    levels = np.sort(np.where(counts, sums / np.maximum(counts, 1), np.inf), axis=1)
    known = np.count_nonzero(counts, axis=1)
    levels[known == 0] = 0  # the liver's own level
    ranks = np.maximum(known - 1, 0)[:, None] * np.arange(1, 5) // 4
    return _Ring(*np.take_along_axis(levels, ranks, axis=1).T)


def _on_grid(rows: Ints, columns: Ints, tissue: Mask) -> tuple[Ints, Ints]:
    """Points beyond the grid go to its border, which is never tissue."""
    return rows.clip(0, tissue.shape[0] - 1), columns.clip(0, tissue.shape[1] - 1)


def _either_side(name: str, values: Floats) -> Measures:
    """Values of the four neighbours, with no regard to which way is up."""
    near, far = np.sort(values.reshape(2, 2, -1), axis=1)
    return {
        f"lesser {name} one plane away": near[0],
        f"greater {name} one plane away": near[1],
        f"lesser {name} two planes away": far[0],
        f"greater {name} two planes away": far[1],
    }


def _signs(blobs: Blobs) -> Floats:
    return 2.0 * blobs.sides - 1


def _soft(values: Floats, unit: Floats | float) -> Floats:
    """Linear up to about one unit and logarithmic beyond."""
    return np.asarray(np.arcsinh(values / unit))
