"""The size and boundary of a mask's marching-cubes mesh, without building the mesh.

The mesh inside a cube of eight voxels depends only on which of them are in the mask, so it is
enough to count the 256 kinds of cube.
"""

from functools import cache

import numpy as np

from hepatex.core.arrays import Array, Floats, Ints
from hepatex.core.jit import kernel
from hepatex.features.radiomics.flat_mask import FlatMask

_CUBES = (np.arange(256)[:, None] >> np.arange(8) & 1).reshape(256, 2, 2, 2)
_ALL_INSIDE = np.uint64(2**64 - 1)


def volume_and_area(flat: FlatMask, spacing: Floats) -> tuple[float, float]:
    counts = _count_cubes(flat.mask.ravel().view(np.uint8), flat.row_step, flat.plane_step)
    volumes, facet_counts, facets = _cube_table()
    areas = np.linalg.norm(facets * (spacing.prod() / spacing), axis=1)
    return float(counts @ volumes * spacing.prod()), float(counts @ facet_counts @ areas)


def area_and_perimeter(flat: FlatMask, spacing: Floats) -> tuple[float, float]:
    """Marching squares. Pixels that meet only at a corner are kept apart."""
    # With no step between planes, both layers of a cube are the same square.
    squares = _count_cubes(flat.mask.ravel().view(np.uint8), flat.row_step, 0)[::17]
    corners, notches = squares[[1, 2, 4, 8]].sum(), squares[[7, 11, 13, 14]].sum()
    across, down, diagonal = (squares[[kind, 15 - kind]].sum() for kind in (3, 5, 6))
    corners += 2 * diagonal
    area = corners / 8 + (across + down) / 2 + notches * 7 / 8 + squares[15]
    slants = (corners + notches) * np.hypot(*spacing) / 2
    return float(area * spacing.prod()), float(slants + down * spacing[0] + across * spacing[1])


@kernel
def _count_cubes(mask: Array, row_step: int, plane_step: int) -> Ints:
    counts = np.zeros(256, np.int64)
    words = np.empty(512, np.uint64)
    kinds = words.view(np.uint8)
    total = len(mask) - plane_step - row_step - 1
    for start in range(0, total, len(kinds)):
        a, b = mask[start:], mask[start + row_step :]
        c, d = a[plane_step:], b[plane_step:]
        length = min(len(kinds), total - start)
        for x in range(length):
            near = a[x] + 2 * a[x + 1] + 4 * b[x] + 8 * b[x + 1]
            kinds[x] = near + 16 * (c[x] + 2 * c[x + 1] + 4 * d[x] + 8 * d[x + 1])
        for x in range(length, len(kinds)):
            kinds[x] = 0
        for word in range(len(words)):  # most cubes are far from the surface: take eight at once
            if words[word] == _ALL_INSIDE:
                counts[255] += 8
            elif words[word]:
                for x in range(8):
                    counts[kinds[8 * word + x]] += 1
    return counts


@cache
def _cube_table() -> tuple[Floats, Floats, Floats]:
    """Each kind's volume, how many it has of each facet, and the facets' area vectors."""
    triangles = [_triangles(cube) for cube in _CUBES]
    vectors = [np.cross(t[:, 1] - t[:, 0], t[:, 2] - t[:, 0]) / 2 for t in triangles]
    # The divergence theorem along the first axis, closed by the inside part of the far face.
    volumes = np.array(
        [
            t[..., 0].mean(axis=1) @ vectors[kind][:, 0] - vectors[kind & 0xF0][:, 0].sum()
            for kind, t in enumerate(triangles)
        ]
    )
    volumes *= volumes[255]  # +1 or -1, by the way that the triangles wind
    kinds = np.repeat(np.arange(256), [len(t) for t in triangles])
    facets, facet_of = np.unique(np.abs(np.concatenate(vectors)), axis=0, return_inverse=True)
    facet_counts = np.zeros((256, len(facets)))
    np.add.at(facet_counts, (kinds, facet_of.ravel()), 1)
    return volumes, facet_counts, facets


def _triangles(cube: Array) -> Floats:
    from skimage.measure import marching_cubes

    if cube.all() or not cube.any():
        return np.empty((0, 3, 3))
    # Just over a half, so that voxels which share only an edge or a corner are kept apart.
    vertices, faces, _, _ = marching_cubes(cube.astype(np.float32), 0.5001)
    triangles: Floats = vertices[faces].astype(float).round(3)
    return triangles
