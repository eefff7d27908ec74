"""The convex hull of a mask's mesh, in whole numbers of half voxels.

Lattice points lie in common planes so often that a floating-point hull spends most of its time
merging facets. Whole numbers make every test exact, and spacing cannot change which points count.
"""

from typing import NamedTuple

import numpy as np

from hepatex.core.arrays import Array, Floats, Ints
from hepatex.core.jit import inner_kernel, kernel
from hepatex.features.radiomics.flat_mask import FlatMask
from hepatex.features.radiomics.quickhull import hull_faces


class Hull(NamedTuple):
    corners: Floats
    size: float  # volume, or in a picture area
    boundary: float  # area, or in a picture perimeter


def planar_hull(flat: FlatMask, spacing: Floats) -> Hull:
    points = _candidates(flat)
    points = points[np.lexsort(points.T[::-1])]
    corners = points[_plane_corners(points), 1:] * (spacing / 2)
    sides = np.concatenate([corners[1:], corners[:1]]) - corners
    area = abs(corners[:, 0] @ sides[:, 1] - corners[:, 1] @ sides[:, 0]) / 2
    return Hull(corners, float(area), np.hypot(*sides.T).sum())


def solid_hull(flat: FlatMask, spacing: Floats) -> Hull:
    corners, normals, offsets = hull_faces(_candidates(flat), inside=2 * flat.starts[0])
    half = spacing / 2
    areas = np.sqrt(normals**2 @ (half.prod() / half) ** 2) / 2
    return Hull(corners * half, offsets.sum() * half.prod() / 6, areas.sum())


def _candidates(flat: FlatMask) -> Ints:
    """The mesh's (plane, row, column) points on voxels that are corners of their slice's hull."""
    ends = np.zeros((2 * len(flat.spans), 3), np.int64)
    ends[:, -flat.mask.ndim :] = flat.starts.repeat(2, axis=0)
    ends[1::2, -1] += flat.lengths - 1
    strides = np.array([flat.plane_step, flat.row_step, 1])
    return _exposed_faces(flat.mask.ravel(), ends[_plane_corners(ends)], strides, flat.steps)


@kernel
def _exposed_faces(mask: Array, voxels: Ints, strides: Ints, steps: Ints) -> Ints:
    points, count = np.empty((6 * len(voxels), 3), np.int64), 0
    for voxel in voxels:
        index = voxel[0] * strides[0] + voxel[1] * strides[1] + voxel[2]
        between_two = False
        for step in steps:
            between_two |= mask[index - step] & mask[index + step]
        if between_two:  # so no corner
            continue
        for axis in range(3):
            for way in (-1, 1):
                if not mask[index + way * strides[axis]]:
                    for other in range(3):
                        points[count, other] = 2 * voxel[other] + way * (other == axis)
                    count += 1
    return points[:count]


@kernel
def _plane_corners(points: Ints) -> Ints:
    """Andrew's monotone chain on each plane of sorted (plane, row, column) points."""
    chain, size, first = np.empty(2 * len(points), np.int64), 0, 0
    for last in range(len(points)):
        if last + 1 < len(points) and points[last + 1, 0] == points[first, 0]:
            continue
        for start, stop, way in (first, last + 1, 1), (last, first - 1, -1):
            floor = size
            for point in range(start, stop, way):
                while (
                    size >= floor + 2
                    and _turn(points, chain[size - 2], chain[size - 1], point) <= 0
                ):
                    size -= 1
                chain[size] = point
                size += 1
            size -= way < 0 or last > first  # it begins the other half
        first = last + 1
    return chain[:size]


@inner_kernel
def _turn(points: Array, a: int, b: int, c: int) -> int:
    one: int = (points[b, 1] - points[a, 1]) * (points[c, 2] - points[a, 2])
    other: int = (points[b, 2] - points[a, 2]) * (points[c, 1] - points[a, 1])
    return one - other
