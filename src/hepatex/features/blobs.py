"""Finding dark and bright blobs in a plane of the liver, and outlining them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hepatex.core.arrays import Array, Floats, Ints, Mask
from hepatex.core.jit import kernel
from hepatex.imaging.liver_planes import BLURS, STEP, Plane

# A blob of scale s is blur s + 1 standing out from blur s + 3. Blur s shows its detail.
SCALES = len(BLURS) - 3
SIGMAS = BLURS[1 : SCALES + 1] / STEP  # in grid steps
FAINTEST = 0.01  # Hounsfield units; less is rounding error
REACH = 4  # sigmas; an outline is cut off here


@dataclass(frozen=True, eq=False)
class Blobs:
    sides: Ints  # 0 for dark, 1 for bright
    scales: Ints
    rows: Ints
    columns: Ints

    def __len__(self) -> int:
        return len(self.sides)

    @property
    def sigmas(self) -> Floats:
        return np.asarray(SIGMAS[self.scales])

    def read(self, layers: Floats, blurs: Ints) -> Floats:
        """The value at each blob's centre, on its own side."""
        return layers[self.sides, blurs, self.rows, self.columns]

    def response(self, plane: Plane, scales: Ints) -> Floats:
        return self.read(plane.layers, scales + 1) - self.read(plane.layers, scales + 3)


@dataclass(frozen=True, eq=False)
class Outlines:
    """The points of each blob, one blob after another, and what stopped its growth."""

    points: Ints  # (points, 2)
    sizes: Ints
    cut_off: Floats  # the share of the border where the blob ran on, as a vessel or a fissure does
    slope: Floats  # the mean fall in contrast where it faded

    @cached_property
    def starts(self) -> Ints:
        return np.cumsum(self.sizes) - self.sizes

    @cached_property
    def centroids(self) -> Floats:
        return self.mean(self.points.T).T

    def read(self, values: Array) -> Array:
        return values[self.points[:, 0], self.points[:, 1]]

    def mean(self, values: Array) -> Floats:
        """Each blob's mean of values that are given for every point along the last axis."""
        return np.asarray(np.add.reduceat(values, self.starts, axis=-1, dtype=float) / self.sizes)

    def centres(self) -> Floats:
        """The centroids, each moved into its blob if that is a ring or a crescent."""
        owners = np.repeat(np.arange(len(self.sizes)), self.sizes)
        distances = np.square(self.points - self.centroids[owners]).sum(axis=1)
        nearest = self.points[np.lexsort((distances, owners))[self.starts]]
        return np.asarray(self.centroids.clip(nearest - 0.5, nearest + 0.5))


def responses(plane: Plane, points: Mask) -> Floats:
    """(scales, points) differences of Gaussians on the dark side."""
    values = plane.layers[0][:, points]
    return np.asarray(values[1 : SCALES + 1] - values[3:])


def find_blobs(plane: Plane, noise: Floats, count: int) -> Blobs:
    """On each side, the `count` local peaks that stand highest over the noise of their scale."""
    is_peak = _local_peaks(plane.layers, plane.tissue)
    peaks = Blobs(*np.unravel_index(np.flatnonzero(is_peak), is_peak.shape))
    order = np.argsort(-peaks.response(plane, peaks.scales) / noise[peaks.scales], stable=True)
    kept = np.concatenate([order[peaks.sides[order] == side][:count] for side in (0, 1)])
    return Blobs(peaks.sides[kept], peaks.scales[kept], peaks.rows[kept], peaks.columns[kept])


def outline(blobs: Blobs, layers: Floats, tissue: Mask, ground: Floats) -> Outlines:
    """Grow each blob down to half its height over `ground`, the level of its surroundings."""
    blurs = np.maximum(blobs.scales - 1, 0)
    heights = blobs.read(layers, blurs)
    floors = (heights + np.minimum(ground, heights / 2)) / 2
    seeds = np.column_stack([blobs.sides, blurs, blobs.rows, blobs.columns])
    points, sizes, borders = _grow(layers, tissue, seeds, floors, REACH * blobs.sigmas)
    at_edge, cut_off, faded, fall = borders.T
    return Outlines(
        points, sizes, cut_off / (at_edge + cut_off + faded), fall / np.maximum(faded, 1)
    )


@kernel
def _local_peaks(layers: Floats, tissue: Mask) -> Mask:
    """(sides, scales, rows, columns). Tissue never touches the grid's border."""
    height, width = tissue.shape
    is_peak = np.zeros((2, SCALES, height, width), np.bool_)
    for side in range(2):
        for scale in range(SCALES):
            response = (layers[side, scale + 1] - layers[side, scale + 3]) * tissue
            for row in range(1, height - 1):
                above, here, below = response[row - 1], response[row], response[row + 1]
                for left in range(width - 2):
                    highest = np.float32(FAINTEST)
                    for column in range(left, left + 3):
                        highest = max(highest, above[column], here[column], below[column])
                    is_peak[side, scale, row, left + 1] = here[left + 1] >= highest
    return is_peak


@kernel
def _grow(
    layers: Floats, tissue: Mask, seeds: Ints, floors: Floats, reaches: Floats
) -> tuple[Ints, Ints, Floats]:
    """Flood from each seed. Borders are steps (at the edge, cut off, faded) and the summed fall."""
    points = np.empty((int(((2 * reaches + 1) ** 2).sum()), 2), np.int64)
    sizes, borders = np.zeros(len(seeds), np.int64), np.zeros((len(seeds), 4))
    owner = np.full(tissue.shape, -1, np.int16)
    done = end = 0
    for blob in range(len(seeds)):
        side, blur, seed_row, seed_column = seeds[blob]
        values = layers[side, blur]
        points[end, 0], points[end, 1] = seed_row, seed_column
        owner[seed_row, seed_column] = blob
        end += 1
        while done < end:
            row, column = points[done, 0], points[done, 1]
            done += 1
            sizes[blob] += 1
            for y, x in (row - 1, column), (row + 1, column), (row, column - 1), (row, column + 1):
                if owner[y, x] == blob:
                    continue
                if not tissue[y, x]:
                    borders[blob, 0] += 1
                elif values[y, x] < floors[blob]:
                    borders[blob, 2] += 1
                    borders[blob, 3] += values[row, column] - values[y, x]
                elif (y - seed_row) ** 2 + (x - seed_column) ** 2 > reaches[blob] ** 2:
                    borders[blob, 1] += 1
                else:
                    owner[y, x] = blob
                    points[end, 0], points[end, 1] = y, x
                    end += 1
    return points[:end], sizes, borders
