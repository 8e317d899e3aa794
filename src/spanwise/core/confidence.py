"""Parse the confidence of records, remove it, and filter records by it."""

import math
from collections.abc import Hashable, Sequence
from typing import Any

from spanwise.core.document import Document
from spanwise.core.record import CONFIDENCE, Record
from spanwise.core.record_key import item_key
from spanwise.core.task import Task


def parse_confidence(value: Any) -> float | None:
    """Return a confidence as a number, even if a file holds it as text. Return None otherwise."""
    try:
        number = float(value) if isinstance(value, str) else value
    except ValueError:
        return None
    return number if type(number) in (int, float) and math.isfinite(number) else None


def without_confidence(record: Record) -> Record:
    return {name: value for name, value in record.items() if name != CONFIDENCE}


def drop_confidence(task: Task, document: Document) -> Document:
    """Return the document without the `confidence` of its records."""
    if task.has_confidence_field or not any(CONFIDENCE in record for record in document.records):
        return document
    return document.model_copy(update={"records": [*map(without_confidence, document.records)]})


def split_by_confidence(
    task: Task, records: Sequence[Record], minimum: float
) -> tuple[list[Record], list[Record]]:
    """Return the records to keep, and those to reject. One without a confidence counts as sure.

    If the task needs an answer, each item keeps its most confident one, however low that is. On a
    tie it keeps the earliest.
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
