"""Filling the holes in a mask."""

import numpy as np

from hepatex.core.arrays import Mask
from hepatex.core.jit import kernel


def fill_holes(mask: Mask) -> Mask:
    """Add, in each plane, the background that has no 4-connected path to the plane's edge."""
    filled = np.array(mask, dtype=bool, order="C")
    rows, columns = mask.shape[-2:]
    runs = np.empty((3, rows * (columns // 2 + 1) + 1), dtype=np.int32)
    for plane in filled.reshape(-1, rows, columns):
        _fill_plane(plane, runs[0], runs[1], runs[2])
    return filled


@kernel
def _fill_plane(plane: Mask, starts: np.ndarray, stops: np.ndarray, parents: np.ndarray) -> None:
    """Union-find over the rows' runs of background. Run 0 stands for the outside."""
    rows, columns = plane.shape
    flat = plane.reshape(-1)
    parents[0] = 0
    count = above = 1
    for row in range(rows):
        first, at, end = count, row * columns, (row + 1) * columns
        while at < end:
            while at < end and flat[at]:
                at += 1
            start = at
            while at < end and not flat[at]:
                at += 1
            if start == at:
                break
            on_edge = row == 0 or row == rows - 1 or start == end - columns or at == end
            starts[count], stops[count], parents[count] = start, at, 0 if on_edge else count
            while above < first and stops[above] + columns <= start:
                above += 1
            touching = above
            while touching < first and starts[touching] + columns < at:
                ours, theirs = count, touching
                while parents[ours] != ours:
                    ours = parents[ours]
                while parents[theirs] != theirs:
                    theirs = parents[theirs]
                parents[ours] = parents[theirs] = parents[touching] = min(ours, theirs)
                touching += 1
            count += 1
        above = first
    for run in range(1, count):
        parents[run] = parents[parents[run]]  # parents come first, so this is the root
        if parents[run]:
            for at in range(starts[run], stops[run]):
                flat[at] = True
