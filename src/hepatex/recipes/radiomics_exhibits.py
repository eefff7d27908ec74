"""What the report shows of a radiomics model."""

import numpy as np

from hepatex.core.exhibits import Exhibit, Table
from hepatex.core.recipe import Evidence, Task
from hepatex.recipes.logistic_exhibits import weight_bars


def feature_groups(task: Task) -> dict[str, list[int]]:
    """The columns that describe shape, intensity and texture."""
    groups: dict[str, list[int]] = {}
    for index, column in enumerate(task.features):
        groups.setdefault(_group(column), []).append(index)
    return groups


def _group(column: str) -> str:
    # The IBSI files some measures of the values under morphology.
    if column.startswith(("morph_moran", "morph_geary")):
        return "Texture"
    if column.startswith(("loc_", "stat_", "ih_", "ivh_", "morph_integ")):
        return "Intensity"
    if column.startswith("morph_"):
        return "Intensity" if column in ("morph_com", "morph_com_2D") else "Shape"
    return "Texture"


def radiomics_exhibits(evidence: Evidence) -> list[Exhibit]:
    task, fitted = evidence.task, evidence.fitted
    varies = np.ptp(evidence.sample.data, axis=0) > 0
    counts = Table(
        title="Features before and after pruning",
        caption="In the model fitted to every case. Sizes in millimetres need a known spacing.",
        columns=("Group", "Features", "Known and varying", "Kept"),
        rows=[
            (group, len(columns), int(varies[columns].sum()), len(set(columns) & set(fitted.kept_)))
            for group, columns in feature_groups(task).items()
        ],
    )
    return [counts, weight_bars(task, [task.columns[i] for i in fitted.kept_], fitted.model_)]
