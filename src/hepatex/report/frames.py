"""A study's scores and predictions as long tables."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from hepatex.study.assessment import Assessment
from hepatex.study.findings import Findings
from hepatex.study.roster import Roster

SCORE_COLUMNS = ["model", "role", "validation", "level", "measure", "value", "low", "high"]


def score_frame(findings: Findings) -> pd.DataFrame:
    rows = [
        (model, role, validation, level, measure, score.value, score.low, score.high)
        for model, role, validation, each in _assessments(findings)
        for level, scores in (("case", each.case_scores), ("patient", each.patient_scores))
        for measure, score in scores.items()
        # Baselines and shortcuts are not calibrated, and shortcuts only rank.
        if not (role == "baseline" and measure == "brier")
        and (role != "shortcut" or measure == "auc")
    ]
    return pd.DataFrame(rows, columns=SCORE_COLUMNS)


def prediction_frame(findings: Findings) -> pd.DataFrame:
    roster = findings.training.roster
    frames = [_predictions(finding.assessment, roster) for finding in findings.recipes]
    return pd.concat(frames, ignore_index=True)


def outside_prediction_frame(findings: Findings, roster: Roster) -> pd.DataFrame:
    frames = [_predictions(each.test, roster) for each in findings.recipes if each.test]
    return pd.concat(frames, ignore_index=True).drop(columns=["repeat", "fold"])


def _assessments(findings: Findings) -> Iterator[tuple[str, str, str, Assessment]]:
    for finding in findings.recipes:
        yield finding.name, "recipe", "folds", finding.assessment
        if finding.centres and finding.centres.left_out:
            yield finding.name, "recipe", "centres left out", finding.centres.left_out
        if finding.test:
            yield finding.name, "recipe", "test cohort", finding.test
        for baseline in finding.baselines:
            yield f"{finding.name}: {baseline.name}", "baseline", "folds", baseline
    if findings.clinical:
        yield findings.clinical.name, "clinical", "folds", findings.clinical
    for shortcut in findings.shortcuts:
        yield shortcut.name, "shortcut", "folds", shortcut


def _predictions(assessment: Assessment, roster: Roster) -> pd.DataFrame:
    """Repeat after repeat, each in the sheet's order."""
    order = np.argsort([case.row for case in roster.cases])
    cases, held_out = [roster.cases[index] for index in order], assessment.cases[order]
    repeats, classes = len(held_out.folds), np.array(roster.classes, dtype=object)
    return pd.DataFrame(
        {
            "recipe": assessment.name,
            "case": [case.name for case in cases] * repeats,
            "patient": [case.patient or case.name for case in cases] * repeats,
            "label": np.tile(classes[held_out.labels], repeats),
            "repeat": np.repeat(np.arange(repeats), len(cases)),
            "fold": held_out.folds.ravel(),
            "predicted": classes[held_out.predicted.ravel()],
        }
        | {
            f"p_{name}": held_out.probabilities[..., label].ravel()
            for label, name in enumerate(roster.classes)
        }
    )
