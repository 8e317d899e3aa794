"""Typed settings that refuse unknown keys. Each field gives a flag, a key and their help."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from types import UnionType
from typing import Annotated, Any, ClassVar, Self, TypeVar, Union, get_args, get_origin

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    ValidationError,
    ValidationInfo,
    model_validator,
)
from pydantic.fields import FieldInfo

from spanwise.core.errors import suggest_spelling

KeyPath = tuple[str | int, ...]
"""A key path lists the keys and indexes that lead to a value in nested data."""


class SpecError(ValueError):
    """A validation error in a task or settings, with the path of keys to the faulty value."""

    def __init__(self, message: str, *key_path: str | int) -> None:
        super().__init__(message)
        self.key_path: KeyPath = key_path


class StrictModel(BaseModel):
    """A frozen Pydantic model that refuses unknown keys, and suggests the nearest known one."""

    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, data: Any) -> Any:
        if isinstance(data, dict):
            known = [_find_key(name, field) for name, field in cls.model_fields.items()]
            by_name = cls.model_fields if cls.model_config.get("populate_by_name") else ()
            for key in data:
                if key not in known and key not in by_name:
                    raise SpecError(
                        f"unknown key '{key}'; {suggest_spelling(str(key), known)}", key
                    )
        return data


def _find_key(name: str, field: FieldInfo) -> str:
    return field.validation_alias if isinstance(field.validation_alias, str) else name


def list_validation_problems(error: ValidationError) -> Iterator[tuple[KeyPath, str]]:
    """Yield each error of a Pydantic `ValidationError` as a key path and a plain message."""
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


def format_error_with_key_path(key_path: KeyPath, message: str) -> str:
    path = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in key_path)
    return f"{path.lstrip('.')}: {message}" if path else message


def explain_error(error: ValidationError) -> str:
    """Describe the first error of a Pydantic `ValidationError` on one line."""
    return format_error_with_key_path(*next(list_validation_problems(error)))


PathLike = str | os.PathLike[str]
SettingsT = TypeVar("SettingsT", bound="Settings")


@dataclass(frozen=True)
class Flag:
    """How a setting looks on the command line, as in `Annotated[int, Flag("SECONDS")]`."""

    metavar: str | None = None
    """What the help calls the value. The default follows from the setting's type."""
    alias: str | None = None
    exists: bool = True
    """If false, the setting can be given only in a file or in Python."""
    is_ignorable: bool = False
    """If true, an extractor that lacks this setting ignores it, and does not refuse it."""

    @classmethod
    def of(cls, field: FieldInfo) -> Self:
        return next((note for note in field.metadata if isinstance(note, cls)), cls())


NO_FLAG = Flag(exists=False)


class Settings(StrictModel):
    """A base class for settings, where each field is both a config key and a command-line flag.

    A field's docstring is its help text.
    """

    model_config = ConfigDict(
        use_attribute_docstrings=True,
        populate_by_name=True,
        validate_default=True,
        defer_build=True,  # Most groups are imported only for their help.
    )

    heading: ClassVar[str] = "Other options"
    """The title under which the help and the manual list the settings that this class adds."""
    section: ClassVar[str | None] = None
    """The key under which a configuration file holds these settings. None is its top level."""

    @model_validator(mode="before")
    @classmethod
    def _accept_one_for_a_list(cls, values: Any) -> Any:
        if not isinstance(values, dict):
            return values
        lists = {
            key for key, field in cls.fields_by_key().items() if is_list_hint(field.annotation)
        }
        return {
            key: [value] if key in lists and isinstance(value, str | os.PathLike) else value
            for key, value in values.items()
        }

    @classmethod
    def fields_by_key(cls) -> dict[str, FieldInfo]:
        return {_find_key(name, field): field for name, field in cls.model_fields.items()}

    @classmethod
    def pick(cls, values: Mapping[str, Any]) -> dict[str, Any]:
        """Filter a mapping down to the keys that this settings class declares."""
        return {key: values[key] for key in cls.fields_by_key() if key in values}

    def values_by_key(self) -> dict[str, Any]:
        fields = type(self).model_fields
        return {_find_key(name, field): getattr(self, name) for name, field in fields.items()}

    def has_default(self, key: str) -> bool:
        """Tell whether a setting has the value that it would get if it were left out."""
        others = self.values_by_key()
        value = others.pop(key)
        default = self.model_validate(others).values_by_key()[key]
        return type(value) is type(default) and bool(value == default)

    def find_changes(self) -> dict[str, Any]:
        """Return the settings that differ from their defaults."""
        return {
            key: value for key, value in self.values_by_key().items() if not self.has_default(key)
        }


def strip_hint(hint: Any) -> Any:
    """Return the type within any `Annotated`, or the first type of a union such as `int | None`."""
    while get_origin(hint) in (Annotated, Union, UnionType):
        hint = get_args(hint)[0]
    return hint


def _split_at_commas(names: Any) -> list[str]:
    joined = names if isinstance(names, str) else ",".join(map(str, names or ()))
    return list(dict.fromkeys(name.strip() for name in joined.split(",") if name.strip()))


COMMA_SEPARATED = BeforeValidator(_split_at_commas)
"""Lets a list of names be written as `a,b`."""


def is_list_hint(hint: Any) -> bool:
    return ... in get_args(strip_hint(hint))


def setting_key_to_cli_flag(key: str) -> str:
    return "--" + key.replace("_", "-")


def find_config_file_folder(info: ValidationInfo) -> Path:
    """Return the folder of the config or task file being parsed, for resolving relative paths."""
    return Path((info.context or {}).get("folder", ""))


def _resolve_config_relative_path(source: Any, info: ValidationInfo) -> Any:
    if isinstance(source, str | os.PathLike):
        return join_path(find_config_file_folder(info), source)
    if isinstance(source, list) and any(isinstance(member, str) for member in source):
        raise ValueError("name one file, one folder or one pattern")
    return source


FilePath = Annotated[Path, AfterValidator(_resolve_config_relative_path)]
"""The type of a setting that names a file or a folder."""
DocumentSource = Annotated[Any, AfterValidator(_resolve_config_relative_path), Flag("FILE")]
"""The type of a setting that takes documents: a path or, in Python, a list or a DataFrame."""


def is_existing_folder(name: str, base: Path = Path()) -> bool:
    """Tell whether a string names an existing folder. Unlike `Path.is_dir`, it never raises."""
    return bool(name) and os.path.isdir(join_path(base, name))  # noqa: PTH112


def join_path(folder: Path, path: PathLike) -> Path:
    """Join a path to a folder, expanding `~`. An unknown `~user` is left alone, with no error."""
    return folder / os.path.expanduser(path)  # noqa: PTH111
