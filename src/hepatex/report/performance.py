"""The section on scores: tables, confusion and curves."""

from collections.abc import Callable, Sequence

import numpy as np

from hepatex.core.exhibits import Exhibit, Lines, Table
from hepatex.study.assessment import Assessment
from hepatex.study.findings import Findings
from hepatex.validation import curves
from hepatex.validation.held_out import HeldOut

MEASURES = {
    "auc": "AUC",
    "accuracy": "Accuracy",
    "balanced_accuracy": "Balanced accuracy",
    "brier": "Brier score",
}
DIAGONAL = np.array([0.0, 1.0]), np.array([0.0, 1.0])
UNIT = (-0.02, 1.02)


def performance_exhibits(findings: Findings) -> list[Exhibit]:
    own = [finding.assessment for finding in findings.recipes]
    shown = own + ([findings.clinical] if findings.clinical else [])
    caption = (
        "With 95% intervals. A per-patient score averages the cases that share a patient and a "
        "label. For the Brier score, lower is better."
    )
    exhibits: list[Exhibit] = [
        score_table("Held-out scores", shown, caption),
        class_table("Each class", own),
    ]
    if tests := [finding.test for finding in findings.recipes if finding.test]:
        caption = (
            "The final models, applied once. These intervals cover only the sampling of patients."
        )
        exhibits += [
            score_table("Outside cohort", tests, caption),
            class_table("Each class in the outside cohort", tests),
        ]
    exhibits += [_confusion(each) for each in own]
    exhibits += _curves(findings, own)
    return [*exhibits, *_operating_points(findings), *_severity(findings), _times(findings)]


def score_table(title: str, assessments: Sequence[Assessment], caption: str) -> Table:
    rows = [
        [each.name, level, *(str(scores[measure]) for measure in MEASURES)]
        for each in assessments
        for level, scores in (("case", each.case_scores), ("patient", each.patient_scores))
    ]
    return Table(
        title=title, caption=caption, columns=["Model", "Per", *MEASURES.values()], rows=rows
    )


def class_table(title: str, assessments: Sequence[Assessment]) -> Table:
    rows = [
        [each.name, name]
        + [
            str(scores[f"{measure}:{name}"])
            for scores in (each.case_scores, each.patient_scores)
            for measure in ("sensitivity", "specificity")
        ]
        for each in assessments
        for name in each.classes
    ]
    columns = ["Sensitivity", "Specificity", "Sensitivity per patient", "Specificity per patient"]
    return Table(title=title, columns=["Model", "Class", *columns], rows=rows)


def _confusion(assessment: Assessment) -> Table:
    counts = assessment.cases.confusion()
    return Table(
        title=f"Confusion matrix: {assessment.name}",
        caption="Cases, averaged over the repeats.",
        columns=["Truth", *(f"Called {name}" for name in assessment.classes)],
        rows=[
            [name, *(f"{count:.1f} ({count / row.sum():.0%})" for count in row)]
            for name, row in zip(assessment.classes, counts, strict=True)
        ],
    )


def _curves(findings: Findings, own: Sequence[Assessment]) -> list[Exhibit]:
    """Two classes share their figures between recipes; more get a set for each recipe."""
    classes = findings.classes
    if len(classes) == 2:
        label = 1 if findings.positive is None else findings.positive
        return _curve_set(classes[label], {each.name: (each.cases, label) for each in own})
    return [
        exhibit
        for each in own
        for exhibit in _curve_set(
            each.name, {name: (each.cases, label) for label, name in enumerate(classes)}
        )
    ]


def _curve_set(subject: str, sources: dict[str, tuple[HeldOut, int]]) -> list[Exhibit]:
    def series(curve: Callable[[HeldOut, int], curves.Curve]) -> dict[str, curves.Curve]:
        return {name: curve(*source) for name, source in sources.items()}

    shares = {label: np.mean(held_out.labels == label) for held_out, label in sources.values()}
    prevalence = max(shares.values())
    flat = np.array([0.0, 1.0])
    chance: dict[str, curves.Curve] = {}
    policies: dict[str, curves.Curve] = {"treat none": (flat, np.zeros(2))}
    if len(shares) == 1:
        chance["chance"] = flat, np.full(2, prevalence)
        policies["treat all"] = curves.net_benefit(*next(iter(sources.values())), treat_all=True)
    return [
        Lines(
            title=f"ROC: {subject}",
            caption="The folds' curves, averaged by their pairs of cases.",
            x_label="1 - specificity",
            y_label="Sensitivity",
            series=series(curves.roc),
            guides={"chance": DIAGONAL},
            y_limits=UNIT,
        ),
        Lines(
            title=f"Precision and recall: {subject}",
            caption="At this cohort's prevalence.",
            x_label="Recall (sensitivity)",
            y_label="Precision",
            series=series(curves.precision_recall),
            guides=chance,
            y_limits=UNIT,
        ),
        Lines(
            title=f"Calibration: {subject}",
            caption="On the diagonal, a probability means what it says.",
            x_label="Predicted probability",
            y_label="Observed share",
            series=series(curves.reliability),
            guides={"perfect": DIAGONAL},
            y_limits=UNIT,
        ),
        Lines(
            title=f"Decision curve: {subject}",
            caption="A model helps where it lies above the grey lines.",
            x_label="Probability at which one would act",
            y_label="Net benefit",
            series=series(curves.net_benefit),
            guides=policies,
            y_limits=(-0.15 * prevalence, 1.08 * prevalence),
        ),
    ]


def _operating_points(findings: Findings) -> list[Exhibit]:
    rows = [
        [each.name, str(point.sensitivity), str(point.specificity), point.threshold]
        for each in findings.recipes
        if (point := each.operating_point)
    ]
    if not rows or findings.positive is None:
        return []
    finding, aim = findings.classes[findings.positive], findings.options.sensitivity
    return [
        Table(
            title=f"Operating point for {finding}",
            caption=f"Each training fold chose the probability that found {aim:.0%} of its own "
            f"{finding} cases. The scores are of held-out cases, so they can fall short of that.",
            columns=["Model", "Sensitivity", "Specificity", "Threshold of the final model"],
            rows=rows,
        )
    ]


def _severity(findings: Findings) -> list[Exhibit]:
    rows = [[each.name, str(each.called_milder)] for each in findings.recipes if each.called_milder]
    if not rows:
        return []
    return [
        Table(
            title="False negatives by severity",
            caption="Of the cases beyond the mildest class, the share called milder than they are, "
            f"in the order {', '.join(findings.options.severity)}.",
            columns=["Model", "Called milder"],
            rows=rows,
        )
    ]


def _times(findings: Findings) -> Table:
    return Table(
        title="Time",
        caption="On one core. Training includes the searches and the calibration.",
        columns=["Model", "Describing a case, ms", "Training a fold, s"],
        rows=[
            [each.name, 1000 * each.describing_seconds, each.training_seconds[each.name]]
            for each in findings.recipes
        ],
    )
