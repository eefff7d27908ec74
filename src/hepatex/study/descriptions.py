"""Descriptions as a study holds them: vectors and bags in memory, tensors on disk."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from hepatex.core.arrays import Array, Floats
from hepatex.core.description import Bag, Description, Vector
from hepatex.study.cache import Cache

SLABS = 5


@dataclass(frozen=True, eq=False)
class StoredTensor:
    path: Path
    digest: Floats  # the mean and deviation of a few slabs along each mode


Held: TypeAlias = Vector | Bag | StoredTensor


class Tensors(Sequence[Any]):
    """Arrays that are read one at a time. Indexing with several rows reads nothing."""

    def __init__(self, paths: Sequence[Path]) -> None:
        self._paths = np.array(paths, dtype=object)

    def __len__(self) -> int:
        return len(self._paths)

    def __getitem__(self, rows: Any) -> Any:
        chosen = self._paths[rows]
        if isinstance(chosen, Path):
            return np.asarray(np.load(chosen, mmap_mode="r"))
        return Tensors(chosen)


def to_entry(description: Description, cache: Cache, key: str) -> dict[str, Any]:
    """Plain data for the cache. A tensor's values go to a file of their own."""
    if isinstance(description, Vector):
        return {"names": "\0".join(description.names), "values": description.values}
    if isinstance(description, Bag):
        return {"instances": description.instances, "positions": description.positions}
    return {
        "checksum": cache.put_tensor(key, description.values),
        "digest": _tensor_digest(description.values),
    }


def is_whole(entry: dict[str, Any], cache: Cache, key: str) -> bool:
    return "checksum" not in entry or entry["checksum"] == cache.tensor_checksum(key)


def from_entry(entry: dict[str, Any], cache: Cache, key: str) -> Held:
    if "names" in entry:
        return Vector(_shared_names(entry["names"]), entry["values"])
    if "instances" in entry:
        return Bag(entry["instances"], entry["positions"])
    return StoredTensor(cache.tensor_path(key), entry["digest"])


def stack(descriptions: Sequence[Any]) -> Any:
    """Descriptions of one kind, in the form that estimators take."""
    if isinstance(descriptions[0], Vector):
        return np.array([vector.values for vector in descriptions], dtype=float)
    if isinstance(descriptions[0], Bag):
        return [bag.instances for bag in descriptions]
    return Tensors([tensor.path for tensor in descriptions])


def digests(descriptions: Sequence[Held]) -> Floats:
    """A row of equal length for each description. Saved models hold their ranges."""
    return np.array([_digest(each) for each in descriptions], dtype=float)


def _digest(description: Held) -> Floats:
    if isinstance(description, Vector):
        return description.values
    if isinstance(description, Bag):
        return _mean_and_deviation(description.instances, axis=0)
    return description.digest


def _mean_and_deviation(values: Array, axis: int) -> Floats:
    return np.append(values.mean(axis=axis), values.std(axis=axis))


def _tensor_digest(values: Array) -> Floats:
    squares = np.square(values, dtype=np.float32)
    modes = list(range(values.ndim))
    parts = []
    for mode, length in enumerate(values.shape):
        sums = np.array(
            [np.einsum(power, modes, [mode], dtype=float) for power in (values, squares)]
        )
        for slab in np.array_split(sums * length / values.size, min(SLABS, length), axis=1):
            mean, square = slab.mean(axis=1)
            parts += [mean, np.sqrt(max(square - mean**2, 0))]
    return np.array(parts)


@lru_cache(maxsize=8)
def _shared_names(joined: str) -> tuple[str, ...]:
    return tuple(joined.split("\0"))
