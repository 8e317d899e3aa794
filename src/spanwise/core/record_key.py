"""Compute the keys of records. Two records are the same if their keys are equal.

Removing duplicates, voting, scoring and reviewing all use this one definition. They differ only in
the matcher, which says when two mentions are the same.
"""

from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, product
from typing import Any

from spanwise.core.fields import Field, Fields
from spanwise.core.mention import Mention
from spanwise.core.record import Record
from spanwise.core.task import Task
from spanwise.core.text.words import casefold_text

Matcher = Callable[[Mention, str | None], Sequence[Hashable]]
"""A function from a mention and its entity type to its keys. An ambiguous mention has several."""

_MAX_KEYS = 1024
"""The most keys for a record, as those of ambiguous mentions multiply. Real ones stay far below."""


def by_position(mention: Mention, _: str | None = None) -> Sequence[Hashable]:
    """Return the key that compares mentions by their offsets, or by text if they have none."""
    if mention.fragments and mention.span:
        return [tuple(piece.span for piece in mention.fragments)]
    return [mention.span or mention.text]


def key_by_words(mention: Mention, _: str | None = None) -> Sequence[Hashable]:
    """Return the key that compares mentions by their text, ignoring letter case and position."""
    return [casefold_text(mention.words)]


def mention_key_by_concept(mention: Mention, _: str | None = None) -> Sequence[Hashable]:
    """Return the key that compares mentions by concept ids, or by their text if they have none."""
    return [mention.ids or casefold_text(" ".join(mention.words.split()))]


def mention_key_by_value(mention: Mention, _: str | None = None) -> Sequence[Hashable]:
    """Return the key that compares mentions by parsed value and unit, or else by their text."""
    return key_by_words(mention) if mention.ends is None else [(mention.ends, mention.unit)]


def get_entity_type(field: Field, record: Record) -> str | None:
    """Return a mention field's entity type, from its schema or from a label in the same record."""
    kind = record.get(field.type_from) if field.type_from else field.type
    return None if kind is None else str(kind).casefold()


@dataclass(frozen=True)
class RecordKeyBuilder:
    """A builder of hashable keys that compare extracted records on chosen fields.

    `confidence` never counts. The order of a record's fields and of a list's members does not
    matter, and a field that is absent equals an empty list.
    """

    fields: Fields
    matcher: Matcher = by_position
    ignore_case: bool = False
    """Whether labels and free text are compared without letter case."""

    def keys(self, record: Record, swappable: Collection[str] = ()) -> list[Hashable]:
        """Return a record's comparison keys: several if one of its mentions is ambiguous.

        The values of the `swappable` fields may be in any order.
        """
        readings = self._key_group(record, self.fields)
        if not swappable:
            return list(readings)
        keys: list[Hashable] = []
        for values in readings:
            pairs = list(zip(self.fields, values, strict=True))
            fixed = tuple(value for name, value in pairs if name not in swappable)
            unordered = Counter(value for name, value in pairs if name in swappable)
            keys.append((fixed, frozenset(unordered.items())))
        return keys

    def _key_group(self, record: Record, fields: Fields) -> Iterator[tuple[Hashable, ...]]:
        choices = [
            self._key_value(record.get(name), field, record) for name, field in fields.items()
        ]
        return islice(product(*choices), _MAX_KEYS)

    def _key_value(self, value: Any, field: Field, record: Record) -> Sequence[Hashable]:
        if value is None:
            return [None]
        if isinstance(value, list):
            members = product(*(self._key_value(member, field, record) for member in value))
            return [frozenset(chosen) or None for chosen in islice(members, _MAX_KEYS)]
        if field.kind == "group":
            return list(self._key_group(value, field.fields))
        if field.kind == "mention":
            return self.matcher(value, get_entity_type(field, record))
        return [value.casefold() if self.ignore_case and isinstance(value, str) else value]


def item_key(task: Task, record: Record, matcher: Matcher = by_position) -> Hashable:
    """Return a hashable key that a given item (such as a question) shares with its answers."""
    return RecordKeyBuilder(task.given, matcher).keys(record)[0] if task.given else ()


def record_key(
    task: Task,
    record: Record,
    matcher: Matcher = by_position,
    *,
    fields: Fields | None = None,
    ignore_case: bool = False,
) -> Hashable:
    """Return a hashable key that duplicate records share, optionally on just some `fields`.

    The key always includes the given item (such as an entity pair) that the record answers. Given
    fields never swap, since (A, B) and (B, A) are two items that each need an answer.
    """
    swappable = task.swappable(record)
    if not task.given.keys().isdisjoint(swappable):
        swappable = ()
    maker = RecordKeyBuilder(task.fields if fields is None else fields, matcher, ignore_case)
    return item_key(task, record, matcher), maker.keys(record, swappable)[0]
