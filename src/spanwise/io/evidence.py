"""Find the page and the sentences in which a record's mentions lie."""

from bisect import bisect
from collections.abc import Iterable
from functools import cached_property
from typing import Any

from spanwise.core.document import PAGE_STARTS, Document
from spanwise.core.mention import Span
from spanwise.core.record import Record, as_list, list_other_spans, mentions_in
from spanwise.core.text.sentences import split_sentences

_LONGEST_SENTENCE = 1000


class Evidence:
    """A finder of the pages and sentences that hold the records of one document."""

    def __init__(self, document: Document) -> None:
        self._text = document.text
        pages = as_list(document.meta.get(PAGE_STARTS))  # An input may have such a key of its own.
        self._pages = pages if all(isinstance(start, int) for start in pages) else []

    def page(self, record: Any) -> int | None:
        """Return the page of the record's earliest mention, counting from 1."""
        starts = [mention.start for mention in mentions_in(record) if mention.start is not None]
        return bisect(self._pages, min(starts)) if starts and self._pages else None

    def quote_sentences(self, record: Any) -> str | None:
        """Return the sentences that hold the record's mentions. An ellipsis marks a gap."""
        return self._quote(_list_spans(record))

    def quote_other_sentences(self, record: Record) -> str | None:
        """Return the other sentences in which the record's words stand together."""
        return self._quote(span for reading in list_other_spans(record) for span in reading)

    def sentence_spans(self, record: Record) -> list[Span]:
        """Return the offsets of the record's sentences, or nothing if the text has only one."""
        touched = self._find_sentences(_list_spans(record))
        boundaries = self._boundaries
        spans = [(boundaries[index], boundaries[index + 1]) for index in sorted(touched)]
        return spans if len(boundaries) > 2 else []

    def excerpt(self, record: Record) -> tuple[str, list[Span]]:
        """Return the record's sentences with their spacing as it is, and its mentions' offsets."""
        return self._cut_excerpt(_list_spans(record))

    def _quote(self, spans: Iterable[Span]) -> str | None:
        return " ".join(self._cut_excerpt(list(spans))[0].split()) or None

    def _find_sentences(self, spans: Iterable[Span]) -> set[int]:
        """Return the numbers of the sentences that hold any of these spans."""
        boundaries = self._boundaries
        return {
            index
            for start, end in spans
            for index in range(bisect(boundaries, start) - 1, bisect(boundaries, end - 1))
            if 0 <= index < len(boundaries) - 1
        }

    def _cut_excerpt(self, spans: list[Span]) -> tuple[str, list[Span]]:
        boundaries, touched = self._boundaries, self._find_sentences(spans)
        text, shifts = "", {}
        for index in sorted(touched):
            text += " … " if text and index - 1 not in touched else ""
            shifts[index] = len(text) - boundaries[index]
            text += self._text[boundaries[index] : boundaries[index + 1]]
        moved = ((span, shifts.get(bisect(boundaries, span[0]) - 1, 0)) for span in spans)
        return text.rstrip(), [(start + shift, end + shift) for (start, end), shift in moved]

    @cached_property
    def _boundaries(self) -> list[int]:
        """The offset at which each sentence starts, and the end of the last."""
        spans = split_sentences(self._text, (0, len(self._text)), _LONGEST_SENTENCE)
        return [0, *(end for _, end in spans)]


def _list_spans(record: Any) -> list[Span]:
    return [mention.span for mention in mentions_in(record) if mention.span]
