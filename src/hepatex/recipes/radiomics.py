"""Standard radiomics: IBSI features on a common spacing, pruned, in a tuned logistic model."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np
from msgspec import Meta

from hepatex.core.description import Vector
from hepatex.core.errors import InputError
from hepatex.core.exhibits import Exhibit
from hepatex.core.image import Region
from hepatex.core.recipe import Classifier, Evidence, Recipe, Sample, Task
from hepatex.features.radiomics.extract import ibsi_vector
from hepatex.features.radiomics.settings import (
    DEFAULT_BIN_WIDTH,
    DEFAULT_BINS,
    IbsiSettings,
    Positive,
)
from hepatex.learn.redundancy import PrunedLogistic
from hepatex.recipes.radiomics_exhibits import feature_groups, radiomics_exhibits

SPACING, FINE_SPACING = 1.0, 0.25  # millimetres: for CT and MR, and for ultrasound


@dataclass(frozen=True, kw_only=True)
class RadiomicsSettings(IbsiSettings):
    spacing: Annotated[
        Positive | None,
        Meta(
            description=f"In millimetres; if unset, {SPACING:g}, or {FINE_SPACING} for ultrasound."
        ),
    ] = None
    resample: Annotated[bool, Meta(description="false keeps each scan's own voxels.")] = True
    max_correlation: Annotated[
        float, Meta(description="Drop a feature this correlated with an earlier one.", gt=0, le=1)
    ] = 0.95

    def __post_init__(self) -> None:
        super().__post_init__()
        if "diagnostics" in self.families:
            raise InputError(
                "The diagnostics family describes the scan and not the region, so a model must "
                "not learn from it. Take it out of families."
            )
        if self.spacing is not None and not self.resample:
            raise InputError("spacing is set but resample is false; expected one. Drop the other.")


class RadiomicsRecipe(Recipe[RadiomicsSettings]):
    name = "radiomics"
    summary = "Any masked 2-D or 3-D region: IBSI features with a tuned classifier"
    Settings = RadiomicsSettings

    def describe(self, region: Region) -> Vector:
        settings = self.settings
        if settings.resample and settings.spacing is None and region.spacing is not None:
            settings = replace(settings, spacing=_common_spacing(region))
        vector = ibsi_vector(region, settings)
        if "morph" not in settings.families:
            return vector
        # Without a spacing, this is the only measure of size that there is.
        pixels = np.count_nonzero(region.mask) if region.spacing is None else np.nan
        return Vector(("morph_pixel_count", *vector.names), np.append(pixels, vector.values))

    def description_key(self) -> object:
        return self.name, replace(self.settings, max_correlation=1.0)

    def estimator(self, task: Task, seed: int) -> PrunedLogistic:
        return PrunedLogistic(self.settings.max_correlation, None, task.covariates, seed)

    def method(self, task: Task) -> str:
        planar = ", with shape measured on the 2-D outline" * ("morph_area_2D" in task.columns)
        return (
            f"{_processing(self.settings)} Each region was described by "
            f"{len(task.features)} features following the Image Biomarker "
            f"Standardisation Initiative{planar}. In each training fold, a feature was dropped if "
            "it was constant or unknown, or if its Spearman correlation with an earlier one "
            f"exceeded {self.settings.max_correlation:g}. "
            "The rest were standardised, with far outliers pulled in, and entered an L2-penalised "
            "logistic regression whose penalty was chosen by log loss on inner patient folds."
        )

    def baselines(
        self, task: Task, seed: int, training: Sample, fitted: Classifier
    ) -> Iterator[tuple[str, Classifier]]:
        cases = training.data, training.labels, training.patients
        for group, columns in feature_groups(task).items():
            alone = PrunedLogistic(self.settings.max_correlation, columns, random_state=seed)
            yield f"{group} alone", alone.fit(*cases)

    def exhibits(self, evidence: Evidence) -> list[Exhibit]:
        return radiomics_exhibits(evidence)


def _common_spacing(region: Region) -> float:
    image = region.image
    is_bare_picture = image.modality is None and image.units != "HU" and image.pixels.ndim == 2
    return FINE_SPACING if image.modality == "US" or is_bare_picture else SPACING


def _processing(settings: RadiomicsSettings) -> str:
    sentences = []
    if settings.resample:
        size = f"{SPACING:g} mm ({FINE_SPACING} mm for ultrasound)"
        sentences.append(
            f"Scans of known spacing were resampled{' in plane' * (settings.dimensions == 2)} to "
            f"{f'{settings.spacing:g} mm' if settings.spacing else size} by "
            f"{settings.interpolation} interpolation."
        )
    if settings.range is not None:
        sentences.append("Values outside {:g} to {:g} were left out.".format(*settings.range))
    if settings.outliers is not None:
        sentences.append(f"Values beyond {settings.outliers:g} standard deviations were left out.")
    if settings.bins or settings.bin_width:
        bins = f"{settings.bins} bins" if settings.bins else f"bins {settings.bin_width:g} wide"
    else:
        bins = f"bins {DEFAULT_BIN_WIDTH:g} HU wide for CT, and otherwise {DEFAULT_BINS} bins"
    return " ".join([*sentences, f"Intensities were discretised into {bins}."])
