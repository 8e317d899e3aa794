"""Fields declare the parts of a record. Groups nest them, so they form a tree."""

import os
from collections.abc import Callable, Collection, Iterable, Iterator
from pathlib import Path
from typing import Any, Literal, Self, get_args

import pydantic
from pydantic import ValidationInfo, field_validator, model_validator

from spanwise.core.errors import suggest
from spanwise.core.mention import Mention
from spanwise.core.record import Record, as_list
from spanwise.core.settings import Spec, SpecError

Kind = Literal["mention", "label", "number", "text", "group"]

_KEYS_OF_KIND = {
    "mention": ("occurrences", "type", "type_from", "vocabulary", "min_score", "value", "locale"),
    "label": ("labels",),
    "number": ("min", "max", "integer"),
    "group": ("fields",),
}
_NEEDS = {"unit": "quantity", "date_order": "date"}
"""Each of these keys needs that kind of `value`."""

VALUE_PARTS = ("value", "unit")
LINK_PARTS = ("id", "name", "link", "score")
"""A table holds these parts of a mention in columns such as `drug_id`."""


class Label(Spec):
    """A label is one allowed value of a label field."""

    description: str = ""
    aliases: tuple[str, ...] = ()
    """These other spellings are read as this label, in replies and in files."""
    symmetric: bool = False
    """If true, a record with this label means the same with its two arguments swapped."""
    allows: tuple[str, ...] | None = None
    """The record's groups may use only these labels, as an event type allows certain roles."""

    @model_validator(mode="before")
    @classmethod
    def _from_description(cls, data: Any) -> Any:
        return {"description": data or ""} if isinstance(data, str | None) else data


class Field(Spec):
    """A field is one part of a record: a mention, a label, a number, free text or a group."""

    kind: Kind
    description: str = ""
    is_list: bool = pydantic.Field(default=False, alias="list")
    min_items: pydantic.NonNegativeInt = 0
    optional: bool = False

    occurrences: Literal["next", "all"] = "next"
    type: str | None = None
    """The mention names a gold entity of this type. Entity matching looks it up by that."""
    type_from: str | None = None
    """The mention's entity type is the value of this label field of the same record."""
    vocabulary: tuple[str, ...] = ()
    """The mention is linked to the concepts in these files. The earlier file wins a shared name."""
    min_score: float | None = pydantic.Field(default=None, ge=0, le=1)
    """A name that is only near the mention needs this score. At 1, none is accepted."""
    value: Literal["number", "quantity", "date"] | None = None
    unit: str | None = None
    date_order: Literal["dmy", "mdy"] | None = None
    locale: str = "en"
    """Numbers and dates are written in this language, which also gives the preferred names."""

    labels: dict[str, Label] = pydantic.Field(default_factory=dict)

    min: float | None = None
    max: float | None = None
    integer: bool = False

    fields: dict[str, "Field"] = pydantic.Field(default_factory=dict)

    @model_validator(mode="before")
    @classmethod
    def _from_kind(cls, data: Any) -> Any:
        return {"kind": data} if isinstance(data, str) else data

    @field_validator("kind", mode="before")
    @classmethod
    def _known_kind(cls, kind: Any) -> Any:
        if kind not in get_args(Kind):
            raise ValueError(f"unknown kind '{kind}'; {suggest(str(kind), get_args(Kind))}")
        return kind

    @field_validator("vocabulary", mode="before")
    @classmethod
    def _from_one_file(cls, files: Any, info: ValidationInfo) -> Any:
        """Accept one path or several. In a task file, they start from that file's folder."""
        files = [files] if isinstance(files, str | os.PathLike) else files
        if not isinstance(files, list | tuple) or not all(
            isinstance(f, str | os.PathLike) for f in files
        ):
            raise ValueError("name a file, or a list of files")
        folder = (info.context or {}).get("folder", Path())
        return [str(folder / Path(each).expanduser()) for each in files]

    @field_validator("labels", mode="before")
    @classmethod
    def _from_list(cls, labels: Any) -> Any:
        if not isinstance(labels, list | tuple):
            return labels
        if not all(isinstance(label, str | int) for label in labels):
            raise ValueError("give a list of words, or `label: description` lines without dashes")
        return dict.fromkeys(labels)

    @model_validator(mode="after")
    def _check(self) -> Self:
        for kind, keys in _KEYS_OF_KIND.items():
            for key in self.model_fields_set.intersection(keys):
                if kind != self.kind:
                    raise SpecError(f"'{key}' belongs to kind {kind}, not {self.kind}", key)
        for key, kind in _NEEDS.items():
            if getattr(self, key) and self.value != kind:
                raise SpecError(f"'{key}' needs `kind: mention` and `value: {kind}`", key)
        if self.value and self.vocabulary:
            raise SpecError("a mention has either a value or a vocabulary; drop one", "value")
        if self.kind == "label" and not self.labels:
            raise ValueError("a label field needs labels: {kind: label, labels: [a, b]}")
        if len({label.casefold() for label in self.labels}) < len(self.labels):
            raise SpecError("two labels differ only in letter case; rename one", "labels")
        spellings = self.spellings
        for word, label in self.labels.items():
            if any(spellings[each.casefold()] != word for each in (word, *label.aliases)):
                raise SpecError("it shares a spelling with another label; drop one", "labels", word)
        if self.min is not None and self.max is not None and self.min > self.max:
            raise SpecError("min is above max", "min")
        if self.min_items and not self.is_list:
            raise SpecError("min_items needs `list: true`", "min_items")
        if self.kind == "group":
            check_siblings(self.fields, "fields")
        return self

    @property
    def spellings(self) -> dict[str, str]:
        """Map each label and alias, case-folded, to the label that it stands for."""
        return {
            spelling.casefold(): word
            for word, label in self.labels.items()
            for spelling in (word, *label.aliases)
        }

    @property
    def parts(self) -> tuple[str, ...]:
        """Name what a mention of this field gains after it is extracted."""
        if self.vocabulary:
            return LINK_PARTS
        if self.value:
            return VALUE_PARTS if self.value == "quantity" else ("value",)
        return ()

    @property
    def bounds(self) -> str:
        """Describe a number field's range in words. The result is empty if it has no bounds."""
        limits = (("at least", self.min), ("at most", self.max))
        return " and ".join(f"{word} {limit:g}" for word, limit in limits if limit is not None)


