"""What the report shows of a logistic model, for `table` and `radiomics`."""

from collections.abc import Sequence

import numpy as np

from hepatex.core.exhibits import Bars
from hepatex.core.recipe import Task
from hepatex.learn.linear import Logistic

BARS = 15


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
