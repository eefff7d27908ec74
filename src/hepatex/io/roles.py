"""What the names of files and folders say: scan or mask, and which belong together."""

import re
from collections.abc import Sequence
from typing import Literal, TypeAlias

Key: TypeAlias = tuple[str, ...]

MASK_WORDS = frozenset(
    {"mask", "masks", "label", "labels", "labelmap", "seg", "segs", "segmentation"}
    | {"segmentations", "gt", "groundtruth", "annotation", "annotations", "contour", "contours"}
    | {"outline", "outlines", "labelme", "json"}
)
SCAN_WORDS = frozenset(
    {"image", "images", "img", "imgs", "imaging", "scan", "scans", "volume", "volumes", "vol"}
    | {"ct", "us", "mr", "mri", "dicom", "dicoms", "dcm", "frames", "nifti", "png", "pictures"}
)
# These name a mask beside a scan (7_liver beside 7_ct), but just as often a scan or a class.
ORGAN_WORDS = frozenset({"liver", "tumour", "tumor", "lesion", "lesions", "roi", "organs"})
_SPLIT_WORDS = frozenset({"tr", "ts", "train", "training", "test", "testing", "val", "validation"})
_ROLE_WORDS = MASK_WORDS | SCAN_WORDS | _SPLIT_WORDS
_PATIENT_LIKE = re.compile(
    r"[0-9]{2}|^(p|pt|pat|patient|sub|subj|subject|case|id)[-_ ]?[0-9]", re.I
)
_FIRST_CHANNEL = "_0000"  # as nnU-Net names an image


def words(name: str) -> list[str]:
    """Split at separators, at a capital after a small letter, and between letters and digits."""
    name = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold()
    return re.findall(r"[^\W\d_]+|\d+", re.sub(r"ground[\W_]?truth", "groundtruth", name))


def _says(name: str, vocabulary: frozenset[str]) -> bool:
    return not vocabulary.isdisjoint(words(name))


def named_role(path: Sequence[str]) -> Literal["scan", "mask", "either"]:
    """What the names along a path make of a file. With "either", its pixels must tell."""
    *folders, name = path
    if _says(name, MASK_WORDS):
        return "mask"
    if any(_says(folder, MASK_WORDS) for folder in folders):
        is_plain = _says(folders[-1], MASK_WORDS) and set(words(folders[-1])) <= _ROLE_WORDS
        return "mask" if is_plain else "either"
    if folders and folders[-1] in ("imagesTr", "imagesTs"):  # spares reading each liver_7
        return "scan"
    return "either" if any(_says(part, ORGAN_WORDS) for part in path[-2:]) else "scan"


def folder_key(folders: Sequence[str], *, is_exact: bool = False) -> Key:
    """The folders without their roles: imagesTr and labelsTr are both "tr".

    The organ in tumour_masks may be a class, which an exact key keeps, or what is outlined.
    """
    key = []
    for name in folders:
        roles = MASK_WORDS | SCAN_WORDS
        if not is_exact and _says(name, MASK_WORDS):
            roles |= ORGAN_WORDS
        key += [word for word in words(name) if word not in roles]
    return tuple(key)


def mask_count(name: str) -> str:
    """The 1 that ends the name of a scan's second mask, as in 7_mask_1."""
    counted = re.search(r"\d.*mask[-_ ]?(\d)$", name, re.I)
    return counted[1] if counted else ""


def exact_key(name: str) -> Key:
    """A name without what marks it as a mask."""
    found = words(name.removesuffix(mask_count(name)))
    return tuple(word for word in found if word not in MASK_WORDS)


def loose_key(name: str) -> Key:
    """A name without any role: volume-7, 7_ct, 7_liver and segmentation-7 are all "7"."""
    found = exact_key(name.removesuffix(_FIRST_CHANNEL) if re.search(r"\d_0000$", name) else name)
    return tuple(word for word in found if word not in SCAN_WORDS | ORGAN_WORDS)


def could_be_class(folder: str) -> bool:
    return not _PATIENT_LIKE.search(folder)


def is_only_a_role(folder: str) -> bool:
    return set(words(folder)) <= _ROLE_WORDS
