"""Which of a sheet's columns are features, and why the others are not."""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase

import numpy as np

from hepatex.core.arrays import Floats, Ints
from hepatex.core.cohort import Cohort
from hepatex.core.errors import InputError
from hepatex.io.sheet_columns import name_key
from hepatex.io.sheet_extras import find_column, read_numbers

MAX_GRADES = 12  # a column with more values than this is a measurement, not a code for the label
ID_DIGITS = 5

_DIAGNOSTICS = re.compile(r"diagnostics_|general_?info_|.*_(init|interp|reseg)_(img|roi)$", re.I)
# These names are trusted over the look of their values: `original_glcm_Id` is no identifier.
_KNOWN_FEATURE = re.compile(
    r".*_(firstorder|shape(2D)?|glcm|glrlm|glszm|gldm|ngtdm)_|voxel_count$"
    r"|(morph|loc|stat|ih|ivh|cm|rlm|szm|dzm|ngt|ngl|sgldm|wavelet|gabor)_"
)
_THING = (
    "(pat|patient|subj|subject|participant|person|case|study|series|scan|exam|visit|image|img|roi"
    "|record|sample|row|slice|hospital|chart|serial|file|seq|sequence)"
)
_NUMBER = "(id|uid|no|nr|num|number|index|idx|code|key)"
_ID_NAME = re.compile(rf"{_THING}|({_THING}|pt|p)?{_NUMBER}\d?|(lesion|tumou?r|site)id|level0")
_ID_WORDS = {"id", "uid", "uuid", "mrn", "identifier", "accession", "date", "dob", "fold", "split"}
_LABEL_NAME = re.compile(
    r"(is|binary|numeric|encoded|true)?(label|class|target|outcome|diagnosis|dx|groundtruth|truth)s?"
    r"(id|num|number|numeric|code|coded|encoded|bin|binary|int|index|\d)?|y"
)


def choose_columns(cohort: Cohort, wanted: Sequence[str]) -> dict[str, str | None]:
    """For each extra column, why it is left out, or None if it is a feature.

    `wanted` holds names and patterns such as `original_*`. A column named in full is taken even
    if it looks like an identifier, but never if it gives the label away.
    """
    named, matched = _asked_for(cohort, wanted)
    judge = _Judge(cohort)
    verdicts: dict[str, str | None] = {}
    for column in cohort.extra_columns:
        if column in named:
            verdicts[column] = judge.gives_label_away(read_numbers(cohort, column)[0])
            if verdicts[column]:
                raise InputError(
                    f"The column {column!r} cannot be a feature: {verdicts[column]}. "
                    "Take it out of the columns setting."
                )
        else:
            verdicts[column] = judge.objection(column) if column in matched else "not asked for"
    return verdicts


def _asked_for(cohort: Cohort, wanted: Sequence[str]) -> tuple[set[str], set[str]]:
    patterns = [each for each in wanted if "*" in each and each not in cohort.extra_columns]
    named = {find_column(cohort, each) for each in wanted if each not in patterns}
    matched = set() if wanted else set(cohort.extra_columns)
    for pattern in patterns:
        found = {
            name for name in cohort.extra_columns if fnmatchcase(name.lower(), pattern.lower())
        }
        if not found:
            raise InputError(
                f"No column matches {pattern!r}. The sheet's other columns begin: "
                f"{', '.join(cohort.extra_columns[:5]) or 'there are none'}."
            )
        matched |= found
    return named, matched


class _Judge:
    def __init__(self, cohort: Cohort) -> None:
        self.cohort = cohort
        patients = [case.patient or case.name for case in cohort.cases]
        self.patients = _codes(patients)
        self.labels = _codes([case.label or "" for case in cohort.cases])
        self.id_numbers = [
            np.array([float(re.sub(r"[^0-9]", "", text) or "nan") for text in texts])
            for texts in (patients, [case.name for case in cohort.cases])
        ]

    def objection(self, column: str) -> str | None:
        if _DIAGNOSTICS.match(column):
            return "it describes the extraction, not the region"
        values, faults = read_numbers(self.cohort, column)
        numbers = values[~np.isnan(values)]
        if len(faults) > len(numbers):
            return "it holds text"
        if not len(numbers):
            return "it is empty"
        if numbers.min() == numbers.max():
            return "it has one value"
        if _KNOWN_FEATURE.match(column):
            return None
        return _objection_to_name(column) or self.gives_label_away(values) or self.is_id(values)

    def gives_label_away(self, values: Floats) -> str | None:
        filled = ~np.isnan(values)
        labels, codes = self.labels[filled], _codes(values[filled])
        if not filled.any() or not self.labels.any():
            return None
        if labels.min() == labels.max():
            return "it is filled in for one class only"
        # With few patients to a value, any measurement could line up with the label by chance.
        grades = min(MAX_GRADES, len(np.unique(self.patients[filled])) // 3)
        is_finer = codes.max() < grades and _determines(codes, labels)
        is_coarser = codes.any() and _determines(labels, codes)
        return "it is the label in another form" if is_finer or is_coarser else None

    def is_id(self, values: Floats) -> str | None:
        filled = ~np.isnan(values)
        values, patients = values[filled], self.patients[filled]
        if any(np.array_equal(values, numbers[filled]) for numbers in self.id_numbers):
            return "it repeats the number of the patient or case"
        if (values % 1).any():
            return None
        distinct, codes = np.unique(values, return_inverse=True)
        names_rows = len(distinct) == len(values)
        if not names_rows:
            names_patients = _determines(codes, patients) and _determines(patients, codes)
            return "it has a whole number of its own for each patient" if names_patients else None
        steps, gaps = np.diff(values), np.diff(distinct)
        if (steps > 0).all() or (steps < 0).all() or np.mean(gaps == gaps.min()) > 0.75:
            return "it counts the rows"
        widths = {len(f"{value:.0f}") for value in (distinct[0], distinct[-1])}
        if len(widths) == 1 and widths.pop() >= ID_DIGITS and (values % 10).any():
            return "it has a long whole number of its own for each row"
        return None


def _objection_to_name(column: str) -> str | None:
    words = re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", column)
    if _LABEL_NAME.fullmatch(name_key(column)):
        return "it is named like the label"
    if _ID_WORDS & {word.lower() for word in words} or _ID_NAME.fullmatch(name_key(column)):
        return "it is named like an identifier, a date or a split"
    return None


def _codes(values: Sequence[str] | Floats) -> Ints:
    codes: Ints = np.unique(values, return_inverse=True)[1]
    return codes


def _determines(first: Ints, second: Ints) -> bool:
    """Whether rows that agree in the first always agree in the second."""
    seen = np.empty(first.max() + 1, second.dtype)
    seen[first] = second
    return bool((seen[first] == second).all())
