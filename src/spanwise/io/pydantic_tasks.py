"""Convert a Pydantic model to a task. Its docstring is the instruction, its types the fields."""

from datetime import date
from decimal import Decimal
from enum import Enum
from inspect import cleandoc
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic import BaseModel, ValidationError
from pydantic.fields import FieldInfo

from spanwise.core.errors import UsageError
from spanwise.core.mention import Mention
from spanwise.core.settings import explain_error
from spanwise.core.task import Task
from spanwise.core.user_code import import_object_from_file

_SCALARS: dict[Any, dict[str, Any]] = {
    Mention: {"kind": "mention"},
    str: {"kind": "text"},
    float: {"kind": "number"},
    int: {"kind": "number", "integer": True},
    date: {"kind": "mention", "value": "date"},
    Decimal: {"kind": "mention", "value": "number"},
    tuple[date, date]: {"kind": "mention", "value": "date"},
    tuple[Decimal, Decimal]: {"kind": "mention", "value": "number"},
    bool: {"kind": "label", "labels": ["yes", "no"]},
}
_SETTINGS = ("vocabulary", "min_score", "type", "value", "unit", "date_order", "locale")
_TASK_SETTINGS = ("many", "at_least_one", "unordered", "synonyms")


def import_pydantic_model(path: Path, name: str) -> type[BaseModel]:
    """Import a Pydantic model class from a user's Python file, given as `FILE.py:CLASS`."""
    model = import_object_from_file(path, name)
    if not (isinstance(model, type) and issubclass(model, BaseModel)):
        raise UsageError(f"{path}: {name} is no Pydantic model; name a subclass of BaseModel")
    return model


def pydantic_model_to_task(model: type[BaseModel]) -> Task:
    if not model.__doc__:
        raise UsageError(f"give {model.__name__} a docstring: it is the task's instruction")
    declared: dict[str, Any] = {"name": model.__name__, "instruction": cleandoc(model.__doc__)}
    declared |= _pick_json_schema_extras(
        model.model_config.get("json_schema_extra"), _TASK_SETTINGS
    )
    try:
        declared |= {"fields": _pydantic_to_task_fields((model,))}
        return Task.model_validate(declared).with_pydantic_model(model)
    except ValidationError as error:
        raise UsageError(f"{model.__name__}: {explain_error(error)}") from None


def _pydantic_to_task_fields(models: tuple[type[BaseModel], ...]) -> dict[str, Any]:
    fields = models[-1].model_fields
    return {name: _pydantic_to_task_field(name, info, models) for name, info in fields.items()}


def _pydantic_to_task_field(
    name: str, info: FieldInfo, models: tuple[type[BaseModel], ...]
) -> dict[str, Any]:
    field: dict[str, Any] = {"description": info.description or ""}
    field["optional"] = not info.is_required()
    hint: Any = info.annotation
    if get_origin(hint) in (Union, UnionType):
        others = [option for option in get_args(hint) if option is not NoneType]
        if len(others) == 1:
            hint = _unwrap_annotated_type(others[0])
            field["optional"] = True
    if get_origin(hint) is list:
        hint = _unwrap_annotated_type(get_args(hint)[0])
        field["list"] = True

    if hint in (int, float):
        for constraint in info.metadata:
            for key, bound in (("min", "ge"), ("max", "le")):
                if (limit := getattr(constraint, bound, None)) is not None:
                    field[key] = limit
    if hint in _SCALARS:
        return field | _SCALARS[hint] | _read_mention_field_settings(hint, info)
    if (labels := _list_enum_or_literal_values(hint)) and all(
        isinstance(label, str) for label in labels
    ):
        return field | {"kind": "label", "labels": labels}
    if isinstance(hint, type) and issubclass(hint, BaseModel) and hint not in models:
        return field | {"kind": "group", "fields": _pydantic_to_task_fields((*models, hint))}
    raise UsageError(
        f"{models[-1].__name__}.{name}: cannot extract {hint!r}. Use Mention, str, int, float, "
        "bool, date, Decimal, a pair of dates or Decimals, a Literal or Enum of strings, another "
        "model, or a list or optional of those"
    )


def _read_mention_field_settings(hint: Any, info: FieldInfo) -> dict[str, Any]:
    """Read settings such as `vocabulary` from a Pydantic mention field's `json_schema_extra`."""
    if _SCALARS[hint]["kind"] != "mention":
        return {}
    settings = _pick_json_schema_extras(info.json_schema_extra, _SETTINGS)
    if hint is Mention and not settings.keys() & {"vocabulary", "value"}:
        return {}
    return ({"value": "quantity"} if "unit" in settings else {}) | settings


def _pick_json_schema_extras(extra: object, keys: tuple[str, ...]) -> dict[str, Any]:
    return {key: extra[key] for key in keys if key in extra} if isinstance(extra, dict) else {}


def _unwrap_annotated_type(hint: Any) -> Any:
    """Return the `T` of `Annotated[T, ...]`. Its constraints are checked on the final record."""
    return get_args(hint)[0] if get_origin(hint) is Annotated else hint


def _list_enum_or_literal_values(hint: Any) -> list[Any]:
    if isinstance(hint, type) and issubclass(hint, Enum):
        return [member.value for member in hint]
    return list(get_args(hint)) if get_origin(hint) is Literal else []
