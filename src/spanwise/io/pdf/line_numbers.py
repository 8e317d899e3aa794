"""Remove the numbers beside a manuscript's lines, which would break its sentences."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from statistics import median
from typing import NamedTuple

from spanwise.io.pdf.lines import Cell, Line
from spanwise.io.pdf.prose import is_prose

_STEPS = (1, 2, 5, 10)
_SAME_PLACE = 15
"""The numbers of one margin lie within so many points of each other, whatever their digits."""


class _Placed(NamedTuple):
    height: float
    cell: Cell


def remove_line_numbers(pages: Sequence[list[Line]]) -> list[list[Line]]:
    """Numbers that count up beside prose are line numbers, as are those of other pages there."""
    found = [list(_find_counts(lines)) for lines in pages]
    margins = [
        numbers[0].cell.left for counts in found for numbers, beside in counts if is_prose(beside)
    ]
    kept = []
    for lines, counts in zip(pages, found, strict=True):
        removed = {
            number
            for numbers, _ in counts
            if any(abs(numbers[0].cell.left - left) < _SAME_PLACE for left in margins)
            for number in numbers
        }
        bare = (
            line._replace(cells=tuple(c for c in line.cells if (line.height, c) not in removed))
            for line in lines
        )
        kept.append([line for line in bare if line.cells])
    return kept


def _find_counts(lines: list[Line]) -> Iterator[tuple[list[_Placed], list[Cell]]]:
    """Yield the numbers that count up in either margin, with the nearest column of text."""
    cells = [_Placed(line.height, c) for line in lines if not line.is_sideways for c in line.cells]
    cells.sort(key=lambda placed: -placed.height)
    digits = [placed for placed in cells if placed.cell.text.isdecimal()]
    for outermost in (min, max) if digits else ():
        margin = outermost(placed.cell.left for placed in digits)
        numbers = [placed for placed in digits if abs(placed.cell.left - margin) < _SAME_PLACE]
        steps = [int(b.cell.text[:9]) - int(a.cell.text[:9]) for a, b in pairwise(numbers)]
        if (
            len(steps) < 2 - any(step > 1 for step in steps)
            or (step := median(steps)) not in _STEPS
        ):
            continue
        if steps[-1] != step:  # The last is the number of the page.
            numbers.pop()
        top, bottom = numbers[0].height + 3, numbers[-1].height - 3
        text = [p.cell for p in cells if bottom < p.height < top and p not in numbers]
        if text and not min(c.left for c in text) < margin < max(c.right for c in text):
            half = (min(c.left for c in text) + max(c.right for c in text)) / 2
            yield numbers, [c for c in text if (c.left < half if margin < half else c.right > half)]
