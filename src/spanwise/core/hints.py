"""Read the type hints of a Pydantic model that serves as a task."""

from typing import Any, get_args

from pydantic import BaseModel


def innermost_type(hint: Any) -> Any:
    """Return the type within any list, optional or annotation."""
    while arguments := [inner for inner in get_args(hint) if inner is not type(None)]:
        hint = arguments[0]
    return hint


def type_at(model: type[BaseModel], path: str) -> Any:
    """Return the innermost type of the field at a dotted path."""
    hint: Any = model
    for name in path.split("."):
        hint = innermost_type(hint.model_fields[name].annotation)
    return hint
