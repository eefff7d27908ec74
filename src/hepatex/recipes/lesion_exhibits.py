"""The `lesion` part of the report: where the model looks, and what it gets wrong."""

from collections.abc import Callable

from hepatex.core.arrays import Floats, Mask
from hepatex.core.exhibits import Exhibit, Gallery, Picture
from hepatex.core.galleries import one_a_patient
from hepatex.core.image import Region
from hepatex.core.recipe import Classifier, Evidence
from hepatex.imaging.preview import preview

HeatMap = Callable[[Classifier, Region], Floats]


def exhibits(evidence: Evidence, heat_map: HeatMap) -> list[Exhibit]:
    classes, labels = evidence.task.classes, evidence.sample.labels
    finding = evidence.task.positive or 0
    predicted, suspicion = evidence.probabilities.argmax(axis=1), evidence.probabilities[:, finding]

    def row(eligible: Mask, priority: Floats, shown_class: int) -> list[Picture]:
        pictures = []
        for case in one_a_patient(evidence.sample.patients, eligible, priority):
            region = evidence.region(int(case))
            chance = evidence.probabilities[case, shown_class]
            label = f"{classes[labels[case]]}: p({classes[shown_class]}) = {chance:.2f}"
            pictures.append(preview(region, label, heat=heat_map(evidence.fitted, region)))
        return pictures

    provenance = (
        "Each case comes from another patient. Probabilities are held out; the heat is from the "
        "final model, which was trained on these cases' labels but on no outline."
    )
    surest = Gallery(
        title="Where the model looks",
        caption=f"The surest cases, one row a class. {provenance}",
        rows=[row(labels == k, evidence.probabilities[:, k], k) for k in range(len(classes))],
    )
    mistakes = [
        row((labels != finding) & (predicted == finding), suspicion, finding),
        row((labels == finding) & (predicted != finding), -suspicion, finding),
    ]
    worst = Gallery(
        title="False alarms and misses",
        caption=f"The worst errors for {classes[finding]}, false alarms first. {provenance}",
        rows=[pictures for pictures in mistakes if pictures],
    )
    return [surest, worst] if worst.rows else [surest]
