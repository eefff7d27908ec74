"""A methods section, written from the study's actual settings."""

import math

from hepatex import __version__
from hepatex.core.exhibits import Table
from hepatex.core.settings import explain_settings
from hepatex.report.summary import listing, times
from hepatex.study.findings import Findings
from hepatex.study.material import Material


def methods_paragraphs(findings: Findings) -> list[str]:
    recipes = [f"{each.name}: {each.model.recipe.method(each.task)}" for each in findings.recipes]
    return [
        cohort_text(findings),
        *recipes,
        f"{validation_text(findings)} {scoring_text(findings)}",
    ]


def cohort_text(findings: Findings) -> str:
    text = f"The {'simulated ' * findings.simulated}cohort held {_counts(findings.training)}."
    if findings.test is not None:
        text += (
            f" An outside cohort of {_counts(findings.test)} shared no patient or picture with it."
        )
    if covariates := findings.options.covariates:
        text += (
            f" The clinical variables {listing(covariates)} were joined to the features, and a "
            "logistic regression on them alone was scored on the same folds."
        )
    return text


def validation_text(findings: Findings) -> str:
    options = findings.options
    text = (
        f"Models were validated by {options.folds}-fold cross-validation, {times(options.repeats)} "
        f"(seed {options.seed}), with patients dealt to folds at random and balanced by class. All "
        "cases of a patient, and all copies of a picture, stayed in one fold. Everything learned "
        "from data, including median imputation of missing values, scaling, selection and tuning, "
        "was refitted in each training fold. Probabilities were calibrated by Platt scaling on "
        "inner patient folds"
    )
    # A training fold needs two patients of each class to hold one out.
    fewest = findings.training.roster.patients_per_class.min()
    text += (
        "."
        if fewest - math.ceil(fewest / options.folds) >= 2
        else ", where there were enough patients for those."
    )
    if findings.recipes[0].operating_point and findings.positive is not None:
        text += (
            f" The operating point for {options.sensitivity:.0%} sensitivity to "
            f"{findings.classes[findings.positive]} was chosen on those inner folds too."
        )
    return f"{text} The final models were refitted on all cases."


def scoring_text(findings: Findings) -> str:
    averaged = ", averaged over each class against the rest" * (len(findings.classes) > 2)
    text = (
        f"The AUC compared pairs of cases within a fold{averaged}. Scores were averaged over the "
        "repeats. The 95% intervals are Wilson intervals whose variance comes from each patient's "
        "influence on the score, enlarged for the variation due to training. Differences between "
        "models were paired by patient."
    )
    if test := findings.recipes[0].permutation:
        text += (
            f" The whole pipeline was rerun on permuted labels (N = {len(test.aucs)}). {test.null}"
        )
    if (centres := findings.recipes[0].centres) and centres.left_out:
        text += " Models were also validated by leaving out one centre at a time."
    return f"{text} The analysis used hepatex {__version__}."


def settings_table(findings: Findings) -> Table:
    rows = [
        [finding.name, *setting]
        for finding in findings.recipes
        for setting in explain_settings(finding.model.recipe.settings)
    ]
    return Table(title="Settings", columns=["Recipe", "Setting", "Value", "Meaning"], rows=rows)


def _counts(material: Material) -> str:
    roster = material.roster
    each = zip(roster.classes, roster.cases_per_class, roster.patients_per_class, strict=True)
    classes = "; ".join(f"{name}: {cases:,} from {patients:,}" for name, cases, patients in each)
    excluded = material.intake.row_count - len(roster.cases)
    after = f", after {excluded:,} of the rows were excluded" if excluded else ""
    return f"{len(roster.cases):,} cases from {roster.patient_count:,} patients ({classes}){after}"
