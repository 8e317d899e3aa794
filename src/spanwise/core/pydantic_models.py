"""Hold the Pydantic model that serves as a task, read its type hints, and fit records to them."""

from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal
from types import NoneType
from typing import Any, Self, TypeVar, get_args

from pydantic import BaseModel

from spanwise.core.mention import Mention
from spanwise.core.record import Record

ModelT = TypeVar("ModelT", bound=BaseModel)

_RANGES = (tuple[date, date], tuple[Decimal, Decimal])
_VALUES = (date, Decimal, *_RANGES)


@dataclass(frozen=True)
class PydanticModelRef:
    """A reference to the Pydantic model that defined a task, which equality checks ignore."""

    model: type[BaseModel] | None = field(default=None, compare=False)

    def __deepcopy__(self, _: object) -> Self:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle without the Pydantic class if it cannot be imported, as a local one cannot."""
        name = f"{self.model.__module__}.{self.model.__qualname__}" if self.model else ""
        return PydanticModelRef, (None if "<" in name else self.model,)


def _unwrap_type_hint(hint: Any) -> Any:
    """Return the innermost type of a type hint, unwrapping `list`, `Optional` and `Annotated`."""
    while hint not in _RANGES and (arguments := [a for a in get_args(hint) if a is not NoneType]):
        hint = arguments[0]
    return hint


def find_pydantic_field_type(model: type[BaseModel], path: str) -> Any:
    """Return the innermost type of a Pydantic model's nested field, given its dotted path."""
    hint: Any = model
    for name in path.split("."):
        hint = _unwrap_type_hint(hint.model_fields[name].annotation)
    return hint


def record_to_pydantic_model(shape: type[ModelT], record: Record) -> ModelT:
    """Convert a record to an instance of a Pydantic model.

    Labels and dates are held as text, so even a strict model is made to accept that.
    """
    return shape.model_validate(_coerce_to_type_hint(shape, record), strict=False, by_name=True)


def _coerce_to_type_hint(hint: Any, value: Any) -> Any:
    """Prepare an extracted value for validation against a Pydantic type hint.

    A mention that is typed as a date, a decimal or a pair of them gives its parsed value. An absent
    required field becomes None, since Pydantic requires a value even for `x: T | None`.
    """
    if isinstance(value, list):
        return [_coerce_to_type_hint(hint, member) for member in value]
    hint = _unwrap_type_hint(hint)
    if isinstance(value, Mention) and hint in _VALUES:
        ends = value.ends
        if not ends or any(isinstance(end, str) and len(end) != len("2019-06-05") for end in ends):
            return None
        return ends if hint in _RANGES else ends[0] if ends[0] == ends[1] else None
    if not isinstance(value, dict):
        return value
    return {
        name: _coerce_to_type_hint(info.annotation, value.get(name))
        for name, info in hint.model_fields.items()
        if name in value or info.is_required()
    }


def has_constraints(model: type[BaseModel]) -> bool:
    """Tell whether a Pydantic model may refuse a record that fits the task made from it."""
    decorators = model.__pydantic_decorators__
    if decorators.field_validators or decorators.model_validators or model.__pydantic_post_init__:
        return True
    for declared in model.model_fields.values():
        hint = _unwrap_type_hint(declared.annotation)
        is_group = isinstance(hint, type) and issubclass(hint, BaseModel) and hint is not Mention
        is_annotated = declared.metadata or "Annotated" in repr(declared.annotation)
        if is_annotated or hint in _VALUES or (is_group and has_constraints(hint)):
            return True
    return any(key.startswith("str_") for key in model.model_config)
