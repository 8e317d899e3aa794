"""Merge the records of a document's passages into one document."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from functools import partial

from spanwise.core.document import Document, Rejection, Status
from spanwise.core.mention import Mention, Span
from spanwise.core.record import Record, map_mentions
from spanwise.core.record_key import record_key
from spanwise.core.task import Task


@dataclass(frozen=True)
class PassageResult:
    """This holds the records of one span of a text. Their offsets count from the span's start."""

    span: Span
    records: list[Record] = field(default_factory=list)
    rejected: list[Rejection] = field(default_factory=list)
    problem: str | None = None
    """This says why some or all of the passage's answer is missing."""
    is_usable: bool = True
    """If false, all of the answer is missing."""


def merge_passages(task: Task, document: Document, results: Sequence[PassageResult]) -> Document:
    """Return the document with its passages' records, at offsets into the whole text.

    A record that overlapping passages both found is kept once. If any passage has a problem, the
    status is `partial`, or `failed` if no passage is usable.
    """
    records: list[Record] = []
    seen: set[Hashable] = set()
    for result in results:
        shifted = map_mentions(result.records, partial(Mention.shifted, by=result.span[0]))
        keys = [record_key(task, record) for record in shifted]
        records += [record for record, key in zip(shifted, keys, strict=True) if key not in seen]
        seen.update(keys)

    whole = (0, len(document.text))
    problems = [
        each.problem if each.span == whole else f"characters {each.span}: {each.problem}"
        for each in results
        if each.problem
    ]
    status: Status = "ok"
    if problems:
        status = "partial" if any(each.is_usable for each in results) else "failed"
    update = {
        "status": status,
        "reason": "; ".join(problems) or None,
        "records": records,
        "rejected": [rejection for each in results for rejection in each.rejected],
    }
    return document.model_copy(update=update)


def mark_failed(document: Document, reason: str) -> Document:
    """Return an input document with the status `failed`."""
    return document.model_copy(update={"status": "failed", "reason": reason, "records": []})
