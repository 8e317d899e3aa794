"""Hold the Pydantic model that serves as a task, and read its type hints."""

from dataclasses import dataclass, field
from typing import Any, Self, get_args

from pydantic import BaseModel


@dataclass(frozen=True)
class HeldModel:
    """This keeps a model beside a task, without changing what the task equals."""

    model: type[BaseModel] | None = field(default=None, compare=False)

    def __deepcopy__(self, _: object) -> Self:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        """Leave out a class that no other process could import, such as one within a function."""
        name = f"{self.model.__module__}.{self.model.__qualname__}" if self.model else ""
        return HeldModel, (None if "<" in name else self.model,)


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
