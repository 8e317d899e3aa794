"""Reject the records whose confidence is too low, whichever extractor gave it."""

import logging
from collections.abc import Hashable, Mapping, Sequence
from typing import Any

from spanwise.core.document import Document, Rejection
from spanwise.core.record import CONFIDENCE, Record, map_mentions, without_confidence
from spanwise.core.record_key import item_key
from spanwise.core.task import Task
from spanwise.grounding.validate import quote

log = logging.getLogger(__name__)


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
    """This step applies `--min-confidence`, and warns once if records have no confidence."""

    def __init__(self, task: Task, minimum: float) -> None:
        self._task = task
        self._minimum = minimum
        self._has_warned = False

    @property
    def settings(self) -> Mapping[str, Any]:
        return {"min_confidence": self._minimum}

    def apply(self, document: Document) -> Document:
        if not any(CONFIDENCE in record for record in document.records):
            if document.records and not self._has_warned:
                self._has_warned = True
                log.warning(
                    "Some records have no confidence, so --min-confidence keeps them. "
                    "A language model gives one with --logprobs, unless its reply was cached "
                    "without them, or with --votes N"
                )
            return document
        kept, unsure = split_by_confidence(self._task, document.records, self._minimum)
        rejected = [*document.rejected, *map(self._reject, unsure)]
        return document.model_copy(update={"records": kept, "rejected": rejected})

    def _reject(self, record: Record) -> Rejection:
        words = quote(map_mentions(without_confidence(record), str))
        reason = f"{words} has a confidence of {record.get(CONFIDENCE, 1):g}"
        return Rejection.of(record, "low_confidence", reason)
