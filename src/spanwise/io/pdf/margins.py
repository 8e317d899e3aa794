"""Find the page numbers and running heads of a PDF, which would otherwise break its sentences."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from statistics import median
from typing import NamedTuple

from spanwise.io.pdf.lines import PdfTextLine

_MARGIN = 0.085
"""The share of a page's height that is margin, at its top and its foot, in nearly every layout."""
_WIDE_MARGIN = 0.16
"""The share within which some layouts have running heads, and others their first lines."""
_MOST_LINES = 3
_SAME_HEIGHT = 4
_NUMBER = re.compile(r"(?<![\d.,])\d{1,6}(?![.,]?\d)")
_PAGE_NUMBER = re.compile(r"[-–— ]*(?i:page |p\. ?)?(\d{1,6}|[ivx]+)(?: ?(?:of|/) ?\d+)?[-–— ]*")


class PdfPage(NamedTuple):
    """The text lines of a PDF page, with the y coordinates of the page's bottom and top."""

    lines: list[PdfTextLine]
    foot: float
    top: float

    def measure_depth(self, line: PdfTextLine) -> float:
        """Return a line's distance from a PDF page's top or bottom, as a share of its height."""
        return min(line.height - self.foot, self.top - line.height) / (self.top - self.foot or 1)


def find_pdf_headers_and_footers(pages: Sequence[PdfPage]) -> list[set[PdfTextLine]]:
    """Return the lines of each PDF page that are page numbers or repeated headers and footers."""
    edges = [set(_find_header_footer_candidates(page)) for page in pages]

    def is_running(line: PdfTextLine, index: int) -> bool:
        bare = _PAGE_NUMBER.fullmatch(line.text)
        nearby = range(max(index - 2, 0), min(index + 3, len(pages)))
        return (bare is not None and (bare[1] == str(index + 1) or bare[1].isalpha())) or any(
            _is_same_header_or_footer(line, other, page_index - index)
            for page_index in nearby
            if page_index != index
            for other in edges[page_index]
        )

    running = [
        {line for line in lines if is_running(line, index)} for index, lines in enumerate(edges)
    ]
    # A line that is further in may be the body of a form. It goes only if sentences cross pages.
    openings = (
        next((line.text for line in page.lines if line not in repeated), "")
        for page, repeated in zip(pages[1:], running[1:], strict=True)
    )
    if any(opening[:1].islower() for opening in openings):
        return running
    return [
        {
            line
            for line in repeated
            if page.measure_depth(line) < _MARGIN or is_page_number(line) or line.is_sideways
        }
        for page, repeated in zip(pages, running, strict=True)
    ]


def is_page_number(line: PdfTextLine) -> bool:
    return _PAGE_NUMBER.fullmatch(line.text) is not None


def _find_header_footer_candidates(page: PdfPage) -> Iterator[PdfTextLine]:
    """Yield a PDF page's possible headers and footers: lines set off at an edge, or sideways."""
    upright = [line for line in page.lines if not line.is_sideways]
    if len(page.lines) - len(upright) < min(len(upright), _MOST_LINES):
        yield from (line for line in page.lines if line.is_sideways)
    if len(upright) < 2:
        return
    size = median(line.size for line in upright)
    drops = (upper.height - lower.height for upper, lower in pairwise(upright))
    steps = sorted(drop for drop in drops if drop > size / 2)
    usual_step = min(steps[len(steps) // 4], 2.5 * size) if steps else size
    for edge in (page.top, page.foot):
        inwards = sorted(upright, key=lambda line: abs(edge - line.height))[: _MOST_LINES + 1]
        outside = 0
        for count, (line, following) in enumerate(pairwise(inwards), start=1):
            is_in_margin = abs(edge - line.height) < _WIDE_MARGIN * (page.top - page.foot)
            if not is_in_margin or line.size > 1.25 * size:  # A larger line is a heading.
                break
            if abs(following.height - line.height) > 1.4 * usual_step:
                outside = count
        yield from inwards[:outside]


def _is_same_header_or_footer(line: PdfTextLine, other: PdfTextLine, pages_on: int) -> bool:
    """Tell whether two PDF pages have the same header or footer, apart from the page number."""
    if abs(line.height - other.height) > _SAME_HEIGHT:
        return False
    return line.text == other.text or any(
        _remove_number_from_line(line, number)
        in ("", _remove_number_from_line(other, other_number))
        and int(other_number[0]) - int(number[0]) == pages_on
        for number in _NUMBER.finditer(line.text)
        for other_number in _NUMBER.finditer(other.text)
    )


def _remove_number_from_line(line: PdfTextLine, number: re.Match[str]) -> str:
    return (line.text[: number.start()] + line.text[number.end() :]).strip()
