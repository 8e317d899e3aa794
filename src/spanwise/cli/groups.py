"""Let a command take a group of options as one dataclass, which Typer cannot do by itself."""

import inspect
from collections.abc import Callable
from dataclasses import is_dataclass
from functools import wraps
from typing import Any


def flatten_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Wrap a command so that Typer sees each field of a dataclass parameter as an option."""
    parameters = inspect.signature(command).parameters.values()
    groups = {
        each.name: (each.annotation, inspect.signature(each.annotation).parameters)
        for each in parameters
        if is_dataclass(each.annotation) and isinstance(each.annotation, type)
    }

    @wraps(command)
    def flat(**flags: Any) -> None:
        for name, (group, members) in groups.items():
            flags[name] = group(**{member: flags.pop(member) for member in members})
        command(**flags)

    options = [
        option.replace(kind=option.KEYWORD_ONLY)
        for each in parameters
        for option in (groups[each.name][1].values() if each.name in groups else [each])
    ]
    flat.__signature__ = inspect.Signature(options)  # type: ignore[attr-defined]
    flat.__annotations__ = {option.name: option.annotation for option in options}
    return flat
