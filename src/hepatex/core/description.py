"""What describing one case gives: a vector, a bag or a tensor."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Generic, TypeAlias, TypeVar

from hepatex.core.arrays import Array, Floats

if TYPE_CHECKING:
    from hepatex.core.image import Region


@dataclass(frozen=True, eq=False)
class Vector:
    """Estimators get a (cases, features) array, with missing values already imputed."""

    names: tuple[str, ...]
    values: Floats


@dataclass(frozen=True, eq=False)
class Bag:
    """Estimators get a list of `instances` arrays."""

    instances: Floats  # (instances, features)
    positions: Floats  # (instances, 3), from `Region.file_points`


@dataclass(frozen=True, eq=False)
class Tensor:
    """Estimators get a sequence that loads one array at a time."""

    values: Array


Description: TypeAlias = Vector | Bag | Tensor


@dataclass(frozen=True, kw_only=True)
class Needs:
    """What a case must be. Checked as it is read, before `describe`."""

    dimensions: tuple[int, ...] = (2, 3)
    mask: bool = False
    liver: bool = False  # fill the mask's holes, and stop at a left-out label inside it
    allow_empty: bool = False  # an empty mask reaches `describe`, which raises NothingToScore
    neighbours: bool = False  # `describe` looks at other planes than the one asked for


@dataclass(frozen=True, kw_only=True)
class NoSettings:
    pass


S = TypeVar("S")


class Describer(ABC, Generic[S]):
    """Stateless work on one case. It runs in workers and its results are cached."""

    name: ClassVar[str]
    needs: Needs = Needs()
    built_in: ClassVar[bool] = True  # hepatex knows all its code, so it can cache and save it
    # A frozen dataclass whose fields are Annotated[type, msgspec.Meta(description=...)].
    Settings: ClassVar[type[Any]] = NoSettings

    def __init__(self, settings: S | None = None) -> None:
        self.settings: S = self.Settings() if settings is None else settings

    @abstractmethod
    def describe(self, region: "Region") -> Description:
        """Raise InputError for a bad case and NothingToScore for a sound but empty one.

        Rows of one scan come one after another and share one `Image` and one `whole_mask`.
        """

    def description_key(self) -> object:
        """Everything besides the case that `describe` depends on; equal keys share the cache."""
        return self.name, self.settings
