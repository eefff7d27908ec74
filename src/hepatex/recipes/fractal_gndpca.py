"""The statistical fractal model of Jiang et al., BioMed Research International 2013."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, TypeAlias

from msgspec import Meta
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

from hepatex.core.description import Needs, Tensor
from hepatex.core.errors import InputError
from hepatex.core.exhibits import Exhibit
from hepatex.core.image import Region
from hepatex.core.recipe import Classifier, Evidence, Notes, Recipe, Sample, Task
from hepatex.features.fractal_tensor import Texture, liver_tensor
from hepatex.learn.fractal.model import FractalModel
from hepatex.learn.neighbours import KNN
from hepatex.learn.svm.ant_colony import AntColonySVM
from hepatex.learn.svm.dag import DAGSVM
from hepatex.recipes.fractal_gndpca_exhibits import fractal_exhibits, pair_notes, sides

Count: TypeAlias = Annotated[int, Meta(ge=1)]
Weight: TypeAlias = Annotated[float, Meta(ge=0)]


@dataclass(frozen=True, kw_only=True)
class FractalSettings:
    window: Annotated[
        tuple[float, float], Meta(description="The Hounsfield units that become grey 0 and 255.")
    ] = (-50.0, 205.0)
    blankets: Annotated[
        int, Meta(description="Blankets grow from 1 to this thickness.", ge=2, le=32)
    ] = 4
    box_height: Annotated[
        int, Meta(description="A box's height in grey levels, per pixel of its side.", ge=1, le=64)
    ] = 1
    grid: Annotated[
        tuple[Count, Count, Count],
        Meta(description="Columns, rows and slices that the liver's box is resampled to."),
    ] = (128, 128, 32)
    ranks: Annotated[
        tuple[Count, Count, Count], Meta(description="Columns, rows and slices of the core.")
    ] = (8, 8, 4)
    sweeps: Annotated[int, Meta(description="GND-PCA's sweeps over the modes.", ge=0)] = 2
    kernel_components: Annotated[
        Count | None, Meta(description="Reduce each group to this many by kernel PCA, or none.")
    ] = None
    weights: Annotated[
        tuple[Weight, Weight], Meta(description="Weights of the grey and the fractal group.")
    ] = (0.4, 0.6)
    ants: Annotated[int, Meta(description="Ants in each SVM's colony.", ge=1)] = 20
    cycles: Annotated[int, Meta(description="The most cycles that a colony runs.", ge=1)] = 30
    target: Annotated[
        float, Meta(description="The inner accuracy at which a colony stops.", gt=0, le=1)
    ] = 1.0

    def __post_init__(self) -> None:
        if self.window[0] >= self.window[1]:
            raise InputError(f"Found window {self.window}; expected its low end, then its high.")
        if any(rank > size for rank, size in zip(self.ranks, self.grid, strict=True)):
            raise InputError(
                f"Found ranks {sides(self.ranks)} on a grid of {sides(self.grid)}; no rank may be "
                "larger than its side of the grid. Lower ranks or enlarge grid."
            )
        if not any(self.weights):
            raise InputError("Found weights 0,0; expected at least one above 0.")

    @property
    def texture(self) -> Texture:
        return Texture(self.window, self.blankets, self.box_height)


class FractalRecipe(Recipe[FractalSettings]):
    name = "fractal-gndpca"
    summary = "Whole CT livers: fractal maps, tensor PCA and ant-tuned SVMs (Jiang et al. 2013)."
    needs = Needs(dimensions=(3,), mask=True, liver=True)
    Settings = FractalSettings
    tabular = False

    def describe(self, region: Region) -> Tensor:
        shape = self.settings.grid[::-1]
        return Tensor(liver_tensor(region.pixels, region.mask, shape, self.settings.texture))

    def description_key(self) -> object:
        return self.name, self.settings.texture, self.settings.grid

    def estimator(self, task: Task, seed: int) -> FractalModel:
        settings = self.settings
        return FractalModel(
            ranks=settings.ranks[::-1],
            sweeps=settings.sweeps,
            kernel_components=settings.kernel_components,
            weights=settings.weights,
            classifier=AntColonySVM(
                settings.ants, settings.cycles, settings.target, random_state=seed
            ),
            random_state=seed,
        )

    def baselines(
        self, task: Task, seed: int, training: Sample, fitted: FractalModel
    ) -> Iterator[tuple[str, Classifier]]:
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            network = fitted.refitted(
                classifier=MLPClassifier((32,), solver="lbfgs", random_state=seed)
            )
        yield "Back-propagation network", network
        if len(training) > len(task.classes):  # otherwise no class has any spread
            yield "Fisher discriminant", fitted.refitted(classifier=LinearDiscriminantAnalysis())
        yield "kNN", fitted.refitted(classifier=KNN(k=5))
        yield "Untuned SVM", fitted.refitted(classifier=DAGSVM())
        if fitted.weights[1]:  # otherwise the recipe is itself grey alone
            grey = self.estimator(task, seed).set_params(weights=(1.0, 0.0))
            yield "ACO-SVM, grey alone", grey.fit(training.data, training.labels, training.patients)
            yield "ACO-SVM, unweighted", fitted.refitted(weights=(0.5, 0.5))

    def notes(self, task: Task, fitted: FractalModel, training: Sample, held_out: Sample) -> Notes:
        return pair_notes(fitted, held_out)

    def exhibits(self, evidence: Evidence) -> list[Exhibit]:
        return fractal_exhibits(evidence, self.settings.texture)

    def method(self, task: Task) -> str:
        settings = self.settings
        components = settings.kernel_components
        kernel = f"reduced by kernel PCA to {components} components each, " if components else ""
        return (
            f"Scans were windowed from {settings.window[0]:g} to {settings.window[1]:g} HU. In "
            f"the liver each slice gave a blanket dimension (thicknesses 1 to {settings.blankets}) "
            "and differential box-counting dimensions in windows of 4, 8 and 16 pixels. The grey "
            "levels and these four maps were resampled over the liver's bounding box to "
            f"{sides(settings.grid)}, and reduced by generalised N-dimensional PCA "
            f"({settings.sweeps} sweeps) to a core of {sides(settings.ranks)} a channel. The grey "
            f"and the fractal cores were {kernel}scaled to unit total variance and weighted "
            f"{settings.weights[0]:g} and {settings.weights[1]:g}. A directed acyclic graph of "
            "pairwise RBF support vector machines classified them, each tuned by an ant colony "
            f"({settings.ants} ants, at most {settings.cycles} cycles) on inner folds of whole "
            "patients (Jiang et al., BioMed Research International 2013)."
        )
