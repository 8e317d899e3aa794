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
from spanwise.core.user_code import import_from_file

_SCALARS: dict[Any, dict[str, Any]] = {
    Mention: {"kind": "mention"},
    str: {"kind": "text"},
    float: {"kind": "number"},
    int: {"kind": "number", "integer": True},
    date: {"kind": "mention", "value": "date"},
    Decimal: {"kind": "mention", "value": "number"},
    bool: {"kind": "label", "labels": ["yes", "no"]},
}
_SETTINGS = ("vocabulary", "min_score", "type", "value", "unit", "date_order", "locale")
_TASK_SETTINGS = ("many", "at_least_one", "unordered")


def import_model(path: Path, name: str) -> type[BaseModel]:
    """Return the Pydantic model that `FILE.py:CLASS` names."""
    model = import_from_file(path, name)
    if not (isinstance(model, type) and issubclass(model, BaseModel)):
        raise UsageError(f"{path}: {name} is no Pydantic model; name a subclass of BaseModel")
    return model


def model_to_task(model: type[BaseModel]) -> Task:
    if not model.__doc__:
        raise UsageError(f"give {model.__name__} a docstring: it is the task's instruction")
    declared: dict[str, Any] = {"name": model.__name__, "instruction": cleandoc(model.__doc__)}
    declared |= _pick(model.model_config.get("json_schema_extra"), _TASK_SETTINGS)
    try:
        declared |= {"fields": _convert_fields((model,))}
        return Task.model_validate(declared).with_pydantic_model(model)
    except ValidationError as error:
        raise UsageError(f"{model.__name__}: {explain_error(error)}") from None


def _convert_fields(models: tuple[type[BaseModel], ...]) -> dict[str, Any]:
    fields = models[-1].model_fields
    return {name: _convert_field(name, info, models) for name, info in fields.items()}


def _convert_field(
    name: str, info: FieldInfo, models: tuple[type[BaseModel], ...]
) -> dict[str, Any]:
    field: dict[str, Any] = {"description": info.description or ""}
    field["optional"] = not info.is_required()
    hint: Any = info.annotation
    if get_origin(hint) in (Union, UnionType):
        others = [option for option in get_args(hint) if option is not NoneType]
        if len(others) == 1:
            hint = _strip_annotations(others[0])
            field["optional"] = True
    if get_origin(hint) is list:
        hint = _strip_annotations(get_args(hint)[0])
        field["list"] = True

    if hint in (int, float):
        for constraint in info.metadata:
            for key, bound in (("min", "ge"), ("max", "le")):
                if (limit := getattr(constraint, bound, None)) is not None:
                    field[key] = limit
    if hint in _SCALARS:
        return field | _SCALARS[hint] | _read_mention_settings(hint, info)
    if (labels := _list_choices(hint)) and all(isinstance(label, str) for label in labels):
        return field | {"kind": "label", "labels": labels}
    if isinstance(hint, type) and issubclass(hint, BaseModel) and hint not in models:
        return field | {"kind": "group", "fields": _convert_fields((*models, hint))}
    raise UsageError(
        f"{models[-1].__name__}.{name}: cannot extract {hint!r}. Use Mention, str, int, float, "
        "bool, date, Decimal, a Literal or Enum of strings, another model, or a list or optional "
        "of those"
    )


def _read_mention_settings(hint: Any, info: FieldInfo) -> dict[str, Any]:
    """Return the keys of a task file that a mention states in its `json_schema_extra`."""
    if _SCALARS[hint]["kind"] != "mention":
        return {}
    settings = _pick(info.json_schema_extra, _SETTINGS)
    if hint is Mention and not settings.keys() & {"vocabulary", "value"}:
        return {}
    return ({"value": "quantity"} if "unit" in settings else {}) | settings


def _pick(extra: object, keys: tuple[str, ...]) -> dict[str, Any]:
    return {key: extra[key] for key in keys if key in extra} if isinstance(extra, dict) else {}


def _strip_annotations(hint: Any) -> Any:
    """Strip a type of its constraints, which are checked on the finished record."""
    return get_args(hint)[0] if get_origin(hint) is Annotated else hint


def _list_choices(hint: Any) -> list[Any]:
    if isinstance(hint, type) and issubclass(hint, Enum):
        return [member.value for member in hint]
    return list(get_args(hint)) if get_origin(hint) is Literal else []
