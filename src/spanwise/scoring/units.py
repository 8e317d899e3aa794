"""Turn records into units, which are the tuples that a score counts."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import filterfalse, product

from spanwise.core.document import Document
from spanwise.core.fields import Field, Fields, leaf_fields
from spanwise.core.record import Record, as_list
from spanwise.core.record_key import Matcher, RecordKeyBuilder, item_key, key_by_words
from spanwise.core.task import ITEM, Score, Task


@dataclass(eq=False, slots=True)
class ScoringUnit:
    """An extracted record, or a part of one, that evaluation counts as right or wrong: a unit."""

    keys: Sequence[Hashable]
    """The keys by which units match. There are several only if a mention is ambiguous."""
    labels: frozenset[tuple[str, str]]
    """The name and the value of each label field that is scored."""
    record: Record


class ScoringUnitBuilder:
    """A converter from a document's records to the tuples (units) that an evaluation counts."""

    def __init__(self, task: Task, score: Score) -> None:
        self.task = task
        self._ignored = set(score.ignore)
        self._counts_each = bool(task.given) and not score.counts_once
        self._declared = task.all_fields
        self.fields = _select_fields_by_path(
            self._declared, [*task.given, *(score.fields or task.fields)]
        )
        """The fields that are scored, including the given ones."""
        self._has_partly_scored_groups = bool(
            _list_partly_scored_groups(self._declared, self.fields)
        )

    @property
    def answered_fields(self) -> Fields:
        """Return the scored fields that a model predicts, without inputs such as a question."""
        return {name: field for name, field in self.fields.items() if name not in self.task.given}

    @cached_property
    def predicates(self) -> list[str]:
        """Return the names of the label fields that hold a relation's type, such as `relation`.

        Labels that give a mention its entity type do not count, and a record of labels alone has no
        predicates.
        """
        types = {field.type_from for field in self.fields.values()}
        labels = [name for name, field in self.fields.items() if field.kind == "label"]
        predicates = [name for name in labels if name not in types]
        return predicates if len(predicates) < len(self.fields) else []

    @property
    def answers_with_mentions(self) -> bool:
        return any(field.kind == "mention" for _, field in leaf_fields(self.answered_fields))

    @property
    def main_label_field(self) -> tuple[str, Field] | None:
        """Return the path and schema of the least deeply nested scored label field, if any."""
        labelled = (leaf for leaf in leaf_fields(self.fields) if leaf[1].labels)
        return min(labelled, key=lambda leaf: leaf[0].count("."), default=None)

    def list_units(
        self, document: Document, matcher: Matcher, *, negatives: bool = False
    ) -> list[ScoringUnit]:
        """Convert a document's records to the tuples (units) that an evaluation score counts.

        Records with a negative label, such as "no relation", are included only with `negatives`.
        """
        records = self._number_identical_items(document)
        if self._has_partly_scored_groups:
            records = [
                flat
                for record in records
                for flat in _flatten_nested_record(record, self._declared, self.fields)
            ]
        if self._ignored and not negatives:
            records = list(filterfalse(self._is_negative, records))
        return [
            ScoringUnit(
                self.keys(record, matcher),
                frozenset(_list_record_labels(record, self.fields)),
                record,
            )
            for record in records
        ]

    def keys(
        self, record: Record, matcher: Matcher, without: Collection[str] = ()
    ) -> list[Hashable]:
        """Return the keys that match a record in scoring, leaving out the fields in `without`."""
        fields = self.fields
        if without:
            fields = {name: field for name, field in fields.items() if name not in without}
        keys = RecordKeyBuilder(fields, matcher, ignore_case=True).keys(
            record, self.task.swappable(record)
        )
        item = record.get(ITEM) if self.task.given else None
        return [(item, key) for key in keys]

    def _is_negative(self, record: Record) -> bool:
        return any(
            label in self._ignored for _, label in _list_record_labels(record, self._declared)
        )

    def _number_identical_items(self, document: Document) -> list[Record]:
        """Tag each answer with its input item's index, if several items have the same words.

        The items are a document's given inputs, such as questions or entity pairs.
        """
        if not self._counts_each:
            return document.records
        twins: dict[Hashable, list[Record]] = defaultdict(list)
        for item in document.given:
            twins[item_key(self.task, item, key_by_words)].append(item)
        if len(twins) == len(document.given):
            return document.records
        numbered = []
        for record in document.records:
            rank = twins[item_key(self.task, record, key_by_words)].index(self.task.item_of(record))
            numbered.append(record | {ITEM: rank} if rank else record)
        return numbered


def _select_fields_by_path(fields: Fields, paths: Sequence[str]) -> Fields:
    """Narrow a record schema to the fields on some dotted paths, such as `arguments.role`.

    A list of groups that a path enters becomes a single group.
    """
    kept = {}
    for name, field in fields.items():
        inner = [path.removeprefix(f"{name}.") for path in paths if path.startswith(f"{name}.")]
        if name in paths:
            kept[name] = field
        elif inner:
            update = {"fields": _select_fields_by_path(field.fields, inner), "is_list": False}
            kept[name] = field.model_copy(update=update)
    return kept


def _list_partly_scored_groups(declared: Fields, scored: Fields) -> list[str]:
    """Return the names of a schema's nested groups of which only some fields are scored."""
    return [name for name, field in scored.items() if field is not declared[name]]


def _flatten_nested_record(record: Record, declared: Fields, scored: Fields) -> Iterator[Record]:
    """Flatten a record to one copy per scored list member, such as each argument of an event."""
    entered = _list_partly_scored_groups(declared, scored)
    choices = [
        [
            flat
            for member in as_list(record.get(name))
            for flat in _flatten_nested_record(member, declared[name].fields, scored[name].fields)
        ]
        or ([] if declared[name].is_list else [{}])
        for name in entered
    ]
    for chosen in product(*choices):
        yield record | dict(zip(entered, chosen, strict=True))


def _list_record_labels(record: Record, fields: Fields) -> Iterator[tuple[str, str]]:
    """Yield a record's `(field, label)` pairs, except those within a list of nested groups."""
    for name, field in fields.items():
        value = record.get(name)
        if field.kind == "label":
            for label in as_list(value):
                yield name, label
        elif isinstance(value, dict):
            yield from _list_record_labels(value, field.fields)
