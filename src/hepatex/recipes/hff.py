"""Hierarchical feature fusion for ultrasound: Wu, Lee, Chen and Hsieh, IEEE JBHI 17(5), 2013."""

from abc import abstractmethod
from collections.abc import Iterator
from typing import TypeVar

import numpy as np

from hepatex.core.description import Needs, Vector
from hepatex.core.exhibits import Exhibit
from hepatex.core.image import Region
from hepatex.core.recipe import Classifier, Evidence, Notes, Recipe, Sample, Task
from hepatex.features.fusion_set import NAMES, SPACES, FusionSet, fusion_vector
from hepatex.learn.fusion.classifier import FusionClassifier, SubsetClassifier
from hepatex.learn.fusion.hierarchy import HierarchicalFusion
from hepatex.learn.fusion.selection import GeneticSelector, SearchSelector, SwarmSelector
from hepatex.recipes import hff_exhibits
from hepatex.recipes.hff_settings import (
    CLASSIFIER_NAMES,
    FusionSettings,
    GeneticSettings,
    SwarmSettings,
)

F = TypeVar("F", bound=FusionSettings)


def feature_spaces(task: Task) -> dict[str, tuple[int, ...]]:
    """The paper's five spaces. Clinical columns form a sixth."""
    clinical = tuple(range(len(NAMES), len(NAMES) + task.covariates))
    return {**SPACES, "clinical": clinical} if clinical else SPACES


class FusionRecipe(Recipe[F]):
    needs = Needs(dimensions=(2,))

    @abstractmethod
    def selector(self, seed: int) -> SearchSelector: ...

    @abstractmethod
    def search_in_words(self) -> str: ...

    def describe(self, region: Region) -> Vector:
        return fusion_vector(region, self.settings)

    def description_key(self) -> object:
        return FusionSet(self.settings.region()).description_key()

    def estimator(self, task: Task, seed: int) -> FusionClassifier:
        fusion = HierarchicalFusion(feature_spaces(task), self.selector(seed), random_state=seed)
        classifier = self.settings.classifiers()[self.settings.classifier]
        return FusionClassifier(fusion, classifier, tune=self.settings.tune, random_state=seed)

    def baselines(
        self, task: Task, seed: int, training: Sample, fitted: FusionClassifier
    ) -> Iterator[tuple[str, Classifier]]:
        """Each set of features under each classifier. Only serial fusion needs a new search."""
        fusion, arguments = fitted.fusion_, (training.data, training.labels, training.patients)
        subsets = {}
        searches = zip(feature_spaces(task), fusion.spaces_, fusion.space_selectors_, strict=True)
        for name, space, search in searches:
            subsets[f"{name}, all"] = space
            subsets[f"{name}, selected"] = space[search.support_]
        subsets["serial combination"] = np.arange(fusion.n_features_in_)
        subsets["serial fusion"] = np.flatnonzero(self.selector(seed).fit(*arguments).support_)
        subsets["hierarchical fusion"] = np.flatnonzero(fusion.support_)

        for features, columns in subsets.items():
            for key, classifier in self.settings.classifiers().items():
                model = SubsetClassifier(
                    columns, classifier, tune=self.settings.tune, random_state=seed
                )
                yield f"{features}: {CLASSIFIER_NAMES[key]}", model.fit(*arguments)

    def notes(
        self, task: Task, fitted: FusionClassifier, training: Sample, held_out: Sample
    ) -> Notes:
        return hff_exhibits.fold_notes(self.settings, fitted, training, held_out)

    def exhibits(self, evidence: Evidence) -> list[Exhibit]:
        return hff_exhibits.exhibits(self.settings, feature_spaces(evidence.task), evidence)

    def method(self, task: Task) -> str:
        clinical = " The clinical variables formed a sixth space." if task.covariates else ""
        left_out = {"patient": "leave-one-patient-out", "row": "leave-one-case-out"}
        return (
            f"Following Wu et al. (IEEE JBHI 2013), each region was described by {len(NAMES)} "
            "texture features in five spaces: co-occurrence measures, and the fractal dimension "
            f"and the energy of wavelet and of Gabor sub-bands.{clinical} Features were selected "
            f"within each space, joined, and selected again, by {self.search_in_words()}. The "
            f"search maximised the {left_out[self.settings.leave_out]} accuracy of nine nearest "
            "neighbours and, among equals, preferred fewer features. The selected features were "
            f"scaled to [0, 1] and classified by {self.settings.classifier_in_words()}."
        )


class GeneticFusionRecipe(FusionRecipe[GeneticSettings]):
    name = "ga-hff"
    summary = "Ultrasound regions: texture features fused by a genetic algorithm (Wu et al. 2013)"
    Settings = GeneticSettings

    def selector(self, seed: int) -> GeneticSelector:
        settings = self.settings
        return GeneticSelector(
            settings.population,
            settings.generations,
            crossover=settings.crossover,
            mutation=settings.mutation,
            leave_out=settings.leave_out,
            random_state=seed,
        )

    def search_in_words(self) -> str:
        settings = self.settings
        return (
            f"a genetic algorithm ({settings.population} individuals, {settings.generations} "
            f"generations, crossover {settings.crossover:g}, mutation {settings.mutation:g})"
        )


class SwarmFusionRecipe(FusionRecipe[SwarmSettings]):
    name = "pso-hff"
    summary = "Ultrasound regions: texture features fused by a particle swarm (Wu et al. 2013)"
    Settings = SwarmSettings

    def selector(self, seed: int) -> SwarmSelector:
        settings = self.settings
        return SwarmSelector(
            settings.particles,
            settings.evaluations,
            equations=settings.equations,
            leave_out=settings.leave_out,
            random_state=seed,
        )

    def search_in_words(self) -> str:
        settings = self.settings
        kind = {
            "standard": "Standard PSO 2007 with positions rounded to bits",
            "paper": "a binary particle swarm with velocities from -4 to 4",
        }
        budget = f"{settings.particles} particles, {settings.evaluations:,} evaluations"
        return f"{kind[settings.equations]} ({budget})"
