"""Features that the sheet already holds, such as those from PyRadiomics."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

from msgspec import Meta

from hepatex.core.cohort import Cohort
from hepatex.core.description import Vector
from hepatex.core.errors import InputError
from hepatex.core.exhibits import Exhibit
from hepatex.core.image import Region
from hepatex.core.recipe import Evidence, Recipe, Task
from hepatex.learn.linear import Logistic
from hepatex.recipes.logistic_exhibits import weight_bars
from hepatex.recipes.table_columns import choose_columns
from hepatex.recipes.table_exhibits import column_table


@dataclass(frozen=True, kw_only=True)
class TableSettings:
    columns: Annotated[
        tuple[str, ...],
        Meta(description="Names or patterns such as original_*; by default, every measurement."),
    ] = ()


class TableRecipe(Recipe[TableSettings]):
    name = "table"
    summary = "Features that are already columns of the sheet; no scans are read"
    Settings = TableSettings

    def __init__(self, settings: TableSettings | None = None) -> None:
        super().__init__(settings)
        self._objections: dict[str, str | None] = {}

    def sheet_columns(self, cohort: Cohort) -> Sequence[str]:
        self._objections = choose_columns(cohort, self.settings.columns)
        chosen = [column for column, objection in self._objections.items() if objection is None]
        if cohort.cases and not chosen:
            reasons = [f"{column} ({why})" for column, why in self._objections.items()]
            raise InputError(
                "The sheet has no feature columns; expected numbers besides patient and label. "
                + (f"Left out: {', '.join(reasons[:8])}. " if reasons else "")
                + "Add some, name them with --set columns=a,b, or use a recipe that reads scans."
            )
        return chosen

    def describe(self, region: Region) -> Vector:
        raise InputError("The table recipe takes its features from the sheet, not from scans.")

    def estimator(self, task: Task, seed: int) -> Logistic:
        return Logistic("auto", seed, task.covariates)

    def method(self, task: Task) -> str:
        return (
            f"Each case was described by {len(task.features)} columns of the "
            "sheet. In each training fold, far outliers were pulled in, the columns were "
            "standardised, and an L2-penalised logistic regression was fitted, its penalty chosen "
            "by log loss on inner patient folds."
        )

    def exhibits(self, evidence: Evidence) -> list[Exhibit]:
        return [
            column_table(evidence.task, self._objections),
            weight_bars(evidence.task, evidence.task.columns, evidence.fitted),
        ]
