"""Writing a finished study's files."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import pandas as pd

from hepatex import __version__
from hepatex.core.exhibits import Exhibit, Gallery, Table
from hepatex.io.tables import write_table
from hepatex.report.cases import case_exhibits
from hepatex.report.checklist import checklist
from hepatex.report.figures import draw
from hepatex.report.frames import outside_prediction_frame, prediction_frame, score_frame
from hepatex.report.methods import methods_paragraphs, settings_table
from hepatex.report.pages import data_address, fill
from hepatex.report.performance import performance_exhibits
from hepatex.report.recipe_section import recipe_exhibits, recipe_paragraph
from hepatex.report.results import results_json
from hepatex.report.summary import Summary
from hepatex.report.trust import trust_exhibits
from hepatex.study.doubts import Doubt
from hepatex.study.findings import Findings
from hepatex.study.folder import RESULTS, files_in
from hepatex.study.model_file import save_model
from hepatex.study.workshop import Workshop

MOST_ROWS_SHOWN = 60
HALF_PAGE_LETTERS = 58


@dataclass
class Item:
    """An exhibit as the page shows it."""

    exhibit: Exhibit
    file: str = ""
    address: str = ""  # of a figure
    rows: list[list[str]] = field(default_factory=list)  # of a table

    @property
    def wide(self) -> bool:
        if not isinstance(self.exhibit, Table):
            return isinstance(self.exhibit, Gallery)
        columns = zip(self.exhibit.columns, *self.rows, strict=False)
        return sum(max(map(len, column)) + 2 for column in columns) > HALF_PAGE_LETTERS


class Section:
    def __init__(
        self, title: str, exhibits: Sequence[Exhibit], paragraphs: Sequence[str] = ()
    ) -> None:
        self.title, self.paragraphs = title, paragraphs
        self.items = [Item(each) for each in exhibits if not isinstance(each, Table) or each.rows]


def write_outputs(
    findings: Findings, doubts: Sequence[Doubt], folder: Path, workshop: Workshop
) -> None:
    for finding in findings.recipes:
        if finding.model.recipe.built_in:
            save_model(finding.model, folder / "models" / f"{finding.name}.hepatex")
    write_table(prediction_frame(findings), folder / "predictions.csv")
    if findings.test is not None:
        outside = outside_prediction_frame(findings, findings.test.roster)
        write_table(outside, folder / "test-predictions.csv")
    write_table(score_frame(findings), folder / "tables" / "scores.csv")

    sections = _sections(findings)
    _save_exhibits(sections, folder, workshop, simulated=findings.simulated)
    page = fill(
        "report.html",
        summary=Summary(findings),
        doubts=doubts,
        sections=sections,
        simulated=findings.simulated,
        version=__version__,
    )
    (folder / "report.html").write_text(page, encoding="utf-8")
    (folder / RESULTS).write_bytes(results_json(findings, doubts, files_in(folder)))


def _sections(findings: Findings) -> list[Section]:
    sections = [
        Section("Scores", performance_exhibits(findings)),
        Section("Trust checks", trust_exhibits(findings)),
        *(
            Section(finding.name, recipe_exhibits(finding, findings), [recipe_paragraph(finding)])
            for finding in findings.recipes
        ),
        Section("Cases", case_exhibits(findings)),
        Section(
            "Methods", [settings_table(findings), checklist(findings)], methods_paragraphs(findings)
        ),
    ]
    return [section for section in sections if section.items or section.paragraphs]


def _save_exhibits(
    sections: Sequence[Section], folder: Path, workshop: Workshop, *, simulated: bool
) -> None:
    """Write each table as CSV and each figure as SVG, and ready them for the page."""
    figures, calls = [], []
    taken: set[str] = set()
    for section in sections:
        for item in section.items:
            exhibit = item.exhibit
            stem = re.sub(r"[^a-z0-9]+", "-", f"{section.title} {exhibit.title}".lower())[
                :70
            ].strip("-")
            stem += f"-{len(taken)}" * (stem in taken)
            taken.add(stem)
            if isinstance(exhibit, Table):
                item.file = f"tables/{stem}.csv"
                item.rows = [list(map(_cell_text, row)) for row in exhibit.rows[:MOST_ROWS_SHOWN]]
                write_table(
                    pd.DataFrame(exhibit.rows, columns=exhibit.columns, dtype=object),
                    folder / item.file,
                )
            else:
                item.file = f"figures/{stem}.svg"
                figures.append(item)
                calls.append(partial(draw, exhibit, simulated=simulated))
    (folder / "figures").mkdir()
    for item, svg in zip(figures, workshop.do("Drawing the report", calls), strict=True):
        (folder / item.file).write_text(svg, encoding="utf-8")
        item.address = data_address(svg.encode(), "image/svg+xml")


def _cell_text(value: object) -> str:
    if pd.isna(value):
        return ""
    if isinstance(value, float):
        return f"{value:.3f}" if 0.001 <= abs(value) < 10 or value == 0 else f"{value:.4g}"
    return str(value)
