"""Parse the confidence of records, remove it, and filter records by it."""

import math
from collections.abc import Hashable, Sequence
from typing import Any

from spanwise.core.document import Document
from spanwise.core.record import CONFIDENCE, Record
from spanwise.core.record_key import item_key
from spanwise.core.task import Task


def parse_confidence(value: Any) -> float | None:
    """Parse a confidence score, stored as a number or as text. Return None if it is invalid."""
    try:
        number = float(value) if isinstance(value, str) else value
    except ValueError:
        return None
    return number if type(number) in (int, float) and math.isfinite(number) else None


def drop_record_confidence(record: Record) -> Record:
    return {name: value for name, value in record.items() if name != CONFIDENCE}


def drop_document_confidences(task: Task, document: Document) -> Document:
    """Return a copy of a document without the confidence scores of its extracted records."""
    if task.has_confidence_field or not any(CONFIDENCE in record for record in document.records):
        return document
    return document.model_copy(update={"records": [*map(drop_record_confidence, document.records)]})


def split_records_by_confidence(
    task: Task, records: Sequence[Record], minimum: float
) -> tuple[list[Record], list[Record]]:
    """Split extracted records into kept and rejected ones, by a minimum confidence.

    A record without a confidence counts as 1. If the task requires an answer, each text or given
    item (such as a question) keeps its most confident record, however low that is, and on a tie the
    earliest.
    """
    best: dict[Hashable, Record] = {}
    if task.needs_answers:
        for record in sorted(records, key=lambda record: -record.get(CONFIDENCE, 1)):
            best.setdefault(item_key(task, record), record)
    kept, rejected = [], []
    for record in records:
        is_needed = best.get(item_key(task, record)) is record
        if is_needed or (task.many and record.get(CONFIDENCE, 1) >= minimum):
            kept.append(record)
        else:
            rejected.append(record)
    return kept, rejected
