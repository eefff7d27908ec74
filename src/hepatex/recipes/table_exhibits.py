"""What the report shows of a table's columns and of a linear model."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from hepatex.core.exhibits import Bars, Table
from hepatex.core.recipe import Task
from hepatex.learn.linear import Logistic

BARS = 15


def column_table(task: Task, objections: Mapping[str, str | None]) -> Table:
    features = len(task.columns) - task.covariates
    groups = defaultdict(list, {"Used": list(task.columns[:features])})
    if task.covariates:
        groups["Used as clinical variables"] = list(task.columns[features:])
    for column, objection in objections.items():
        is_clinical = any(name.partition("=")[0] == column for name in task.columns[features:])
        if objection is not None and not is_clinical:
            groups[f"Left out: {objection}"].append(column)
    return Table(
        title="Columns used and left out",
        caption="Check that none of those used was recorded because of the diagnosis.",
        columns=("Decision", "Count", "Columns"),
        rows=[(decision, len(names), ", ".join(names)) for decision, names in groups.items()],
    )


def weight_bars(task: Task, names: Sequence[str], model: Logistic) -> Bars:
    weights = model.standard_weights()
    if len(task.classes) == 2:
        finding = 1 if task.positive is None else task.positive
        sizes = weights[:, finding] - weights[:, 1 - finding]
        meaning = f"Above 0 points to {task.classes[finding]}."
    else:
        sizes = np.ptp(weights, axis=1)
        meaning = "Each bar is for the two classes that it parts most."
    return Bars(
        title="Features with the most weight",
        caption=f"From the model fitted to every case. {meaning} Correlated features share weight.",
        value_label="Log odds per SD",
        values={names[index]: float(sizes[index]) for index in np.argsort(-abs(sizes))[:BARS]},
    )
