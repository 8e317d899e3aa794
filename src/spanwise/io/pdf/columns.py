"""Put a page's prose into reading order, without the numbers beside a manuscript's lines."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from statistics import median
from typing import NamedTuple

from spanwise.io.pdf.lines import Cell, Line

_FULL = 0.75
"""A line that the next one continues has this share of the column's width."""
_LEAST_WORDS = 4
_STOP = re.compile(r"\w[.!?]\W*( |$)")


def is_prose(cells: Sequence[Cell]) -> bool:
    """Tell whether sentences run on from line to line. The cells go from the top down."""
    if len(cells) < 3 or not any(_STOP.search(cell.text) for cell in cells):
        return False
    widths = sorted(cell.right - cell.left for cell in cells)
    usual = widths[len(widths) * 3 // 4]
    running_on = sum(
        line.right - line.left > _FULL * usual
        and has_many_words(line)
        and not line.text.endswith((".", ";"))
        and following.text[0].islower()
        for line, following in pairwise(cells)
    )
    return running_on >= 0.4 * (len(cells) - 1)


def has_many_words(cell: Cell) -> bool:
    return cell.text.count(" ") + 1 >= _LEAST_WORDS


_LEAST_LINES = 3
_NARROWEST_COLUMN = 80
_SLACK = 3
"""Lines of one column start within so many points of each other."""


def order_columns(lines: list[Line]) -> list[Line]:
    """Return the lines with each column whole. Any other order of the file is left as it is."""
    starts = Counter(round(c.left) for line in lines for c in line.cells if has_many_words(c))
    edges = sorted(left for left, count in starts.items() if count >= _LEAST_LINES)
    for gutter in (edge - _SLACK for edge in edges if edge > edges[0] + _NARROWEST_COLUMN):
        lines = list(_order_at(gutter, lines))
    return lines


def _order_at(gutter: float, lines: list[Line]) -> Iterator[Line]:
    """A line that crosses the gutter, such as a title, ends the columns above it."""

    def crosses(line: Line) -> bool:
        return line.is_sideways or any(cell.left < gutter < cell.right for cell in line.cells)

    for is_across, neighbours in groupby(lines, crosses):
        block = list(neighbours)
        parts = [
            (is_right, line._replace(cells=tuple(cells)))
            for line in block
            for is_right, cells in groupby(line.cells, lambda cell: cell.left > gutter)
        ]
        left, right = ([part for is_right, part in parts if is_right == s] for s in (False, True))
        sides = [is_right for is_right, part in parts if has_many_words(part.cells[0])]
        if not is_across and _is_disordered(sides) and _are_columns(left, right, gutter):
            block = left + right
        yield from block


def _is_disordered(sides: list[bool]) -> bool:
    """Tell whether the lines alternate between the sides, or those on the right come first."""
    turns = sum(first != second for first, second in pairwise(sides))
    shorter = min(sides.count(True), sides.count(False))
    return turns > max(shorter, _LEAST_LINES) or (0 < turns < _LEAST_LINES and sides[0])


def _are_columns(left: list[Line], right: list[Line], gutter: float) -> bool:
    heights = [[line.height for line in side] for side in (left, right)]
    is_beside = max(map(min, heights)) < min(map(max, heights))
    nearest = [line.cells[0] for line in right if line.cells[0].left < gutter + _NARROWEST_COLUMN]
    return is_beside and is_prose([line.cells[-1] for line in left]) and is_prose(nearest)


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
