"""Apply a decision of a log of version 1 to the gold, as the release that wrote it did."""

from collections.abc import Sequence
from typing import Any

from spanwise.core.document import Document
from spanwise.core.record import CONFIDENCE, Record
from spanwise.core.record_key import KeyMaker, item_key, record_key
from spanwise.scoring.align import Aligner
from spanwise.scoring.matchers import matcher_for


class GoldEditor:
    """This adds scored units to the gold, or removes them. A unit may be one member of a list."""

    def __init__(self, aligner: Aligner) -> None:
        self._aligner = aligner
        self._task = aligner.task

    def as_record(self, unit: Record) -> Record:
        """Convert a unit to a whole record, by putting a single member back into a list."""
        fields = [*self._task.all_fields, CONFIDENCE]
        return {
            n: [v] if n in self._single_members(unit) else v for n, v in unit.items() if n in fields
        }

    def apply(
        self, gold: Document, said: Document, drop: Record | None, add: Record | None
    ) -> list[Record]:
        records = self._remove(gold, drop) if drop else list(gold.records)
        if add:
            records = self._add(records, add)
        if self._task.needs_answers and (unit := add or drop):
            records = self._keep_item_answered(records, said, self._task.item_of(unit))
        return records

    def _single_members(self, unit: Record) -> list[str]:
        return [
            n for n, f in self._task.fields.items() if f.is_list and isinstance(unit.get(n), dict)
        ]

    def _remove(self, gold: Document, unit: Record) -> list[Record]:
        """Return the gold's records without `unit`: a record, or the part of one that is scored.

        If the score counts equal records once, every record that equals it is removed.
        """
        score = self._aligner.score
        entered = self._single_members(unit)
        matcher = matcher_for(score.match, gold, self._task.all_fields)

        def key(record: Record) -> Any:
            if score.counts_once:
                return self._aligner.scored.keys(record, matcher)
            return KeyMaker(self._aligner.scored.fields).keys(record)

        if not entered:
            return [record for record in gold.records if key(record) != key(unit)]
        name = entered[0]
        return [
            r | {name: [m for m in r.get(name, ()) if key(r | {name: m}) != key(unit)]}
            for r in gold.records
        ]

    def _add(self, records: list[Record], unit: Record) -> list[Record]:
        """Add a unit. A member of a list joins its record if the gold already has that record."""
        record = self.as_record(unit)
        lists = {n for n, f in self._task.fields.items() if f.is_list and f.kind == "group"}
        if not lists:
            return [*records, record]
        head = {name: field for name, field in self._task.fields.items() if name not in lists}
        key = record_key(self._task, record, fields=head)
        for index, other in enumerate(records):
            if record_key(self._task, other, fields=head) == key:
                members = {
                    n: [
                        *other.get(n, ()),
                        *(m for m in record.get(n, ()) if m not in other.get(n, ())),
                    ]
                    for n in lists
                }
                return [*records[:index], other | members, *records[index + 1 :]]
        return [*records, record]

    def _keep_item_answered(
        self, records: list[Record], said: Document, item: Record
    ) -> list[Record]:
        """Make sure that an item still has an answer, taking the model's if it has no other.

        A negative answer is dropped once the item has a positive one.
        """

        def answers(among: Sequence[Record]) -> list[Record]:
            key = item_key(self._task, item)
            return [each for each in among if item_key(self._task, each) == key]

        own = answers(records) or answers(said.records)
        positive = [
            r for r in own if not any(label in r.values() for label in self._aligner.score.ignore)
        ]
        kept = (positive or own) if self._task.many else own[-1:]
        return [each for each in records if each not in own] + kept
