"""From sheets to checked and described cases. Every refusal comes before the long work."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from hepatex.core.classes import find_positive, severity_order
from hepatex.core.cohort import Cohort
from hepatex.core.description import Vector
from hepatex.core.errors import InputError
from hepatex.core.recipe import Recipe, Sample, Task
from hepatex.study.columns import SheetColumn, covariate
from hepatex.study.copies import find_copies, refuse_overlap
from hepatex.study.descriptions import Held, stack
from hepatex.study.intake import Described, Intake
from hepatex.study.options import Options
from hepatex.study.roster import Roster
from hepatex.study.scan_kind import ScanKind
from hepatex.study.workshop import Workshop


@dataclass(frozen=True, eq=False)
class Material:
    """One cohort, ready for estimators. The mappings are by recipe name."""

    intake: Intake
    roster: Roster
    descriptions: Mapping[str, Sequence[Held]]
    seconds: Mapping[str, float]  # spent describing

    def sample(self, recipe: Recipe[Any]) -> Sample:
        return Sample(stack(self.descriptions[recipe.name]), self.roster.labels, self.roster.groups)


class Preparation:
    def __init__(
        self, cohort: Cohort, recipes: Sequence[Recipe[Any]], options: Options, *, skip_bad: bool
    ) -> None:
        self.recipes, self.options = recipes, options
        self._any_dimensions = all(recipe.locates for recipe in recipes if recipe.reads_scans)
        self.intake = Intake(cohort, skip_bad=skip_bad)
        self.covariates = tuple(
            dict.fromkeys(covariate(cohort, name) for name in options.covariates)
        )
        self.columns = {recipe.name: self._sheet_columns(recipe, cohort) for recipe in recipes}
        if self.intake.cases and (skip_bad or not cohort.problems):
            self._require_a_question(Roster.of(self.intake.cases))

    def prepare(self, test: Cohort | None, workshop: Workshop) -> tuple[Material, Material | None]:
        self._check(self.intake, workshop)
        self.intake.problems += self.intake.odd_scans(any_dimensions=self._any_dimensions)
        _settle(self.intake)
        roster = self._roster()
        outside = None if test is None else self._check_test(test, roster, workshop)

        described = self._describe(self.intake, workshop)
        if self.intake.cases != roster.cases:
            roster = self._roster()
        training = self._material(self.intake, roster, described)
        if outside is None:
            return training, None
        _reject_unknown_labels(outside, roster.classes)
        described = self._describe(outside, workshop)
        outside_roster = Roster.of(outside.cases, self._copies(outside), roster.classes)
        return training, self._material(outside, outside_roster, described)

    def task(self, recipe: Recipe[Any], material: Material) -> Task:
        first = material.descriptions[recipe.name][0]
        return Task(
            classes=material.roster.classes,
            positive=find_positive(material.roster.classes, self.options.positive),
            columns=first.names if isinstance(first, Vector) else (),
            covariates=sum(len(column.features) for column in self.covariates),
            thorough=self.options.baselines,
        )

    def scan_kind(self) -> ScanKind | None:
        return ScanKind.of(self.intake) if self.intake.facts else None

    def _sheet_columns(self, recipe: Recipe[Any], cohort: Cohort) -> tuple[SheetColumn, ...]:
        if self.covariates and not recipe.tabular:
            raise InputError(
                f"{recipe.name} does not describe a case by a row of features, so covariates "
                "cannot join it. Leave out --covariates, or run that recipe on its own."
            )
        clinical = {column.name for column in self.covariates}
        own = (name for name in recipe.sheet_columns(cohort) or () if name not in clinical)
        return (*map(SheetColumn, own), *self.covariates)

    def _require_a_question(self, roster: Roster) -> None:
        roster.require_enough(self.options.folds)
        severity_order(roster.classes, self.options.severity)
        positive = find_positive(roster.classes, self.options.positive)
        if positive is None and (finders := [each.name for each in self.recipes if each.finds]):
            raise InputError(
                f"{finders[0]} looks for a finding, and it is not clear which of "
                f"{', '.join(roster.classes)} that is. Name it with --positive."
            )

    def _roster(self) -> Roster:
        roster = Roster.of(self.intake.cases, self._copies(self.intake))
        self._require_a_question(roster)
        return roster

    def _copies(self, *intakes: Intake) -> list[Any]:
        return find_copies(intakes, max(self.columns.values(), key=len))

    def _check(self, intake: Intake, workshop: Workshop) -> None:
        for recipe in self.recipes:
            columns = self.columns[recipe.name]
            intake.read_columns(columns)
            if not recipe.reads_scans:
                intake.set_aside_blank_rows(
                    columns[: len(columns) - len(self.covariates)] or columns
                )
        for needs in dict.fromkeys(recipe.needs for recipe in self.recipes if recipe.reads_scans):
            intake.check(needs, workshop)

    def _check_test(self, test: Cohort, roster: Roster, workshop: Workshop) -> Intake:
        outside = Intake(test, skip_bad=self.intake.skip_bad)
        try:
            self._check(outside, workshop)
            _reject_unknown_labels(outside, roster.classes)
            if kind := self.scan_kind():
                kind.reject_unlike(outside, any_dimensions=self._any_dimensions)
            outside.settle()
        except InputError as error:
            raise InputError(f"In the test cohort: {error}") from None
        refuse_overlap(self.intake.cases, outside.cases, self._copies(self.intake, outside))
        return outside

    def _describe(self, intake: Intake, workshop: Workshop) -> dict[str, Described]:
        shared: dict[str, Described] = {}
        described = {}
        for recipe in (recipe for recipe in self.recipes if recipe.reads_scans):
            key = repr((recipe.description_key(), recipe.needs))
            if key not in shared:
                shared[key] = intake.describe(recipe, workshop)
            described[recipe.name] = shared[key]
        _settle(intake)
        return described

    def _material(
        self, intake: Intake, roster: Roster, described: Mapping[str, Described]
    ) -> Material:
        return Material(
            intake,
            roster,
            {name: intake.join(described.get(name), each) for name, each in self.columns.items()},
            {name: each.seconds for name, each in described.items()},
        )


def _settle(intake: Intake) -> None:
    intake.settle()
    if not intake.cases:
        raise InputError(f"No row has anything to score; for instance, {intake.unscored[0]}")


def _reject_unknown_labels(intake: Intake, classes: Sequence[str]) -> None:
    known = {name.casefold() for name in classes}
    for case in intake.cases:
        if (case.label or "").casefold() not in known:
            intake.reject(case, f"label is {case.label!r}; expected one of {', '.join(classes)}")
