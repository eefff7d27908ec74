"""Radiotherapy structure sets: contours in the patient's coordinates."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from pydicom import Dataset

from hepatex.core.arrays import Floats, Mask
from hepatex.core.errors import InputError
from hepatex.imaging.grid import STEP_TOLERANCE
from hepatex.imaging.polygons import fill_even_odd
from hepatex.io.files import reading, shown
from hepatex.io.placing import Target
from hepatex.io.segments import Segment, Segmentation

_CLOSED = ("CLOSED_PLANAR", "CLOSEDPLANAR_XOR")
_OVERHANG = 2  # voxels by which a contour may pass the scan's edge


def open_structures(path: Path, dataset: Dataset, target: Target) -> Segmentation:
    if not target.scan.grid.is_placed:
        raise InputError(
            f"{shown(path)} is an RTSTRUCT, whose contours lie in the patient's coordinates, but "
            f"{shown(target.scan.path)} has none. Give the series that it was drawn on."
        )
    contours = {
        int(item.ReferencedROINumber): [
            contour
            for contour in item.get("ContourSequence") or []
            if contour.get("ContourGeometricType") in _CLOSED
        ]
        for item in dataset.ROIContourSequence
    }
    structures = {
        Segment(int(item.ROINumber), str(item.get("ROIName") or "") or None): item
        for item in dataset.StructureSetROISequence
        if contours.get(int(item.ROINumber))
    }

    def draw(chosen: Sequence[Segment]) -> Mask:
        union = target.blank()
        with reading(path):
            for item in map(structures.__getitem__, chosen):
                references = {item.get("ReferencedFrameOfReferenceUID")} - {None, ""}
                target.check_frame_of_reference(path, references)
                outlines = [_points(contour) for contour in contours[int(item.ROINumber)]]
                _add_structure(
                    path, [points for points in outlines if len(points) > 2], union, target
                )
        return union

    return Segmentation(path, list(structures), draw)


def _points(contour: Dataset) -> Floats:
    """Straight from the text: pydicom would make an object of every coordinate."""
    value = contour.get_item("ContourData").value
    numbers = value.strip(b"\0 ").split(b"\\") if isinstance(value, bytes) else list(value or [])
    points = np.array(numbers, dtype=float).reshape(-1, 3)
    if not np.isfinite(points).all():
        raise ValueError("a contour has a point that is not a number")
    return points


def _add_structure(path: Path, outlines: Sequence[Floats], canvas: Mask, target: Target) -> None:
    """Contours of one structure in one plane are filled together, so an inner one is a hole."""
    if not outlines:
        return
    every = np.vstack(outlines)
    extent = f"contours from {every.min(0).round(1).tolist()} to {every.max(0).round(1).tolist()}"
    planes = defaultdict(list)
    for points in outlines:
        if found := _locate(path, points, extent, target):
            axis, plane, polygon = found
            planes[axis, plane].append(polygon)
    target.check_placed(path, extent, sum(map(len, planes.values())), len(outlines))
    for (axis, plane), polygons in planes.items():
        layer = np.moveaxis(canvas, axis, 0)[plane]
        corners = np.vstack(polygons)
        if (corners < -_OVERHANG).any() or (corners > np.add(layer.shape, _OVERHANG)).any():
            raise target.mismatch(path, extent, "reaches beyond the edge of the scan")
        layer |= fill_even_odd(polygons, layer.shape)


def _locate(
    path: Path, points: Floats, extent: str, target: Target
) -> tuple[int, int, Floats] | None:
    """The axis across a contour, its plane, and its points in that plane; None if there is none."""
    grid = target.scan.grid
    for run in grid.runs:
        part = grid.part(run)
        indices = part.indices_of(points)
        spread = np.ptp(indices, axis=0)
        axis = 0 if spread[0] <= 2 * STEP_TOLERANCE else int(spread.argmin())
        plane = round(indices[:, axis].mean())
        if not 0 <= plane < part.shape[axis]:
            continue
        if np.abs(indices[:, axis] - plane).max() <= STEP_TOLERANCE:
            indices[:, 0] += run.start
            return axis, plane + (0 if axis else run.start), np.delete(indices, axis, axis=1)
        if len(grid.runs) == 1 and grid.shape[0] > 1:
            raise target.mismatch(path, extent, "has contours that do not lie in the scan's slices")
    return None
