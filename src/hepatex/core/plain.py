"""Objects that can be stored as JSON and plain arrays, and rebuilt without running code."""

from typing import Any, ClassVar

import numpy as np

from hepatex.core.arrays import Array


class Plain:
    """Stored under the name given as `class Thing(Plain, stored_as="thing")`.

    Every attribute that does not start with an underscore is stored, so each must be None, a
    number, text, an array, another Plain, or a list, tuple or text-keyed dict of those. The name
    and the attributes are part of the model format: changing them needs a migration.
    """

    kinds: ClassVar[dict[str, type["Plain"]]] = {}
    _stored_as: ClassVar[str | None] = None

    def __init_subclass__(cls, stored_as: str | None = None, **options: Any) -> None:
        super().__init_subclass__(**options)
        cls._stored_as = stored_as
        if stored_as is not None:
            Plain.kinds[stored_as] = cls


def flatten(value: Any, arrays: list[Array]) -> Any:
    """A JSON tree for the value. Its arrays are appended to `arrays`."""
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, float) and not np.isfinite(value):
        return {"float": repr(value)}
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, np.ndarray) and value.dtype == object:
        # Names that came through pandas; anything else is refused below.
        value = value.astype(str) if all(isinstance(item, str) for item in value.flat) else value
    if isinstance(value, np.ndarray) and value.dtype != object:
        arrays.append(value)
        return {"array": len(arrays) - 1}
    if isinstance(value, list):
        return [flatten(item, arrays) for item in value]
    if isinstance(value, tuple):
        return {"tuple": flatten(list(value), arrays)}
    if isinstance(value, dict) and all(isinstance(key, str) for key in value):
        return {"dict": {key: flatten(item, arrays) for key, item in value.items()}}
    if isinstance(value, Plain) and value._stored_as is not None:
        state = {name: item for name, item in vars(value).items() if not name.startswith("_")}
        return {"kind": value._stored_as, **flatten(state, arrays)}
    raise TypeError(f"a {type(value).__name__} cannot be stored as plain data")


def rebuild(tree: Any, arrays: list[Array]) -> Any:
    """The inverse of `flatten`. Raises ValueError for a tree that it could not have made."""
    match tree:
        case None | bool() | int() | float() | str():
            return tree
        case list():
            return [rebuild(item, arrays) for item in tree]
        case {"kind": str(kind), "dict": dict(state)} if kind in Plain.kinds:
            thing = object.__new__(Plain.kinds[kind])
            for name, item in state.items():
                if name.startswith("_") or callable(getattr(type(thing), name, None)):
                    raise ValueError(f"{name!r} is not an attribute of a {kind}")
                vars(thing)[name] = rebuild(item, arrays)
            return thing
        case {"kind": kind}:
            raise ValueError(f"it holds a part of unknown kind {kind!r}")
        case {"dict": dict(items)}:
            return {key: rebuild(item, arrays) for key, item in items.items()}
        case {"tuple": list(items)}:
            return tuple(rebuild(items, arrays))
        case {"array": int(index)} if 0 <= index < len(arrays):
            return arrays[index]
        case {"float": str(text)}:
            return float(text)
    raise ValueError("it holds a value of unknown form")
