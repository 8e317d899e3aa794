"""Change a document's rows. Whatever is kept has passed the same checks as any gold."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from typing import Any, Literal

from spanwise.apps.review.annotation import RecordRow, Rows, drop_other_places
from spanwise.core.confidence import without_confidence
from spanwise.core.document import Document
from spanwise.core.errors import UsageError
from spanwise.core.grounding.locate import Locator
from spanwise.core.grounding.place import Placer
from spanwise.core.grounding.stored import RecordError, as_gold, find_short_list, unplaced_mentions
from spanwise.core.grounding.validate import quote
from spanwise.core.record import Record, map_mentions
from spanwise.core.record_key import item_key, record_key
from spanwise.core.task import Task
from spanwise.steps.base import Step

Side = Literal["gold", "model", "both"]


class RowEditor:
    """An editor of one document's rows. Its methods return new rows, and change none in place.

    `steps` give concepts and values to the mentions that a person marks.
    """

    def __init__(self, task: Task, document: Document, steps: Sequence[Step] = ()) -> None:
        self._task = task
        self._document = document
        self._steps = steps

    def check(self, record: Record) -> Record:
        """Return a record as the gold will hold it, or raise an error that says why it cannot."""
        try:
            unchecked = Document.model_validate(self._document.to_dict() | {"records": [record]})
            checked = as_gold(self._task, unchecked)
        except RecordError as error:
            raise UsageError(error.reason) from None
        if missing := unplaced_mentions(checked):
            raise UsageError(f"{quote(missing[0].text)} is not in the text; select its words there")
        if fault := find_short_list(self._task.fields, checked.records[0]):
            raise UsageError(fault)
        return drop_other_places(checked.records[0])

    def write(self, rows: Rows, number: int | None, record: Record) -> tuple[Rows, int]:
        """Put a person's record in a row, or in a new one. Return the rows and its number."""
        checked = self.check(
            record if self._task.has_confidence_field else without_confidence(record)
        )
        added = [checked] if number is not None else [checked, *self._find_repeats(rows, checked)]
        document = self._document.model_copy(update={"records": added})
        for step in self._steps:
            document = step.apply(document)
        first, *repeats = document.records
        if number is None:
            rows, number = self._add(rows, first)
        else:
            rows = _with_row(rows, number, record=first, is_edited=True, errors=())
            rows = self._keep(rows, number)
        return (*rows, *(RecordRow(repeat, "person") for repeat in repeats)), number

    def add_proposals(self, rows: Rows, proposed: Rows) -> Rows:
        """Offer the records that a later extraction has found. They are not kept unless asked."""
        known = {record_key(self._task, row.record) for row in rows}
        new = (row for row in proposed if record_key(self._task, row.record) not in known)
        errors = ("from a later extraction",)
        return (*rows, *(replace(row, is_kept=False, errors=errors) for row in new))

    def set_kept(self, rows: Rows, number: int, *, is_kept: bool) -> Rows:
        if not is_kept:
            return _with_row(rows, number, is_kept=False, is_settled=True)
        if rows[number].side not in ("gold", "both"):
            self.check(rows[number].record)
        return self._keep(rows, number)

    def settle(self, rows: Rows, dispute: int, side: Side) -> Rows:
        """Keep one side of a disagreement, or both."""
        for number, row in enumerate(rows):
            if row.dispute == dispute:
                rows = self.set_kept(rows, number, is_kept=side in (row.side, "both"))
        return rows

    def _add(self, rows: Rows, record: Record) -> tuple[Rows, int]:
        """Add a row, unless one already has the record."""
        keys = [record_key(self._task, row.record) for row in rows]
        key = record_key(self._task, record)
        number = keys.index(key) if key in keys else len(rows)
        if number == len(rows):
            rows = (*rows, RecordRow(record, "person"))
        elif not rows[number].is_kept:
            rows = _with_row(rows, number, record=record, is_edited=True)
        return self._keep(rows, number), number

    def _keep(self, rows: Rows, number: int) -> Rows:
        """Keep a row, and drop any that equals it or, if one answer is allowed, is its rival."""
        key = identify_answer(self._task, rows[number].record)
        return tuple(
            replace(row, is_kept=i == number, is_settled=True)
            if i == number or (row.is_kept and identify_answer(self._task, row.record) == key)
            else row
            for i, row in enumerate(rows)
        )

    def _find_repeats(self, rows: Rows, record: Record) -> Iterator[Record]:
        """If a name is marked wherever it occurs, yield its record for each other free place."""
        if self._task.marks_all_occurrences:
            placer = Placer(Locator(self._document.text), same_words_only=True)
            placer.avoid([record, *(row.record for row in rows if row.is_kept)])
            no_offsets = {"start": None, "end": None}
            bare = map_mentions(record, lambda mention: mention.model_copy(update=no_offsets))
            yield from placer.place([bare], everywhere=True)[0]


def identify_answer(task: Task, record: Record) -> Hashable:
    """Return a key that two records share if the gold cannot hold both of them."""
    return record_key(task, record) if task.many else item_key(task, record)


def _with_row(rows: Rows, number: int, **changes: Any) -> Rows:
    return (*rows[:number], replace(rows[number], **changes), *rows[number + 1 :])
