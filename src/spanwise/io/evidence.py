"""Find the page and the sentences in which a record's mentions lie."""

from bisect import bisect
from collections.abc import Iterable
from functools import cached_property
from typing import Any

from spanwise.core.document import OCR_PAGES, PAGE_STARTS, Document
from spanwise.core.mention import Span
from spanwise.core.record import Record, as_list, list_alternative_mention_spans, mentions_in
from spanwise.core.text.sentences import split_sentences

_LONGEST_SENTENCE = 1000


class EvidenceFinder:
    """A finder of the page and sentences in which each of a document's records was found."""

    def __init__(self, document: Document) -> None:
        self._text = document.text
        pages = as_list(document.meta.get(PAGE_STARTS))  # An input may have such a key of its own.
        self._pages = pages if all(isinstance(start, int) for start in pages) else []
        self.ocr_pages = as_list(document.meta.get(OCR_PAGES))

    def page(self, record: Any) -> int | None:
        """Return the page number of an extracted record's earliest mention, counting from 1."""
        starts = [mention.start for mention in mentions_in(record) if mention.start is not None]
        return bisect(self._pages, min(starts)) if starts and self._pages else None

    def quote_sentences(self, record: Any) -> str | None:
        """Quote the sentences that hold a record's mentions, with an ellipsis at each gap."""
        return self._quote(_list_mention_spans(record))

    def quote_other_sentences(self, record: Record) -> str | None:
        """Quote the other sentences of a document in which a record's mentions also co-occur."""
        return self._quote(
            span for reading in list_alternative_mention_spans(record) for span in reading
        )

    def sentence_spans(self, record: Record) -> list[Span]:
        """Return the character offsets of the sentences that hold a record's mentions.

        The list is empty if the whole document is one sentence.
        """
        touched = self._find_sentences(_list_mention_spans(record))
        boundaries = self._boundaries
        spans = [(boundaries[index], boundaries[index + 1]) for index in sorted(touched)]
        return spans if len(boundaries) > 2 else []

    def excerpt(self, record: Record) -> tuple[str, list[Span]]:
        """Return a record's source sentences verbatim, and its mentions' offsets within them."""
        return self._cut_excerpt(_list_mention_spans(record))

    def _quote(self, spans: Iterable[Span]) -> str | None:
        return " ".join(self._cut_excerpt(list(spans))[0].split()) or None

    def _find_sentences(self, spans: Iterable[Span]) -> set[int]:
        """Return the indexes of the sentences that overlap any of the given character spans."""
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
        """The character offset at which each sentence starts, and then the last one's end."""
        spans = split_sentences(self._text, (0, len(self._text)), _LONGEST_SENTENCE)
        return [0, *(end for _, end in spans)]


def _list_mention_spans(record: Any) -> list[Span]:
    return [mention.span for mention in mentions_in(record) if mention.span]
