"""What every search takes and what it gives back."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

from numpy.typing import ArrayLike

from hepatex.core.arrays import Array, Floats

# (candidates, dimensions) -> (candidates,); higher is better.
Objective: TypeAlias = Callable[[Array], ArrayLike]


@dataclass(frozen=True, eq=False)
class Found:
    position: Array
    value: float
    history: Floats  # the best value so far, after each call of the objective
