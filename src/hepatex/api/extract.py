"""`hepatex.extract`: a table of features."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from hepatex.core.settings import share_settings
from hepatex.io.sheet import read_cohort
from hepatex.recipes import find_feature_set
from hepatex.study.descriptions import stack
from hepatex.study.frames import case_frame
from hepatex.study.intake import Intake
from hepatex.study.workshop import PathLike, Progress, open_workshop


def extract(
    cohort: PathLike | pd.DataFrame,
    features: str,
    *,
    settings: Mapping[str, Any] | None = None,
    skip_bad: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
    cache: PathLike | None = None,
    progress: Progress | None = None,
) -> pd.DataFrame:
    """`case`, `patient`, `label` and a set of features for each row, in the sheet's order.

    `attrs` lists the rows that were `left_out`, and `remarks` on the others.
    """
    kind = find_feature_set(features)
    describer = kind(share_settings({features: kind.Settings}, settings or {})[features])
    intake = Intake(read_cohort(cohort), skip_bad=skip_bad)
    with open_workshop(jobs=jobs, scheduler=scheduler, cache=cache, progress=progress) as workshop:
        described = intake.describe(describer, workshop)
    intake.settle()
    vectors: list[Any] = intake.join(described, ())
    columns = dict(zip(vectors[0].names, stack(vectors).T, strict=True)) if vectors else {}
    return case_frame(intake, columns, labelled=True)
