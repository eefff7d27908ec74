"""The section on whether to believe the scores."""

from itertools import combinations
from statistics import fmean

from hepatex.core.exhibits import Exhibit, Table
from hepatex.study.assessment import Assessment
from hepatex.study.findings import Findings


def trust_exhibits(findings: Findings) -> list[Exhibit]:
    makers = _shortcuts, _pairs, _image_split, _searches, _permutations, _centres
    return [table for make in makers if (table := make(findings)).rows]


def _shortcuts(findings: Findings) -> Table:
    own = [finding.assessment for finding in findings.recipes]
    return Table(
        title="Shortcuts",
        caption="How well the label follows from one thing that is not texture, on the same folds. "
        "A recipe has beaten a shortcut when the whole interval of its lead is above zero. "
        "Whatever is the same for all cases is not listed.",
        columns=["Alone", "AUC", "AUC per patient", *(f"Lead of {each.name}" for each in own)],
        rows=[
            [shortcut.name, str(shortcut.auc), str(shortcut.patient_scores["auc"])]
            + [str(each.lead_over(shortcut)) for each in own]
            for shortcut in sorted(findings.shortcuts, key=lambda each: -each.auc.value)
        ],
    )


def _pairs(findings: Findings) -> Table:
    models = [finding.assessment for finding in findings.recipes]
    models += [findings.clinical] if findings.clinical else []
    return Table(
        title="Paired differences",
        caption="On the same folds. The best of several scores is a little flattered by being "
        "picked, and the intervals do not allow for that.",
        columns=["Model", "Against", "Lead in AUC"],
        rows=[
            [one.name, other.name, str(one.lead_over(other))]
            for one, other in combinations(models, 2)
        ],
    )


def _image_split(findings: Findings) -> Table:
    return Table(
        title="What a split by image would have claimed",
        caption="With one patient on both sides of a split, a model can score by recognising the "
        "patient. Never report the last column. The stand-in is a nine-neighbour vote on the "
        "recipe's features; --baselines uses the recipe itself.",
        columns=["Recipe", "Measured with", "AUC by patient", "AUC by image (inflated)"],
        rows=[
            [each.name, split.model, split.by_patient, split.by_image]
            for each in findings.recipes
            if (split := each.image_split)
        ],
    )


def _searches(findings: Findings) -> Table:
    return Table(
        title="What the search claimed",
        caption="A search flatters itself, since it picks whatever scores best on the training "
        "cases. Stability is 1 when all folds choose the same features, and 0 at random.",
        columns=["Recipe", "Its own accuracy (inflated)", "Held-out accuracy", "Stability"],
        rows=[
            [
                each.name,
                each.search_accuracy,
                each.assessment.case_scores["accuracy"].value,
                each.stability,
            ]
            for each in findings.recipes
            if each.search_accuracy is not None or each.stability is not None
        ],
    )


def _permutations(findings: Findings) -> Table:
    tested = [(each, each.permutation) for each in findings.recipes if each.permutation]
    return Table(
        title="Permutation test",
        caption=f"The whole pipeline was run again. {tested[0][1].null}" if tested else "",
        columns=["Recipe", "AUC", "Permutations", "Their mean AUC", "Their highest AUC", "p"],
        rows=[
            [
                each.name,
                each.assessment.auc.value,
                len(test.aucs),
                fmean(test.aucs),
                max(test.aucs),
                test.p,
            ]
            for each, test in tested
        ],
    )


def _centres(findings: Findings) -> Table:
    studied = [(each.name, each.centres) for each in findings.recipes if each.centres]
    return Table(
        title="Centres",
        caption="Each centre's cases in the ordinary folds, and judged by a model of the other "
        "centres only. AUC is undefined where a centre has one class.",
        columns=[
            "Recipe",
            "Centre",
            "Patients",
            "AUC",
            "Accuracy",
            "AUC, left out",
            "Accuracy, left out",
        ],
        rows=[
            [name, centre.name, centre.patients, *_cells(centre.mixed), *_cells(centre.left_out)]
            for name, centres in studied
            for centre in centres.each
        ],
    )


def _cells(judged: Assessment | None) -> list[str]:
    if judged is None:
        return ["not possible"] * 2
    return [str(judged.auc), str(judged.case_scores["accuracy"])]
