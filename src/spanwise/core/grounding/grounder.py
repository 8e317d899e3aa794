"""Turn what an extractor returned into valid records with offsets, and reject the rest."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from spanwise.core.confidence import parse_confidence
from spanwise.core.document import Document, Rejection
from spanwise.core.fields import Fields
from spanwise.core.grounding.items import find_answered_item_by_number
from spanwise.core.grounding.locate import PhraseLocator
from spanwise.core.grounding.place import MentionOffsetAssigner
from spanwise.core.grounding.validate import (
    InvalidRecordError,
    MentionOffsetError,
    Validator,
    check_mention_offsets,
)
from spanwise.core.record import CONFIDENCE, Record
from spanwise.core.record_key import item_key, record_key
from spanwise.core.task import EVIDENCE, EVIDENCE_FIELD, ITEM, Task


@dataclass(frozen=True)
class GroundingResult:
    """The result of validating a model's records and finding their offsets: kept and rejected."""

    records: list[Record] = field(default_factory=list)
    rejected: list[Rejection] = field(default_factory=list)
    failed_items: list[Record | None] = field(default_factory=list)
    """The given item that each invalid record tried to answer, or None where that is unknown."""


class RecordGrounder:
    """The step that validates a model's raw records and finds their offsets in one document.

    It never sees the gold annotations.
    """

    def __init__(
        self,
        task: Task,
        document: Document,
        *,
        as_written: bool = False,
        keep_offsets: bool = False,
        with_evidence: bool = False,
        find_item: Callable[[Any], Record] | None = None,
    ) -> None:
        """Prepare to validate extracted records and to find their offsets in a document.

        Args:
            as_written: Keep unknown labels, repeats, and words that are not in the text.
            keep_offsets: Check and keep the offsets that mentions state, instead of ignoring them.
            with_evidence: Each raw record also quotes its sentence, to say where it belongs.
            find_item: Finds the given item that a raw record answers. The default uses its number.
        """
        self._task = task
        self._document = document
        self._as_written = as_written
        self._keep_offsets = keep_offsets
        self._with_evidence = with_evidence
        self._find_item = find_item or partial(find_answered_item_by_number, task, document.given)
        self._locator = PhraseLocator(document.text)

    def ground(
        self,
        raw_records: Sequence[Any],
        avoid: Sequence[Record] = (),
        confidences: Sequence[float] = (),
    ) -> GroundingResult:
        """Validate a model's raw records, find their mentions' offsets, and drop duplicates.

        Mentions are placed away from those of `avoid` if possible. Of duplicates, the most
        confident is kept, or else the first. `confidences` may hold a score for each raw record,
        which it gets unless it states its own. Raises `MentionOffsetError` if a mention states
        offsets that do not hold its words.
        """
        valid, rejected, failed_items = self._validate(raw_records)
        records = list(valid.values())
        quotes = [record.pop(EVIDENCE).text for record in records] if self._with_evidence else []
        placed = self._place(records, quotes, avoid)
        repeats = self._find_repeats(records, placed)

        task = self._task
        accepted: list[Record] = []
        for index, (position, copies) in enumerate(zip(valid, placed, strict=True)):
            if index not in repeats:
                if confidences and not (task.has_confidence_field or CONFIDENCE in records[index]):
                    copies = [copy | {CONFIDENCE: confidences[position]} for copy in copies]
                accepted += copies
                continue
            reason = "it repeats a record" if task.many else "only one answer is allowed"
            if not copies:
                reason = "its every occurrence is within another record"
            rejected.append(Rejection(said=raw_records[position], fault="repeat", reason=reason))
        return GroundingResult(accepted, rejected, failed_items)

    def find_faults(
        self, raw_records: Sequence[Any], fields: Fields, *, in_text: bool
    ) -> list[str]:
        """List raw records' validation errors and, with `in_text`, hallucinated mentions."""
        validator = Validator(self._is_in_text if in_text else None)
        for raw in raw_records:
            try:
                validator.validate(raw, fields, self._find_item(raw))
            except InvalidRecordError as error:
                validator.dropped.append(error.as_rejection(raw))
        return [rejection.reason for rejection in validator.dropped]

    def describe_missing_answers(self, grounded: GroundingResult) -> str | None:
        """Describe the required answers that a model's reply did not even attempt, if any."""
        task = self._task
        if not task.needs_answers or not task.applies_to(self._document):
            return None
        tried = [item for item in grounded.failed_items if item is not None]
        answered = {item_key(task, record) for record in (*grounded.records, *tried)}
        items = enumerate(self._document.given or [{}], start=1)
        missing = [str(number) for number, item in items if item_key(task, item) not in answered]
        if len(missing) <= grounded.failed_items.count(None):
            return None
        if not task.given:
            return "the reply gives no answer"
        return f"the reply leaves out {ITEM} {', '.join(missing)}"

    def _place(
        self, records: list[Record], quotes: Sequence[str], avoid: Sequence[Record]
    ) -> list[list[Record]]:
        task = self._task
        placer = MentionOffsetAssigner(
            self._locator,
            same_words_only=self._as_written,
            any_spacing=task.scores[0].match == "span",
        )
        placer.avoid([*avoid, *records] if self._keep_offsets else list(avoid))
        placed = placer.place(records, quotes, everywhere=task.marks_all_occurrences)
        is_one_sentence = not self._locator.sentence_at(len(self._document.text))
        if task.marks_all_occurrences or not task.makes_claims or is_one_sentence:
            return placed
        singles = [record for (record,) in placed]
        return [[record] for record in placer.mark_other_places(records, quotes, singles)]

    def _find_repeats(self, records: list[Record], placed: list[list[Record]]) -> set[int]:
        """Return the indexes of records that duplicate a more confident or an earlier one."""
        task = self._task
        if self._as_written and task.many and not task.marks_all_occurrences:
            return set()
        make_key = record_key if task.many else item_key
        repeats = set()
        seen: set[Hashable] = set()
        for index in sorted(range(len(records)), key=lambda i: -self._get_confidence(records[i])):
            keys = [make_key(task, copy) for copy in placed[index]]
            if seen.issuperset(keys):
                repeats.add(index)
            seen.update(keys)
        return repeats

    def _validate(
        self, raw_records: Sequence[Any]
    ) -> tuple[dict[int, Record], list[Rejection], list[Record | None]]:
        """Validate a model's raw records against the task's schema.

        Return the valid records by their positions, the rejections, and the given item (such as a
        question) that each invalid record tried to answer.
        """
        validator = Validator(
            None if self._as_written else self._is_in_text,
            as_written=self._as_written,
            keep_offsets=self._keep_offsets,
        )
        fields = self._task.all_fields
        if self._with_evidence:
            fields = {EVIDENCE: EVIDENCE_FIELD} | fields
        valid = {}
        failed_items = []
        for position, raw in enumerate(raw_records):
            item = None
            try:
                record = validator.validate(raw, fields, item := self._find_item(raw))
                if self._keep_offsets:
                    check_mention_offsets(record, self._document.text)
            except MentionOffsetError:
                raise
            except InvalidRecordError as error:
                validator.dropped.append(error.as_rejection(raw))
                failed_items.append(item)
            else:
                valid[position] = record | self._read_confidence(raw)
        return valid, validator.dropped, failed_items

    def _read_confidence(self, raw: Any) -> Record:
        if not isinstance(raw, dict) or self._task.has_confidence_field:
            return {}
        confidence = parse_confidence(raw.get(CONFIDENCE))
        return {CONFIDENCE: confidence} if confidence is not None and 0 <= confidence <= 1 else {}

    def _get_confidence(self, record: Record) -> float:
        return 1 if self._task.has_confidence_field else record.get(CONFIDENCE, 1)

    def _is_in_text(self, words: str) -> bool:
        return bool(self._locator.find(words))
