"""Which mask goes with which scan."""

from collections.abc import Hashable, Sequence
from dataclasses import replace

from hepatex.core.errors import InputError
from hepatex.io.files import format_of
from hepatex.io.formats import open_scan
from hepatex.io.grouping import group_by
from hepatex.io.inventory import Item
from hepatex.io.label_maps import label_map
from hepatex.io.roles import exact_key, folder_key, loose_key, mask_count, named_role, words

_MOST_ORGANS, _MOST_IN_A_PICTURE = 200, 16


def split_roles(items: Sequence[Item]) -> tuple[list[Item], list[Item]]:
    """The scans and the masks."""
    scans: list[Item] = []
    masks: list[Item] = []
    for item in items:
        role = "mask" if item.is_outline else named_role([*item.folders, item.name])
        if role == "mask" or (role == "either" and _looks_like_mask(item)):
            masks.append(item)
        else:
            scans.append(item)
    return scans, _with_picture_folders(masks, scans)


def _looks_like_mask(item: Item) -> bool:
    try:
        scan = open_scan(item.first_file or item.path, units="grey", as_mask=True)
        values = scan.decode_all().pixels
        found = label_map(item.path, values, lambda mask: mask, {}, is_lossy=scan.is_lossy)
    except InputError:
        return False
    return len(found.segments) <= (_MOST_ORGANS if len(values) > 1 else _MOST_IN_A_PICTURE)


def _with_picture_folders(masks: Sequence[Item], scans: Sequence[Item]) -> list[Item]:
    """The pictures in a folder that is named after a DICOM series are one mask."""
    series = {_whole_key(scan) for scan in scans if scan.path.is_dir()}
    merged = {}
    for mask in masks:
        is_slice = folder_key(mask.folders) in series and format_of(mask.path) == "picture"
        whole = replace(mask, path=mask.path.parent, name="") if is_slice and mask.folders else mask
        merged[whole.path, whole.series] = whole
    return list(merged.values())


def _whole_key(item: Item) -> tuple[str, ...]:
    return folder_key(item.folders) + loose_key(item.name)


def _exact_path(item: Item) -> Hashable:
    return folder_key(item.folders, is_exact=True), exact_key(item.name)


def pair(scans: Sequence[Item], masks: Sequence[Item]) -> dict[Item, list[Item]]:
    """For each mask, the scans that it could belong to under the strictest rule that finds any."""
    by_reference = group_by(scans, lambda scan: scan.series_uid)
    by_folder = group_by(scans, lambda scan: scan.folders)
    by_exact_name = group_by(scans, _exact_path)
    by_path = group_by(scans, _whole_key)
    by_name = group_by(scans, lambda scan: loose_key(scan.name))

    def candidates(mask: Item) -> list[Item]:
        name = loose_key(mask.name)
        return (
            [scan for uid in sorted(mask.drawn_on) for scan in by_reference[uid]]
            # A bare mask.nii.gz belongs to the scan beside it.
            or (by_folder[mask.folders] if mask.name and not name else [])
            or by_exact_name[_exact_path(mask)]
            or by_path[_whole_key(mask)]
            or [scan for scan in by_name[name] if name and _folders_agree(scan, mask)]
        )

    return {mask: candidates(mask) for mask in masks}


def _folders_agree(scan: Item, mask: Item) -> bool:
    """benign/1 may pair with masks/1, but never with malignant/1_mask."""
    ours, theirs = set(folder_key(scan.folders)), set(folder_key(mask.folders))
    return ours <= theirs or theirs <= ours


def masks_to_use(masks: Sequence[Item]) -> list[Item]:
    """One of a scan's masks, the liver's if it is named; or one for each numbered lesion."""
    chosen: dict[str, Item] = {}
    for mask in sorted(masks, key=lambda mask: not _is_liver(mask)):
        chosen.setdefault(mask_count(mask.name), mask)
    return list(chosen.values())


def _is_liver(mask: Item) -> bool:
    named = {*words(mask.name), *words("".join(mask.folders[-1:]))}
    return "liver" in named and named.isdisjoint({"tumour", "tumor", "lesion", "vessels"})
