"""A cohort on its way in: the rows that are still usable, and what is known of each."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from hepatex.core.arrays import Floats
from hepatex.core.cohort import Case, Cohort
from hepatex.core.description import Describer, Needs, Vector
from hepatex.core.errors import BadRows, InputError, Problem
from hepatex.core.facts import Facts
from hepatex.study.cache import fingerprint
from hepatex.study.columns import SheetColumn
from hepatex.study.descriptions import Held
from hepatex.study.survey import Survey, Surveyed, image_of
from hepatex.study.workshop import Workshop


@dataclass(frozen=True, eq=False)
class Described:
    by_row: dict[int, Held]
    seconds: float = 0.0


class Intake:
    """Problems gather here, so that the user hears of them all at once."""

    def __init__(self, cohort: Cohort, *, skip_bad: bool = False) -> None:
        self.cohort = cohort
        self.skip_bad = skip_bad
        self.problems = list(cohort.problems)
        self.unscored: list[Problem] = []  # sound rows with nothing in them to judge
        self.facts: dict[int, Facts] = {}
        self.contents: dict[int, str] = {}
        self._numbers: dict[SheetColumn, dict[int, Floats]] = {}

    @property
    def cases(self) -> list[Case]:
        """The usable rows, in an order that owes nothing to the sheet's."""
        out = {problem.row for problem in (*self.problems, *self.unscored)}
        usable = (case for case in self.cohort.cases if case.row not in out)
        return sorted(usable, key=lambda case: (case.patient or "", case.centre or "", case.name))

    @property
    def row_count(self) -> int:
        return len(self.cohort.cases) + len({problem.row for problem in self.cohort.problems})

    @property
    def left_out(self) -> list[str]:
        return [
            str(each) for each in sorted(self.problems + self.unscored, key=lambda each: each.row)
        ]

    @property
    def remarks(self) -> list[Problem]:
        explained = {problem.row for problem in self.unscored}
        return [
            Problem(case.row, case.name, remark)
            for case in self.cohort.cases
            if case.row in self.facts and case.row not in explained
            for remark in self.facts[case.row].remarks
        ]

    def reject(self, case: Case, message: str) -> None:
        self.problems.append(Problem(case.row, case.name, message))

    def settle(self) -> None:
        """Stop here if rows are bad, unless they may be left out and others remain."""
        self.problems.sort(key=lambda problem: problem.row)
        if self.problems and not self.skip_bad:
            raise BadRows(self.problems)
        if not self.cases and not self.unscored:
            listed = "".join(f"\n  {problem}" for problem in self.problems)
            raise InputError(f"No row of the sheet can be used.{listed}")

    def check(self, needs: Needs, workshop: Workshop) -> None:
        for surveyed in Survey(needs).of(self.cases, workshop, "Checking scans"):
            self._note(surveyed)

    def describe(self, describer: Describer[Any], workshop: Workshop) -> Described:
        """Describe the usable rows; or only check them, if the command is bound to stop."""
        missing = (not case.image.exists() for case in self.cases if case.image is not None)
        if not self.skip_bad and (self.problems or any(missing)):
            self.check(describer.needs, workshop)
            self.settle()
        survey = Survey(describer.needs, describer, wants_facts=not self.facts)
        title = f"Describing for {describer.name}"
        results = list(survey.of(self.cases, workshop.caching_for(describer), title))
        for surveyed in results:
            self._note(surveyed)
        found = {each.case.row: each.description for each in results if each.description}
        self._reject_odd_vectors(found)
        return Described(found, sum(surveyed.seconds for surveyed in results))

    def read_columns(self, columns: Iterable[SheetColumn]) -> None:
        for column in columns:
            if column not in self._numbers:
                values, problems = column.read(self.cohort)
                rows = (case.row for case in self.cohort.cases)
                self._numbers[column] = dict(zip(rows, values, strict=True))
                self.problems += problems

    def numbers(self, columns: Sequence[SheetColumn]) -> list[Floats]:
        """Each usable case's values in columns already read."""
        read = [self._numbers[column] for column in columns]
        return [np.concatenate([[], *(cells[case.row] for cells in read)]) for case in self.cases]

    def set_aside_blank_rows(self, columns: Sequence[SheetColumn]) -> None:
        """For a recipe that has nothing else: imputing every value would only be a guess."""
        for case, values in zip(self.cases, self.numbers(columns), strict=True):
            if np.isnan(values).all():
                self.unscored.append(Problem(case.row, case.name, "every feature is blank"))

    def join(self, described: Described | None, columns: Sequence[SheetColumn]) -> list[Held]:
        """Each usable case's description, followed by its values in columns already read."""
        cases = self.cases
        own: list[Any] = [
            Vector((), np.empty(0)) if described is None else described.by_row[case.row]
            for case in cases
        ]
        if not columns or not cases:
            return own
        names = own[0].names + tuple(name for column in columns for name in column.features)
        return [
            Vector(names, np.concatenate([vector.values, values]))
            for vector, values in zip(own, self.numbers(columns), strict=True)
        ]

    def odd_scans(self, *, any_dimensions: bool) -> list[Problem]:
        """The rows that differ in kind from most: one study is of one kind of scan."""
        kinds = {
            row: kind_in_words(None if any_dimensions else each.dimensions, each.units)
            for row, each in self.facts.items()
        }
        usual = _commonest(kinds.values())
        advice = f"but most rows give {usual}. Study each kind on its own, or set pixel_units."
        return [
            Problem(case.row, case.name, f"{image_of(case)} gives {kinds[case.row]}, {advice}")
            for case in self.cases
            if kinds.get(case.row, usual) != usual
        ]

    def shortcut_values(self) -> dict[str, Floats]:
        """(cases, values) for each kind of shortcut, NaN where it does not apply to a case."""
        noted = [self.facts[case.row].shortcuts for case in self.cases if self.facts]
        widths = {name: len(values) for each in noted for name, values in each.items()}
        return {
            name: np.array([(*each.get(name, ()), *[np.nan] * width)[:width] for each in noted])
            for name, width in widths.items()
        }

    def content_key(self) -> str:
        return fingerprint([self.contents.get(case.row) for case in self.cases])

    def _note(self, surveyed: Surveyed) -> None:
        case = surveyed.case
        self.contents[case.row] = surveyed.content
        if surveyed.facts is not None:
            self.facts.setdefault(case.row, surveyed.facts)
        if surveyed.problem is not None:
            self.reject(case, surveyed.problem)
        if surveyed.nothing_to_score is not None:
            self.unscored.append(Problem(case.row, case.name, surveyed.nothing_to_score))

    def _reject_odd_vectors(self, found: dict[int, Held]) -> None:
        names = {row: each.names for row, each in found.items() if isinstance(each, Vector)}
        usual = _commonest(names.values())
        for case in self.cases:
            if names.get(case.row, usual) != usual:
                self.reject(
                    case,
                    f"{image_of(case)} gives other features than most rows, as when 2-D and 3-D "
                    "regions are mixed. Put each kind in a sheet of its own.",
                )


def kind_in_words(dimensions: int | None, units: str) -> str:
    values = "Hounsfield units" if units == "HU" else "grey levels"
    return values if dimensions is None else f"a {dimensions}-D region in {values}"


def _commonest(values: Iterable[Any]) -> Any:
    counts = Counter(values)
    return max(sorted(counts), key=counts.__getitem__, default=None)
