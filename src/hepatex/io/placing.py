"""Putting a mask file's pixels on the scan, or saying why they do not fit."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from hepatex.core.arrays import Mask
from hepatex.core.errors import InputError
from hepatex.imaging.align import GridMismatch, paste
from hepatex.imaging.grid import Grid
from hepatex.io.files import shown
from hepatex.io.scan import Scan


@dataclass(frozen=True)
class Target:
    """The scan that a mask is for."""

    scan: Scan
    by_plane: bool  # only single planes are wanted, so the mask may have planes that it lacks

    def blank(self) -> Mask:
        return np.zeros(self.scan.grid.shape, dtype=bool)

    def place(self, path: Path, mask: Mask, grid: Grid) -> Mask:
        """The mask on the scan's grid, or as one plane if it does not say which."""
        if not (grid.is_placed and self.scan.grid.is_placed):
            return self._by_index(path, mask, grid)
        if _same_grid(grid, self.scan.grid):
            return mask
        canvas = self.blank()
        placed = self.paste(path, mask, grid, canvas)
        self.check_placed(path, grid, placed, int(np.count_nonzero(mask)))
        return canvas

    def paste(self, path: Path, mask: Mask, grid: Grid, canvas: Mask) -> int:
        try:
            return paste(mask, grid, canvas, self.scan.grid)
        except GridMismatch as error:
            raise self.mismatch(path, grid, str(error)) from None

    def check_placed(self, path: Path, grid: Grid | str, placed: int, total: int) -> None:
        may_lose_planes = self.by_plane or self.scan.grid.shape[0] == 1
        if total and not placed:
            raise self.mismatch(path, grid, "marks nothing within the scan: it lies elsewhere")
        if placed < total and not may_lose_planes:
            share = f"{1 - placed / total:.1%}"
            raise self.mismatch(path, grid, f"has {share} of its region outside the scan's slices")

    def check_frame_of_reference(self, path: Path, uids: set[str]) -> None:
        ours = self.scan.frame_of_reference
        if ours and uids and ours not in uids:
            raise InputError(
                f"{shown(path)} was drawn on another scan than {shown(self.scan.path)}: their "
                "DICOM frames of reference differ. Pair it with the series that it was drawn on."
            )

    def mismatch(self, path: Path, grid: Grid | str, how: str) -> InputError:
        return InputError(
            f"The mask {shown(path)} {how}.\n"
            f"    scan: {self.scan.grid}\n"
            f"    mask: {grid}\n"
            f"    Check that it belongs to {shown(self.scan.path)}; if so, export it on that grid."
        )

    def _by_index(self, path: Path, mask: Mask, grid: Grid) -> Mask:
        """Without a geometry on both sides, pixels pair up as they are stored."""
        ours = self.scan.grid
        if grid.shape[1:] != ours.shape[1:] or grid.shape[0] not in (1, ours.shape[0]):
            raise self.mismatch(path, grid, "has another size than the scan")
        if not ours.is_placed:
            return mask
        # Whoever drew on a DICOM slice saw it as stored; other formats are shown turned.
        as_seen = self.scan.files or not ours.standard_layout(0).is_turned_in_plane
        if grid.shape[0] > 1 or not as_seen:
            raise self.mismatch(path, grid, "has no geometry, so it could lie either way round")
        return mask


def _same_grid(first: Grid, second: Grid) -> bool:
    return first.shape == second.shape and all(map(np.array_equal, first.geometry, second.geometry))
