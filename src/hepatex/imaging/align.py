"""Copying a mask onto its scan's grid, voxel for voxel and never by interpolation."""

from itertools import product

import numpy as np

from hepatex.core.arrays import Mask
from hepatex.imaging.grid import STEP_TOLERANCE, Grid

# How far, in voxels, a mask's voxel may lie from the scan's. It allows for rounded headers.
IN_PLANE_TOLERANCE = 0.05
_TOLERANCES = np.array([STEP_TOLERANCE, IN_PLANE_TOLERANCE, IN_PLANE_TOLERANCE])


class GridMismatch(Exception):
    """The mask's voxels are not the scan's. Says how."""


def paste(mask: Mask, source: Grid, canvas: Mask, target: Grid) -> int:
    """Add `mask` to `canvas` where it lies in space, and count the voxels that were placed.

    Planes before, after or in a gap of the target are passed over.
    """
    has_gaps = len(target.runs) > 1
    placed = 0
    for ours, theirs in product(source.runs, target.runs):
        piece, onto = source.part(ours), target.part(theirs)
        corners = onto.indices_of(_corners(piece))
        reach = STEP_TOLERANCE if has_gaps or len(theirs) == 1 else 0.5
        if corners[:, 0].max() >= -reach and corners[:, 0].min() <= len(theirs) - 1 + reach:
            placed += _paste_even(
                mask[ours.start : ours.stop], piece, canvas[theirs.start : theirs.stop], onto
            )
    return placed


def _corners(grid: Grid) -> np.ndarray:
    steps, origins = grid.geometry
    return np.array(origins[0] + list(product(*[(0, n - 1) for n in grid.shape])) @ steps)


def _paste_even(mask: Mask, source: Grid, canvas: Mask, target: Grid) -> int:
    if target.shape[0] == 1:
        target = _with_slice_step_of(source, target)
    axes, signs, start = _index_map(source, target)
    turned = np.flip(mask, tuple(np.flatnonzero(signs < 0))).transpose(np.argsort(axes))
    first = start.copy()
    first[axes] -= np.where(signs < 0, np.array(mask.shape) - 1, 0)
    low = np.clip(first, 0, canvas.shape)
    high = np.clip(first + turned.shape, low, canvas.shape)
    window = tuple(map(slice, np.maximum(low - first, 0), np.maximum(high - first, 0)))
    kept = turned[window]
    count = int(np.count_nonzero(kept))
    if kept.shape[1:] != turned.shape[1:] and count < np.count_nonzero(turned[window[0]]):
        raise GridMismatch("reaches beyond the edge of the scan")
    canvas[tuple(map(slice, low, high))] |= kept
    return count


def _with_slice_step_of(source: Grid, plane: Grid) -> Grid:
    """A lone plane has no slice step of its own to disagree with."""
    steps, origins = plane.geometry
    normal = np.cross(steps[1], steps[2])
    across = max(source.geometry[0], key=lambda step: abs(step @ normal) / np.linalg.norm(step))
    return Grid.placed(plane.shape, np.array([across, *steps[1:]]), origins)


def _index_map(source: Grid, target: Grid) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each source axis, the target's axis and direction; and where the first voxel goes."""
    steps, origins = source.geometry
    start = target.indices_of(origins[:1])[0]
    moves = target.indices_of(origins[0] + steps) - start
    axes = np.abs(moves @ np.diag(np.linalg.norm(target.geometry[0], axis=1))).argmax(axis=1)
    signs = np.sign(moves[(0, 1, 2), axes])
    exact = np.eye(3)[axes] * signs[:, None]
    drift = (np.array(source.shape) - 1) @ np.abs(moves - exact)
    if len(set(axes)) < 3 or (drift > _TOLERANCES).any():
        raise GridMismatch("has another spacing or direction than the scan")
    if (np.abs(start - start.round()) > _TOLERANCES).any():
        raise GridMismatch("lies between the scan's voxels")
    return axes, signs, start.round().astype(int)
