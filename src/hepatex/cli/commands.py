"""The commands."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option, Typer

import hepatex
from hepatex.cli import options as shared
from hepatex.cli import printing
from hepatex.cli.progress import show_progress
from hepatex.core.errors import BadRows, InputError

app = Typer(
    help="From liver scans and a sheet to an honest score, a report and a model.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"hepatex {hepatex.__version__}")
        raise Exit


@app.callback()
def _top(
    version: Annotated[
        bool, Option("--version", callback=_print_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    pass


@app.command()
def demo(
    kind: Annotated[str, Argument(help="ultrasound, slices or volumes.")] = "ultrasound",
    out: Annotated[Path | None, Option(metavar="DIR", help="[default: hepatex-demo-KIND]")] = None,
    overwrite: shared.Overwrite = False,
    jobs: shared.Jobs = None,
) -> None:
    """Simulate a cohort and run a study on it."""
    from hepatex.api.demo import demo

    folder = out or Path(f"hepatex-demo-{kind}")
    with show_progress() as progress:
        study = demo(kind, folder, overwrite=overwrite, jobs=jobs, progress=progress)
    printing.print_study(study)


@app.command()
def init(
    folder: Annotated[Path, Argument(help="A folder of scans and masks.")],
    out: shared.TableOut = Path("cohort.csv"),
    overwrite: shared.Overwrite = False,
) -> None:
    """Draft a sheet from folders of scans and masks."""
    from hepatex.cli.table_path import check_table_path
    from hepatex.io.layout import draft_sheet
    from hepatex.io.tables import write_table

    check_table_path(out, may_be_a_sheet=True)
    if out.exists() and not overwrite:
        raise InputError(f"{out} already exists. Choose another --out, or use --overwrite.")
    draft = draft_sheet(folder, out)
    write_table(draft.frame, out)
    printing.print_draft(draft, out)


@app.command()
def check(
    cohort: shared.Cohort,
    out: Annotated[Path | None, Option(metavar="DIR", help="Write a page of overlays.")] = None,
    recipe: Annotated[
        str | None, Option(metavar="NAME", help="Also check what this recipe needs.")
    ] = None,
    skip_bad: shared.SkipBad = False,
    jobs: shared.Jobs = None,
    scheduler: shared.Scheduler = None,
) -> None:
    """List every problem of a cohort at once."""
    with show_progress() as progress:
        checked = hepatex.check(
            cohort, out, recipe=recipe, jobs=jobs, scheduler=scheduler, progress=progress
        )
    printing.print_check(checked)
    if checked.problems and not skip_bad:
        raise BadRows(checked.problems)
    printing.print_list("Left out", checked.problems)


@app.command()
def extract(
    cohort: shared.Cohort,
    features: Annotated[str, Option(metavar="SET", help="hff, haralick, intensity or ibsi.")],
    out: shared.TableOut,
    assignments: shared.Assignments = None,
    config: shared.Config = None,
    skip_bad: shared.SkipBad = False,
    jobs: shared.Jobs = None,
    scheduler: shared.Scheduler = None,
    cache: shared.Cache = None,
) -> None:
    """Write a table of features."""
    from hepatex.cli.table_path import check_table_path
    from hepatex.core.settings import gather_settings

    check_table_path(out, cohort)
    with show_progress() as progress:
        table = hepatex.extract(
            cohort,
            features,
            settings=gather_settings(config, assignments or []),
            skip_bad=skip_bad,
            jobs=jobs,
            scheduler=scheduler,
            cache=cache or (None if out.is_char_device() else out.parent / ".hepatex-cache"),
            progress=progress,
        )
    printing.write_and_tell(table, out)


@app.command()
def run(
    cohort: shared.Cohort,
    recipe: Annotated[list[str], Option(metavar="NAME", help="Repeat it to compare recipes.")],
    out: Annotated[Path, Option(metavar="DIR", help="The folder for the study.")],
    folds: Annotated[int, Option(metavar="N", help="Folds, by patient.")] = 5,
    repeats: Annotated[int, Option(metavar="N", help="Deals of the patients to folds.")] = 3,
    seed: Annotated[int, Option(metavar="N", help="Decides everything random.")] = 0,
    positive: Annotated[str | None, Option(metavar="CLASS", help="The finding.")] = None,
    test: Annotated[Path | None, Option(metavar="SHEET", help="An outside cohort.")] = None,
    baselines: Annotated[bool, Option("--baselines", help="Also score simpler rivals.")] = False,
    permutations: Annotated[int, Option(metavar="N", help="Reruns with falsified labels.")] = 0,
    covariates: Annotated[str, Option(metavar="A,B", help="Clinical columns to add.")] = "",
    severity: Annotated[str, Option(metavar="A,B", help="The classes, mildest first.")] = "",
    sensitivity: Annotated[float, Option(help="The operating point's aim.")] = 0.95,
    independent_rows: Annotated[
        bool, Option("--independent-rows", help="A row without a patient id is its own patient.")
    ] = False,
    assignments: shared.Assignments = None,
    config: shared.Config = None,
    skip_bad: shared.SkipBad = False,
    overwrite: shared.Overwrite = False,
    jobs: shared.Jobs = None,
    scheduler: shared.Scheduler = None,
    cache: shared.Cache = None,
) -> None:
    """Score recipes by patient; write a report and models."""
    from hepatex.core.settings import gather_settings

    with show_progress() as progress:
        study = hepatex.run(
            cohort,
            recipe,
            out,
            settings=gather_settings(config, assignments or []),
            folds=folds,
            repeats=repeats,
            seed=seed,
            positive=positive,
            test=test,
            baselines=baselines,
            permutations=permutations,
            covariates=covariates,
            severity=severity,
            sensitivity=sensitivity,
            independent_rows=independent_rows,
            skip_bad=skip_bad,
            overwrite=overwrite,
            jobs=jobs,
            scheduler=scheduler,
            cache=cache,
            progress=progress,
        )
    printing.print_study(study)


@app.command()
def predict(
    model: Annotated[Path, Argument(help="A .hepatex file from a study's models folder.")],
    cohort: shared.Cohort,
    out: shared.TableOut,
    maps: Annotated[Path | None, Option(metavar="DIR", help="Write heat maps (lesion).")] = None,
    skip_bad: shared.SkipBad = False,
    jobs: shared.Jobs = None,
    scheduler: shared.Scheduler = None,
    cache: shared.Cache = None,
) -> None:
    """Apply a saved model to new cases."""
    from hepatex.cli.table_path import check_table_path

    check_table_path(out, cohort, model)
    with show_progress() as progress:
        table = hepatex.load_model(model).predict(
            cohort,
            maps=maps,
            skip_bad=skip_bad,
            jobs=jobs,
            scheduler=scheduler,
            cache=cache,
            progress=progress,
        )
    printing.write_and_tell(table, out)


@app.command()
def recipes(
    name: Annotated[str | None, Argument(help="A recipe or a feature set.")] = None,
) -> None:
    """Say what each recipe is for, or list one's settings."""
    if name is None:
        printing.print_recipes()
    else:
        printing.print_settings(name)
