"""The paper's way of scoring, which splits by image. It is shown only beside the honest score."""

import numpy as np
from sklearn.base import clone

from hepatex.core.arrays import Floats, Ints
from hepatex.core.exhibits import Table
from hepatex.core.recipe import Evidence, Sample
from hepatex.learn.folds import deal_patients, inner_splits
from hepatex.learn.fusion.classifier import SubsetClassifier
from hepatex.learn.fusion.hierarchy import HierarchicalFusion
from hepatex.recipes.hff_settings import CLASSIFIER_NAMES, FusionSettings

ROUNDS, FOLDS = 10, 3


def classifier_accuracies(
    settings: FusionSettings, fusion: HierarchicalFusion, training: Sample, held_out: Sample
) -> Floats:
    """The held-out accuracy of each of the four classifiers on the features of a fitted fusion."""
    columns: Ints = np.flatnonzero(fusion.support_)
    return np.array(
        [
            SubsetClassifier(
                columns, classifier, tune=settings.tune, random_state=fusion.random_state
            )
            .fit(training.data, training.labels, training.patients)
            .score(held_out.data, held_out.labels)
            for classifier in settings.classifiers().values()
        ]
    )


def accuracies_by_image(
    settings: FusionSettings, fusion: HierarchicalFusion, sample: Sample
) -> Floats | None:
    """Select on half the patients, then run ten rounds of 3-fold on the other half's images.

    None when the cohort is too small for that.
    """
    random = np.random.RandomState(fusion.random_state)
    half = deal_patients(sample.labels, sample.patients, 2, random)
    selecting, scoring = (sample[np.flatnonzero(half == side)] for side in (0, 1))
    splits = [
        split for _ in range(ROUNDS) for split in inner_splits(scoring.labels, None, FOLDS, random)
    ]
    counted = selecting.labels, selecting.patients, scoring.labels
    if not splits or any(len(np.unique(values)) < 2 for values in counted):
        return None
    fusion = clone(fusion).fit(selecting.data, selecting.labels, selecting.patients)
    accuracies: Floats = np.mean(
        [
            classifier_accuracies(settings, fusion, scoring[training], scoring[held_out])
            for training, held_out in splits
        ],
        axis=0,
    )
    return accuracies


def protocol_table(settings: FusionSettings, evidence: Evidence) -> Table:
    honest = np.mean([notes["accuracies"] for notes in evidence.notes], axis=0).tolist()
    by_image = accuracies_by_image(settings, evidence.fitted.fusion, evidence.sample)
    inflated = [None] * len(honest) if by_image is None else by_image.tolist()
    return Table(
        title="The paper's protocol (inflated) beside the honest score",
        caption="The paper selects features on half the patients and cross-validates on the other "
        "half by image, so a patient's own images help to classify them. Quote only the split "
        "by patient. Both columns use each classifier's own uncalibrated answer."
        + (" This cohort has too few patients to halve." if by_image is None else ""),
        columns=["Classifier", "Accuracy, split by patient", "Split by image (inflated)"],
        rows=list(zip(CLASSIFIER_NAMES.values(), honest, inflated, strict=True)),
    )
