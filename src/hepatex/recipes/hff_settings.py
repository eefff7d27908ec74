"""The settings of `ga-hff` and `pso-hff`. The defaults are the paper's."""

from dataclasses import dataclass, fields
from typing import Annotated, Literal

from msgspec import Meta

from hepatex.features.fusion_region import RegionSettings
from hepatex.learn.fusion.classifier import FinalClassifier
from hepatex.learn.fusion.selection import Equations, LeaveOut
from hepatex.learn.neighbours import KNN, FuzzyKNN
from hepatex.learn.pnn import PNN
from hepatex.learn.svm.machine import SVM

CLASSIFIER_NAMES = {"knn": "kNN", "fuzzy-knn": "fuzzy kNN", "pnn": "PNN", "svm": "SVM"}


@dataclass(frozen=True, kw_only=True)
class FusionSettings(RegionSettings):
    leave_out: Annotated[
        LeaveOut, Meta(description="What the fitness hides from a case; the paper hides its row")
    ] = "patient"
    classifier: Annotated[
        Literal["knn", "fuzzy-knn", "pnn", "svm"],
        Meta(description="What classifies the selected features"),
    ] = "knn"
    k: Annotated[int, Meta(description="Neighbours that vote in knn and fuzzy-knn", ge=1)] = 9
    m: Annotated[float, Meta(description="Fuzziness of fuzzy-knn", gt=1)] = 3.2
    sigma: Annotated[float, Meta(description="Kernel width of pnn", gt=0)] = 0.05
    C: Annotated[float, Meta(description="Penalty of svm", gt=0)] = 7.0
    gamma: Annotated[float, Meta(description="Kernel coefficient of svm", gt=0)] = 12.0
    tune: Annotated[
        bool, Meta(description="Choose k, m, sigma, C and gamma in each training fold instead")
    ] = False
    protocol: Annotated[
        Literal["patient", "paper"],
        Meta(description="paper also reports the paper's inflated score, which splits by image"),
    ] = "patient"

    def region(self) -> RegionSettings:
        """The part that the features depend on."""
        names = (field.name for field in fields(RegionSettings))
        return RegionSettings(**{name: getattr(self, name) for name in names})

    def classifiers(self) -> dict[str, FinalClassifier]:
        return {
            "knn": KNN(self.k),
            "fuzzy-knn": FuzzyKNN(self.k, self.m),
            "pnn": PNN(self.sigma),
            "svm": SVM(self.C, self.gamma),
        }

    def classifier_in_words(self) -> str:
        name, values = {
            "knn": ("k nearest neighbours", f"k = {self.k}"),
            "fuzzy-knn": ("fuzzy k nearest neighbours", f"k = {self.k}, m = {self.m:g}"),
            "pnn": ("a probabilistic neural network", f"sigma = {self.sigma:g}"),
            "svm": ("an RBF support vector machine", f"C = {self.C:g}, gamma = {self.gamma:g}"),
        }[self.classifier]
        return f"{name} ({'tuned by inner patient folds' if self.tune else values})"


@dataclass(frozen=True, kw_only=True)
class GeneticSettings(FusionSettings):
    population: Annotated[int, Meta(description="Masks in each generation", ge=2)] = 100
    generations: Annotated[int, Meta(description="Generations in each search", ge=1)] = 200
    crossover: Annotated[
        float, Meta(description="Chance that two parents swap a run of bits", ge=0, le=1)
    ] = 0.8
    mutation: Annotated[float, Meta(description="Chance that a bit flips", ge=0, le=1)] = 0.01


@dataclass(frozen=True, kw_only=True)
class SwarmSettings(FusionSettings):
    particles: Annotated[int, Meta(description="Size of the swarm", ge=1)] = 100
    evaluations: Annotated[int, Meta(description="Masks tried in each search", ge=1)] = 20_000
    equations: Annotated[
        Equations,
        Meta(description="Standard PSO 2007, or the paper's sigmoid rule with velocity -4 to 4"),
    ] = "standard"
