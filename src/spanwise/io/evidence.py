"""Find the page and the sentences in which a record's mentions lie."""

from bisect import bisect
from collections.abc import Iterable
from functools import cached_property
from typing import Any

from spanwise.core.document import PAGE_STARTS, Document
from spanwise.core.mention import Span
from spanwise.core.record import Record, as_list, mentions_in, other_readings
from spanwise.core.text.sentences import sentences

_LONGEST_SENTENCE = 1000


class Evidence:
    def __init__(self, document: Document) -> None:
        self._text = document.text
        pages = as_list(document.meta.get(PAGE_STARTS))  # An input may have such a key of its own.
        self._pages = pages if all(isinstance(each, int) for each in pages) else []

    def page(self, record: Any) -> int | None:
        """Return the page of the record's earliest mention, counting from 1."""
        starts = [mention.start for mention in mentions_in(record) if mention.start is not None]
        return bisect(self._pages, min(starts)) if starts and self._pages else None

    def sentences(self, record: Any) -> str | None:
        """Return the sentences that hold the record's mentions. An ellipsis marks a gap."""
        return self._quote(filter(None, (mention.span for mention in mentions_in(record))))

    def other_sentences(self, record: Record) -> str | None:
        """Return the other sentences in which the record's words stand together."""
        return self._quote(span for reading in other_readings(record) for span in reading)

    def sentence_spans(self, record: Record) -> list[Span]:
        """Return the offsets of the record's sentences, or nothing if the text has only one."""
        touched = self._touch(mention.span for mention in mentions_in(record) if mention.span)
        edges = self._edges
        return [(edges[index], edges[index + 1]) for index in sorted(touched) if len(edges) > 2]

    def excerpt(self, record: Record) -> tuple[str, list[Span]]:
        """Return the record's sentences with their spacing as it is, and its mentions' offsets."""
        return self._excerpt([mention.span for mention in mentions_in(record) if mention.span])

    def _quote(self, spans: Iterable[Span]) -> str | None:
        return " ".join(self._excerpt(list(spans))[0].split()) or None

    def _touch(self, spans: Iterable[Span]) -> set[int]:
        """Return the numbers of the sentences that hold any of these spans."""
        edges = self._edges
        return {
            index
            for start, end in spans
            for index in range(bisect(edges, start) - 1, bisect(edges, end - 1))
            if 0 <= index < len(edges) - 1
        }

    def _excerpt(self, spans: list[Span]) -> tuple[str, list[Span]]:
        edges, touched = self._edges, self._touch(spans)
        text, shifts = "", {}
        for index in sorted(touched):
            text += " … " if text and index - 1 not in touched else ""
            shifts[index] = len(text) - edges[index]
            text += self._text[edges[index] : edges[index + 1]]
        moved = ((span, shifts.get(bisect(edges, span[0]) - 1, 0)) for span in spans)
        return text.rstrip(), [(start + by, end + by) for (start, end), by in moved]

    @cached_property
    def _edges(self) -> list[int]:
        return [
            0,
            *(end for _, end in sentences(self._text, (0, len(self._text)), _LONGEST_SENTENCE)),
        ]
