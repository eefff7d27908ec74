"""A focal finding somewhere inside a rough liver mask, learnt from labels alone."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from msgspec import Meta

from hepatex.core.arrays import Floats
from hepatex.core.classes import ABSENT, class_index
from hepatex.core.description import Bag, Needs
from hepatex.core.errors import InputError
from hepatex.core.exhibits import Exhibit
from hepatex.core.image import Region
from hepatex.core.recipe import Classifier, Evidence, Recipe, Sample, Task
from hepatex.features.blob_measures import NEIGHBOUR_MEASURES
from hepatex.features.blobs import SCALES
from hepatex.features.candidates import BLOBS_A_SIDE, find_candidates
from hepatex.imaging.liver_planes import BLURS, STEP
from hepatex.learn.bags.instance_network import HIDDEN, SHORTLIST
from hepatex.learn.bags.mean_svm import BagMeanSVM
from hepatex.learn.bags.misvm import MISVM
from hepatex.learn.bags.network import CASES, INNER_FOLDS, BagNetwork
from hepatex.recipes import lesion_exhibits

NORMAL = ABSENT - {"benign", "low"}  # those two still have a lesion to show


@dataclass(frozen=True, kw_only=True)
class LesionSettings:
    background: Annotated[
        str | None,
        Meta(description="The class with nothing to find, if it has no name such as normal."),
    ] = None
    rounds: Annotated[
        int, Meta(description=f"Sets of {INNER_FOLDS} networks to average.", ge=1, le=100)
    ] = 2
    passes: Annotated[
        int, Meta(description="Length of training, in passes over the cases.", ge=1, le=1000)
    ] = 12


class LesionRecipe(Recipe[LesionSettings]):
    name = "lesion"
    summary = "CT slices or scans with a liver mask: finds a focal lesion and shows where it is"
    Settings = LesionSettings
    needs = Needs(mask=True, liver=True, allow_empty=True, neighbours=True)
    finds = True
    locates = True
    tabular = False

    def describe(self, region: Region) -> Bag:
        """One instance for each dark or bright blob."""
        candidates = find_candidates(region)
        return Bag(candidates.measures, region.file_points(candidates.centres))

    def description_key(self) -> object:
        return self.name

    def estimator(self, task: Task, seed: int) -> BagNetwork:
        return BagNetwork(
            positive=task.positive,
            background=self._background(task),
            optional=NEIGHBOUR_MEASURES,
            rounds=self.settings.rounds,
            passes=self.settings.passes,
            random_state=seed,
        )

    def peak(self, fitted: BagNetwork, bag: Bag) -> int:
        return int(np.argmax(fitted.instance_odds(bag.instances)))

    def heat_map(self, fitted: BagNetwork, region: Region) -> Floats:
        candidates = find_candidates(region)
        return candidates.paint(fitted.instance_odds(candidates.measures))

    def baselines(
        self, task: Task, seed: int, training: Sample, fitted: BagNetwork
    ) -> Iterator[tuple[str, Classifier]]:
        rivals = {"SVM on the mean candidate": BagMeanSVM(), "MI-SVM on candidates": MISVM("MI")}
        for name, rival in rivals.items():
            rival.set_params(positive=task.positive, random_state=seed)
            yield name, rival.fit(training.data, training.labels, training.patients)

    def exhibits(self, evidence: Evidence) -> list[Exhibit]:
        return lesion_exhibits.exhibits(evidence, self.heat_map)

    def method(self, task: Task) -> str:
        settings = self.settings
        return (
            f"The liver was resampled to {STEP} mm in plane and expressed as contrast against its "
            "own commonest value, and any rim unlike liver was peeled from its mask. In each "
            f"slice, up to {BLOBS_A_SIDE} dark and {BLOBS_A_SIDE} bright peaks, the strongest, "
            f"of differences of Gaussians at {SCALES} scales (sigma {BLURS[1]:g} to "
            f"{BLURS[SCALES]:g} mm) were the candidates. Each was described by its contrast, "
            "shape, surroundings and, in a volume, its continuation in two planes on either side. "
            f"Networks with {HIDDEN} hidden units gave each candidate odds, and a case's odds were "
            f"the sum over its {SHORTLIST} highest candidates at most. They were trained for "
            f"{settings.passes} passes over the cases (counted as {CASES[0]} to {CASES[1]}) on "
            "their labels alone, with no lesion outlines. Up to "
            f"{settings.rounds * INNER_FOLDS} were averaged, each having left out one of "
            f"{INNER_FOLDS} inner patient folds."
        )

    def _background(self, task: Task) -> int | None:
        if self.settings.background is None:
            return next(
                (i for i, name in enumerate(task.classes) if name.casefold() in NORMAL), None
            )
        index = class_index(self.settings.background, task.classes)
        if index == task.positive:
            raise InputError(
                f"{task.classes[index]} is both the finding and the background. "
                "Set background to the class with nothing to find."
            )
        return index
