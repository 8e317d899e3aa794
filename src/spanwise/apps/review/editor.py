"""Change a document's rows. Whatever is kept has passed the same checks as any gold."""

from collections.abc import Callable, Hashable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple

from spanwise.apps.review.annotation import RecordRow, Rows, drop_alternative_spans
from spanwise.core.confidence import drop_record_confidence
from spanwise.core.document import Document
from spanwise.core.errors import UsageError
from spanwise.core.fields import mentions_by_field
from spanwise.core.grounding.stored import (
    InvalidStoredRecordError,
    describe_too_short_list_field,
    unplaced_mentions,
    validate_gold,
)
from spanwise.core.grounding.validate import quote_briefly
from spanwise.core.mention import Mention, Span
from spanwise.core.record import Record, mentions_in, replace_mentions
from spanwise.core.record_key import item_key, record_key
from spanwise.core.task import Task
from spanwise.core.text.words import find_substring_offsets, is_span_on_word_boundaries
from spanwise.core.unlabelled import mark_unlabelled_fields

_EXAMPLES = {"number": "0.5", "quantity": "0.5 g", "money": "20 EUR", "date": "2020-05-04"}


class Edit(NamedTuple):
    """A document's rows after a change, the row that it was about, and what else it did."""

    rows: Rows
    row: int
    notice: str | None = None


class RecordRowEditor:
    """An editor that applies a reviewer's changes to the rows of one document's records.

    A change touches only its own row, except that an answer replaces its rival, and that a task
    which marks every occurrence of a name keeps those alike. `normalise` links the mentions of a
    document's records, and parses their values.
    """

    def __init__(
        self,
        task: Task,
        document: Document,
        normalise: Callable[[Document], Document] = lambda document: document,
    ) -> None:
        self._task = task
        self._document = document
        self._normalise = normalise

    def check(self, record: Record, *, may_lack_fields: bool = False) -> Record:
        """Validate a record as a gold annotation and return it, or raise an error saying why."""
        unchecked = Document.model_validate(self._document.to_dict() | {"records": [record]})
        if may_lack_fields:
            unchecked = mark_unlabelled_fields(self._task.fields, unchecked)
        try:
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

    def write(self, rows: Rows, number: int | None, record: Record) -> Edit:
        """Validate a reviewer's record, and store it in row `number` or else in a new row."""
        record = self._complete(record)
        key = record_key(self._task, record)
        equal = [i for i, row in enumerate(rows) if record_key(self._task, row.record) == key]
        if number is None:
            number = next((i for i in equal if rows[i].is_kept), equal[0] if equal else len(rows))
            if equal and rows[number].is_kept:
                return Edit(rows, number, "that record is there already")
        elif any(i != number and self._is_bystander(rows[i], rows[number]) for i in equal):
            raise UsageError("another record says just this; change more, or give up and drop it")
        if number == len(rows):
            earlier, rows = None, (*rows, RecordRow(record, "person"))
        else:
            earlier = rows[number].record if rows[number].is_kept else None
            rows = _replace_row(rows, number, record=record, is_edited=True, errors=())
        rows = self._keep(rows, number)
        if not self._task.marks_all_occurrences:
            return Edit(rows, number, _describe_other_meanings(rows, number))
        if earlier and _get_span(earlier) == _get_span(record):
            return self._change_copies(rows, number, earlier)
        return self._add_copies(rows, number, earlier)

    def add_proposals(self, rows: Rows, proposed: Rows) -> Rows:
        """Add the new records of a later extraction to a review, initially marked as dropped."""
        known = {record_key(self._task, row.record) for row in rows}
        new = (row for row in proposed if record_key(self._task, row.record) not in known)
        errors = ("from a later extraction",)
        return (*rows, *(replace(row, is_kept=False, errors=errors) for row in new))

    def drop(self, rows: Rows, number: int) -> Rows:
        return _replace_row(rows, number, is_kept=False, is_settled=True)

    def restore(self, rows: Rows, number: int) -> Rows:
        own = rows[number]
        if own.side not in ("gold", "both"):
            self.check(own.record, may_lack_fields=True)
        key = record_key(self._task, own.record)
        others = (row for row in rows if row is not own and self._is_bystander(row, own))
        if any(record_key(self._task, row.record) == key for row in others):
            raise UsageError("another record says just this already")
        return self._keep(rows, number)

    def settle(self, rows: Rows, dispute: int, sides: list[str]) -> Rows:
        """Resolve a disagreement by keeping the records of some of its sides, and no others."""
        disputed = [number for number, row in enumerate(rows) if row.dispute == dispute]
        for number in disputed:
            rows = self.drop(rows, number)
        for number in disputed:
            if not set(sides).isdisjoint(rows[number].holders):
                rows = self.restore(rows, number)
        return rows

    def _complete(self, record: Record) -> Record:
        """Check a reviewer's record, and give its mentions their concepts and values."""
        own = record if self._task.has_confidence_field else drop_record_confidence(record)
        document = self._document.model_copy(update={"records": [self.check(own)]})
        (complete,) = self._normalise(document).records
        for path, field, mention, _ in mentions_by_field([complete], self._task.fields):
            if field.value and mention.typed and not mention.ends:
                example = f"0.5 {field.unit}" if field.unit else _EXAMPLES[field.value]
                typed = quote_briefly(mention.typed)
                raise UsageError(f"{typed} is no value for {path}; type one like {example}")
        return complete

    def _is_bystander(self, other: RecordRow, own: RecordRow) -> bool:
        """Tell whether a row is kept, and is no rival that another may replace."""
        is_rival = not self._task.many or (own.dispute is not None and own.dispute == other.dispute)
        return other.is_kept and not is_rival

    def _keep(self, rows: Rows, number: int) -> Rows:
        """Mark a row as kept, and drop the rivals that cannot be kept beside it."""
        key = make_record_conflict_key(self._task, rows[number].record)
        return tuple(
            replace(row, is_kept=i == number, is_settled=True)
            if i == number
            or (row.is_kept and make_record_conflict_key(self._task, row.record) == key)
            else row
            for i, row in enumerate(rows)
        )

    def _change_copies(self, rows: Rows, number: int, earlier: Record) -> Edit:
        """Repeat a change of a name's record in each other place that had the same record."""
        copies = self._find_copies(rows, number, earlier)
        for other, span in copies.items():
            copy = _move(rows[number].record, span)
            rows = self._keep(_replace_row(rows, other, record=copy, is_edited=True), other)
        return Edit(rows, number, _describe_copies("changed", len(copies)))

    def _add_copies(self, rows: Rows, number: int, earlier: Record | None) -> Edit:
        """Mark a name wherever it is free. If it was mended, mend the copies that it overlaps."""
        record = rows[number].record
        stale = self._find_copies(rows, number, earlier) if earlier else {}
        others = tuple(row for other, row in enumerate(rows) if other not in stale)
        spans = (
            [*self._find_free_places(others, mentions_in(record)[0])] if _get_span(record) else []
        )
        for span in spans:
            for other in (other for other in stale if _overlaps(stale[other], span)):
                rows = self.drop(rows, other)
            rows = (*rows, RecordRow(_move(record, span), "person"))
        return Edit(rows, number, _describe_copies("marked", len(spans)))

    def _find_copies(self, rows: Rows, number: int, record: Record) -> dict[int, Span]:
        """Return the other kept rows that are a record in another place, with those places."""
        spans = ((other, _get_span(row.record)) for other, row in enumerate(rows) if row.is_kept)
        return {
            other: span
            for other, span in spans
            if span and other != number
            if self._document.text[slice(*span)] == mentions_in(record)[0].text
            if record_key(self._task, _move(record, span))
            == record_key(self._task, rows[other].record)
        }

    def _find_free_places(self, rows: Rows, name: Mention) -> Iterator[Span]:
        """Yield where a name stands in the same case, and is neither marked nor was dropped."""
        text = self._document.text
        taken = [span for row in rows if row.is_kept and (span := _get_span(row.record))]
        refused = {_get_span(row.record) for row in rows if row.is_settled and not row.is_kept}
        for start in find_substring_offsets(text, name.text):
            span = start, start + len(name.text)
            is_free = not any(_overlaps(span, other) for other in taken)
            if is_free and span not in refused and is_span_on_word_boundaries(text, span):
                taken.append(span)
                yield span


