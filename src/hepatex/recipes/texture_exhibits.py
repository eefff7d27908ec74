"""The `texture` recipe's part of the report."""

import numpy as np

from hepatex.core.exhibits import Bars, Exhibit, Gallery, Table
from hepatex.core.recipe import Evidence
from hepatex.features.texture.extract import FAMILIES
from hepatex.imaging.preview import preview

FEATURES_SHOWN = 10


def texture_exhibits(evidence: Evidence) -> list[Exhibit]:
    return [_family_weights(evidence), _clearest_features(evidence), _examples(evidence)]


def _family_weights(evidence: Evidence) -> Bars:
    weights = np.mean([notes["weights"] for notes in evidence.notes], axis=0)
    named = zip((*FAMILIES, "clinical"), weights, strict=False)
    return Bars(
        title="Weight of each family",
        caption="Learned in each training fold, then averaged. Much weight on the outline means "
        "that the masks' shapes carry the diagnosis: ask whether whoever drew them knew it.",
        value_label="Share of the kernel",
        values={family: float(weight) for family, weight in named if weight > 0},
    )


def _clearest_features(evidence: Evidence) -> Table:
    table, labels, task = evidence.sample.data, evidence.sample.labels, evidence.task
    standard = evidence.fitted.standardise(table)
    means = np.array([standard[labels == each].mean(axis=0) for each in range(len(task.classes))])
    clearest = np.argsort(-np.ptp(means, axis=0), kind="stable")[:FEATURES_SHOWN]
    return Table(
        title="Features that differ most",
        caption="Each class's mean, in standard deviations from the mean of all cases. Picked on "
        "the whole cohort: a description, not a test.",
        columns=["Feature", *task.classes],
        rows=[[task.columns[each], *means[:, each].tolist()] for each in clearest],
    )


def _examples(evidence: Evidence) -> Gallery:
    regions = map(evidence.region, evidence.examples())
    pictures = [
        preview(region, name) for name, region in zip(evidence.task.classes, regions, strict=True)
    ]
    return Gallery(
        title="A clear case of each class",
        caption="The case that was recognised most surely while held out.",
        rows=[pictures],
    )
