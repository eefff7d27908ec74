"""What the report shows of a table's columns."""

from collections import defaultdict
from collections.abc import Mapping

from hepatex.core.exhibits import Table
from hepatex.core.recipe import Task


def column_table(task: Task, objections: Mapping[str, str | None]) -> Table:
    features = len(task.features)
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
