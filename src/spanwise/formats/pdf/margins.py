"""Find the page numbers and running heads of a PDF, which would otherwise break its sentences."""

import re
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from spanwise.formats.pdf.lines import Line

_MARGIN = 0.16
"""A running head lies within this share of the page's height from its top or its foot."""
_APART = 1.7
"""It is at least this many times the font's size away from the body."""
_MOST_LINES = 3
_NUMBER = re.compile(r"(?<![\d.,])\d{1,6}(?![.,]?\d)")
_PAGE_NUMBER = re.compile(
    r"[-–— ]*(?:page |p\. ?)?(\d{1,6}|[ivx]+)(?: ?(?:of|/) ?\d+)?[-–— ]*", re.I
)


class Page(NamedTuple):
    lines: list[Line]
    foot: float
    top: float


def find_running_lines(pages: Sequence[Page]) -> list[set[Line]]:
    """Return, for each page, the lines at its edges that recur, or that give its number."""
    edges = [list(_lines_at_edges(page)) for page in pages]
    counts = Counter(
        form
        for number, lines in enumerate(edges)
        for form in {f for e in lines for f in _forms(e, number)}
    )

    def is_running(line: Line, number: int) -> bool:
        bare = _PAGE_NUMBER.fullmatch(line.text)
        is_its_number = bare is not None and (bare[1] == str(number + 1) or bare[1].isalpha())
        return is_its_number or any(counts[form] > 1 for form in _forms(line, number))

    return [{e for e in lines if is_running(e, number)} for number, lines in enumerate(edges)]


def is_page_number(line: Line) -> bool:
    return _PAGE_NUMBER.fullmatch(line.text) is not None


def _lines_at_edges(page: Page) -> Iterator[Line]:
    """Yield the few lines at the top and at the foot that a gap sets apart from the body."""
    for edge in (page.top, page.foot):
        inwards = sorted(page.lines, key=lambda line: abs(edge - line.height))
        outside = 0
        for index, (line, following) in enumerate(pairwise(inwards[: _MOST_LINES + 1]), start=1):
            if abs(edge - line.height) > _MARGIN * (page.top - page.foot):
                break
            if abs(following.height - line.height) > _APART * min(line.size, following.size):
                outside = index
        yield from inwards[:outside]


def _forms(line: Line, number: int) -> Iterator[Hashable]:
    """Yield the forms in which a line may recur: as it is, or with a number that counts pages."""
    place = round(line.height / 4)
    for nearby in (place, place + 1):
        yield nearby, line.text
        for found in _NUMBER.finditer(line.text):
            around = line.text[: found.start()] + line.text[found.end() :]
            yield nearby, around.strip(), int(found[0]) - number
