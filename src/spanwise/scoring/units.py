"""Turn records into units, which are the tuples that a score counts."""

from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, product
from typing import Any

from spanwise.core.document import Document, Record, as_list, wording
from spanwise.core.fields import Field, Fields, leaf_fields
from spanwise.core.task import ITEM, Score, Task
from spanwise.scoring.matchers import Matcher, entity_type

_MOST_READINGS = 1024
"""Ambiguous mentions multiply. Real records stay far below this."""


@dataclass(eq=False, slots=True)
class Unit:
    """A unit is one thing that is counted as right or wrong."""

    keys: Sequence[Hashable]
    """What it may be taken to say. There are several only if a mention is ambiguous."""
    labels: frozenset[tuple[str, str]]
    """These are the name and the value of each label field that is scored."""
    record: Record


class UnitExtractor:
    """This picks out of each record the part that one score looks at."""

    def __init__(self, task: Task, score: Score) -> None:
        self.task = task
        self._ignored = set(score.ignore)
        self._counts_each = bool(task.given) and not score.counts_once
        self.fields = _fields_on_paths(
            task.all_fields, [*task.given, *(score.fields or task.fields)]
        )
        self._declared = task.all_fields
        self._partly_scored_groups = _partly_scored_groups(self._declared, self.fields)

    @property
    def answers_with_mentions(self) -> bool:
        answered = {name: f for name, f in self.fields.items() if name not in self.task.given}
        return any(field.kind == "mention" for _, field in leaf_fields(answered))

    @property
    def main_label_field(self) -> tuple[str, Field] | None:
        """Return the path and the field of the least deeply nested label, if there is one."""
        labelled = (leaf for leaf in leaf_fields(self.fields) if leaf[1].labels)
        return min(labelled, key=lambda leaf: leaf[0].count("."), default=None)

    def units(self, document: Document, matcher: Matcher, *, negatives: bool = False) -> list[Unit]:
        declared = self._declared
        records = self._number_identical_items(document)
        if self._partly_scored_groups:
            records = [
                flat for each in records for flat in _split_group_lists(each, declared, self.fields)
            ]
        if self._ignored and not negatives:
            records = [
                each
                for each in records
                if self._ignored.isdisjoint(label for _, label in _labels(each, declared))
            ]
        return [
            Unit(self.keys(each, matcher), frozenset(_labels(each, self.fields)), each)
            for each in records
        ]

    def keys(
        self, record: Record, matcher: Matcher, without: Collection[str] = ()
    ) -> list[Hashable]:
        fields = self.fields
        swappable = self.task.swappable(record)
        if without:
            fields = {name: field for name, field in fields.items() if name not in without}
        item = record.get(ITEM) if self.task.given else None
        if not swappable:
            return [(item, values) for values in _group(record, fields, matcher)]
        return [
            (
                item,
                tuple(v for name, v in zip(fields, values, strict=True) if name not in swappable),
                _bag(v for name, v in zip(fields, values, strict=True) if name in swappable),
            )
            for values in _group(record, fields, matcher)
        ]

    def _number_identical_items(self, document: Document) -> list[Record]:
        """If several given items have the same words, mark each record with the one it answers."""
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


def _fields_on_paths(fields: Fields, paths: Sequence[str]) -> Fields:
    """Return the fields on these paths. A group list that a path enters becomes a single group."""
    kept = {}
    for name, field in fields.items():
        inner = [path.removeprefix(f"{name}.") for path in paths if path.startswith(f"{name}.")]
        if name in paths:
            kept[name] = field
        elif inner:
            update = {"fields": _fields_on_paths(field.fields, inner), "is_list": False}
            kept[name] = field.model_copy(update=update)
    return kept


def _partly_scored_groups(declared: Fields, scored: Fields) -> list[str]:
    """Return the names of the groups of which only some fields are scored."""
    return [name for name, field in scored.items() if field is not declared[name]]


def _split_group_lists(record: Record, declared: Fields, scored: Fields) -> Iterator[Record]:
    """Yield a copy of `record` for each member of each group list that the score enters."""
    entered = _partly_scored_groups(declared, scored)
    choices = [
        [
            flat
            for member in as_list(record.get(name))
            for flat in _split_group_lists(member, declared[name].fields, scored[name].fields)
        ]
        or ([] if declared[name].is_list else [{}])
        for name in entered
    ]
    for chosen in product(*choices):
        yield record | dict(zip(entered, chosen, strict=True))


def _group(record: Record, fields: Fields, matcher: Matcher) -> Iterator[tuple[Hashable, ...]]:
    options = [_value(record.get(name), field, record, matcher) for name, field in fields.items()]
    return islice(product(*options), _MOST_READINGS)


def _value(value: Any, field: Field, siblings: Record, matcher: Matcher) -> Sequence[Hashable]:
    if value is None or (isinstance(value, list) and not value):
        return [None]
    if isinstance(value, list):
        members = product(*(_value(member, field, siblings, matcher) for member in value))
        return [frozenset(chosen) for chosen in islice(members, _MOST_READINGS)]
    if field.kind == "group":
        return list(_group(value, field.fields, matcher))
    if field.kind == "mention":
        return matcher(value, entity_type(field, siblings))
    return [value.casefold() if isinstance(value, str) else value]


def _labels(record: Record, fields: Fields) -> Iterator[tuple[str, str]]:
    """Yield the labels of the record as a whole, and not those within a list of groups."""
    for name, field in fields.items():
        value = record.get(name)
        if field.kind == "label":
            for label in as_list(value):
                yield name, label
        elif isinstance(value, dict):
            yield from _labels(value, field.fields)


def _bag(values: Iterable[Hashable]) -> Hashable:
    return frozenset(Counter(values).items())
