"""What a recipe's score is held against: shortcuts, clinical columns, and a split by image."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from hepatex.core.arrays import Floats
from hepatex.core.description import Description, NoSettings
from hepatex.core.image import Region
from hepatex.core.recipe import Classifier, Recipe, Sample, Task
from hepatex.learn.linear import Logistic
from hepatex.study.assessment import Assessment
from hepatex.study.intake import Intake
from hepatex.study.options import Options
from hepatex.study.roster import Roster, codes
from hepatex.study.scan_kind import region_kind
from hepatex.study.trial import Trial
from hepatex.validation.intervals import Score
from hepatex.validation.scores import auc
from hepatex.validation.splits import Split, patient_splits
from hepatex.validation.stand_ins import bent_line, cross_validate, nearest_neighbours


@dataclass(frozen=True)
class ImageSplit:
    """One model's AUC when split by patient, and the inflated one when split by image."""

    model: str
    by_patient: float
    by_image: float


def assess_shortcuts(roster: Roster, intake: Intake, splits: Sequence[Split]) -> list[Assessment]:
    """How well each thing that is not texture predicts the label alone."""
    candidates = intake.shortcut_values()
    if intake.facts:
        facts = [intake.facts[case.row] for case in roster.cases]
        candidates["scanner"] = _indicators([f"{each.modality} {each.scanner}" for each in facts])
        candidates["kind of region"] = _indicators(list(map(region_kind, roster.cases)))
    candidates["centre"] = _indicators(roster.centres)
    return [
        Assessment.of(
            name, cross_validate(bent_line, values, roster.labels, roster.groups, splits), roster
        )
        for name, values in candidates.items()
        if len(np.unique(np.nan_to_num(values, nan=-1).round(6), axis=0)) > 1
    ]


def image_splits(roster: Roster, options: Options) -> list[Split]:
    """Folds that ignore patients, to show what such a study would have claimed."""
    rows = np.arange(len(roster.cases))
    if len(np.unique(roster.groups)) == len(rows):
        return []
    return patient_splits(roster.labels, rows, options.folds, 1, options.seed)


def stand_in_image_split(
    digests: Floats, roster: Roster, honest: Sequence[Split], inflated: Sequence[Split]
) -> ImageSplit:
    def score(splits: Sequence[Split]) -> Score:
        held_out = cross_validate(nearest_neighbours, digests, roster.labels, roster.groups, splits)
        return auc(held_out).score()

    first_repeat = [split for split in honest if split.repeat == 0]
    return ImageSplit("a simple stand-in model", score(first_repeat).value, score(inflated).value)


class ClinicalOnly(Recipe[NoSettings]):
    name = "clinical columns alone"
    summary = "What the clinical columns say without the images"

    def describe(self, region: Region) -> Description:
        raise TypeError("clinical columns come from the sheet")

    def estimator(self, task: Task, seed: int) -> Classifier:
        return Logistic(strength="auto", random_state=seed)

    def method(self, task: Task) -> str:
        return "A logistic regression on the clinical columns alone was scored on the same folds."


def clinical_trial(trial: Trial) -> Trial:
    """The same question, asked of a trial's last columns only."""
    clinical = slice(-trial.task.covariates, None)
    sample = trial.sample
    return replace(
        trial,
        recipe=ClinicalOnly(),
        task=replace(trial.task, columns=trial.task.columns[clinical], thorough=False),
        sample=Sample(sample.data[:, clinical], sample.labels, sample.patients),
    )


def _indicators(values: Sequence[str | None]) -> Floats:
    numbers = codes(values)
    return np.eye(numbers.max() + 1)[numbers]
