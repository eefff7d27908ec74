"""Drafting a cohort sheet from folders of scans and masks."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from hepatex.core.errors import InputError
from hepatex.io.files import natural_key
from hepatex.io.formats import open_scan
from hepatex.io.inventory import Item, pseudonyms, take_inventory
from hepatex.io.masks import open_mask
from hepatex.io.pairing import masks_to_use, pair, split_roles
from hepatex.io.placing import Target
from hepatex.io.roles import could_be_class, is_only_a_role, words

_MOST_CLASSES = 12
_ALWAYS = ("patient", "label", "image")


@dataclass(frozen=True, eq=False)
class Draft:
    frame: pd.DataFrame
    paired: list[str]
    unpaired: list[str]
    notes: list[str]  # where the labels and patients came from, and what is left to fill in


def draft_sheet(folder: str | Path, sheet_path: str | Path) -> Draft:
    """One row for each scan and mask under `folder`, with paths that start at the sheet."""
    root, home = Path(folder).resolve(), Path(sheet_path).parent.resolve()
    if not root.is_dir():
        raise InputError(f"There is no folder {folder}.")
    inventory = take_inventory(root)
    scans, masks = split_roles(inventory.items)
    if not scans:
        causes = [f"{len(masks)} files are named as masks."] * bool(masks) + inventory.remarks[:3]
        raise InputError(
            f"Found no scans under {folder}. Expected DICOM, NIfTI, NRRD, MHA or pictures such as "
            f"PNG. {' '.join(causes)}".strip()
        )
    scans.sort(key=lambda scan: (natural_key(scan.path), natural_key(scan.series)))
    masks_of, unpaired = _assign_masks(scans, masks, root)
    labels, patients = _labels(scans), pseudonyms(scans)
    rows = [
        {
            "patient": patients.get(scan.patient_id, ""),
            "label": labels.get(scan, ""),
            "image": _relative(scan.path, home),
            "mask": _relative(mask.path, home) if mask else "",
            "mask_label": "",
            "series": scan.series,
            "slice": "",
        }
        for scan in scans
        for mask in masks_of[scan] or (None,)
    ]
    to_fill = _choices_left(scans, masks_of)
    return Draft(
        _as_frame(rows, to_fill),
        [f"{_name(s, root)} with {_name(mask, root)}" for s in scans for mask in masks_of[s]],
        unpaired + inventory.remarks,
        [*_notes(scans, labels, patients), *to_fill.values()],
    )


def _relative(path: Path, start: Path) -> str:
    try:
        return Path(os.path.relpath(path, start)).as_posix()
    except ValueError:  # on another drive
        return path.as_posix()


def _name(item: Item, root: Path) -> str:
    return _relative(item.path, root) + (f" (series {item.series})" if item.series else "")


def _assign_masks(
    scans: Sequence[Item], masks: Sequence[Item], root: Path
) -> tuple[dict[Item, list[Item]], list[str]]:
    masks_of: dict[Item, list[Item]] = {scan: [] for scan in scans}
    unpaired = []
    for mask, candidates in pair(scans, masks).items():
        if len(candidates) == 1:
            masks_of[candidates[0]].append(mask)
        elif candidates:
            names = " or ".join(_name(scan, root) for scan in candidates[:3])
            unpaired.append(f"the mask {_name(mask, root)} could belong to {names}")
        else:
            unpaired.append(f"the mask {_name(mask, root)} has no scan")
    for scan, found in masks_of.items():
        masks_of[scan] = masks_to_use(found)
        if masks and not found:
            unpaired.append(f"the scan {_name(scan, root)} has no mask")
        unpaired += [
            f"the mask {_name(mask, root)} is passed over for {_name(masks_of[scan][0], root)}"
            for mask in found
            if mask not in masks_of[scan]
        ]
    return masks_of, unpaired


def _labels(scans: Sequence[Item]) -> dict[Item, str]:
    """The first level of folders that tells scans apart, if its names can be classes."""
    paths = {
        scan: [
            name
            for name in (*scan.folders, *([scan.name] if scan.path.is_dir() else []))
            if not is_only_a_role(name)
        ]
        for scan in scans
    }
    for depth in range(max(map(len, paths.values()))):
        names = {scan: folders[depth] for scan, folders in paths.items() if depth < len(folders)}
        if len(set(names.values())) > 1:
            return names if _are_classes(names) else {}
    return {}


def _are_classes(names: Mapping[Item, str]) -> bool:
    members, identities = defaultdict(set), defaultdict(set)
    for scan, name in names.items():
        members[name].add(scan.patient_id or scan.path)
        identities[name].add(scan.identity)
    names_a_patient = any(
        len(found) == 1 and set(words(name)) & set(words(min(found)))
        for name, found in identities.items()
    )
    return (
        len(members) <= _MOST_CLASSES
        and all(map(could_be_class, members))
        and any(len(found) > 1 for found in members.values())
        and not names_a_patient
    )


def _as_frame(rows: Sequence[Mapping[str, str]], to_fill: Iterable[str]) -> pd.DataFrame:
    frame = pd.DataFrame(rows)
    if frame["patient"].any():  # names made from DICOM paths might hold the patient's own
        patients = frame["patient"].replace("", "scan")
        frame.insert(
            0, "case", patients + "_" + (frame.groupby("patient").cumcount() + 1).astype(str)
        )
    wanted = (*_ALWAYS, *to_fill)
    return frame[[name for name in frame if name in wanted or frame[name].any()]]


def _notes(
    scans: Sequence[Item], labels: Mapping[Item, str], patients: Mapping[str, str]
) -> list[str]:
    notes = []
    if labels:
        counts = ", ".join(f"{name} ({n})" for name, n in sorted(Counter(labels.values()).items()))
        notes.append(f"Labels are taken from folder names: {counts}. Check that they are classes.")
    if patients:
        notes.append(f"DICOM patient ids are replaced by pseudonyms: {len(patients)} in all.")
    if not all(scan.patient_id for scan in scans):
        notes.append("Files that do not name their patient have none: fill in who each row is.")
    if any(scan.series for scan in scans):
        notes.append("Some folders hold several series. Each has a row: keep the ones you want.")
    return notes


def _choices_left(scans: Sequence[Item], masks_of: Mapping[Item, list[Item]]) -> dict[str, str]:
    """The columns that only the user can fill in, each with the reason."""
    choices = {}
    if any(scan.is_loop for scan in scans):
        choices["slice"] = "Some scans are loops. Fill in their frame under slice, from 0."
    outlined = [scan for scan in scans if masks_of[scan]]
    for scan in outlined[:1] + outlined[1:][-1:]:  # a sample, since volumes are slow to read
        with suppress(InputError):  # `check` reports it
            target = Target(open_scan(scan.path, scan.series or None), by_plane=True)
            if len(open_mask(masks_of[scan][0].path, target).segments) > 1:
                choices["mask_label"] = (
                    "The masks hold several labels. Fill in mask_label, such as 1 or 1+2; "
                    "`hepatex check` lists them."
                )
    return choices
