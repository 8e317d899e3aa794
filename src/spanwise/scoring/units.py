"""Turn records into the tuples that a score counts."""

from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, product
from typing import Any

from spanwise.core.document import Document, Record, members_of, wording
from spanwise.core.fields import Field, Fields, leaves
from spanwise.core.task import ITEM, Score, Task
from spanwise.scoring.matchers import Namer, entity_type

_MOST_READINGS = 1024
"""Ambiguous mentions multiply. Real records stay far below this."""


@dataclass(eq=False, slots=True)
class Unit:
    """One thing that is right or wrong."""

    readings: Sequence[Hashable]
    """What it may be taken to say. There are several only if a mention is ambiguous."""
    labels: frozenset[tuple[str, str]]
    """The name and value of each scored label field."""
    record: Record


class Projection:
    """The part of a record that one score looks at."""

    def __init__(self, task: Task, score: Score) -> None:
        self.task, self._ignored = task, set(score.ignore)
        self._counts_each = bool(task.given) and not score.counts_once
        self.fields = _pruned(task.all_fields, [*task.given, *(score.fields or task.fields)])
        self._declared = task.all_fields
        self._entered = _entered(self._declared, self.fields)

    @property
    def answers_with_mentions(self) -> bool:
        answered = {name: f for name, f in self.fields.items() if name not in self.task.given}
        return any(field.kind == "mention" for _, field in leaves(answered))

    @property
    def outermost_label(self) -> tuple[str, Field] | None:
        """The label field that says most about a record, with its path."""
        labelled = (leaf for leaf in leaves(self.fields) if leaf[1].labels)
        return min(labelled, key=lambda leaf: leaf[0].count("."), default=None)

    def units(self, document: Document, namer: Namer, *, negatives: bool = False) -> list[Unit]:
        declared, records = self._declared, self._told_apart(document)
        if self._entered:
            records = [flat for each in records for flat in _exploded(each, declared, self.fields)]
        if self._ignored and not negatives:
            records = [
                each
                for each in records
                if self._ignored.isdisjoint(label for _, label in _labels(each, declared))
            ]
        return [
            Unit(self.readings(each, namer), frozenset(_labels(each, self.fields)), each)
            for each in records
        ]

    def readings(
        self, record: Record, namer: Namer, without: Collection[str] = ()
    ) -> list[Hashable]:
        fields, swappable = self.fields, self.task.swappable(record)
        if without:
            fields = {name: field for name, field in fields.items() if name not in without}
        item = record.get(ITEM) if self.task.given else None
        if not swappable:
            return [(item, values) for values in _group(record, fields, namer)]
        return [
            (
                item,
                tuple(v for name, v in zip(fields, values, strict=True) if name not in swappable),
                _bag(v for name, v in zip(fields, values, strict=True) if name in swappable),
            )
            for values in _group(record, fields, namer)
        ]

    def _told_apart(self, document: Document) -> list[Record]:
        """Where given items are in the same words, each record says which of them it answers."""
        if not self._counts_each:
            return document.records
        twins: dict[Hashable, list[Record]] = defaultdict(list)
        for item in document.given:
            twins[wording(item)].append(item)
        if len(twins) == len(document.given):
            return document.records
        items = [self.task.item_of(record) for record in document.records]
        return [
            record | {ITEM: rank} if (rank := twins[wording(item)].index(item)) else record
            for record, item in zip(document.records, items, strict=True)
        ]


def _pruned(fields: Fields, paths: Sequence[str]) -> Fields:
    """The fields on these paths. A group list that a path goes through becomes one member."""
    kept = {}
    for name, field in fields.items():
        inner = [path.removeprefix(f"{name}.") for path in paths if path.startswith(f"{name}.")]
        if name in paths:
            kept[name] = field
        elif inner:
            update = {"fields": _pruned(field.fields, inner), "is_list": False}
            kept[name] = field.model_copy(update=update)
    return kept


def _entered(declared: Fields, scored: Fields) -> list[str]:
    """The groups of which only a part is scored."""
    return [name for name, field in scored.items() if field is not declared[name]]


def _exploded(record: Record, declared: Fields, scored: Fields) -> Iterator[Record]:
    """A copy of `record` for each member of each group list that the score goes through."""
    entered = _entered(declared, scored)
    choices = [
        [
            flat
            for member in members_of(record.get(name))
            for flat in _exploded(member, declared[name].fields, scored[name].fields)
        ]
        or ([] if declared[name].is_list else [{}])
        for name in entered
    ]
    for chosen in product(*choices):
        yield record | dict(zip(entered, chosen, strict=True))


def _group(record: Record, fields: Fields, namer: Namer) -> Iterator[tuple[Hashable, ...]]:
    options = [_value(record.get(name), field, record, namer) for name, field in fields.items()]
    return islice(product(*options), _MOST_READINGS)


def _value(value: Any, field: Field, siblings: Record, namer: Namer) -> Sequence[Hashable]:
    if value is None or (isinstance(value, list) and not value):
        return [None]
    if isinstance(value, list):
        members = product(*(_value(member, field, siblings, namer) for member in value))
        return [frozenset(chosen) for chosen in islice(members, _MOST_READINGS)]
    if field.kind == "group":
        return list(_group(value, field.fields, namer))
    if field.kind == "mention":
        return namer(value, entity_type(field, siblings))
    return [value.casefold() if isinstance(value, str) else value]


def _labels(record: Record, fields: Fields) -> Iterator[tuple[str, str]]:
    """The labels that describe the record as a whole, so not those in a list of groups."""
    for name, field in fields.items():
        value = record.get(name)
        if field.kind == "label":
            for label in members_of(value):
                yield name, label
        elif isinstance(value, dict):
            yield from _labels(value, field.fields)


def _bag(values: Iterable[Hashable]) -> Hashable:
    return frozenset(Counter(values).items())
