"""Choosing the reader for a file. Each format's library is imported when it is first met."""

import re
from pathlib import Path

from hepatex.core.cohort import Units
from hepatex.core.errors import InputError
from hepatex.io.files import files_under, first_bytes, format_of, require_exists, shown
from hepatex.io.scan import Scan

_DATA_FILE = re.compile(rb"^(?:ElementDataFile\s*=|data ?file:)\s*(.+?)\s*$", re.M | re.I)


def open_scan(
    path: Path, series: str | None = None, units: Units | None = None, *, as_mask: bool = False
) -> Scan:
    require_exists(path)
    match "dicom" if path.is_dir() else format_of(path):
        case "picture":
            from hepatex.io.pictures import open_picture

            return open_picture(path, units, as_mask=as_mask)
        case "nifti":
            from hepatex.io.nifti import open_nifti

            return open_nifti(path, units)
        case "itk":
            from hepatex.io.itk import ItkFile

            return ItkFile(path).scan(units)
        case "dicom":
            from hepatex.io.dicom.scan import open_dicom

            return open_dicom(path, series)
    raise InputError(
        f"{shown(path)} is not a scan in a known format. Expected DICOM, NIfTI, NRRD, MHA or "
        "a picture such as PNG; unpack an archive, and export a video's frames."
    )


def files_of(path: Path) -> list[Path]:
    """The files behind a scan or a mask: a folder's, or a header and its pixel data."""
    require_exists(path)
    if path.is_dir():
        return files_under(path)
    if not path.is_file():
        raise InputError(f"{path} is neither a file nor a folder.")
    if path.suffix.lower() not in (".mhd", ".nhdr"):
        return [path]
    named = _DATA_FILE.search(first_bytes(path, 2**16))
    data = path.parent / named[1].decode(errors="replace") if named else path
    # Data spread over many files is named by a list or a pattern.
    return [path, data] if data.is_file() else files_under(path.parent)
