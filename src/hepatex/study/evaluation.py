"""A whole study: every recipe on the same folds, with what its score is held against."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from hepatex.core.classes import severity_order
from hepatex.core.exhibits import Exhibit
from hepatex.core.recipe import Evidence, Recipe
from hepatex.learn.calibration import Calibrated, has_own_decision
from hepatex.learn.envelope import Envelope
from hepatex.study import stress, yardsticks
from hepatex.study.assessment import Assessment
from hepatex.study.cache import fingerprint
from hepatex.study.descriptions import digests
from hepatex.study.findings import Finding, Findings, OperatingPoint
from hepatex.study.material import Material, Preparation
from hepatex.study.model import Model, watched_values
from hepatex.study.survey import read_region
from hepatex.study.trial import Fold, Trial, imputed
from hepatex.study.workshop import Workshop
from hepatex.validation import scores
from hepatex.validation.held_out import HeldOut
from hepatex.validation.splits import Split, derived_seed, gather, patient_splits
from hepatex.validation.stability import selection_stability


@dataclass
class Evaluation:
    preparation: Preparation
    training: Material
    test: Material | None
    workshop: Workshop
    with_exhibits: bool

    def __post_init__(self) -> None:
        self.options, self.roster = self.preparation.options, self.training.roster
        plan = self.options.folds, self.options.repeats, self.options.seed
        self.splits = patient_splits(self.roster.labels, self.roster.groups, *plan)

    def run(self) -> Findings:
        trials = [self._trial(recipe) for recipe in self.preparation.recipes]
        return Findings(
            options=self.options,
            training=self.training,
            test=self.test,
            recipes=[self._finding(trial) for trial in trials],
            shortcuts=yardsticks.assess_shortcuts(self.roster, self.training.intake, self.splits),
            clinical=self._clinical(trials[0]),
        )

    def _trial(self, recipe: Recipe[Any]) -> Trial:
        task, sample = self.preparation.task(recipe, self.training), self.training.sample(recipe)
        recipe.estimator(task, 0)  # refuses bad settings before any recipe is fitted
        values = sample.data if isinstance(sample.data, np.ndarray) else None
        return Trial(
            recipe=recipe,
            task=task,
            sample=sample,
            data_key=fingerprint(self.training.intake.content_key(), values),
            sensitivity=self.options.sensitivity,
            cache=self.workshop.caching_for(recipe).cache,
        )

    def _finding(self, trial: Trial) -> Finding:
        recipe, options = trial.recipe, self.options
        calls: list[Callable[[], Any]] = [partial(trial.final, derived_seed(options.seed))]
        calls += [partial(trial.fold, split, with_notes=True) for split in self.splits]
        final, *folds = self.workshop.do(f"{recipe.name}: folds", calls)

        by_vote = has_own_decision(final.estimator_)
        held_out = self._gather([fold.answer for fold in folds])
        assessment = Assessment.of(recipe.name, held_out, self.roster, by_vote=by_vote)
        severity = severity_order(self.roster.classes, options.severity)
        claimed, selected = _noted(folds, "search_accuracy"), _noted(folds, "selected")
        permutation = None
        if options.permutations:
            permutation = stress.permutation_test(
                trial, assessment.auc.value, self.roster, options, self.workshop
            )
        return Finding(
            model=self._model(trial, final),
            task=trial.task,
            assessment=assessment,
            describing_seconds=self.training.seconds.get(recipe.name, 0) / len(trial.sample),
            training_seconds=_mean_seconds(recipe.name, folds),
            baselines=self._baselines(folds),
            test=self._test(recipe, final),
            operating_point=self._operating_point(final, folds, held_out),
            called_milder=scores.called_milder(held_out, severity).score() if severity else None,
            search_accuracy=float(np.mean(claimed)) if claimed else None,
            stability=selection_stability(np.array(selected)) if selected else None,
            image_split=self._image_split(trial, assessment),
            permutation=permutation,
            centres=stress.compare_centres(
                trial, held_out, self.roster, options.seed, self.workshop, by_vote=by_vote
            ),
            exhibits=self._exhibits(trial, final, folds, held_out) if self.with_exhibits else (),
        )

    def _gather(self, answers: Sequence[Any]) -> HeldOut:
        return gather(self.splits, answers, self.roster.labels, self.roster.groups)

    def _model(self, trial: Trial, final: Calibrated) -> Model:
        recipe = trial.recipe
        watched = watched_values(self.training.intake, self.training.descriptions[recipe.name])
        return Model(
            recipe=recipe,
            classes=trial.task.classes,
            features=trial.task.columns,
            sheet_columns=self.preparation.columns[recipe.name],
            scan_kind=self.preparation.scan_kind() if recipe.reads_scans else None,
            estimator=final,
            envelopes={name: Envelope(values) for name, values in watched.items()},
            simulated=self.training.intake.cohort.simulated,
        )

    def _baselines(self, folds: Sequence[Fold]) -> list[Assessment]:
        return [
            Assessment.of(name, self._gather([fold.baselines[name] for fold in folds]), self.roster)
            for name in folds[0].baselines
            if all(name in fold.baselines for fold in folds)
        ]

    def _test(self, recipe: Recipe[Any], final: Calibrated) -> Assessment | None:
        if self.test is None:
            return None
        sample = self.test.sample(recipe)
        probabilities, predicted = final.judge(sample.data)
        held_out = HeldOut(
            labels=sample.labels,
            groups=sample.patients,
            folds=np.zeros((1, len(sample)), dtype=int),
            probabilities=probabilities[None],
            predicted=predicted[None],
            refitted=False,
        )
        by_vote = has_own_decision(final.estimator_)
        return Assessment.of(recipe.name, held_out, self.test.roster, by_vote=by_vote)

    def _operating_point(
        self, final: Calibrated, folds: Sequence[Fold], held_out: HeldOut
    ) -> OperatingPoint | None:
        if final.positive is None or any(fold.flagged is None for fold in folds):
            return None
        flagged = self._gather([(fold.answer[0], fold.flagged) for fold in folds]).predicted > 0
        return OperatingPoint(
            final.threshold_,
            scores.sensitivity(held_out, flagged, final.positive).score(),
            scores.specificity(held_out, flagged, final.positive).score(),
        )

    def _image_split(self, trial: Trial, honest: Assessment) -> yardsticks.ImageSplit | None:
        splits: Sequence[Split] = yardsticks.image_splits(self.roster, self.options)
        if not splits:
            return None
        if self.options.baselines:
            return stress.split_by_image(trial, honest, splits, self.workshop)
        values = digests(self.training.descriptions[trial.recipe.name])
        return yardsticks.stand_in_image_split(values, self.roster, self.splits, splits)

    def _clinical(self, trial: Trial) -> Assessment | None:
        if not trial.task.covariates:
            return None
        clinical = yardsticks.clinical_trial(trial)
        name = clinical.recipe.name
        held_out = stress.cross_validate(clinical, self.splits, self.workshop, name.capitalize())
        return Assessment.of(name, held_out, self.roster)

    def _exhibits(
        self, trial: Trial, final: Calibrated, folds: Sequence[Fold], held_out: HeldOut
    ) -> list[Exhibit]:
        evidence = Evidence(
            task=trial.task,
            sample=imputed(final, trial.sample),
            fitted=final.estimator_,
            notes=[fold.notes for fold in folds],
            probabilities=held_out.probabilities.mean(axis=0),
            region=lambda index: read_region(self.roster.cases[index], trial.recipe.needs),
        )
        return trial.recipe.exhibits(evidence)


def _noted(folds: Sequence[Fold], name: str) -> list[Any]:
    return [fold.notes[name] for fold in folds if fold.notes.get(name) is not None]


def _mean_seconds(recipe: str, folds: Sequence[Fold]) -> dict[str, float]:
    timed = [{recipe: fold.seconds} | fold.baseline_seconds for fold in folds]
    return {name: float(np.mean([each.get(name, 0) for each in timed])) for name in timed[0]}
