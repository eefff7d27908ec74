"""DICOM masks: a segmentation, a structure set, or an ordinary series of mask images."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from hepatex.core.arrays import Mask
from hepatex.core.errors import InputError
from hepatex.io.dicom.codecs import stored_values
from hepatex.io.dicom.frames import Frame, frames_of
from hepatex.io.dicom.header import Header
from hepatex.io.dicom.rtstruct import open_structures
from hepatex.io.dicom.scan import as_scan, grid_of, read_headers, series_in
from hepatex.io.files import reading, shown
from hepatex.io.label_maps import image_segments
from hepatex.io.placing import Target
from hepatex.io.segments import Segment, Segmentation


def open_dicom_mask(path: Path, target: Target) -> Segmentation:
    headers = read_headers(path)
    with reading(path):
        masks = [header for header in headers if header.is_mask]
        if len(masks) == 1 and "ROIContourSequence" in masks[0]:
            return open_structures(masks[0].path, masks[0].dataset, target)
        if len(masks) == 1:
            return _open_segmentation(masks[0], target)
        series = [] if masks else series_in(headers)
        if len(series) != 1:
            found = [*(shown(mask.path) for mask in masks), *map(str, series)]
            raise InputError(
                f"{shown(path)} holds {len(found)} DICOM masks or series; expected one. "
                f"Give the mask's own file or folder. {', '.join(found)}"
            )
        return image_segments(as_scan(path, series[0], as_mask=True), target)


def _open_segmentation(header: Header, target: Target) -> Segmentation:
    path, dataset = header.path, header.dataset
    target.check_frame_of_reference(path, {dataset.get("FrameOfReferenceUID")} - {None, ""})
    frames = frames_of(header)
    is_label_map = dataset.get("SegmentationType") == "LABELMAP"
    segments = [
        Segment(int(item.SegmentNumber), str(item.get("SegmentLabel") or "") or None)
        for item in dataset.SegmentSequence
        if item.SegmentNumber != (dataset.get("PixelPaddingValue") or 0)
    ]

    def marked(frame: Frame, numbers: Sequence[float | None]) -> Mask | None:
        if is_label_map:
            return np.isin(stored_values(frame), np.array(numbers))
        if frame.value("SegmentIdentificationSequence", "ReferencedSegmentNumber") not in numbers:
            return None
        return stored_values(frame) >= (dataset.get("MaximumFractionalValue") or 1) / 2

    def draw(chosen: Sequence[Segment]) -> Mask:
        canvas, placed, total = target.blank(), 0, 0
        with reading(path):
            for frame in frames:
                plane = marked(frame, [segment.number for segment in chosen])
                if plane is not None and plane.any():
                    total += int(np.count_nonzero(plane))
                    placed += _paste_frame(frame, plane, canvas, target)
            target.check_placed(path, grid_of(frames[:1]), placed, total)
        return canvas

    return Segmentation(path, segments, draw)


def _paste_frame(frame: Frame, plane: Mask, canvas: Mask, target: Target) -> int:
    grid, scan = grid_of([frame]), target.scan
    if grid.is_placed and scan.grid.is_placed:
        return target.paste(frame.path, plane[None], grid, canvas)
    if plane.shape != canvas.shape[1:]:
        raise target.mismatch(frame.path, grid, "has another size than the scan")
    # Without a geometry, as in ultrasound, a frame says which image it was drawn on.
    sources = frame.value("DerivationImageSequence", "SourceImageSequence") or []
    planes = [0] if not sources and len(canvas) == 1 else []
    for source in sources:
        reference = source.ReferencedSOPInstanceUID, (source.get("ReferencedFrameNumber") or 1) - 1
        planes += [
            p for p in range(len(canvas)) if scan.reference and scan.reference(p) == reference
        ]
    canvas[planes] |= plane
    return int(np.count_nonzero(plane)) if planes else 0
