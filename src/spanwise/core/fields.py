"""The fields of a record, and ways to walk and narrow a tree of them."""

from collections.abc import Collection, Iterator
from typing import Any, Literal, Self, get_args

import pydantic
from pydantic import field_validator, model_validator

from spanwise.core.errors import suggest
from spanwise.core.spec import Misfit, Spec

Kind = Literal["mention", "label", "number", "text", "group"]

_KEYS_OF_KIND = {
    "mention": ("occurrences", "type", "type_from"),
    "label": ("labels",),
    "number": ("min", "max", "integer"),
    "group": ("fields",),
}


class Label(Spec):
    """One allowed value of a label field."""

    description: str = ""
    aliases: tuple[str, ...] = ()
    """Other spellings, which read as this label in replies and in files."""
    symmetric: bool = False
    """The record's two arguments may swap places."""
    allows: tuple[str, ...] | None = None
    """The labels that the groups beside this field may use, such as an event type's roles."""

    @model_validator(mode="before")
    @classmethod
    def _from_description(cls, data: Any) -> Any:
        return {"description": data or ""} if isinstance(data, str | None) else data


class Field(Spec):
    """One part of a record."""

    kind: Kind
    description: str = ""
    is_list: bool = pydantic.Field(default=False, alias="list")
    min_items: pydantic.NonNegativeInt = 0
    optional: bool = False

    occurrences: Literal["next", "all"] = "next"
    type: str | None = None
    """The type of gold entity that the mention names, for entity matching."""
    type_from: str | None = None
    """The label field beside this one that holds that type."""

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
                    raise Misfit(f"'{key}' belongs to kind {kind}, not {self.kind}", key)
        if self.kind == "label" and not self.labels:
            raise ValueError("a label field needs labels: {kind: label, labels: [a, b]}")
        if len({label.casefold() for label in self.labels}) < len(self.labels):
            raise Misfit("two labels differ only in letter case; rename one", "labels")
        spellings = self.spellings
        for word, label in self.labels.items():
            if any(spellings[each.casefold()] != word for each in (word, *label.aliases)):
                raise Misfit("it shares a spelling with another label; drop one", "labels", word)
        if self.min is not None and self.max is not None and self.min > self.max:
            raise Misfit("min is above max", "min")
        if self.min_items and not self.is_list:
            raise Misfit("min_items needs `list: true`", "min_items")
        if self.kind == "group":
            check_siblings(self.fields, "fields")
        return self

    @property
    def spellings(self) -> dict[str, str]:
        """Each label and alias, case-folded, with the label that it stands for."""
        return {
            spelling.casefold(): word
            for word, label in self.labels.items()
            for spelling in (word, *label.aliases)
        }

    @property
    def bounds(self) -> str:
        """A number's range in words, or nothing."""
        limits = (("at least", self.min), ("at most", self.max))
        return " and ".join(f"{word} {limit:g}" for word, limit in limits if limit is not None)


Fields = dict[str, Field]


def check_siblings(fields: Fields, key: str) -> None:
    """Check the fields that one record or group declares under `key`."""
    if not fields:
        raise Misfit("declare at least one field, such as `name: mention`", key)
    labels = [name for name, field in fields.items() if field.kind == "label"]
    for name, field in fields.items():
        if not name or "." in name:
            raise Misfit("a field's name cannot be empty or hold a dot", key, name)
        if field.type_from is not None and field.type_from not in labels:
            raise Misfit("type_from must name a label field beside it", key, name, "type_from")


def leaves(fields: Fields, prefix: str = "") -> Iterator[tuple[str, Field]]:
    """Each field that is not a group, with its dotted path."""
    for name, field in fields.items():
        if field.kind == "group":
            yield from leaves(field.fields, f"{prefix}{name}.")
        else:
            yield prefix + name, field


def governor(fields: Fields) -> str | None:
    """The label field, if any, whose value decides which labels the groups may use."""
    for name, field in fields.items():
        for label in () if field.is_list else field.labels.values():
            if label.allows is not None:
                return name
    return None


def only(field: Field, labels: Collection[str]) -> Field:
    """`field` with no labels but these, at any depth. One that has none of them is unchanged."""
    if field.kind == "group":
        inner = {name: only(each, labels) for name, each in field.fields.items()}
        return field.model_copy(update={"fields": inner})
    kept = {name: label for name, label in field.labels.items() if name in labels}
    return field.model_copy(update={"labels": kept}) if kept or not labels else field


def under(label: Label | None, fields: Fields) -> Fields:
    """`fields` as they may be filled once the governing field has this label."""
    if label is None or label.allows is None:
        return fields
    allowed = label.allows
    return {name: only(f, allowed) if f.kind == "group" else f for name, f in fields.items()}
