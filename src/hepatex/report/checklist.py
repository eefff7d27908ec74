"""The reporting guidelines' items, answered where a run can answer them."""

from hepatex.core.exhibits import Table
from hepatex.report.methods import cohort_text
from hepatex.report.summary import listing, times
from hepatex.study.findings import Findings

AUTHOR = "For the author"


def checklist(findings: Findings) -> Table:
    """Topics in our words, with their item numbers in CLEAR (2023) and TRIPOD+AI (2024)."""
    return Table(
        title="Reporting checklist",
        caption="Item numbers follow CLEAR (Kocak et al., Insights into Imaging 2023) and "
        "TRIPOD+AI (Collins et al., BMJ 2024). Read each item's full wording there.",
        columns=["Topic", "CLEAR", "TRIPOD+AI", "This study"],
        rows=[*_about_data(findings), *_about_models(findings), *_about_results(findings)],
    )


def _about_data(findings: Findings) -> list[list[str]]:
    options = findings.options
    split = f"{options.folds} folds by patient, {times(options.repeats)}, seed {options.seed}."
    clinical = (
        f"{listing(options.covariates)}. Their definitions: for the author."
        if options.covariates
        else "None."
    )
    return [
        ["Title, abstract, background and aims", "1-6", "1-4", AUTHOR],
        ["Guidelines followed; ethics", "7, 8", "17", AUTHOR],
        ["Why this sample size", "9", "10", AUTHOR],
        ["Design, eligibility, setting and dates", "10-13", "5, 6", AUTHOR],
        ["Use of these data in earlier papers", "14", "", AUTHOR],
        ["Imaging protocol", "16", "", AUTHOR],
        ["Reference standard", "18", "8", AUTHOR],
        ["Who drew the regions, and how reliably", "19, 20, 31", "9c", AUTHOR],
        ["Demographics and fairness", "44", "14, 20b", AUTHOR],
        ["Flow and numbers of cases", "45", "20a, 21", cohort_text(findings)],
        ["Splitting", "15", "12a", split],
        ["Clinical predictors", "17", "9b", clinical],
        [
            "Missing values",
            "29",
            "11",
            "Imputed with the training fold's median. Excluded rows are listed under Cases.",
        ],
    ]


def _about_models(findings: Findings) -> list[list[str]]:
    counts = "; ".join(
        f"{each.name}: {len(each.task.columns)}" for each in findings.recipes if each.task.columns
    )
    described = "See the methods above, and Settings."
    shortcuts = listing([each.name for each in findings.shortcuts])
    output = "Calibrated probabilities and a class."
    if findings.recipes[0].operating_point:
        output += (
            f" A threshold for {findings.options.sensitivity:.0%} sensitivity, from training data."
        )
    return [
        ["Preprocessing and features", "21-26, 28", "7, 9a", described],
        ["Number of features", "27", "", f"{counts}." if counts else described],
        [
            "Scaling, selection, model and tuning",
            "32-35, 37",
            "12b, 12c",
            f"{described} All refitted inside each fold.",
        ],
        [
            "Class imbalance",
            "30",
            "13",
            "Folds were balanced by class; probabilities follow the training prevalence.",
        ],
        ["Confounders", "36", "", f"Scored alone: {shortcuts}." if shortcuts else AUTHOR],
        ["Output and thresholds", "", "15", output],
    ]


def _about_results(findings: Findings) -> list[list[str]]:
    testing = "Internal, and on an outside cohort." if findings.test else "Internal only."
    saved = [
        f"models/{each.name}.hepatex" for each in findings.recipes if each.model.recipe.built_in
    ]
    models = (
        f"{listing(saved)}, applied by hepatex predict. Sharing: for the author."
        if saved
        else AUTHOR
    )
    return [
        ["Kind of testing", "38", "", testing],
        ["Measures, intervals and results", "39, 40, 47", "12e, 23a", "See Scores."],
        ["Comparing models", "41", "12e", "Paired differences in AUC on the same folds."],
        [
            "Comparison with clinical data alone",
            "42, 48",
            "",
            "See Paired differences." if findings.clinical else "Not done; see --covariates.",
        ],
        [
            "Differences between centres",
            "",
            "12d, 23b",
            "See Centres." if findings.recipes[0].centres else "Not examined; add a centre column.",
        ],
        ["What the model relies on", "43, 46", "", "See each recipe's section."],
        [
            "Outside against training cohort",
            "",
            "16, 20c",
            AUTHOR if findings.test else "No outside cohort.",
        ],
        ["Model updating", "", "12f, 24", "None."],
        ["The model and how to apply it", "57, 58", "12g, 22", models],
        ["Discussion, limits and use in care", "49-52", "25-27", AUTHOR],
        ["Funding, registration, sharing data and code", "53-56", "18, 19", AUTHOR],
    ]
