"""Split a long text into passages that fit the model, and merge their records again."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from functools import partial

from spanwise.core.document import Document, Rejection, Status
from spanwise.core.mention import Mention, Span
from spanwise.core.record import Record, replace_mentions
from spanwise.core.record_key import record_key
from spanwise.core.task import Task
from spanwise.core.text.sentences import sentence_starts, split_sentences

_MAX_OVERLAP = 0.15
"""The share of a passage that may repeat the one before, so relations across a cut are seen."""


def split_into_passages(text: str, size: int) -> list[Span]:
    """Split a text into spans of at most `size` characters, between sentences if possible."""
    if len(text) <= size:
        return [(0, len(text))]
    passages: list[Span] = []
    starts: list[int] = []  # Where the sentences of the current passage start.
    for start, end in split_sentences(text, (0, len(text)), size):
        if starts and end - starts[0] > size:
            passages.append((starts[0], start))
            starts = [
                offset
                for offset in starts
                if start - offset <= size * _MAX_OVERLAP and end - offset <= size
            ]
        starts.append(start)
    return [*passages, (starts[0], len(text))]


def split_passage_in_half(text: str, span: Span, *, anywhere: bool) -> list[Span]:
    """Split a span of text into two near its middle, or return [] if it cannot be split.

    The cut falls between sentences, unless `anywhere` is set.
    """
    start, end = span
    cuts = sentence_starts(text, span)
    if anywhere:
        cuts = [cut for cut, _ in split_sentences(text, span, (end - start) // 2) if cut > start]
    if not cuts:
        return []
    middle = min(cuts, key=lambda cut: abs(start + end - 2 * cut))
    return [(start, middle), (middle, end)]


@dataclass(frozen=True)
class PassageExtractionResult:
    """The records extracted from one span of a text, with offsets from the span's start."""

    span: Span
    records: list[Record] = field(default_factory=list)
    rejected: list[Rejection] = field(default_factory=list)
    problem: str | None = None
    """The reason why some or all of the passage's records are missing."""
    is_usable: bool = True
    """False if the passage got no answer at all."""


def merge_passage_results(
    task: Task, document: Document, results: Sequence[PassageExtractionResult]
) -> Document:
    """Merge the records extracted from a document's passages, at offsets into its whole text.

    A record found in two overlapping passages is kept once. If any passage has a problem, the
    document's status is `partial`, or `failed` if no passage is usable.
    """
    records: list[Record] = []
    seen: set[Hashable] = set()
    for result in results:
        shifted = replace_mentions(result.records, partial(Mention.shifted, by=result.span[0]))
        keys = [record_key(task, record) for record in shifted]
        records += [record for record, key in zip(shifted, keys, strict=True) if key not in seen]
        seen.update(keys)

    whole = (0, len(document.text))
    problems = [
        result.problem if result.span == whole else f"characters {result.span}: {result.problem}"
        for result in results
        if result.problem
    ]
    status: Status = "ok"
    if problems:
        status = "partial" if any(result.is_usable for result in results) else "failed"
    update = {
        "status": status,
        "reason": "; ".join(problems) or None,
        "records": records,
        "rejected": [rejection for result in results for rejection in result.rejected],
    }
    return document.model_copy(update=update)


def mark_failed(document: Document, reason: str) -> Document:
    """Return a copy of a document with the status `failed`, a reason, and no records."""
    return document.model_copy(update={"status": "failed", "reason": reason, "records": []})
