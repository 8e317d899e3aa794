"""`Spec` is the base of the settings that users declare, and explains what is wrong with them."""

from collections.abc import Iterator
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from spanwise.core.errors import suggest

KeyPath = tuple[str | int, ...]
"""A key path lists the keys and indexes that lead to a value in nested data."""


class SpecError(ValueError):
    """A validator raises this about the value that lies at `key_path` within its model."""

    def __init__(self, message: str, *key_path: str | int) -> None:
        super().__init__(message)
        self.key_path: KeyPath = key_path


class Spec(BaseModel):
    """A frozen Pydantic model that refuses unknown keys, and suggests the nearest known one."""

    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, data: Any) -> Any:
        if isinstance(data, dict):
            known = [field.alias or name for name, field in cls.model_fields.items()]
            by_name = cls.model_fields if cls.model_config.get("populate_by_name") else ()
            for key in data:
                if key not in known and key not in by_name:
                    raise SpecError(f"unknown key '{key}'; {suggest(str(key), known)}", key)
        return data


def list_problems(error: ValidationError) -> Iterator[tuple[KeyPath, str]]:
    """Yield each problem that Pydantic found, as a key path and a plain message."""
    for detail in error.errors():
        key_path = detail["loc"]
        cause = detail.get("ctx", {}).get("error")
        if isinstance(cause, ValueError):
            yield key_path + getattr(cause, "key_path", ()), str(cause)
        elif detail["type"] == "missing":
            yield key_path[:-1], f"'{key_path[-1]}' is missing; add it"
        elif detail["type"] in ("model_type", "dict_type"):
            yield key_path, "expected keys with values"
        elif detail["type"] in ("tuple_type", "list_type"):
            yield key_path, "expected a list"
        else:
            wanted = detail["msg"].replace("Input should be", "expected")
            yield key_path, f"{wanted}, not {detail['input']!r:.60}"


def describe_problem(key_path: KeyPath, message: str) -> str:
    path = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in key_path)
    return f"{path.lstrip('.')}: {message}" if path else message


def explain_error(error: ValidationError) -> str:
    """Describe the first problem that Pydantic found, on one line."""
    return describe_problem(*next(list_problems(error)))
