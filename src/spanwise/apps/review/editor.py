"""Change a document's rows. Whatever is kept has passed the same checks as any gold."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from typing import Any, Literal

from spanwise.apps.review.annotation import RecordRow, Rows, drop_alternative_spans
from spanwise.core.confidence import drop_record_confidence
from spanwise.core.document import Document
from spanwise.core.errors import UsageError
from spanwise.core.grounding.locate import PhraseLocator
from spanwise.core.grounding.place import MentionOffsetAssigner
from spanwise.core.grounding.stored import (
    InvalidStoredRecordError,
    describe_too_short_list_field,
    unplaced_mentions,
    validate_gold,
)
from spanwise.core.grounding.validate import quote_briefly
from spanwise.core.record import Record, replace_mentions
from spanwise.core.record_key import item_key, record_key
from spanwise.core.task import Task
from spanwise.steps.base import PipelineStep

Side = Literal["gold", "model", "both"]


class RecordRowEditor:
    """An editor that applies a reviewer's changes to the rows of one document's records.

    Its methods return new rows, and change none in place. `steps` link the mentions that the
    reviewer marks to concepts, and parse their values.
    """

    def __init__(self, task: Task, document: Document, steps: Sequence[PipelineStep] = ()) -> None:
        self._task = task
        self._document = document
        self._steps = steps

    def check(self, record: Record) -> Record:
        """Validate a record as a gold annotation and return it, or raise an error saying why."""
        try:
            unchecked = Document.model_validate(self._document.to_dict() | {"records": [record]})
            checked = validate_gold(self._task, unchecked)
        except InvalidStoredRecordError as error:
            raise UsageError(error.reason) from None
        if missing := unplaced_mentions(checked):
            raise UsageError(
                f"{quote_briefly(missing[0].text)} is not in the text; select its words there"
            )
        if fault := describe_too_short_list_field(self._task.fields, checked.records[0]):
            raise UsageError(fault)
        return drop_alternative_spans(checked.records[0])

    def write(self, rows: Rows, number: int | None, record: Record) -> tuple[Rows, int]:
        """Validate a reviewer's record, and store it in row `number` or else in a new row.

        Return all the document's rows, and the number of the row that was written.
        """
        checked = self.check(
            record if self._task.has_confidence_field else drop_record_confidence(record)
        )
        added = [checked] if number is not None else [checked, *self._find_repeats(rows, checked)]
        document = self._document.model_copy(update={"records": added})
        for step in self._steps:
            document = step.apply(document)
        first, *repeats = document.records
        if number is None:
            rows, number = self._add(rows, first)
        else:
            rows = _replace_record_row(rows, number, record=first, is_edited=True, errors=())
            rows = self._keep(rows, number)
        return (*rows, *(RecordRow(repeat, "person") for repeat in repeats)), number

    def add_proposals(self, rows: Rows, proposed: Rows) -> Rows:
        """Add the new records of a later extraction to a review, initially marked as dropped."""
        known = {record_key(self._task, row.record) for row in rows}
        new = (row for row in proposed if record_key(self._task, row.record) not in known)
        errors = ("from a later extraction",)
        return (*rows, *(replace(row, is_kept=False, errors=errors) for row in new))

    def set_kept(self, rows: Rows, number: int, *, is_kept: bool) -> Rows:
        if not is_kept:
            return _replace_record_row(rows, number, is_kept=False, is_settled=True)
        if rows[number].side not in ("gold", "both"):
            self.check(rows[number].record)
        return self._keep(rows, number)

    def settle(self, rows: Rows, dispute: int, side: Side) -> Rows:
        """Resolve a disagreement between gold and model by keeping one side's records, or both."""
        for number, row in enumerate(rows):
            if row.dispute == dispute:
                rows = self.set_kept(rows, number, is_kept=side in (row.side, "both"))
        return rows

    def _add(self, rows: Rows, record: Record) -> tuple[Rows, int]:
        """Add a reviewer's record as a new row, or keep the row that already has that record."""
        keys = [record_key(self._task, row.record) for row in rows]
        key = record_key(self._task, record)
        number = keys.index(key) if key in keys else len(rows)
        if number == len(rows):
            rows = (*rows, RecordRow(record, "person"))
        elif not rows[number].is_kept:
            rows = _replace_record_row(rows, number, record=record, is_edited=True)
        return self._keep(rows, number), number

    def _keep(self, rows: Rows, number: int) -> Rows:
        """Mark a reviewed record as kept, and drop its duplicates and any rival answers.

        Two answers are rivals if the task allows only one.
        """
        key = make_record_conflict_key(self._task, rows[number].record)
        return tuple(
            replace(row, is_kept=i == number, is_settled=True)
            if i == number
            or (row.is_kept and make_record_conflict_key(self._task, row.record) == key)
            else row
            for i, row in enumerate(rows)
        )

    def _find_repeats(self, rows: Rows, record: Record) -> Iterator[Record]:
        """Yield a copy of a record for each other unannotated occurrence of its words.

        Nothing is yielded unless the task marks every occurrence of a name.
        """
        if self._task.marks_all_occurrences:
            placer = MentionOffsetAssigner(PhraseLocator(self._document.text), same_words_only=True)
            placer.avoid([record, *(row.record for row in rows if row.is_kept)])
            no_offsets = {"start": None, "end": None}
            bare = replace_mentions(record, lambda mention: mention.model_copy(update=no_offsets))
            yield from placer.place([bare], everywhere=True)[0]


def make_record_conflict_key(task: Task, record: Record) -> Hashable:
    """Return a key that two records share if they are duplicates or mutually exclusive."""
    return record_key(task, record) if task.many else item_key(task, record)


def _replace_record_row(rows: Rows, number: int, **changes: Any) -> Rows:
    return (*rows[:number], replace(rows[number], **changes), *rows[number + 1 :])
