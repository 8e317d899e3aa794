"""Find where a document's mentions are drawn on the pages of its PDF or picture."""

import unicodedata
from bisect import bisect
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Self

import numpy as np
from rapidfuzz.distance import Levenshtein

from spanwise.core.document import PAGE_STARTS, Document
from spanwise.core.errors import UsageError
from spanwise.core.mention import Box, Mention
from spanwise.core.record import replace_mentions
from spanwise.io.pdf.pictures import PICTURE_ENDINGS


class PageLayout:
    """The place on its page of each character of a file's text."""

    def __init__(self, path: Path, *, use_cache: bool) -> None:
        from spanwise.io.pdf.read import read_pdf_with_lines  # PDFium is slow to import.

        self.path = path
        keys, self._lines = read_pdf_with_lines(path, use_cache=use_cache)
        self._text: str = keys["text"]
        self._starts: list[int] = [*keys[PAGE_STARTS], len(self._text)]
        self._placed: dict[int, dict[int, tuple[int, list[float]]]] = {}

    @classmethod
    def find(cls, document_id: str | int, *, use_cache: bool = True) -> Self | None:
        """Read the file that a document is named after, if that is still there."""
        path = Path(str(document_id))
        with suppress(UsageError, OSError, ValueError):
            if path.suffix.lower() in (".pdf", *PICTURE_ENDINGS) and path.is_file():
                return cls(path, use_cache=use_cache)
        return None

    def locate(self, mention: Mention) -> tuple[Box, ...]:
        """Return a box for each line of a mention, or none if the file's words there differ."""
        if not mention.span or self._text[slice(*mention.span)] != mention.text:
            return ()
        return tuple(
            box for piece in mention.fragments or [mention] for box in self._enclose(piece)
        )

    def _enclose(self, mention: Mention) -> Iterator[Box]:
        by_segment: dict[tuple[int, int], list[list[float]]] = {}
        for offset in range(*mention.span or (0, 0)):
            page = bisect(self._starts, offset)
            if page not in self._placed:
                self._placed[page] = self._place_characters(page)
            if placed := self._placed[page].get(offset):
                by_segment.setdefault((page, placed[0]), []).append(placed[1])
        for (page, _), boxes in by_segment.items():
            edges = [*np.min(boxes, axis=0)[:2], *np.max(boxes, axis=0)[2:]]
            left, top, right, bottom = np.clip(edges, 0, 1).round(4).tolist()
            yield Box(page=page, left=left, top=top, right=right, bottom=bottom)

    def _place_characters(self, page: int) -> dict[int, tuple[int, list[float]]]:
        """Map each offset on a page to its segment and box, by aligning it with what is drawn.

        The text differs from that in its spaces, hyphens, superscripts and the bars of its tables.
        """
        segments = [cell for line in self._lines[page - 1] for cell in line.cells]
        drawn = [
            (number, box)
            for number, segment in enumerate(segments)
            for box in np.frombuffer(segment.boxes, np.float32).reshape(-1, 4).tolist()
        ]
        span = range(self._starts[page - 1], self._starts[page])
        offsets = [offset for offset in span if not self._text[offset].isspace()]
        written = [_fold(self._text[offset]) for offset in offsets]
        letters = [_fold(letter) for segment in segments for letter in segment.letters]
        return {
            offsets[edit.src_start + step]: drawn[edit.dest_start + step]
            for edit in Levenshtein.opcodes(written, letters)
            if edit.tag in ("equal", "replace")
            for step in range(edit.src_end - edit.src_start)
        }


def _fold(letter: str) -> str:
    return unicodedata.normalize("NFKC", letter)[:1]


def add_boxes(document: Document, *, use_cache: bool) -> Document:
    """Give each mention of a document from a PDF or a picture its boxes on the page."""
    if (layout := PageLayout.find(document.id, use_cache=use_cache)) is None:
        return document
    records = replace_mentions(
        document.records,
        lambda mention: mention.model_copy(update={"boxes": layout.locate(mention)}),
    )
    return document.model_copy(update={"records": records})
