"""Put the readings of a document's passages together."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import partial

from spanwise.core.document import (
    Document,
    Mention,
    Record,
    Span,
    Status,
    Usage,
    identity,
    map_mentions,
)
from spanwise.llm.replies.reader import Reading


@dataclass(frozen=True)
class Part:
    """The reading of one passage, whose offsets count from the passage's start."""

    span: Span
    reading: Reading
    first: Reading | None = None
    """That of the first reply, before any was asked for again."""

    def as_first_read(self) -> "Part":
        return Part(self.span, self.first or self.reading)


def merge(document: Document, parts: Sequence[Part], usage: Usage) -> Document:
    """`document` with its records, at offsets into the whole text and once for each place."""
    records: list[Record] = []
    seen: set[Hashable] = set()
    for part in parts:
        moved = map_mentions(part.reading.records, partial(Mention.shifted, by=part.span[0]))
        records += [record for record in moved if identity(record) not in seen]
        seen.update(map(identity, moved))

    losses = [
        lost if part.span == (0, len(document.text)) else f"characters {part.span}: {lost}"
        for part in parts
        if (lost := part.reading.lost)
    ]
    status: Status = "ok"
    if losses:
        status = "partial" if any(part.reading.usable for part in parts) else "failed"
    found = {
        "status": status,
        "reason": "; ".join(losses) or None,
        "records": records,
        "rejected": [each for part in parts for each in part.reading.rejected],
        "usage": usage,
    }
    return document.model_copy(update=found)
