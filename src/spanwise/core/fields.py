"""The fields that declare the parts of a record, and functions that walk their tree of groups."""

import os
from collections.abc import Callable, Collection, Iterable, Iterator
from typing import Any, Literal, Self, get_args

import pydantic
from pydantic import ValidationInfo, field_validator, model_validator

from spanwise.core.errors import suggest_spelling
from spanwise.core.mention import Mention
from spanwise.core.record import Record, as_list
from spanwise.core.settings import SpecError, StrictModel, find_config_file_folder, join_path

FieldKind = Literal["mention", "label", "number", "text", "group"]

_KEYS_OF_KIND = {
    "mention": ("occurrences", "type", "type_from", "vocabulary", "min_score", "value", "locale"),
    "label": ("labels",),
    "number": ("min", "max", "integer"),
    "group": ("fields",),
}
_VALUE_NEEDED_BY_KEY = {"unit": "quantity", "date_order": "date"}
"""The keys of a mention field that apply only with a certain `value`."""

RANGE_PARTS = ("low", "high")
VALUE_PARTS = ("value", *RANGE_PARTS, "unit")
"""The suffixes of the table columns, such as `dose_unit`, that hold a mention's parsed value."""
LINK_PARTS = ("id", "name", "link", "score")
"""The suffixes of the table columns, such as `drug_id`, that hold a mention's concept link."""


class Label(StrictModel):
    """One allowed value (class) of a label field. A plain string stands for its `description`."""

    description: str = ""
    """What the label means. The prompt shows it beside the label."""
    aliases: tuple[str, ...] = ()
    """Other spellings that are read as this label, in replies and in gold."""
    symmetric: bool = False
    """`true` lets the two arguments of a record with this label swap without changing its meaning.

    The record must have exactly two single mentions or groups.
    """
    allows: tuple[str, ...] | None = None
    """The labels that the record's groups may use with this one, as each type of event has its own
    roles. Without it, they may use any.
    """

    @model_validator(mode="before")
    @classmethod
    def _from_description(cls, data: Any) -> Any:
        return {"description": data or ""} if isinstance(data, str | None) else data


