"""Typed settings from text, TOML or Python values."""

import json
import tomllib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import fields
from functools import cache
from pathlib import Path
from typing import Any, Literal, get_args, get_origin, get_type_hints

import msgspec

from hepatex.core.errors import InputError, unknown


def gather_settings(config: Path | None, assignments: Iterable[str]) -> dict[str, Any]:
    """A TOML file's values, overridden by `KEY=VALUE` texts."""
    values = {} if config is None else _dotted(_read_toml(config))
    for assignment in assignments:
        key, equals, value = (part.strip() for part in assignment.partition("="))
        if not equals or not key:
            raise InputError(f"Expected a setting as KEY=VALUE, but found {assignment!r}.")
        values = {name: item for name, item in values.items() if not name.endswith(f".{key}")}
        values[key] = value
    return values


def share_settings(kinds: Mapping[str, type[Any]], values: Mapping[str, Any]) -> dict[str, Any]:
    """Settings for each named recipe. `key` goes to all that have it, `name.key` to one."""
    values = _dotted(values)
    keys = {name: [field.name for field in fields(kind)] for name, kind in kinds.items()}
    shared = sorted({key for own in keys.values() for key in own})
    for key in values:
        owner, dot, own_key = key.rpartition(".")
        if dot and owner not in kinds:
            raise InputError(f"{key} is a setting of {owner}, not of {' or '.join(kinds)}.")
        if own_key not in (offered := keys[owner] if dot else shared):
            raise unknown("setting", own_key, offered)
    return {
        name: build_settings(
            kind,
            {key: values[key] for key in keys[name] if key in values}
            | {key: values[f"{name}.{key}"] for key in keys[name] if f"{name}.{key}" in values},
        )
        for name, kind in kinds.items()
    }


def build_settings(kind: type, values: Mapping[str, Any]) -> Any:
    """An instance of a settings dataclass, with every value checked against its annotation."""
    hints = _hints(kind)
    for key in values:
        if key not in hints:
            raise unknown("setting", key, hints)
    return kind(**{key: _convert(key, value, hints[key]) for key, value in values.items()})


def explain_settings(settings: Any) -> list[tuple[str, str, str]]:
    """Each setting's name, its value as `--set` would take it, and what it does."""
    kind: type = type(settings)
    hints = _hints(kind)
    return [
        (field.name, _as_text(getattr(settings, field.name)), _purpose(hints[field.name]))
        for field in fields(settings)
    ]


@cache
def _hints(kind: type) -> dict[str, Any]:
    return get_type_hints(kind, include_extras=True)


def _read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError, RecursionError) as error:
        raise InputError(f"Cannot read {path} as TOML: {error}") from None


def _dotted(values: Mapping[str, Any]) -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in values.items():
        if isinstance(value, Mapping):
            flat |= {f"{key}.{inner}": item for inner, item in value.items()}
        else:
            flat[key] = value
    return flat


def _convert(key: str, value: Any, hint: Any) -> Any:
    complaints = []
    for reading in _readings(value):
        try:
            converted = msgspec.convert(reading, hint, strict=False)
            json.dumps(converted, allow_nan=False)  # no setting has a use for NaN or infinity
            return converted
        except (msgspec.ValidationError, ValueError) as error:
            complaints.append(str(error))
    # A reading of the right type that breaks a bound says more than one of the wrong type.
    complaint = next((text for text in complaints if ", got `" not in text), complaints[0])
    purpose = f" ({_purpose(hint)})" if _purpose(hint) else ""
    raise InputError(f"Setting {key}{purpose} cannot be {value!r}. {complaint.replace('`', '')}.")


def _readings(value: Any) -> list[Any]:
    """What a value may stand for, likeliest first."""
    if hasattr(value, "tolist"):
        return [value.tolist()]
    if not isinstance(value, str):
        return [value]
    items = [item.strip() for item in value.strip("[]()").split(",") if item.strip()]
    if value.lower() in ("", "none"):
        return [None, value, items]
    try:
        number = float(value)
    except ValueError:
        return [value, items]
    return [value, int(number) if number.is_integer() else number, items]


def _as_text(value: Any) -> str:
    if isinstance(value, tuple):
        return ",".join(map(_as_text, value))
    return str(value).lower() if value is None or isinstance(value, bool) else str(value)


def _purpose(hint: Any) -> str:
    """The annotation's description, and its choices if it has any."""
    parts = list(_parts(hint))
    described = (part.description for part in parts if isinstance(part, msgspec.Meta))
    text = next(filter(None, described), "").rstrip(".")
    literals = (part for part in parts if get_origin(part) is Literal)
    choices = [str(choice) for literal in literals for choice in get_args(literal)]
    return f"{text}; choices: {', '.join(choices)}" if len(choices) > 1 else text


def _parts(hint: Any) -> Iterator[Any]:
    yield hint
    for part in get_args(hint):
        yield from _parts(part)
