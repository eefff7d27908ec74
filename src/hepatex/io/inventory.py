"""The scans and masks in a tree of folders."""

import hashlib
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hepatex.core.errors import InputError
from hepatex.io.files import files_under, first_bytes, format_of, natural_key, reading, stem

if TYPE_CHECKING:
    from hepatex.io.dicom.header import Header
    from hepatex.io.dicom.series import Series

# What anonymisers write for everyone alike.
_NO_ID = {"", "0", "anon", "anonymous", "anonymized", "anonymised", "unknown", "none", "removed"}


@dataclass(frozen=True, eq=False)
class Item:
    """A file or a DICOM folder."""

    path: Path
    folders: tuple[str, ...]  # between the root and it
    name: str
    is_outline: bool = False  # of a format that only masks have
    drawn_on: frozenset[str] = frozenset()  # the series UIDs that an outline refers to
    series: str = ""  # if its folder holds several
    series_uid: str = ""
    is_loop: bool = False
    patient_id: str = ""  # this and the next are never written or shown
    identity: str = ""  # the patient's id and name
    first_file: Path | None = None


@dataclass
class Inventory:
    root: Path
    items: list[Item] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)

    def add(self, path: Path, **facts: Any) -> None:
        *folders, name = path.relative_to(self.root).parts or ("",)
        self.items.append(
            Item(path, tuple(folders), stem(path) if path.is_file() else name, **facts)
        )


def take_inventory(root: Path) -> Inventory:
    inventory = Inventory(root)
    dicom_files = defaultdict(list)
    for path in files_under(root):
        try:
            kind = format_of(path)
            if kind == "dicom":
                dicom_files[path.parent].append(path)
            elif kind and (kind != "labelme" or b'"shapes"' in first_bytes(path, 2**16)):
                inventory.add(path, is_outline=kind == "labelme")
        except InputError as error:
            inventory.remarks.append(str(error))
    for folder, paths in dicom_files.items():
        below = [p for other in dicom_files if folder in other.parents for p in dicom_files[other]]
        _add_dicom(inventory, folder, paths, below)
    return inventory


def _add_dicom(inventory: Inventory, folder: Path, own: list[Path], below: list[Path]) -> None:
    """A folder is read together with those below it, so its series are numbered that way too."""
    from hepatex.io.dicom.scan import series_in

    headers = _readable_headers(own, inventory.remarks)
    try:
        with reading(folder):
            for mask in filter(lambda header: header.is_mask, headers):
                inventory.add(mask.path, is_outline=True, drawn_on=_referenced_series(mask))
            if any(header.is_scan for header in headers):
                together = headers + _readable_headers(below, [])
                found = series_in(sorted(together, key=lambda header: natural_key(header.path)))
                for series in found:
                    if series.frames[0].path.parent == folder:
                        _add_series(inventory, folder, series, is_alone=len(found) == 1)
    except InputError as error:
        inventory.remarks.append(str(error))


def _readable_headers(paths: list[Path], remarks: list[str]) -> "list[Header]":
    from hepatex.io.dicom.header import Header

    headers = []
    for path in paths:
        try:
            headers.append(Header(path))
        except InputError as error:
            remarks.append(str(error))
    return headers


def _referenced_series(mask: "Header") -> frozenset[str]:
    series = list(mask.get("ReferencedSeriesSequence") or [])
    for frame in mask.get("ReferencedFrameOfReferenceSequence") or []:
        for study in frame.get("RTReferencedStudySequence") or []:
            series += study.get("RTReferencedSeriesSequence") or []
    return frozenset(str(item.get("SeriesInstanceUID")) for item in series)


def _add_series(inventory: Inventory, folder: Path, series: "Series", *, is_alone: bool) -> None:
    files = {frame.path: frame for frame in series.frames}
    is_stack = len(files) > 1 and not series.is_loop
    # Ultrasound stills share a series, but each is a case.
    for frame in series.frames[:1] if is_stack else files.values():
        patient_id = str(frame.header.get("PatientID") or "").strip()
        inventory.add(
            folder if is_stack else frame.path,
            series=series.name if is_stack and not is_alone else "",
            is_loop=series.is_loop and len(files) == 1,
            patient_id="" if patient_id.casefold() in _NO_ID else patient_id,
            identity=f"{patient_id} {frame.header.get('PatientName') or ''}",
            series_uid=str(frame.header.get("SeriesInstanceUID") or ""),
            first_file=frame.path,
        )


def pseudonyms(scans: list[Item]) -> dict[str, str]:
    """For each DICOM patient id, a name made from the bytes of that patient's scans.

    Trying ids cannot reverse it, since the files are needed too; the same files give the same name.
    """
    digests = defaultdict(list)
    for scan in scans:
        if scan.patient_id and scan.first_file:
            with reading(scan.first_file), scan.first_file.open("rb") as file:
                digests[scan.patient_id].append(hashlib.file_digest(file, "sha256").hexdigest())
    return {patient: f"anon-{min(found)[:10]}" for patient, found in digests.items()}