Fields = dict[str, Field]

ChangeMention = Callable[[str, Field, Mention, Record], Mention]
"""This takes a field's dotted path, the field, a mention, and the record or group that holds it."""


def check_siblings(fields: Fields, key: str) -> None:
    """Check the fields of one record or group. `key` is where the task file declares them."""
    if not fields:
        raise SpecError("declare at least one field, such as `name: mention`", key)
    labels = [name for name, field in fields.items() if field.kind == "label"]
    for name, field in fields.items():
        if not name or "." in name:
            raise SpecError("a field's name cannot be empty or hold a dot", key, name)
        if field.type_from is not None and field.type_from not in labels:
            raise SpecError("type_from must name a label field beside it", key, name, "type_from")
        if taken := fields.keys() & {f"{name}_{part}" for part in field.parts}:
            raise SpecError(f"tables need this name for '{name}'; rename it", key, min(taken))


def leaf_fields(fields: Fields, prefix: str = "") -> Iterator[tuple[str, Field]]:
    """Yield each field that is not a group, at any depth, with its dotted path."""
    for name, field in fields.items():
        if field.kind == "group":
            yield from leaf_fields(field.fields, f"{prefix}{name}.")
        else:
            yield prefix + name, field


def change_leaf_fields(
    fields: Fields, change: Callable[[str, Field], Field], prefix: str = ""
) -> Fields:
    """Return the fields with each that is not a group replaced by `change(path, field)`."""

    def within(path: str, group: Field) -> Field:
        inner = change_leaf_fields(group.fields, change, f"{path}.")
        return group.model_copy(update={"fields": inner})

    return {
        name: (within if field.kind == "group" else change)(prefix + name, field)
        for name, field in fields.items()
    }


def map_mentions_by_field(
    record: Record,
    fields: Fields,
    change: ChangeMention,
    prefix: str = "",
) -> Record:
    """Return a copy of the record in which `change` has replaced each mention."""

    def convert(name: str, value: Any) -> Any:
        if isinstance(value, list):
            return [convert(name, member) for member in value]
        if isinstance(value, dict):
            return map_mentions_by_field(value, fields[name].fields, change, f"{prefix}{name}.")
        is_mention = isinstance(value, Mention)
        return change(prefix + name, fields[name], value, record) if is_mention else value

    return {name: convert(name, v) if name in fields else v for name, v in record.items()}


def mentions_by_field(
    records: Iterable[Record], fields: Fields, prefix: str = ""
) -> Iterator[tuple[str, Field, Mention, Record]]:
    """Yield each mention as `map_mentions_by_field` would pass it on."""
    for record in records:
        for name, field in fields.items():
            members = as_list(record.get(name))
            if field.kind == "group":
                yield from mentions_by_field(members, field.fields, f"{prefix}{name}.")
            elif field.kind == "mention":
                yield from ((prefix + name, field, each, record) for each in members)


def controlling_field(fields: Fields) -> str | None:
    """Return the name of the label field whose value limits the groups' labels, if any does."""
    for name, field in fields.items():
        if not field.is_list and any(label.allows is not None for label in field.labels.values()):
            return name
    return None


def restrict_labels(field: Field, labels: Collection[str]) -> Field:
    """Return `field` with only these labels, at any depth.

    A label field that has none of them is about something else, and is left unchanged.
    """
    if field.kind == "group":
        inner = {name: restrict_labels(each, labels) for name, each in field.fields.items()}
        return field.model_copy(update={"fields": inner})
    kept = {name: label for name, label in field.labels.items() if name in labels}
    return field.model_copy(update={"labels": kept}) if kept or not labels else field


def fields_allowed_by(label: Label | None, fields: Fields) -> Fields:
    """Return `fields` with their groups restricted to the labels that `label` allows."""
    if label is None or label.allows is None:
        return fields
    allowed = label.allows
    return {
        name: restrict_labels(f, allowed) if f.kind == "group" else f for name, f in fields.items()
    }
