"""Reject the records whose confidence is too low, whichever extractor gave it."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

from spanwise.core.document import Document, Rejection, mark_partial
from spanwise.core.errors import UsageError
from spanwise.core.grounding.validate import quote
from spanwise.core.record import CONFIDENCE, Record, map_mentions, without_confidence
from spanwise.core.record_key import item_key
from spanwise.core.task import Task


def split_by_confidence(
    task: Task, records: Sequence[Record], minimum: float
) -> tuple[list[Record], list[Record]]:
    """Return the records to keep, and those to reject. One without a confidence counts as sure.

    If the task needs an answer, each item keeps its most confident one, however low that is. On a
    tie it keeps the earliest.
    """
    best: dict[Hashable, Record] = {}
    if task.needs_answers:
        for record in sorted(records, key=lambda each: -each.get(CONFIDENCE, 1)):
            best.setdefault(item_key(task, record), record)
    kept, rejected = [], []
    for record in records:
        is_needed = best.get(item_key(task, record)) is record
        if is_needed or (task.many and record.get(CONFIDENCE, 1) >= minimum):
            kept.append(record)
        else:
            rejected.append(record)
    return kept, rejected


class ConfidenceFilter:
    """A step that applies `--min-confidence`, or refuses it if the records have no confidence."""

    def __init__(self, task: Task, minimum: float) -> None:
        self._task = task
        self._minimum = minimum
        self._has_seen_one = False

    @property
    def settings(self) -> Mapping[str, Any]:
        return {"min_confidence": self._minimum}

    def apply(self, document: Document) -> Document:
        if not (document.records and self._minimum):
            return document
        if not any(CONFIDENCE in record for record in document.records):
            if not self._has_seen_one:
                raise UsageError(
                    f"--min-confidence needs a confidence, and the records of '{document.id}' have "
                    "none; leave it out, or for a language model add --logprobs or --votes N"
                )
            # A rule may be sure of a record. A language model only lacks the figure by mishap.
            reason = "the reply gave no confidence, so --min-confidence was not applied"
            return mark_partial(document, reason) if document.usage else document

        self._has_seen_one = True
        kept, unsure = split_by_confidence(self._task, document.records, self._minimum)
        rejected = [*document.rejected, *map(self._reject, unsure)]
        return document.model_copy(update={"records": kept, "rejected": rejected})

    def _reject(self, record: Record) -> Rejection:
        words = quote(map_mentions(without_confidence(record), str))
        reason = f"{words} has a confidence of {record.get(CONFIDENCE, 1):g}"
        return Rejection.of(record, "low_confidence", reason)
