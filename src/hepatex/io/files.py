"""Finding files, telling their formats apart and naming them in messages."""

import os
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal, TypeAlias

from hepatex.core.errors import InputError

Format: TypeAlias = Literal["picture", "nifti", "itk", "labelme", "dicom"]

SUFFIXES: dict[Format, tuple[str, ...]] = {
    "picture": (".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp", ".gif", ".webp", ".pgm"),
    "nifti": (".nii.gz", ".nii"),
    "itk": (".seg.nrrd", ".nrrd", ".nhdr", ".mha", ".mhd"),
    "labelme": (".json",),
    "dicom": (".dcm", ".dicom", ".ima"),
}
_PICTURE_STARTS = (b"\x89PNG", b"\xff\xd8\xff", b"II*\0", b"MM\0*")
# Old scanners leave the preamble out and start with a low element of group 2 or 8.
_BARE_DICOM_START = re.compile(rb"[\x02\x08]\0[\0-\x20]\0(..\0\0|[A-Z]{2})|\0\x08\0.[A-Z]{2}", re.S)
_SYSTEM_FILES = {"__macosx", "thumbs.db", "desktop.ini"}


def shown(path: Path) -> str:
    """Enough of a path to find the file by."""
    return "/".join(path.parts[-2:])


def stem(path: Path) -> str:
    """The name without a format's suffix; other dots, as in a UID, stay."""
    for suffixes in SUFFIXES.values():
        for suffix in suffixes:
            if path.name.lower().endswith(suffix):
                return path.name[: -len(suffix)]
    return path.name


def natural_key(path: Path | str) -> tuple[list[str | int], str]:
    """Sorts 2 before 10."""
    parts = re.split(r"([0-9]+)", str(path).casefold())
    return [int(part) if place % 2 else part for place, part in enumerate(parts)], str(path)


def require_exists(path: Path) -> None:
    if not os.path.exists(path):  # noqa: PTH110 - Path.exists raises on an overlong name
        raise InputError(f"{path} does not exist. Paths are relative to the sheet's folder.")


def files_under(folder: Path) -> list[Path]:
    """Every file in a folder and below, in natural order, but for the system's own."""
    found, seen = [], set()
    for parent, folders, names in os.walk(folder, followlinks=True):
        real = os.path.realpath(parent)
        if real in seen:  # a link back up the tree
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(filter(_is_users, folders))
        found += [Path(parent, name) for name in filter(_is_users, names)]
    return sorted((path for path in found if path.is_file()), key=natural_key)


def _is_users(name: str) -> bool:
    return not name.startswith(".") and name.lower() not in _SYSTEM_FILES


def first_bytes(path: Path, count: int) -> bytes:
    with reading(path), path.open("rb") as file:
        return file.read(count)


def format_of(path: Path) -> Format | None:
    """DICOM is known by content, since it often has no suffix; the others mostly by suffix."""
    if not path.is_file():
        return None
    start = first_bytes(path, 132)
    if start[128:] == b"DICM":
        return "dicom"
    if start.startswith(_PICTURE_STARTS):
        return "picture"
    for name, suffixes in SUFFIXES.items():
        if path.name.lower().endswith(suffixes):
            return name
    return "dicom" if _BARE_DICOM_START.match(start) else None


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Around a library's work on a user's file: any failure becomes an error that names it."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # they quote tags, which may name the patient
            yield
    except InputError:
        raise
    except PermissionError as error:
        raise InputError(f"{shown(path)} cannot be opened: permission denied.") from error
    except Exception as error:
        cause = " ".join(str(error).split())[-200:] or type(error).__name__
        raise InputError(
            f"{shown(path)} cannot be read ({cause}). It may be damaged or cut short: "
            "export or copy it again."
        ) from error
