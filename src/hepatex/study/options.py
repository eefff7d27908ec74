"""How a study is validated, whatever its recipes."""

from dataclasses import dataclass
from typing import Annotated

from msgspec import Meta


@dataclass(frozen=True, kw_only=True)
class Options:
    folds: Annotated[int, Meta(ge=2, le=1000)] = 5
    repeats: Annotated[int, Meta(ge=1, le=1000)] = 3
    seed: Annotated[int, Meta(ge=0)] = 0
    positive: str | None = None
    baselines: bool = False
    permutations: Annotated[int, Meta(ge=0, le=100_000)] = 0
    covariates: tuple[str, ...] = ()
    severity: tuple[str, ...] = ()
    sensitivity: Annotated[float, Meta(gt=0, le=1)] = 0.95
    independent_rows: bool = False
