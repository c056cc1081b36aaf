"""Lets a command take a whole group of options as one parameter."""

from collections.abc import Callable
from dataclasses import is_dataclass
from inspect import Parameter, signature
from typing import Any


def expand_option_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer the fields of each dataclass parameter, and give the command the dataclass."""
    parameters: list[Parameter] = []
    groups: dict[str, tuple[Any, list[str]]] = {}
    for name, parameter in signature(command).parameters.items():
        group = parameter.annotation
        if isinstance(group, type) and is_dataclass(group):
            fields = signature(group).parameters
            groups[name] = group, list(fields)
            parameters += fields.values()
        else:
            parameters.append(parameter)

    def gather(**options: Any) -> None:
        gathered = {
            name: group(**{field: options.pop(field) for field in fields})
            for name, (group, fields) in groups.items()
        }
        command(**options, **gathered)

    flat = [parameter.replace(kind=Parameter.KEYWORD_ONLY) for parameter in parameters]
    gather.__dict__["__signature__"] = signature(command).replace(parameters=flat)
    gather.__annotations__ = {parameter.name: parameter.annotation for parameter in flat}
    gather.__doc__ = command.__doc__
    return gather
