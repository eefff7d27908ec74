"""Columns of the sheet as features."""

from dataclasses import dataclass

import numpy as np

from hepatex.core.arrays import Floats
from hepatex.core.cohort import Cohort
from hepatex.core.errors import InputError, Problem
from hepatex.io.sheet_extras import find_column, read_numbers
from hepatex.io.sheet_numbers import is_missing

MOST_CATEGORIES = 12


@dataclass(frozen=True)
class SheetColumn:
    """A column of numbers, or of the given categories, which become one indicator each."""

    name: str
    categories: tuple[str, ...] = ()

    @property
    def features(self) -> tuple[str, ...]:
        return tuple(f"{self.name}={category}" for category in self.categories) or (self.name,)

    def read(self, cohort: Cohort) -> tuple[Floats, list[Problem]]:
        """(cases, features) values, NaN where the cell is blank."""
        if not self.categories:
            numbers, problems = read_numbers(cohort, self.name)
            return numbers[:, None], problems
        values = np.full((len(cohort.cases), len(self.categories)), np.nan)
        problems = []
        for index, (case, cell) in enumerate(
            zip(cohort.cases, _cells(cohort, self.name), strict=True)
        ):
            if cell in self.categories:
                values[index] = [cell == category for category in self.categories]
            elif cell is not None:
                message = f"{self.name} is {cell!r}; expected one of {', '.join(self.categories)}"
                problems.append(Problem(case.row, case.name, message))
        return values, problems


def covariate(cohort: Cohort, name: str) -> SheetColumn:
    """A clinical column. It holds categories if most of its cells are not numbers."""
    name = find_column(cohort, name)
    numbers, not_numbers = read_numbers(cohort, name)
    if not not_numbers and np.isnan(numbers).all():
        raise InputError(f"The covariate {name} is blank in every row. Fill it or leave it out.")
    if len(not_numbers) <= np.isfinite(numbers).sum():
        return SheetColumn(name)
    categories = sorted({cell for cell in _cells(cohort, name) if cell is not None})
    if len(categories) > MOST_CATEGORIES:
        raise InputError(
            f"The covariate {name} holds {len(categories)} different texts, such as "
            f"{categories[0]!r}; expected numbers, or at most {MOST_CATEGORIES} categories."
        )
    return SheetColumn(name, tuple(categories))


def _cells(cohort: Cohort, name: str) -> list[str | None]:
    """Each cell without case or padding, or None where it stands for a missing value."""
    name = find_column(cohort, name)
    cells = (case.extra[name].strip() for case in cohort.cases)
    return [None if is_missing(cell) else cell.casefold() for cell in cells]
