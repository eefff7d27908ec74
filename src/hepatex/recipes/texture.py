"""The default for any 2-D region: eight families of features, weighed by a Gaussian process."""

from collections.abc import Iterator

from hepatex.core.description import Needs, Vector
from hepatex.core.exhibits import Exhibit
from hepatex.core.image import Region
from hepatex.core.recipe import Classifier, Evidence, Notes, Recipe, Sample, Task
from hepatex.features.grey_levels import GreySettings
from hepatex.features.texture.extract import FAMILIES, texture_vector
from hepatex.learn.family_process import FamilyProcess
from hepatex.learn.linear import Logistic
from hepatex.recipes.texture_exhibits import texture_exhibits

CLINICAL = len(FAMILIES)  # clinical columns are one more family


class TextureRecipe(Recipe[GreySettings]):
    name = "texture"
    summary = "Any 2-D region: its texture and, with a mask, its outline and surroundings"
    needs = Needs(dimensions=(2,))
    Settings = GreySettings

    def describe(self, region: Region) -> Vector:
        return texture_vector(region, self.settings)

    def estimator(self, task: Task, seed: int) -> FamilyProcess:
        families = [FAMILIES.index(column.partition("_")[0]) for column in task.features]
        return FamilyProcess(families + [CLINICAL] * task.covariates, random_state=seed)

    def method(self, task: Task) -> str:
        window, depth = self.settings.window, self.settings.bit_depth
        mapping = "the stored bit depth, or -100 to 200 HU for CT"
        if window or depth:
            mapping = f"the window {window[0]:g} to {window[1]:g}" if window else f"{depth} bits"
        clinical = " The clinical variables formed one more family." if task.covariates else ""
        return (
            f"Grey values were mapped to 0-255 from {mapping}. Each region was described by "
            f"{len(task.features)} features in eight families: brightness, "
            "Haralick measures, IBSI texture matrices, wavelet energies, Gabor energies, "
            "difference-of-Gaussian spots and, where there was a mask, its outline and "
            f"surroundings.{clinical} In each training fold, far outliers were pulled in and the "
            "features standardised. A Gaussian process with one kernel a family and a random "
            "effect for the patient was fitted to the class indicators; the kernels' weights "
            "maximised the marginal likelihood under a prior of equal weights."
        )

    def baselines(
        self, task: Task, seed: int, training: Sample, fitted: Classifier
    ) -> Iterator[tuple[str, Classifier]]:
        cases = training.data, training.labels, training.patients
        yield "Logistic regression on every feature", Logistic("auto", seed).fit(*cases)
        for family, columns in zip(FAMILIES, fitted.columns_, strict=False):
            if len(columns):
                alone = [0 if each in columns else -1 for each in range(len(task.columns))]
                yield f"{family.capitalize()} alone", FamilyProcess(alone, seed).fit(*cases)

    def notes(self, task: Task, fitted: Classifier, training: Sample, held_out: Sample) -> Notes:
        return {"weights": fitted.weights_}

    def exhibits(self, evidence: Evidence) -> list[Exhibit]:
        return texture_exhibits(evidence)
