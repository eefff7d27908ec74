"""A DICOM file or folder as a scan."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from hepatex.core.errors import InputError
from hepatex.imaging.grid import SHEAR_TOLERANCE, STEP_TOLERANCE, Grid
from hepatex.io.dicom.frames import Frame, frames_of
from hepatex.io.dicom.header import Header
from hepatex.io.dicom.pixels import decode_frames
from hepatex.io.dicom.series import Series, choose_series, normal_of, sort_into_series
from hepatex.io.files import files_under, format_of, reading, shown
from hepatex.io.scan import Scan


def open_dicom(path: Path, series: str | None) -> Scan:
    headers = read_headers(path)
    with reading(path):
        found = series_in(headers)
        if not found:
            raise InputError(f"{shown(path)} {_why_no_scan(headers)}.")
        return as_scan(path, choose_series(path, found, series))


def read_headers(path: Path) -> list[Header]:
    files = files_under(path) if path.is_dir() else [path]
    return [Header(file) for file in files if format_of(file) == "dicom"]


def series_in(headers: Iterable[Header]) -> list[Series]:
    return sort_into_series(
        frame for header in headers if header.is_scan for frame in frames_of(header)
    )


def as_scan(path: Path, series: Series, *, as_mask: bool = False) -> Scan:
    frames = series.frames
    return Scan(
        path=path,
        grid=grid_of(frames, is_loop=series.is_loop),
        decode=lambda planes: decode_frames(frames[planes.start : planes.stop], as_mask=as_mask),
        is_loop=series.is_loop,
        instances=tuple(frame.instance for frame in frames),
        files=tuple(frame.path for frame in frames),
        reference=lambda plane: (frames[plane].header.get("SOPInstanceUID"), frames[plane].index),
        frame_of_reference=frames[0].header.get("FrameOfReferenceUID") or None,
    )


def grid_of(frames: Sequence[Frame], *, is_loop: bool = False) -> Grid:
    first = frames[0]
    shape = (len(frames), *first.shape)
    if is_loop or not first.is_placed:
        # Frames have no distance between them, and that first entry is never used.
        return Grid(shape, first.spacing and (np.nan, *first.spacing))
    directions = np.array(first.orientation).reshape(2, 3)[::-1]
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    if abs(directions[0] @ directions[1]) > SHEAR_TOLERANCE:
        raise InputError(
            f"{shown(first.path)} is sheared: its rows and columns are not perpendicular. "
            "Export it again from the original scan."
        )
    origins = np.array([frame.position for frame in frames])
    in_plane = directions * np.array(first.spacing)[:, None]
    return Grid.placed(shape, np.vstack([_slice_step(first, origins), in_plane]), origins)


def _slice_step(first: Frame, origins: np.ndarray) -> np.ndarray:
    """The mean of the usual moves between slices: positions are rounded, and tags often wrong."""
    normal = normal_of(first)
    if len(origins) == 1:
        thickness = first.value("PixelMeasuresSequence", "SliceThickness")
        return normal * (thickness if isinstance(thickness, float) and 0 < thickness < 100 else 1)
    moves = np.diff(origins, axis=0)
    usual = moves[np.argsort(moves @ normal)[(len(moves) - 1) // 2]]
    is_usual = np.linalg.norm(moves - usual, axis=1) <= 2 * STEP_TOLERANCE * np.linalg.norm(usual)
    return np.asarray(moves[is_usual].mean(axis=0))


def _why_no_scan(headers: Sequence[Header]) -> str:
    if not headers:
        return "is a folder with no DICOM files. Give each picture or volume a row of its own"
    if any(header.is_mask for header in headers):
        return "is a segmentation, not a scan. Put it in the mask column"
    return "is DICOM but holds no image, such as a report or an index. Give the scan's folder"
