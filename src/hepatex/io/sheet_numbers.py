"""Numbers as people write them in sheets."""

import math
import re
import unicodedata
from collections.abc import Sequence

from hepatex.core.errors import InputError

_MISSING = {"", "na", "n/a", "#n/a", "<na>", "n.a.", "nan", "null", "none", "-", "\u2013", "\u2014"}


def _pattern(decimal: str, groups: str) -> re.Pattern[str]:
    whole = rf"([0-9]+|[1-9][0-9]{{0,2}}([{groups}][0-9]{{3}})+)"
    return re.compile(rf"[+-]?({whole}([{decimal}][0-9]*)?|[{decimal}][0-9]+)([eE][+-]?[0-9]+)?")


_LARGEST_WHOLE = 2**31
_GROUPING = " '\u2019"
_PATTERNS = {".": _pattern(".", f",{_GROUPING}"), ",": _pattern(",", f".{_GROUPING}")}


def is_missing(text: str) -> bool:
    return text.casefold() in _MISSING


def readings(text: str) -> dict[str, float]:
    """The value under each decimal mark that fits. "1,234" fits both."""
    text = unicodedata.normalize("NFKC", text).replace("\u2212", "-").removesuffix("%").strip()
    return {
        mark: float(re.sub(rf"[^0-9eE+\-{mark}]", "", text).replace(",", "."))
        for mark, pattern in _PATTERNS.items()
        if pattern.fullmatch(text)
    }


def decimal_mark(cells: Sequence[str]) -> str | None:
    """The mark that a column's unambiguous cells agree on, if they do."""
    marks = {next(iter(found)) for found in map(readings, set(cells)) if len(found) == 1}
    return marks.pop() if len(marks) == 1 else None


def parse_number(text: str, mark: str | None, *, decimal_comma: bool) -> float:
    """Read a cell, given its column's mark and whether the sheet's kind suggests commas."""
    if is_missing(text):
        return math.nan
    found = readings(text)
    values = set(found.values())
    if not values or not all(map(math.isfinite, values)):
        raise InputError(f"is {text!r}; expected a finite number, or a blank if it is missing.")
    if len(values) == 1:
        return values.pop()
    usual = "," if decimal_comma else "."
    if mark is None and usual not in text:
        raise InputError(
            f"is {text!r}, which could be {min(values, key=abs):g} or {max(values, key=abs):g}. "
            f"Write it without a thousands separator and with {usual!r} for decimals."
        )
    return found[mark or usual]


def parse_whole(column: str, text: str, least: int, *, decimal_comma: bool) -> int | None:
    """An index or a size: "3", "3.0" and "3,0" are all 3."""
    if is_missing(text):
        return None
    found = readings(text)
    usual = "," if decimal_comma else "."
    # The sheet's own decimal mark is never taken for a separator of thousands.
    values = [found.get(usual, math.nan)] if usual in text else found.values()
    wholes = {value for value in values if value.is_integer()}
    if len(wholes) != 1 or not least <= min(wholes) < _LARGEST_WHOLE:
        raise InputError(f"{column} is {text!r}; expected a plain whole number from {least} up.")
    return int(wholes.pop())
