"""The report's first screen: the score, and what it was compared with."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hepatex.study.findings import Findings
from hepatex.validation.intervals import Score


@dataclass(frozen=True)
class Line:
    name: str
    auc: Score
    own: bool = False


class Summary:
    def __init__(self, findings: Findings) -> None:
        roster, options = findings.training.roster, findings.options
        self.question = f"Telling {listing(findings.classes)} apart"
        self.design = (
            f"{len(roster.cases):,} cases from {roster.patient_count:,} patients; "
            f"{options.folds}-fold cross-validation by patient, {times(options.repeats)}."
        )
        self.verdict = _verdict(findings)
        self.lines = [line for line in _lines(findings) if not np.isnan(line.auc.value)]
        self.inflation = _inflation(findings)
        self.next_step = (
            ""
            if findings.test
            else "Only a cohort from elsewhere (--test) can show that the score travels."
        )
        self._lowest = min(np.floor(10 * min(line.auc.low for line in self.lines)) / 10, 0.4)
        self.ticks = [
            (label, self.place(value))
            for label, value in (("0.5, chance", 0.5), ("0.75", 0.75), ("1", 1.0))
        ]

    def place(self, auc: float) -> float:
        """How far along the scale an AUC lies, in per cent."""
        return round(2 + 95 * (auc - self._lowest) / (1 - self._lowest), 1)


def listing(items: Sequence[str]) -> str:
    return f"{', '.join(items[:-1])} and {items[-1]}" if len(items) > 1 else "".join(items)


def times(count: int) -> str:
    return {1: "run once", 2: "run twice"}.get(count, f"run {count} times")


def _verdict(findings: Findings) -> str:
    ranked = sorted(findings.recipes, key=lambda finding: -finding.assessment.auc.value)
    best = ranked[0].assessment
    auc, accuracy = best.auc, best.case_scores["accuracy"]
    commonest = findings.training.roster.cases_per_class.max() / len(best.cases.labels)
    verdict = (
        f"On patients it had not seen, {best.name} scored an AUC of {auc.value:.2f}; on new "
        f"patients like these, expect {auc.low:.2f} to {auc.high:.2f}. It called "
        f"{accuracy.value:.0%} of cases rightly, where always naming the commonest class gets "
        f"{commonest:.0%}."
    )
    if len(ranked) > 1:
        second = ranked[1].assessment
        clear = "is" if best.lead_over(second).low > 0 else "is not shown to be"
        verdict += f" It {clear} better than {second.name}."
    return verdict


def _lines(findings: Findings) -> list[Line]:
    lines = []
    for finding in findings.recipes:
        lines.append(Line(finding.name, finding.assessment.auc, own=True))
        if finding.test:
            lines.append(Line(f"{finding.name}, on the outside cohort", finding.test.auc, own=True))
        if finding.centres and finding.centres.left_out:
            lines.append(
                Line(f"{finding.name}, each centre left out", finding.centres.left_out.auc)
            )
        if finding.baselines:
            best = max(finding.baselines, key=lambda baseline: baseline.auc.value)
            lines.append(Line(f"Its best baseline: {best.name}", best.auc))
    if findings.clinical:
        lines.append(Line(findings.clinical.name.capitalize(), findings.clinical.auc))
    if shortcut := findings.best_shortcut:
        lines.append(Line(f"The best shortcut: {shortcut.name} alone", shortcut.auc))
    return lines


def _inflation(findings: Findings) -> str:
    splits = [finding.image_split for finding in findings.recipes if finding.image_split]
    worst = max(splits, key=lambda split: split.by_image - split.by_patient, default=None)
    if worst is None or worst.by_image - worst.by_patient < 0.02:
        return ""
    return (
        f"Splitting by image, as many papers do, would have inflated {worst.model} from "
        f"{worst.by_patient:.2f} to {worst.by_image:.2f}."
    )
