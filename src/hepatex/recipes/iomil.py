"""Instance-optimised multiple-instance SVM for CT slices.

Jiang, Zheng, Yi and Zhao, Computational and Mathematical Methods in Medicine, 2013.
"""

from collections.abc import Iterator

import numpy as np

from hepatex.core.description import Bag, Needs
from hepatex.core.errors import NothingToScore
from hepatex.core.exhibits import Exhibit
from hepatex.core.image import Region
from hepatex.core.recipe import Classifier, Evidence, Notes, Recipe, Sample, Task
from hepatex.features.block_texture import textured_blocks
from hepatex.imaging.liver_square import SIDE, liver_square, to_slice
from hepatex.learn.bags.block_choice import OnBlocks
from hepatex.learn.bags.citation_knn import CitationKNN
from hepatex.learn.bags.classifier import BagClassifier
from hepatex.learn.bags.iomil import IOMIL
from hepatex.learn.bags.key_instances import FOLDS, TUNING_INSTANCES
from hepatex.learn.bags.mean_svm import BagMeanSVM
from hepatex.learn.bags.misvm import MISVM
from hepatex.learn.bags.wemisvm import WEMISVM
from hepatex.recipes import iomil_exhibits, iomil_sweeps
from hepatex.recipes.iomil_settings import IomilSettings


class IomilRecipe(Recipe[IomilSettings]):
    name = "iomil"
    summary = "CT slices with a liver mask: a multiple-instance SVM on block texture, as published"
    Settings = IomilSettings
    needs = Needs(dimensions=(2,), mask=True, liver=True, allow_empty=True)
    finds = True
    tabular = False

    def describe(self, region: Region) -> Bag:
        """One instance for each textured block: its side, then its 16 features."""
        settings = self.settings
        square, crop = liver_square(region.pixels, region.mask, settings.levels)
        instances, centres = [], []
        for side in settings.sides:
            features, corners = textured_blocks(square, side, settings.levels)
            if side == settings.block and not len(features):
                raise NothingToScore("every block of the liver is flat, which leaves an empty bag")
            instances.append(np.column_stack([np.full(len(features), side), features]))
            centres.append(corners + (side - 1) / 2)
        return Bag(np.vstack(instances), region.file_points(to_slice(np.vstack(centres), crop)))

    def description_key(self) -> object:
        return self.name, self.settings.block, self.settings.sides, self.settings.levels

    def estimator(self, task: Task, seed: int) -> OnBlocks:
        settings = self.settings
        iomil = IOMIL(
            settings.threshold,
            positive=task.positive,
            particles=settings.particles,
            evaluations=settings.evaluations,
            max_instances=settings.max_instances,
            random_state=seed,
        )
        return OnBlocks(settings.block, iomil)

    def baselines(
        self, task: Task, seed: int, training: Sample, fitted: OnBlocks
    ) -> Iterator[tuple[str, Classifier]]:
        block = self.settings.block
        rivals: dict[str, tuple[int, BagClassifier]] = {
            "whole-slice SVM": (SIDE, BagMeanSVM()),
            "Citation-kNN": (block, CitationKNN(scale=True)),
            "WEMISVM": (block, WEMISVM()),
            "mi-SVM": (block, MISVM("mi")),
            "MI-SVM": (block, MISVM("MI")),
        }
        for name, (side, rival) in rivals.items():
            model = OnBlocks(side, rival.set_params(positive=task.positive, random_state=seed))
            yield name, model.fit(training.data, training.labels, training.patients)

    def notes(self, task: Task, fitted: OnBlocks, training: Sample, held_out: Sample) -> Notes:
        notes = iomil_exhibits.notes(fitted, held_out)
        if self.settings.sweeps:
            notes["sweeps"] = iomil_sweeps.sweep(task, fitted, training, self.settings.swept_blocks)
        return notes

    def exhibits(self, evidence: Evidence) -> list[Exhibit]:
        exhibits = iomil_exhibits.exhibits(evidence, self.settings)
        if self.settings.sweeps:
            exhibits += iomil_sweeps.exhibits([notes["sweeps"] for notes in evidence.notes])
        return exhibits

    def method(self, task: Task) -> str:
        settings = self.settings
        share = settings.threshold
        threshold = "a share chosen in the training fold" if share == "auto" else f"{share:g}"
        sentences = [
            f"Each slice was cropped to the liver, blanked outside it, resized to {SIDE} x {SIDE} "
            f"and equalised to {settings.levels} grey levels by its liver pixels.",
            f"Blocks of {settings.block} x {settings.block} were the instances of a bag (Jiang, "
            "Zheng, Yi and Zhao, 2013), described by the mean and variance over four directions of "
            "co-occurrence ASM, entropy, contrast and correlation at distances 1 and 2.",
            "Blocks with ASM 1 were dropped and the rest inherited their slice's label.",
            f"An RBF SVM, trained on equally many of each class, predicted them in {FOLDS} inner "
            "patient folds; in each class, the correct instances of bags at or above the median "
            "share of correct instances trained the final SVM.",
            f"For both SVMs, C and gamma were tuned by a swarm of {settings.particles} particles "
            f"({settings.evaluations} evaluations) and a local search, on a patient-stratified "
            f"sample of at most {TUNING_INSTANCES} instances; each SVM was fitted to at most "
            f"{settings.max_instances}.",
            f"A slice was negative when the share of its instances called so exceeded {threshold}.",
        ]
        if len(task.classes) > 2:
            sentences.append(
                "One such model was trained for each pair of classes, with the share chosen in "
                "the training fold for pairs without the finding, and the class whose worst "
                "pairwise score was highest was predicted."
            )
        return " ".join(sentences)
