"""Fitting one recipe to some rows and judging others. Runs in workers; cached."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from scipy.special import softmax

from hepatex.core.arrays import Floats, Ints, Mask
from hepatex.core.recipe import Notes, Recipe, Sample, Task
from hepatex.learn.calibration import Calibrated, class_scores
from hepatex.study.cache import Cache
from hepatex.validation.splits import Split


@dataclass(frozen=True, kw_only=True, eq=False)
class Fold:
    """What one split gave for its held-out rows."""

    answer: tuple[Floats, Ints]  # probabilities and predicted classes
    flagged: Mask | None  # at the operating point
    seconds: float  # of training
    notes: Notes = field(default_factory=dict)
    baselines: dict[str, tuple[Floats, Ints]] = field(default_factory=dict)
    baseline_seconds: dict[str, float] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True, eq=False)
class Trial:
    recipe: Recipe[Any]
    task: Task
    sample: Sample
    data_key: str  # stands for `sample.data` in the cache
    sensitivity: float
    cache: Cache

    def plain(self, labels: Ints | None = None, groups: Ints | None = None) -> "Trial":
        """The same without baselines, perhaps with other labels or groups."""
        sample = Sample(
            self.sample.data,
            self.sample.labels if labels is None else labels,
            self.sample.patients if groups is None else groups,
        )
        return replace(self, task=replace(self.task, thorough=False), sample=sample)

    def fold(self, split: Split, *, with_notes: bool = False) -> Fold:
        place = split.train, split.test, split.seed, with_notes
        return Fold(**self._cached(place, lambda: vars(self._fold(split, with_notes))))

    def final(self, seed: int) -> Calibrated:
        """Fitted to every row."""
        fitted: Calibrated = self._cached((seed,), lambda: self._fit(self.sample, seed))
        return fitted

    def _fit(self, training: Sample, seed: int) -> Calibrated:
        model = Calibrated(
            self.recipe.estimator(self.task, seed),
            positive=self.task.positive,
            sensitivity=self.sensitivity,
            random_state=seed,
        )
        return model.fit(training.data, training.labels, training.patients)

    def _fold(self, split: Split, with_notes: bool) -> Fold:
        training, held_out = self.sample[split.train], self.sample[split.test]
        start = time.perf_counter()
        model = self._fit(training, split.seed)
        seconds = time.perf_counter() - start
        probabilities, predicted = model.judge(held_out.data)
        flagged = None
        if model.threshold_ is not None:
            flagged = probabilities[:, self.task.positive] >= model.threshold_
        fold = Fold(answer=(probabilities, predicted), flagged=flagged, seconds=seconds)
        if not with_notes:
            return fold

        training, held_out = imputed(model, training), imputed(model, held_out)
        fold.notes.update(self.recipe.notes(self.task, model.estimator_, training, held_out))
        if self.task.thorough:
            rivals = self.recipe.baselines(self.task, split.seed, training, model.estimator_)
            start = time.perf_counter()
            for name, rival in rivals:
                fold.baseline_seconds[name] = time.perf_counter() - start
                scores = softmax(class_scores(rival, held_out.data), axis=1)
                fold.baselines[name] = scores, np.asarray(rival.predict(held_out.data))
                start = time.perf_counter()
        return fold

    def _cached(self, place: tuple[Any, ...], compute: Callable[[], Any]) -> Any:
        recipe = self.recipe.name, self.recipe.settings
        question = self.task, self.sensitivity, self.sample.labels, self.sample.patients
        key = self.cache.key(recipe, self.data_key, *question, *place)
        if (found := self.cache.get(key)) is None:
            found = compute()
            self.cache.put(key, found)
        return found


def imputed(model: Calibrated, sample: Sample) -> Sample:
    """The cases as the model's own estimator sees them."""
    return replace(sample, data=model.impute(sample.data))
