"""Refining a point along one axis at a time."""

import numpy as np
from numpy.typing import ArrayLike

from hepatex.search.objective import Found, Objective


def axis_search(
    objective: Objective,
    start: Found,
    lower: ArrayLike,
    upper: ArrayLike,
    *,
    step: float,
    reach: int,
) -> Found:
    """Along each axis in turn, move to the best point within `reach` steps while that gains."""
    position, value, history = start.position, start.value, list(start.history)
    # Nearest first, so that of equal gains the shortest move wins.
    moves = step * np.outer(np.arange(1, reach + 1), [-1, 1]).ravel()
    for direction in np.eye(len(position)):
        while True:
            candidates = np.clip(position + np.outer(moves, direction), lower, upper)
            values = np.asarray(objective(candidates), dtype=float)
            history.append(max(value, values.max()))
            if not values.max() > value:
                break
            position, value = candidates[values.argmax()], float(values.max())
    return Found(position, value, np.array(history))
