"""Opening a mask of any kind as segments on its scan's grid."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from hepatex.core.arrays import Mask
from hepatex.core.errors import InputError
from hepatex.io.files import files_under, format_of, natural_key, require_exists, shown, stem
from hepatex.io.formats import open_scan
from hepatex.io.label_maps import image_segments, label_map
from hepatex.io.placing import Target
from hepatex.io.scan import Scan
from hepatex.io.segments import Segment, Segmentation


def open_mask(path: Path, target: Target) -> Segmentation:
    require_exists(path)
    if path.samefile(target.scan.path):
        raise InputError(f"{shown(path)} is not a mask: it is the row's own scan.")
    if path.is_dir():
        return _open_folder(path, target)
    match format_of(path):
        case "labelme":
            from hepatex.io.labelme import open_labelme

            return open_labelme(path, target)
        case "dicom":
            from hepatex.io.dicom.masks import open_dicom_mask

            return open_dicom_mask(path, target)
        case "itk":
            return _open_itk(path, target)
    return image_segments(open_scan(path, units="grey", as_mask=True), target)


def _open_itk(path: Path, target: Target) -> Segmentation:
    from hepatex.io.itk import ItkFile

    file = ItkFile(path)
    listed = file.slicer_segments()
    if not listed:
        return image_segments(file.scan("grey"), target)
    layers = file.voxels()
    # Overlapping segments lie in several layers, where values repeat and only names are unique.
    homes = {
        Segment(value if file.channels == 1 else None, name): (layer, value)
        for name, layer, value in listed
    }

    def draw(chosen: Sequence[Segment]) -> Mask:
        union = np.zeros(file.grid.shape, dtype=bool)
        for layer, value in map(homes.__getitem__, chosen):
            union |= layers[..., layer] == value
        return target.place(path, union, file.grid)

    return Segmentation(path, list(homes), draw)


def _open_folder(folder: Path, target: Target) -> Segmentation:
    formats = {path: format_of(path) for path in files_under(folder)}
    if "dicom" in formats.values():
        from hepatex.io.dicom.masks import open_dicom_mask

        return open_dicom_mask(folder, target)
    if volumes := [path for path, kind in formats.items() if kind in ("nifti", "itk")]:
        return _one_file_an_organ(folder, volumes, target)
    if pictures := [path for path, kind in formats.items() if kind == "picture"]:
        return _one_picture_a_slice(folder, pictures, target)
    raise InputError(f"The folder {shown(folder)} holds no masks in a known format.")


def _one_file_an_organ(folder: Path, files: Sequence[Path], target: Target) -> Segmentation:
    homes = {Segment(name=stem(path)): path for path in files}

    def draw(chosen: Sequence[Segment]) -> Mask:
        union = target.blank()
        for segment in chosen:
            organ = open_mask(homes[segment], target)
            union |= organ.draw(organ.choose(None))
        return union

    return Segmentation(folder, list(homes), draw)


def _one_picture_a_slice(folder: Path, pictures: Sequence[Path], target: Target) -> Segmentation:
    scan = target.scan
    if len(pictures) != scan.grid.shape[0]:
        raise InputError(
            f"The folder {shown(folder)} has {len(pictures)} pictures, but {shown(scan.path)} has "
            f"{scan.grid.shape[0]} slices. Give one mask for each slice, the empty ones too."
        )
    planes, is_lossy = [], False
    for path in pictures[:: _name_direction(folder, scan)]:
        picture = open_scan(path, units="grey", as_mask=True)
        if picture.grid.shape != (1, *scan.grid.shape[1:]):
            raise target.mismatch(path, picture.grid, "has another size than the scan's slices")
        planes.append(picture.decode_all().pixels)
        is_lossy |= picture.is_lossy
    return label_map(folder, np.concatenate(planes), lambda mask: mask, {}, is_lossy=is_lossy)


def _name_direction(folder: Path, scan: Scan) -> int:
    """1 if the scan's files in name order are its planes in order, -1 if they are in reverse."""
    if scan.grid.shape[0] == 1 or (scan.is_loop and len(set(scan.files)) <= 1):
        return 1
    if len(set(scan.files)) != scan.grid.shape[0]:
        raise InputError(
            f"The pictures in {shown(folder)} cannot be paired with {shown(scan.path)}, which has "
            "no file for each slice, so they could run either way. Save the mask as NIfTI or NRRD."
        )
    by_name = tuple(sorted(scan.files, key=natural_key))
    if by_name not in (scan.files, scan.files[::-1]):
        raise InputError(
            f"The pictures in {shown(folder)} pair with the files of {shown(scan.path)} by name "
            "order, but that order is not the order of the slices in space. Save the mask as "
            "NIfTI, NRRD or DICOM SEG, or give each slice's file and mask a row of its own."
        )
    return 1 if by_name == scan.files else -1
