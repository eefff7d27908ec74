"""Quickhull for three-dimensional points of whole numbers, on which every test is exact."""

import numpy as np

from hepatex.core.arrays import Array, Ints
from hepatex.core.jit import inner_kernel, kernel

_NONE = -1
# The columns of the table of faces. Side n runs from corner n to the next; `_ACROSS + n` is the
# face beyond it. The plane is a normal and an offset. `_WAITING` heads a list of points above.
_CORNER, _ACROSS, _PLANE, _WAITING, _STATE = 0, 3, 6, 10, 11
_FREE, _LIVE, _SEEN = range(3)
# The hull starts as four points around one that lies inside it: their offsets, then their faces.
_SEED = np.array([[-1, 0, 0], [1, 0, 0], [0, 0, -1], [0, -1, 0]])
_TETRAHEDRON = np.array(
    [[0, 1, 2, 1, 2, 3], [1, 0, 3, 0, 3, 2], [2, 1, 3, 0, 1, 3], [0, 2, 3, 0, 2, 1]]
)


def hull_faces(points: Ints, inside: Ints) -> tuple[Ints, Ints, Ints]:
    """The hull's corners, and each triangular face's outward normal and offset.

    `inside` is a point whose six nearest neighbours lie within the hull or on it. A normal is
    twice its face's area, and an offset six times the volume back to the origin.
    """
    points = np.concatenate([inside + _SEED, points])
    faces = _quickhull(points)
    faces = faces[faces[:, _STATE] == _LIVE]
    corners = points[np.bincount(faces[:, :_ACROSS].ravel()).nonzero()]
    return corners, faces[:, _PLANE : _PLANE + 3], faces[:, _PLANE + 3]


@kernel
def _quickhull(points: Ints) -> Ints:
    """The table of faces, growing from the first four points."""
    room = 4 * len(points)
    faces = np.empty((room, 12), np.int64)
    following = np.empty(len(points), np.int64)  # the links of the lists of waiting points
    seen, fresh = np.empty(room, np.int64), np.empty(room, np.int64)
    starting_at = np.empty(len(points), np.int64)
    spare = np.arange(room - 1, -1, -1)  # a stack of free rows

    for face in range(4):
        a, b, c = _TETRAHEDRON[face, :_ACROSS]
        _make_face(points, faces, face, a, b, c)
        for side in range(3):
            faces[face, _ACROSS + side] = _TETRAHEDRON[face, _ACROSS + side]
        fresh[face] = face
    for point in range(len(points)):
        following[point] = point - 1
    _hand_over(points, faces, len(points) - 1, fresh[:4], following)
    free, used = room - 4, 4

    face = _next_with_points(faces[:used], fresh[0])
    while face != _NONE:
        apex = _farthest(points, faces, face, following)
        visible = _faces_seen(points, faces, face, apex, seen)
        made = _cone(points, faces, seen[:visible], apex, spare[:free], fresh, starting_at)
        free -= made
        for old in seen[:visible]:
            _hand_over(points, faces, faces[old, _WAITING], fresh[:made], following)
            faces[old, _STATE] = _FREE
            spare[free] = old
            free += 1
        for new in fresh[:made]:
            used = max(used, new + 1)
        face = _next_with_points(faces[:used], face)
    return faces[:used]


@inner_kernel
def _make_face(points: Array, faces: Array, face: int, a: int, b: int, c: int) -> None:
    faces[face, _CORNER], faces[face, _CORNER + 1], faces[face, _CORNER + 2] = a, b, c
    faces[face, _WAITING], faces[face, _STATE] = _NONE, _LIVE
    offset = 0
    for axis, i, j in (0, 1, 2), (1, 2, 0), (2, 0, 1):
        normal = (points[b, i] - points[a, i]) * (points[c, j] - points[a, j])
        normal -= (points[b, j] - points[a, j]) * (points[c, i] - points[a, i])
        faces[face, _PLANE + axis] = normal
        offset += normal * points[a, axis]
    faces[face, _PLANE + 3] = offset


@inner_kernel
def _height(points: Array, faces: Array, face: int, point: int) -> int:
    height: int = -faces[face, _PLANE + 3]
    for axis in range(3):
        height += faces[face, _PLANE + axis] * points[point, axis]
    return height


@inner_kernel
def _next_with_points(faces: Array, after: int) -> int:
    for start, stop in (after, len(faces)), (0, after):
        for face in range(start, stop):
            if faces[face, _STATE] == _LIVE and faces[face, _WAITING] != _NONE:
                return face
    return _NONE


@inner_kernel
def _farthest(points: Array, faces: Array, face: int, following: Array) -> int:
    point: int = faces[face, _WAITING]
    farthest, greatest = point, 0
    while point != _NONE:
        height = _height(points, faces, face, point)
        if height > greatest:
            farthest, greatest = point, height
        point = following[point]
    return farthest


@inner_kernel
def _faces_seen(points: Array, faces: Array, face: int, apex: int, seen: Array) -> int:
    """Mark and list the faces that the apex is above, spreading from one of them."""
    seen[0], faces[face, _STATE] = face, _SEEN
    done, count = 0, 1
    while done < count:
        for side in range(3):
            other = faces[seen[done], _ACROSS + side]
            if faces[other, _STATE] == _LIVE and _height(points, faces, other, apex) > 0:
                seen[count], faces[other, _STATE] = other, _SEEN
                count += 1
        done += 1
    return count


@inner_kernel
def _cone(
    points: Array,
    faces: Array,
    seen: Array,
    apex: int,
    spare: Array,
    fresh: Array,
    starting_at: Array,
) -> int:
    """Join each side of the horizon to the apex, and list the new faces in `fresh`."""
    made = 0
    for old in seen:
        for side in range(3):
            beyond = faces[old, _ACROSS + side]
            if faces[beyond, _STATE] == _SEEN:
                continue
            a, b = faces[old, _CORNER + side], faces[old, _CORNER + (side + 1) % 3]
            fresh[made] = starting_at[a] = new = spare[len(spare) - 1 - made]
            made += 1
            _make_face(points, faces, new, a, b, apex)
            faces[new, _ACROSS] = beyond
            for its_side in range(3):
                if faces[beyond, _CORNER + its_side] == b:
                    faces[beyond, _ACROSS + its_side] = new
    for new in fresh[:made]:
        neighbour = starting_at[faces[new, _CORNER + 1]]
        faces[new, _ACROSS + 1], faces[neighbour, _ACROSS + 2] = neighbour, new
    return made


@inner_kernel
def _hand_over(points: Array, faces: Array, point: int, fresh: Array, following: Array) -> None:
    """Pass each point of a list to a new face that it is above. The others are inside."""
    while point != _NONE:
        after = following[point]
        for new in fresh:
            if _height(points, faces, new, point) > 0:
                following[point], faces[new, _WAITING] = faces[new, _WAITING], point
                break
        point = after