class Field(StrictModel):
    """The schema of one field of an extracted record: a mention, label, number, text or group.

    `name: mention` is short for `name: {kind: mention}`.
    """

    kind: FieldKind
    """What the field holds: words of the text with their offsets (`mention`), one value from a
    fixed set (`label`), a `number`, free `text`, or nested fields (`group`). A number or free text
    need not be in the document.
    """
    description: str = ""
    """What the field should hold, in words that the prompt shows to the model."""
    is_list: bool = pydantic.Field(default=False, alias="list")
    """`true` lets the field hold a list of values. Scoring compares lists as sets."""
    min_items: pydantic.NonNegativeInt = 0
    """The fewest members that a list must have. It needs `list: true`."""
    optional: bool = False
    """`true` lets a record leave the field out."""

    occurrences: Literal["next", "all"] = "next"
    """For a mention: `next` gives each mention that the model lists one place in the text, and
    `all` marks a listed name wherever it occurs, longest names first and without overlaps. `all`
    can be used only if the record has no other mention.
    """
    type: str | None = None
    """For a mention: the type of gold entity or concept that it refers to, under which entity
    matching and linking look it up. Without it or `type_from`, linking takes the field's name for
    the type, provided that the vocabulary uses such types.
    """
    type_from: str | None = None
    """For a mention: the name of a label field of the same record that holds its entity type.

    It is used instead of `type`.
    """
    vocabulary: tuple[str, ...] = ()
    """For a mention: the file or files of concepts whose ids it gets after any extractor, which may
    be gzipped and have four million concepts in all, and whose format is told from their content.
    Paths start from the task file's folder, the earlier file wins if concepts share a name, and
    `--vocabulary FIELD=FILE` replaces the files.
    """
    min_score: float | None = pydantic.Field(default=None, ge=0, le=1)
    """For a mention with a vocabulary: the probability that a link by a near name needs, which is
    0.8 unless you give one. A lower one holds for every link, and `1` accepts no near name.
    """
    value: Literal["number", "quantity", "money", "date"] | None = None
    """For a mention without a vocabulary: parse its words as a `number` (with any currency or
    percent sign as its unit), a `quantity` with a unit, `money` with its currency, or a `date` in
    ISO 8601, as precise as it was written. This works with any extractor and on gold, changes no
    prompt, and guesses nothing, so a bound or further words leave the mention without a value.
    """
    unit: str | None = None
    """With `value: quantity`: the unit to which values are converted, which may be any of Pint's,
    or `IU` or `mEq`, while a mention may use that one or any everyday unit of science and medicine.
    Without it, each mention keeps its own unit; if you change it, `spanwise link` converts the
    stored values.
    """
    date_order: Literal["dmy", "mdy"] | None = None
    """With `value: date`: whether the day (`dmy`) or the month (`mdy`) comes first.

    `04/05/2020` gets no value without it, and neither does a date that contradicts it.
    """
    locale: str = "en"
    """For a mention: the language of its numbers and dates, such as `de` or `pt_BR`; in `en`,
    `1,200` is twelve hundred. In a vocabulary of several languages, all are searched, and the
    locale chooses the preferred name.
    """

    labels: dict[str, Label] = pydantic.Field(default_factory=dict)
    """For a label: the allowed values, as a list or as a map from each label to its description.

    In place of a description, a label may have `{description, aliases, symmetric, allows}`.
    """

    min: float | None = None
    """For a number: the lowest value that is accepted."""
    max: float | None = None
    """For a number: the highest value that is accepted."""
    integer: bool = False
    """For a number: `true` accepts only whole numbers."""

    fields: dict[str, "Field"] = pydantic.Field(default_factory=dict)
    """For a group: the nested fields, declared as those of the task are.

    The members of a list of groups, such as an event's arguments, are rejected one by one.
    """

    @model_validator(mode="before")
    @classmethod
    def _from_kind(cls, data: Any) -> Any:
        return {"kind": data} if isinstance(data, str) else data

    @field_validator("kind", mode="before")
    @classmethod
    def _known_kind(cls, kind: Any) -> Any:
        if kind not in get_args(FieldKind):
            raise ValueError(
                f"unknown kind '{kind}'; {suggest_spelling(str(kind), get_args(FieldKind))}"
            )
        return kind

    @field_validator("vocabulary", mode="before")
    @classmethod
    def _from_one_file(cls, files: Any, info: ValidationInfo) -> Any:
        """Resolve one or several vocabulary paths, relative to the task file's folder."""
        files = files if isinstance(files, list | tuple) else [files]
        if not all(isinstance(file, str | os.PathLike) for file in files):
            raise ValueError("name a file, or a list of files")
        return [str(join_path(find_config_file_folder(info), file)) for file in files]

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
        for key, kind in _VALUE_NEEDED_BY_KEY.items():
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
            if any(spellings[spelling.casefold()] != word for spelling in (word, *label.aliases)):
                raise SpecError("it shares a spelling with another label; drop one", "labels", word)
        if self.min is not None and self.max is not None and self.min > self.max:
            raise SpecError("min is above max", "min")
        if self.min_items and not self.is_list:
            raise SpecError("min_items needs `list: true`", "min_items")
        if self.kind == "group":
            validate_field_declarations(self.fields, "fields")
        return self

    @property
    def spellings(self) -> dict[str, str]:
        """Map each of a field's labels and aliases, case-folded, to its canonical label."""
        return {
            spelling.casefold(): word
            for word, label in self.labels.items()
            for spelling in (word, *label.aliases)
        }

    @property
    def parts(self) -> tuple[str, ...]:
        """List the suffixes of the table columns that entity linking or value parsing adds."""
        if self.vocabulary:
            return LINK_PARTS
        if self.value:
            return VALUE_PARTS if self.value in ("quantity", "money") else ("value",)
        return ()

    @property
    def bounds(self) -> str:
        """Describe a number field's range in words. The result is empty if it has no bounds."""
        limits = (("at least", self.min), ("at most", self.max))
        return " and ".join(f"{word} {limit:g}" for word, limit in limits if limit is not None)


Fields = dict[str, Field]

MentionChange = Callable[[str, Field, Mention, Record], Mention]
"""A function of a field's dotted path, the field, a mention, and its record or group."""


