"""The sheet's extra columns, which hold features and clinical variables."""

import re
from collections.abc import Sequence

import numpy as np

from hepatex.core.arrays import Floats
from hepatex.core.cohort import Cohort
from hepatex.core.errors import InputError, Problem, unknown
from hepatex.io.sheet_columns import name_key
from hepatex.io.sheet_numbers import decimal_mark, parse_number

_PLAIN_NUMBERS = re.compile(r"[0-9eE+\-.]*")


def find_column(cohort: Cohort, column: str) -> str:
    """The sheet's own spelling of an extra column's name."""
    if column in cohort.extra_columns:
        return column
    matches = [name for name in cohort.extra_columns if name_key(name) == name_key(column)]
    if len(matches) != 1:
        raise unknown("column", column, matches or cohort.extra_columns)
    return matches[0]


def read_numbers(cohort: Cohort, column: str) -> tuple[Floats, list[Problem]]:
    """An extra column's value for each case. Missing cells are NaN; so are the faulty ones."""
    name = find_column(cohort, column)
    cells = [case.extra[name] for case in cohort.cases]
    if not cohort.decimal_comma and (plain := _plain_numbers(cells)) is not None:
        return plain, []
    mark = decimal_mark(cells)
    values, problems = np.full(len(cells), np.nan), []
    for place, (case, text) in enumerate(zip(cohort.cases, cells, strict=True)):
        try:
            values[place] = parse_number(text, mark, decimal_comma=cohort.decimal_comma)
        except InputError as error:
            problems.append(Problem(case.row, case.name, f"{name} {error}"))
    return values, problems


def _plain_numbers(cells: Sequence[str]) -> Floats | None:
    """The quick way through wide tables that a program wrote."""
    if not _PLAIN_NUMBERS.fullmatch("".join(cells)):
        return None
    try:
        values = np.array([float(text or "nan") for text in cells])
    except ValueError:
        return None
    return None if np.isinf(values).any() else values
