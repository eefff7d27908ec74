"""`hepatex.check`: everything that is wrong with a cohort, at once."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from hepatex.core.description import Needs
from hepatex.core.errors import InputError, Problem
from hepatex.io.sheet import read_cohort
from hepatex.recipes import find_recipe
from hepatex.study.columns import SheetColumn
from hepatex.study.copies import describe_copies, find_copies
from hepatex.study.intake import Intake
from hepatex.study.options import Options
from hepatex.study.roster import Roster
from hepatex.study.workshop import PathLike, Progress, open_workshop


@dataclass(frozen=True, eq=False)
class Checked:
    counts: pd.DataFrame  # class, patients, cases
    problems: Sequence[Problem]  # rows that cannot be used
    duplicates: Sequence[Problem]
    remarks: Sequence[Problem]
    before_a_study: Sequence[str]  # what `run` would refuse, though each row is sound
    page: Path | None


def check(
    cohort: PathLike | pd.DataFrame,
    out: PathLike | None = None,
    *,
    recipe: str | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> Checked:
    """Read every row as `recipe` would. With `out`, write a page of overlays there."""
    chosen = None if recipe is None else find_recipe(recipe)()
    reads_scans = chosen is None or chosen.reads_scans
    needs = Needs() if chosen is None else chosen.needs
    intake = Intake(read_cohort(cohort, require=["image"] if reads_scans else []))
    columns = [SheetColumn(name) for name in (chosen and chosen.sheet_columns(intake.cohort)) or ()]
    intake.read_columns(columns)
    with open_workshop(jobs=jobs, scheduler=scheduler, progress=progress) as workshop:
        if reads_scans:
            intake.check(needs, workshop)
        roster = Roster.of(intake.cases, find_copies([intake], columns))
        problems = sorted(intake.problems, key=lambda problem: problem.row)
        duplicates = describe_copies(roster)
        page = None
        if out is not None and reads_scans:
            from hepatex.report.overlays import write_overlays

            notes = [*duplicates, *intake.remarks]
            page = write_overlays(intake, notes, needs, Path(out), workshop)
    counts = {
        "class": [name or "(no label)" for name in roster.classes],
        "patients": roster.patients_per_class,
        "cases": roster.cases_per_class,
    }
    odd = intake.odd_scans(any_dimensions=chosen is not None and chosen.locates)
    obstacles = [*_obstacles(roster), *map(str, odd)]
    return Checked(pd.DataFrame(counts), problems, duplicates, intake.remarks, obstacles, page)


def _obstacles(roster: Roster) -> list[str]:
    obstacles = []
    for column in ("patient", "label"):
        blank = sorted(case.row for case in roster.cases if not getattr(case, column))
        if blank:
            rows = ", ".join(map(str, blank[:10])) + ", ..." * (len(blank) > 10)
            obstacles.append(f"No {column} in {len(blank)} of the rows: {rows}.")
    if roster.cases and not obstacles:
        try:
            roster.require_enough(Options.folds)
        except InputError as error:
            obstacles.append(str(error))
    return obstacles
