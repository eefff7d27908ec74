"""Recognising the sheet's columns under the names that people give them."""

import re
import unicodedata
from collections.abc import Sequence

from hepatex.core.errors import InputError

# Each of our columns, and what else it may be called when no column has its own name.
COLUMNS = {
    "case": ("case id", "case name"),
    "patient": ("patient id", "patient no", "patient number", "subject", "subject id"),
    "label": ("diagnosis", "class"),
    "image": ("image path", "image file", "image name", "file", "file name", "file path", "path"),
    "mask": ("mask path", "mask file", "segmentation"),
    "mask_label": ("mask value",),
    "roi_x": (),
    "roi_y": (),
    "roi_size": (),
    "slice": ("slices", "slice index", "slice number", "slice no", "frame"),
    "instance": ("instance number",),
    "series": ("series number",),
    "centre": ("center", "centre id", "center id", "hospital"),
    "pixel_units": (),
    "simulated": (),
}


def name_key(name: str) -> str:
    """What is left of a name without its case, spaces and separators."""
    return re.sub(r"[\s_.\-#*:\"]", "", unicodedata.normalize("NFKC", name).casefold())


_OWN_NAMES = {name_key(column): column for column in COLUMNS}
_OTHER_NAMES = {name_key(other): column for column, others in COLUMNS.items() for other in others}


def column_meant(name: str) -> str | None:
    key = name_key(name)
    return _OWN_NAMES.get(key) or _OTHER_NAMES.get(key)


def count_known(cells: Sequence[str]) -> int:
    """How many of our columns a row names."""
    return len({column_meant(cell) for cell in cells} - {None})


def locate_columns(header: Sequence[str]) -> tuple[dict[str, int], dict[str, int]]:
    """Where our own columns are, and where the others. Nameless columns are dropped."""
    keys = [name_key(name) for name in header]
    own = {}
    for column in COLUMNS:
        places = [place for place, key in enumerate(keys) if _OWN_NAMES.get(key) == column] or [
            place for place, key in enumerate(keys) if _OTHER_NAMES.get(key) == column
        ]
        if len(places) > 1:
            names = " and ".join(repr(header[place]) for place in places)
            raise InputError(
                f"The columns {names} could each be {column!r}. "
                f"Name the right one {column!r} and the other something else."
            )
        if places:
            own[column] = places[0]
    extra: dict[str, int] = {}
    for place, name in enumerate(header):
        if name in extra:
            raise InputError(f"Two columns are named {name!r}. Rename or remove one.")
        if name and place not in own.values() and not re.fullmatch(r"Unnamed: \d+", name):
            extra[name] = place
    return own, extra
