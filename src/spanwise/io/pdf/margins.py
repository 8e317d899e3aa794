"""Find the page numbers and running heads of a PDF, which would otherwise break its sentences."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from statistics import median
from typing import NamedTuple

from spanwise.io.pdf.lines import Line

_MARGIN = 0.085
"""This share of a page's height is margin, at its top and at its foot, in nearly every layout."""
_WIDE_MARGIN = 0.16
"""Some layouts have their running heads this far in, where others have their first lines."""
_MOST_LINES = 3
_SAME_HEIGHT = 4
_NUMBER = re.compile(r"(?<![\d.,])\d{1,6}(?![.,]?\d)")
_PAGE_NUMBER = re.compile(r"[-–— ]*(?i:page |p\. ?)?(\d{1,6}|[ivx]+)(?: ?(?:of|/) ?\d+)?[-–— ]*")


class Page(NamedTuple):
    lines: list[Line]
    foot: float
    top: float

    def depth_of(self, line: Line) -> float:
        """Return how far a line is from the top or the foot, as a share of the page's height."""
        return min(line.height - self.foot, self.top - line.height) / (self.top - self.foot or 1)


def find_running_lines(pages: Sequence[Page]) -> list[set[Line]]:
    """Return, for each page, its number and the lines at its edges that nearby pages repeat."""
    edges = [set(_lines_at_edges(page)) for page in pages]

    def is_running(line: Line, index: int) -> bool:
        bare = _PAGE_NUMBER.fullmatch(line.text)
        nearby = [each for each in range(index - 2, index + 3) if 0 <= each < len(pages)]
        return (bare is not None and (bare[1] == str(index + 1) or bare[1].isalpha())) or any(
            _repeats(line, other, each - index)
            for each in nearby
            if each != index
            for other in edges[each]
        )

    found = [{e for e in lines if is_running(e, index)} for index, lines in enumerate(edges)]
    # A line that is further in may be the body of a form. It goes only if sentences cross pages.
    openings = (
        next((e.text for e in p.lines if e not in its), "")
        for p, its in zip(pages[1:], found[1:], strict=True)
    )
    if any(opening[:1].islower() for opening in openings):
        return found
    return [
        {e for e in its if page.depth_of(e) < _MARGIN or is_page_number(e) or e.is_sideways}
        for page, its in zip(pages, found, strict=True)
    ]


def is_page_number(line: Line) -> bool:
    return _PAGE_NUMBER.fullmatch(line.text) is not None


def _lines_at_edges(page: Page) -> Iterator[Line]:
    """Yield the few lines that a gap sets apart from the body, and any stamp along the side."""
    upright = [line for line in page.lines if not line.is_sideways]
    if len(page.lines) - len(upright) < min(len(upright), _MOST_LINES):
        yield from (line for line in page.lines if line.is_sideways)
    if len(upright) < 2:
        return
    size = median(line.size for line in upright)
    steps = sorted(step for a, b in pairwise(upright) if (step := a.height - b.height) > size / 2)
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


def _repeats(line: Line, other: Line, pages_on: int) -> bool:
    """Tell whether another page has the same line, apart from a number that counts the pages."""
    if abs(line.height - other.height) > _SAME_HEIGHT:
        return False
    return line.text == other.text or any(
        _without(line, own) in ("", _without(other, its)) and int(its[0]) - int(own[0]) == pages_on
        for own in _NUMBER.finditer(line.text)
        for its in _NUMBER.finditer(other.text)
    )


def _without(line: Line, number: re.Match[str]) -> str:
    return (line.text[: number.start()] + line.text[number.end() :]).strip()
