"""`hepatex.run`: a whole study."""

from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from hepatex.core.errors import InputError
from hepatex.core.recipe import Recipe
from hepatex.core.settings import build_settings, share_settings
from hepatex.io.sheet import read_cohort
from hepatex.io.sheet_cells import cell_text
from hepatex.recipes import find_recipe
from hepatex.report.frames import prediction_frame, score_frame
from hepatex.study.doubts import Doubt, find_doubts
from hepatex.study.evaluation import Evaluation
from hepatex.study.folder import claim_folder
from hepatex.study.material import Preparation
from hepatex.study.model import Model
from hepatex.study.options import Options
from hepatex.study.workshop import PathLike, Progress, open_workshop

RecipeLike: TypeAlias = str | Recipe[Any]


@dataclass(frozen=True, eq=False)
class Study:
    scores: pd.DataFrame  # model, role, validation, level, measure, value, low, high
    predictions: pd.DataFrame
    models: Mapping[str, Model]
    doubts: Sequence[Doubt]
    left_out: Sequence[str]  # the rows that were not scored, each with its reason
    simulated: bool
    report: Path | None


def run(
    cohort: PathLike | pd.DataFrame,
    recipe: RecipeLike | Sequence[RecipeLike],
    out: PathLike | None = None,
    *,
    settings: Mapping[str, Any] | None = None,
    folds: int = Options.folds,
    repeats: int = Options.repeats,
    seed: int = Options.seed,
    positive: str | None = None,
    test: PathLike | pd.DataFrame | None = None,
    baselines: bool = False,
    permutations: int = 0,
    covariates: str | Sequence[str] = (),
    severity: str | Sequence[str] = (),
    sensitivity: float = Options.sensitivity,
    independent_rows: bool = False,
    skip_bad: bool = False,
    overwrite: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
    cache: PathLike | None = None,
    progress: Progress | None = None,
) -> Study:
    """Cross-validate recipes by patient and refit them on every row.

    With `out`, the report, results, predictions and models are written there. The other
    arguments are the options of `hepatex run`; `settings` holds those of `--set`.
    """
    recipes = _build_recipes(recipe, settings or {})
    options = build_settings(
        Options,
        {
            "folds": folds,
            "repeats": repeats,
            "seed": seed,
            "baselines": baselines,
            "permutations": permutations,
            "covariates": covariates,
            "severity": severity if isinstance(severity, str) else list(map(cell_text, severity)),
            "sensitivity": sensitivity,
            "independent_rows": independent_rows,
        },
    )
    options = replace(options, positive=None if positive is None else cell_text(positive))
    require = ["image"] * any(each.reads_scans for each in recipes) + ["label"]
    if not options.independent_rows:
        require.append("patient")
    training = read_cohort(cohort, require)
    outside = None if test is None else read_cohort(test, require)
    preparation = Preparation(training, recipes, options, skip_bad=skip_bad)

    folder = None if out is None else Path(out)
    sheets = [each.source for each in (training, outside) if each and each.source]
    if cache is None and folder is not None:
        cache = folder / "cache"
    with (
        nullcontext()
        if folder is None
        else claim_folder(folder, sheets, overwrite=overwrite) as draft,
        open_workshop(jobs=jobs, scheduler=scheduler, cache=cache, progress=progress) as workshop,
    ):
        material, test_material = preparation.prepare(outside, workshop)
        evaluation = Evaluation(preparation, material, test_material, workshop, draft is not None)
        findings = evaluation.run()
        doubts = find_doubts(findings)
        if draft is not None:
            from hepatex.report.outputs import write_outputs

            write_outputs(findings, doubts, draft, workshop)
    return Study(
        scores=score_frame(findings),
        predictions=prediction_frame(findings),
        models={finding.name: finding.model for finding in findings.recipes},
        doubts=doubts,
        left_out=material.intake.left_out
        + [
            f"test cohort, {row}"
            for row in (test_material.intake.left_out if test_material else [])
        ],
        simulated=findings.simulated,
        report=None if folder is None else folder / "report.html",
    )


def _build_recipes(
    asked: RecipeLike | Sequence[RecipeLike], settings: Mapping[str, Any]
) -> list[Recipe[Any]]:
    listed = [asked] if isinstance(asked, str | Recipe) else list(dict.fromkeys(asked))
    kinds = {name: find_recipe(name) for name in listed if isinstance(name, str)}
    shared = share_settings({name: kind.Settings for name, kind in kinds.items()}, settings)
    recipes = [kinds[each](shared[each]) if isinstance(each, str) else each for each in listed]
    names = [each.name for each in recipes]
    if not names or len(set(names)) < len(names):
        raise InputError(f"Expected one or more recipes with different names, but found {names}.")
    return recipes