def make_record_conflict_key(task: Task, record: Record) -> Hashable:
    """Return a key that two records share if they are duplicates or mutually exclusive."""
    return record_key(task, record) if task.many else item_key(task, record)


def _replace_row(rows: Rows, number: int, **changes: Any) -> Rows:
    return (*rows[:number], replace(rows[number], **changes), *rows[number + 1 :])


def _get_span(record: Record) -> Span | None:
    """Return the place of a record's one mention, unless it has none or has gaps."""
    return next((each.span for each in mentions_in(record) if not each.fragments), None)


def _move(record: Record, span: Span) -> Record:
    place = {"start": span[0], "end": span[1]}
    return dict(replace_mentions(record, lambda mention: mention.model_copy(update=place)))


def _describe_copies(verb: str, count: int) -> str | None:
    return f"also {verb} in {count} other place{'s' * (count > 1)}" if count else None


def _overlaps(span: Span, other: Span) -> bool:
    return span[0] < other[1] and other[0] < span[1]


def _describe_other_meanings(rows: Rows, number: int) -> str | None:
    """Point out the other records that give the same words another concept or value."""
    own = {each.span: each for each in mentions_in(rows[number].record) if each.ids or each.ends}
    for mention in mentions_in([row.record for row in rows if row.is_kept]):
        same = own.get(mention.span, mention)
        if (mention.link or mention.ends) and (mention.ids, mention.ends) != (same.ids, same.ends):
            return f"another record still has its own meaning for {quote_briefly(mention.text)}"
    return None