def validate_field_declarations(fields: Fields, key: str) -> None:
    """Check the declared fields of a record or group for bad names, clashes and `type_from`.

    `key` is the key under which the task file declares the fields.
    """
    if not fields:
        raise SpecError("declare at least one field, such as `name: mention`", key)
    labels = [name for name, field in fields.items() if field.kind == "label"]
    for name, field in fields.items():
        if not name or "." in name:
            raise SpecError("a field's name cannot be empty or hold a dot", key, name)
        if field.type_from is not None and field.type_from not in labels:
            raise SpecError("type_from must name a label field beside it", key, name, "type_from")
        if taken := fields.keys() & {f"{name}_{part}" for part in {*field.parts} - {*RANGE_PARTS}}:
            raise SpecError(f"tables need this name for '{name}'; rename it", key, min(taken))


def leaf_fields(fields: Fields, prefix: str = "") -> Iterator[tuple[str, Field]]:
    """Yield each leaf (non-group) field of a nested record schema, with its dotted path."""
    for name, field in fields.items():
        if field.kind == "group":
            yield from leaf_fields(field.fields, f"{prefix}{name}.")
        else:
            yield prefix + name, field


def map_leaf_fields(
    fields: Fields, change: Callable[[str, Field], Field], prefix: str = ""
) -> Fields:
    """Copy a nested record schema, replacing each leaf field by `change(path, field)`."""

    def map_group(path: str, group: Field) -> Field:
        inner = map_leaf_fields(group.fields, change, f"{path}.")
        return group.model_copy(update={"fields": inner})

    return {
        name: (map_group if field.kind == "group" else change)(prefix + name, field)
        for name, field in fields.items()
    }


def map_mentions_by_field(
    record: Record, fields: Fields, change: MentionChange, prefix: str = ""
) -> Record:
    """Copy a record, replacing each mention by a function of it and of its field's schema."""

    def convert(name: str, value: Any) -> Any:
        if name not in fields:
            return value
        if isinstance(value, list):
            return [convert(name, member) for member in value]
        if isinstance(value, dict):
            return map_mentions_by_field(value, fields[name].fields, change, f"{prefix}{name}.")
        if isinstance(value, Mention):
            return change(prefix + name, fields[name], value, record)
        return value

    return {name: convert(name, value) for name, value in record.items()}


def mentions_by_field(
    records: Iterable[Record], fields: Fields, prefix: str = ""
) -> Iterator[tuple[str, Field, Mention, Record]]:
    """Yield every mention in some records, with the schema field that it fills.

    Each result is `(path, field, mention, holder)`: `path` is the field's dotted path, and `holder`
    is the record or nested group that has the mention.
    """
    for record in records:
        for name, field in fields.items():
            members = as_list(record.get(name))
            if field.kind == "group":
                yield from mentions_by_field(members, field.fields, f"{prefix}{name}.")
            elif field.kind == "mention":
                yield from ((prefix + name, field, mention, record) for mention in members)


def find_field_limiting_nested_labels(fields: Fields) -> str | None:
    """Name the label field that limits nested labels, as an event type limits roles, if any."""
    for name, field in fields.items():
        if not field.is_list and any(label.allows is not None for label in field.labels.values()):
            return name
    return None


def restrict_field_labels(field: Field, labels: Collection[str]) -> Field:
    """Copy a schema field, keeping only a subset of its allowed labels, at any depth.

    A label field that has no label of the subset is about something else, and is left unchanged.
    """
    if field.kind == "group":
        inner = {
            name: restrict_field_labels(member, labels) for name, member in field.fields.items()
        }
        return field.model_copy(update={"fields": inner})
    kept = {name: label for name, label in field.labels.items() if name in labels}
    return field.model_copy(update={"labels": kept}) if kept or not labels else field


def restrict_fields_for_label(label: Label | None, fields: Fields) -> Fields:
    """Restrict a schema's nested labels to what one label allows, such as an event type's roles."""
    if label is None or label.allows is None:
        return fields
    return {
        name: restrict_field_labels(field, label.allows) if field.kind == "group" else field
        for name, field in fields.items()
    }
