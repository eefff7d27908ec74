"""Each recipe's own section: its exhibits, baselines and worst mistakes."""

from hepatex.core.exhibits import Exhibit, Gallery, Table
from hepatex.core.galleries import PICTURES_A_ROW, one_a_patient
from hepatex.imaging.preview import preview
from hepatex.study.findings import Finding, Findings
from hepatex.study.roster import Roster
from hepatex.study.survey import read_region

ROWS = 2  # of mistakes


def recipe_exhibits(finding: Finding, findings: Findings) -> list[Exhibit]:
    exhibits = list(finding.exhibits)
    if finding.baselines:
        exhibits.append(_baselines(finding))
    if mistakes := _worst_mistakes(finding, findings.training.roster):
        exhibits.append(_show_mistakes(finding, findings.training.roster, mistakes))
    return exhibits


def recipe_paragraph(finding: Finding) -> str:
    recipe = finding.model.recipe
    unsaved = "" if recipe.built_in else " A custom recipe saves no model file."
    return f"{recipe.summary.rstrip('.')}.{unsaved}"


def _baselines(finding: Finding) -> Table:
    own, positive = finding.assessment, finding.task.positive
    measures = {"accuracy": "Accuracy", "balanced_accuracy": "Balanced accuracy"}
    if positive is not None:
        name = own.classes[positive]
        measures = {
            "accuracy": "Accuracy",
            f"sensitivity:{name}": "Sensitivity",
            f"specificity:{name}": "Specificity",
        }
    return Table(
        title="Baselines",
        caption="On the same folds. Training time is for one fold, and a baseline's leaves out "
        "work that it shares. tables/scores.csv has every score with its interval.",
        columns=["Model", "AUC", *measures.values(), f"Lead of {own.name} in AUC", "Training, s"],
        rows=[
            [
                each.name,
                str(each.auc),
                *(each.case_scores[measure].value for measure in measures),
                None if each is own else str(own.lead_over(each)),
                finding.training_seconds[each.name],
            ]
            for each in (own, *finding.baselines)
        ],
    )


def _worst_mistakes(finding: Finding, roster: Roster) -> list[int]:
    """The cases most surely called something else, one for each patient."""
    probabilities = finding.assessment.cases.probabilities.mean(axis=0)
    wrong = probabilities.argmax(axis=1) != roster.labels
    return list(map(int, one_a_patient(roster.patients, wrong, probabilities.max(axis=1), ROWS)))


def _show_mistakes(finding: Finding, roster: Roster, mistakes: list[int]) -> Exhibit:
    recipe, title = finding.model.recipe, "The most confident mistakes"
    caption = "At most one for each patient. Look for a wrong label, a wrong region or an artefact."
    probabilities = finding.assessment.cases.probabilities.mean(axis=0)[mistakes]
    cases = [roster.cases[index] for index in mistakes]
    calls = [f"{roster.classes[row.argmax()]} ({row.max():.2f})" for row in probabilities]
    if not recipe.reads_scans:
        rows = [[case.name, case.label, call] for case, call in zip(cases, calls, strict=True)]
        return Table(title=title, columns=["Case", "Truth", "Called"], rows=rows)
    pictures = [
        preview(read_region(case, recipe.needs), f"{case.name}: {case.label}, called {call}")
        for case, call in zip(cases, calls, strict=True)
    ]
    starts = range(0, len(pictures), PICTURES_A_ROW)
    return Gallery(
        title=title, caption=caption, rows=[pictures[at : at + PICTURES_A_ROW] for at in starts]
    )
