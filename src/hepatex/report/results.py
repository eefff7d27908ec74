"""`results.json`: scores, settings and provenance, for programs."""

import platform
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import msgspec
import numpy as np

from hepatex import __version__
from hepatex.study.assessment import Assessment
from hepatex.study.cache import file_hash, library_versions
from hepatex.study.copies import describe_copies
from hepatex.study.doubts import Doubt
from hepatex.study.findings import Centres, Finding, Findings
from hepatex.study.material import Material

FORMAT_VERSION = 1


def results_json(findings: Findings, doubts: Sequence[Doubt], files: Sequence[str]) -> bytes:
    """An undefined number is written as null."""
    results = {
        "format_version": FORMAT_VERSION,
        "simulated": findings.simulated,
        "classes": findings.classes,
        "positive": None if findings.positive is None else findings.classes[findings.positive],
        "options": findings.options,
        "recipes": {finding.name: _recipe(finding, findings) for finding in findings.recipes},
        "clinical_only": _scores(findings.clinical),
        "shortcuts": {
            each.name: {"case": {"auc": each.auc}, "patient": {"auc": each.patient_scores["auc"]}}
            for each in findings.shortcuts
        },
        "doubts": doubts,
        "versions": {
            "hepatex": __version__,
            "python": platform.python_version(),
            **library_versions(),
        },
        "files": files,
        "cohort": _cohort(findings.training),
        "test_cohort": findings.test and _cohort(findings.test),
    }
    return msgspec.json.format(msgspec.json.encode(results, enc_hook=np.generic.item), indent=1)


def _recipe(finding: Finding, findings: Findings) -> dict[str, Any]:
    recipe, own = finding.model.recipe, finding.assessment
    others = [each.assessment for each in findings.recipes if each is not finding]
    others += [*findings.shortcuts, *([findings.clinical] if findings.clinical else [])]
    return {
        "scores": _scores(own),
        "confusion": own.cases.confusion().tolist(),
        "test": _scores(finding.test),
        "auc_lead_over": {each.name: own.lead_over(each) for each in (*others, *finding.baselines)},
        "operating_point": finding.operating_point,
        "called_milder": finding.called_milder,
        "search_accuracy_inflated": finding.search_accuracy,
        "selection_stability": finding.stability,
        "image_split_inflated": finding.image_split,
        "permutation": finding.permutation,
        "centres": finding.centres and _centres(finding.centres),
        "baselines": {each.name: _scores(each, "brier") for each in finding.baselines},
        "settings": asdict(recipe.settings),
        "sheet_columns": [column.name for column in finding.model.sheet_columns],
        "model_file": f"models/{finding.name}.hepatex" if recipe.built_in else None,
        "seconds": {
            "describing_a_case": finding.describing_seconds,
            "training_a_fold": finding.training_seconds,
        },
    }


def _scores(assessment: Assessment | None, without: str = "") -> dict[str, Any] | None:
    if assessment is None:
        return None
    levels = {"case": assessment.case_scores, "patient": assessment.patient_scores}
    return {
        level: {name: score for name, score in scores.items() if name != without}
        for level, scores in levels.items()
    }


def _centres(centres: Centres) -> dict[str, Any]:
    return {
        "left_out": _scores(centres.left_out),
        "each": {
            centre.name: {
                "patients": centre.patients,
                "scores": _scores(centre.mixed),
                "left_out": _scores(centre.left_out),
            }
            for centre in centres.each
        },
    }


def _cohort(material: Material) -> dict[str, Any]:
    intake, roster = material.intake, material.roster
    sheet = intake.cohort.source
    return {
        "cases": dict(zip(roster.classes, roster.cases_per_class, strict=True)),
        "patients": dict(zip(roster.classes, roster.patients_per_class, strict=True)),
        "exclusions": intake.problems + intake.unscored,
        "duplicates": describe_copies(roster),
        "remarks": intake.remarks,
        "sheet_sha256": file_hash(sheet) if sheet and sheet.is_file() else None,
        "input_hashes": {
            case.name: intake.contents[case.row] for case in roster.cases if intake.contents
        },
    }
