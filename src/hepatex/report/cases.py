"""The section on cases: which went in, which did not, and why."""

from collections.abc import Sequence

from hepatex.core.errors import Problem
from hepatex.core.exhibits import Exhibit, Table
from hepatex.study.copies import describe_copies
from hepatex.study.findings import Findings
from hepatex.study.material import Material


def case_exhibits(findings: Findings) -> list[Exhibit]:
    tables = _tables(findings.training, "")
    if findings.test is not None:
        tables += _tables(findings.test, " (outside cohort)")
    return [table for table in tables if table.rows]


def _tables(material: Material, suffix: str) -> list[Table]:
    intake, roster = material.intake, material.roster
    flow: list[list[str | int | None]] = [
        ["Rows in the sheet", intake.row_count, None],
        ["Left out as faulty", len({problem.row for problem in intake.problems}), None],
        ["Left out with nothing to score", len(intake.unscored), None],
        ["Scored", len(roster.cases), roster.patient_count],
    ]
    for name, cases, patients in zip(
        roster.classes, roster.cases_per_class, roster.patients_per_class, strict=True
    ):
        flow.append([f"of which {name}", int(cases), int(patients)])
    return [
        Table(title=f"Flow of cases{suffix}", columns=["Step", "Cases", "Patients"], rows=flow),
        _listed(f"Left out{suffix}", intake.problems + intake.unscored),
        _listed(f"Duplicates{suffix}", describe_copies(roster)),
        _listed(f"Remarks{suffix}", intake.remarks),
    ]


def _listed(title: str, problems: Sequence[Problem]) -> Table:
    rows = sorted((each.row, each.case, each.message) for each in problems)
    return Table(title=title, columns=["Row", "Case", "Why"], rows=rows)
