"""Hold the Pydantic model that serves as a task, read its type hints, and fit records to them."""

from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal
from typing import Any, Self, TypeVar, get_args

from pydantic import BaseModel

from spanwise.core.mention import Mention
from spanwise.core.record import Record

ModelT = TypeVar("ModelT", bound=BaseModel)


@dataclass(frozen=True)
class PydanticModelRef:
    """The Pydantic model that a task was made from, held so that it affects no comparison."""

    model: type[BaseModel] | None = field(default=None, compare=False)

    def __deepcopy__(self, _: object) -> Self:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        """Leave out a class that no other process could import, such as one within a function."""
        name = f"{self.model.__module__}.{self.model.__qualname__}" if self.model else ""
        return PydanticModelRef, (None if "<" in name else self.model,)


def _unwrap_type(hint: Any) -> Any:
    """Return the type within any list, optional or annotation."""
    while arguments := [inner for inner in get_args(hint) if inner is not type(None)]:
        hint = arguments[0]
    return hint


def find_field_type(model: type[BaseModel], path: str) -> Any:
    """Return the innermost type of the field at a dotted path."""
    hint: Any = model
    for name in path.split("."):
        hint = _unwrap_type(hint.model_fields[name].annotation)
    return hint


def record_as(shape: type[ModelT], record: Record) -> ModelT:
    """Convert a record to an instance of a Pydantic model.

    Labels and dates are held as text, so even a strict model is made to accept that.
    """
    return shape.model_validate(_fit_to_hint(shape, record), strict=False, by_name=True)


def _fit_to_hint(hint: Any, value: Any) -> Any:
    """Give a date or a decimal its mention's value, and each absent field None.

    Pydantic requires a value even for `x: T | None`.
    """
    if isinstance(value, list):
        return [_fit_to_hint(hint, member) for member in value]
    hint = _unwrap_type(hint)
    if isinstance(value, Mention) and hint is date:
        return value.value if len(str(value.value)) == len("2019-06-05") else None
    if isinstance(value, Mention) and hint is Decimal:
        return value.value
    if not isinstance(value, dict):
        return value
    return {
        name: _fit_to_hint(info.annotation, value.get(name))
        for name, info in hint.model_fields.items()
        if name in value or info.is_required()
    }


def has_constraints(model: type[BaseModel]) -> bool:
    """Tell whether a Pydantic model may refuse a record that fits the task made from it."""
    decorators = model.__pydantic_decorators__
    if decorators.field_validators or decorators.model_validators or model.__pydantic_post_init__:
        return True
    for declared in model.model_fields.values():
        hint = _unwrap_type(declared.annotation)
        is_group = isinstance(hint, type) and issubclass(hint, BaseModel) and hint is not Mention
        is_annotated = declared.metadata or "Annotated" in repr(declared.annotation)
        if is_annotated or hint in (date, Decimal) or (is_group and has_constraints(hint)):
            return True
    return any(key.startswith("str_") for key in model.model_config)
