"""Results for single cases as a table."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from hepatex.study.intake import Intake


def case_frame(intake: Intake, columns: Mapping[str, Any], *, labelled: bool) -> pd.DataFrame:
    """`columns` follow the intake's usable cases; the frame follows the sheet.

    A case with nothing to score keeps its row, blank but for a `note`. `attrs` lists the rows
    that were `left_out`, and `remarks` on the others.
    """
    bad = {problem.row for problem in intake.problems}
    kept = [case for case in intake.cohort.cases if case.row not in bad]
    names = {"case": [case.name for case in kept], "patient": [case.patient for case in kept]}
    if labelled:
        names["label"] = [case.label for case in kept]
    values = pd.DataFrame(dict(columns), index=[case.row for case in intake.cases])
    frame = pd.DataFrame(names, index=[case.row for case in kept]).join(values)
    if intake.unscored:
        reasons = {problem.row: f"not scored: {problem.message}" for problem in intake.unscored}
        notes = frame["note"].dropna().to_dict() if "note" in frame else {}
        frame["note"] = pd.Series(notes | reasons)
    frame = frame.reset_index(drop=True)
    frame.attrs = {
        "left_out": [str(problem) for problem in intake.problems],
        "remarks": [str(remark) for remark in intake.remarks],
    }
    return frame
