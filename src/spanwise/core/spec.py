"""The base of everything that users declare, and plain words for what is wrong with it."""

from collections.abc import Iterator
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from spanwise.core.errors import suggest

Place = tuple[str | int, ...]
"""The keys and indexes that lead to a value in nested data."""


class Misfit(ValueError):
    """Raised by a validator about a value that lies at `place` within its model."""

    def __init__(self, message: str, *place: str | int) -> None:
        super().__init__(message)
        self.place: Place = place


class Spec(BaseModel):
    """Frozen settings that refuse a key they do not know."""

    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, data: Any) -> Any:
        if isinstance(data, dict):
            known = [field.alias or name for name, field in cls.model_fields.items()]
            for key in data:
                if key not in known:
                    raise Misfit(f"unknown key '{key}'; {suggest(str(key), known)}", key)
        return data


def misfits(error: ValidationError) -> Iterator[tuple[Place, str]]:
    """Each of pydantic's complaints as a place and a sentence."""
    for detail in error.errors():
        place, cause = detail["loc"], detail.get("ctx", {}).get("error")
        if isinstance(cause, ValueError):
            yield place + getattr(cause, "place", ()), str(cause)
        elif detail["type"] == "missing":
            yield place[:-1], f"'{place[-1]}' is missing; add it"
        elif detail["type"] in ("model_type", "dict_type"):
            yield place, "expected keys with values"
        elif detail["type"] in ("tuple_type", "list_type"):
            yield place, "expected a list"
        else:
            wanted = detail["msg"].replace("Input should be", "expected")
            yield place, f"{wanted}, not {detail['input']!r:.60}"


def describe(place: Place, message: str) -> str:
    path = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in place)
    return f"{path.lstrip('.')}: {message}" if path else message


def explain(error: ValidationError) -> str:
    """The first complaint, on one line."""
    return describe(*next(misfits(error)))
