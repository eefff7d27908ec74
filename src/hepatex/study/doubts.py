"""Reasons to doubt a study's score, in words."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from hepatex.study.assessment import Assessment
from hepatex.study.copies import describe_copies
from hepatex.study.findings import Finding, Findings

FEW_PATIENTS = 20  # in the smallest class
UNSTABLE = 0.4  # Nogueira's bound for poor agreement
OPTIMISTIC = 0.1  # a search's accuracy over the held-out one
FLAT = 0.1  # the range of a class's probability over all cases
MANY_EXCLUDED = 0.05
SIGNIFICANT = 0.05
NO_DIAGNOSIS = frozenset(["na", "n/a", "n.a.", "nan", "null", "?", "-", "unknown", "missing"])


@dataclass(frozen=True)
class Doubt:
    kind: str
    text: str
    recipe: str | None = None

    def __str__(self) -> str:
        return self.text


def find_doubts(findings: Findings) -> list[Doubt]:
    """The gravest first."""
    doubts = [
        Doubt(kind, text, finding.name)
        for check in (_no_better, _does_not_travel, _unreliable_search)
        for finding in findings.recipes
        for kind, text in check(finding, findings)
    ]
    return doubts + [Doubt(kind, text) for kind, text in _weak_cohort(findings)]


def _no_better(finding: Finding, findings: Findings) -> Iterator[tuple[str, str]]:
    name, own = finding.name, finding.assessment
    if not own.auc.low > 0.5:
        yield "chance", f"{name} is not shown to beat chance: its AUC is {own.auc}."

    if (np.ptp(own.cases.probabilities, axis=(0, 1)) < FLAT).all():
        yield (
            "flat",
            f"{name} gives every case nearly the same probabilities, so its calls say little. It "
            "may have too few cases to learn from, or need other settings.",
        )

    def keeps_up(rival: Assessment) -> bool:
        matters = rival.auc.low > 0.5 or (own.auc.low > 0.5 and rival.auc.value >= own.auc.value)
        return matters and not own.lead_over(rival).low > 0

    if rivals := [shortcut for shortcut in findings.shortcuts if keeps_up(shortcut)]:
        best = max(rivals, key=lambda rival: rival.auc.value)
        others = ", ".join(rival.name for rival in rivals if rival is not best)
        yield (
            "shortcut",
            f"{name} does no better than {best.name} alone (AUC {best.auc.value:.2f}) within the "
            f"uncertainty, so it may be reading that shortcut and not the tissue."
            + (f" The same goes for {others}." if others else ""),
        )
    if findings.clinical and keeps_up(findings.clinical):
        yield (
            "clinical",
            f"{name} is not shown to add anything to the clinical columns alone "
            f"(AUC {findings.clinical.auc.value:.2f}).",
        )
    test = finding.permutation
    if test and test.p > SIGNIFICANT:
        why = "Falsified labels often score as well as"
        if test.p == 1 / (len(test.aucs) + 1):
            why = "It takes 19 or more permutations to test"
        yield "permutation", f"{why} {name} (p = {test.p:.3f})."


def _does_not_travel(finding: Finding, findings: Findings) -> Iterator[tuple[str, str]]:
    own = finding.assessment.auc

    def falls(elsewhere: Assessment | None) -> bool:
        return bool(elsewhere and elsewhere.auc.value < own.low and elsewhere.auc.high < own.value)

    if finding.test and falls(finding.test):
        yield "test", f"{finding.name} falls to AUC {finding.test.auc} on the outside cohort."
    if finding.centres:
        judged = [centre.left_out or centre.mixed for centre in finding.centres.each]
        if worse := [each for each in judged if falls(each)]:
            listed = "; ".join(f"{each.name}, AUC {each.auc.value:.2f}" for each in worse)
            yield "centre", f"{finding.name} does not carry over to every centre: {listed}."
        if finding.centres.left_out is None and finding is findings.recipes[0]:
            yield (
                "centre",
                "No centre could be left out, since the others lack patients of some class. "
                "Centre and diagnosis are entangled.",
            )


def _unreliable_search(finding: Finding, findings: Findings) -> Iterator[tuple[str, str]]:
    held_out = finding.assessment.case_scores["accuracy"].value
    if finding.search_accuracy is not None and finding.search_accuracy - held_out > OPTIMISTIC:
        yield (
            "optimism",
            f"The search in {finding.name} claims an accuracy of {finding.search_accuracy:.2f}, "
            f"but held-out patients give {held_out:.2f}. Report only the second.",
        )
    if finding.stability is not None and finding.stability < UNSTABLE:
        yield (
            "unstable_selection",
            f"{finding.name} picks different features in different folds (stability "
            f"{finding.stability:.2f} of 1). Do not read meaning into the chosen ones.",
        )


def _weak_cohort(findings: Findings) -> Iterator[tuple[str, str]]:
    intake, roster = findings.training.intake, findings.training.roster
    counts = roster.patients_per_class
    if counts.min() < FEW_PATIENTS:
        yield (
            "few_patients",
            f"Too few patients for a firm result: {roster.classes[counts.argmin()]} has "
            f"{counts.min()}, and under {FEW_PATIENTS} in a class the score is rough.",
        )
    if copies := describe_copies(roster):
        yield (
            "duplicates",
            f"Duplicate pictures: {len({copy.row for copy in copies})} of the cases, such as "
            f"{copies[0]}. Copies were kept on one side of every split.",
        )
    if not all(case.patient for case in roster.cases):
        yield (
            "independent_rows",
            "Rows without a patient id were taken for different people. If any person appears "
            "twice, the score is inflated.",
        )
    if roster.ids_restart:
        yield (
            "shared_ids",
            "Most patient ids recur across centres, and were counted as different people. The "
            "folds keep equal ids together, but if they are one person, leaving out a centre is "
            "inflated. Make the ids unique.",
        )
    if unknown := [name for name in roster.classes if name.casefold() in NO_DIAGNOSIS]:
        yield (
            "missing_label",
            f"The label {unknown[0]} was scored as a class of its own. If it means that the "
            "diagnosis is missing, remove those rows.",
        )
    excluded = intake.row_count - len(roster.cases)
    if excluded > MANY_EXCLUDED * intake.row_count:
        yield (
            "exclusions",
            f"{excluded} of the {intake.row_count} rows were left out. If they were the hard "
            "cases, the score is too high.",
        )
    if remarks := intake.remarks:
        yield (
            "remarks",
            f"Remarks on {len({remark.row for remark in remarks})} of the cases, such as "
            f"{remarks[0]}",
        )
