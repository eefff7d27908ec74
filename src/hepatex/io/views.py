"""Which planes of a scan a row means, and how they are turned into an image."""

from dataclasses import dataclass, replace

import numpy as np

from hepatex.core.arrays import Array
from hepatex.core.cohort import Case, Square
from hepatex.core.description import Needs
from hepatex.core.errors import InputError
from hepatex.core.image import Image, Region
from hepatex.imaging.grid import SHEAR_TOLERANCE
from hepatex.io.files import shown
from hepatex.io.scan import Scan

_MOST_GAPS_NAMED = 3


def choose_plane(scan: Scan, case: Case, needs: Needs) -> int | None:
    """The file's own number of the plane asked for, or None for the whole scan."""
    name, count = shown(scan.path), scan.grid.shape[0]
    plane = case.slice if case.instance is None else _plane_of_instance(scan, case.instance)
    if plane is not None and plane >= count:
        raise InputError(f"slice is {plane}, but {name} has only slices 0 to {count - 1}.")
    if plane is None and scan.is_loop:
        raise InputError(
            f"{name} holds {count} frames that are no volume, such as an ultrasound loop. "
            f"Say which frame in a slice column, from 0 to {count - 1}."
        )
    dimensions = 3 if plane is None and min(scan.grid.shape) > 1 else 2
    if dimensions == 3 and 3 not in needs.dimensions:
        raise InputError(
            f"{name} is a 3-D volume of {count} slices, and this works on 2-D regions. "
            f"Give each row a slice, from 0 to {count - 1}."
        )
    if dimensions == 2 and 2 not in needs.dimensions:
        found = "is a 2-D picture" if plane is None or scan.is_loop else "is cut to one 2-D slice"
        raise InputError(
            f"{name} {found}, and this works on 3-D volumes. Give a whole volume, with no slice."
        )
    if dimensions == 3:
        _check_is_solid(scan)
    return plane


def _plane_of_instance(scan: Scan, instance: int) -> int:
    planes = [plane for plane, number in enumerate(scan.instances) if number == instance]
    if len(planes) == 1:
        return planes[0]
    known = sorted({number for number in scan.instances if number is not None})
    if planes:
        found = f"{len(planes)} planes with that number"
    elif known:
        found = f"no such slice: its instance numbers run from {known[0]} to {known[-1]}"
    else:
        found = "no DICOM instance numbers"
    raise InputError(
        f"instance is {instance}, but {shown(scan.path)} has {found}. Correct it, or use slice."
    )


def _check_is_solid(scan: Scan) -> None:
    grid = scan.grid
    if len(grid.runs) > 1:
        steps, origins = grid.geometry
        usual = np.linalg.norm(steps[0])
        heights = origins @ steps[0] / usual
        gaps = [
            f"{np.linalg.norm(origins[after] - origins[after - 1]):.4g} mm between slices "
            f"{after - 1} and {after} (at {heights[after - 1]:.5g} and {heights[after]:.5g} mm)"
            for after in (run.start for run in grid.runs[1 : 1 + _MOST_GAPS_NAMED])
        ]
        more = len(grid.runs) - 1 - len(gaps)
        raise InputError(
            f"{shown(scan.path)} has a gap: its slices are {usual:.4g} mm apart, but there are "
            f"{', '.join(gaps)}{f' and {more} more gaps' if more else ''}. 3-D work needs even "
            "slices: add the missing files, or work on single slices."
        )
    if grid.shear > SHEAR_TOLERANCE:
        raise InputError(
            f"{shown(scan.path)} is sheared by a gantry tilt of "
            f"{grid.tilt:.1f} degrees. For 3-D work, resample it to a "
            "right-angled grid; single slices can be used as they are."
        )


@dataclass(frozen=True)
class View:
    """The planes that make up an image."""

    planes: range
    across: int | None  # the stored axis that stays first; None turns a volume freely
    is_picture: bool
    is_numbered: bool  # its planes have slice numbers

    @classmethod
    def of(cls, scan: Scan, plane: int | None, square: Square | None) -> "View":
        shape = scan.grid.shape
        if square and (square.x + square.size > shape[2] or square.y + square.size > shape[1]):
            raise InputError(
                f"The square of side {square.size} at x={square.x}, y={square.y} does not fit in "
                f"{shown(scan.path)}, which is {shape[2]} wide and {shape[1]} high. "
                "roi_x and roi_y are its first column and row, from 0."
            )
        if plane is None and min(shape) == 1:
            return cls(range(shape[0]), shape.index(1), is_picture=True, is_numbered=False)
        if plane is None:
            return cls(range(shape[0]), 0 if square else None, is_picture=False, is_numbered=True)
        if scan.is_loop or shape[0] == 1:
            return cls(range(plane, plane + 1), 0, is_picture=True, is_numbered=True)
        # Planes across a gap are no neighbours, so they are no part of the image.
        run = next(run for run in scan.grid.runs if plane in run)
        return cls(run, 0, is_picture=False, is_numbered=True)

    def read(self, scan: Scan) -> Image:
        stored, grid = scan.decode(self.planes), scan.grid.part(self.planes)
        layout = replace(
            grid.standard_layout(self.across),
            first_slice=self.planes.start if self.is_numbered else None,
            instances=scan.instances,
        )

        def turned(values: Array) -> Array:
            values = layout.turn(values)
            return np.ascontiguousarray(values[0] if self.is_picture else values)

        pixels = turned(stored.pixels)
        spacing = grid.spacing and tuple(grid.spacing[axis] for axis in layout.axes)[-pixels.ndim :]
        coloured = None if stored.coloured is None else turned(stored.coloured)
        return replace(stored, pixels=pixels, spacing=spacing, coloured=coloured, layout=layout)


def locate(image: Image, plane: int | None, square: Square | None) -> Region:
    """The region at a plane and a square that are given in the file's own coordinates."""
    corners = np.array([[plane or 0, 0, 0]] * 2)
    if square:
        corners[:, 1:] = np.add([square.y, square.x], [[0], [square.size - 1]])
    depth, row, column = image.layout.from_file(corners, image.stack_shape).min(axis=0).tolist()
    return Region(
        image,
        plane=None if plane is None or image.pixels.ndim == 2 else depth,
        square=square and Square(column, row, square.size),
    )
