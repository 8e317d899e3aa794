"""Put columns of prose into reading order, if the file stores them across or from the right."""

from collections import Counter
from collections.abc import Iterator
from itertools import groupby, pairwise

from spanwise.io.pdf.lines import Line
from spanwise.io.pdf.prose import has_many_words, is_prose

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
