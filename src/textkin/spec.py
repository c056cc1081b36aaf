"""Reads `name:key=value,key=value`, the notation for a method or score with its parameters."""

import dataclasses
from collections.abc import Mapping
from typing import Any, Literal, TypeVar, get_args, get_origin, get_type_hints

from textkin.errors import InputError

Choice = TypeVar("Choice")

_TRUTHS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


def parse_spec(spec: str, defaults: Mapping[str, Choice], kind: str) -> Choice:
    """The named default, a frozen dataclass, with the given fields replaced."""
    name, _, listed = str(spec).partition(":")
    name = name.strip().lower()
    if name not in defaults:
        raise InputError(f"There is no {kind} {name!r}. Choose from: {', '.join(defaults)}.")
    default: Any = defaults[name]
    fields = [field.name for field in dataclasses.fields(default) if field.repr]
    changes = {}
    for pair in filter(str.strip, listed.split(",")):
        key, _, value = (part.strip() for part in pair.partition("="))
        if key not in fields:
            known = f"It takes: {', '.join(fields)}." if fields else "It takes none."
            raise InputError(f"The {kind} {name!r} has no parameter {key!r}. {known}")
        changes[key] = _convert(f"{name}:{key}", value, get_type_hints(type(default))[key])
    changed: Choice = dataclasses.replace(default, **changes)
    return changed


def _convert(parameter: str, value: str, wanted: Any) -> Any:
    if get_origin(wanted) is Literal:
        if value not in get_args(wanted):
            choices = ", ".join(get_args(wanted))
            raise InputError(f"{parameter} cannot be {value!r}. Choose from: {choices}.")
        return value
    try:
        return _TRUTHS[value.lower()] if wanted is bool else wanted(value)
    except (KeyError, ValueError):
        described = {bool: "true or false", int: "a whole number"}.get(wanted, "a number")
        raise InputError(f"{parameter} must be {described}, not {value!r}.") from None
