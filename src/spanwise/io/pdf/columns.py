"""Put a page's prose into reading order, without the numbers beside a manuscript's lines."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, groupby, pairwise
from statistics import median
from typing import NamedTuple

from spanwise.io.pdf.lines import PdfLineSegment, PdfTextLine

_FULL = 0.75
"""The share of a column's width that a line fills if the next line continues it."""
_LEAST_WORDS = 4
_STOP = re.compile(r"\w[.!?]\W*( |$)")
_LEAST_LINES = 3
_NARROWEST_COLUMN = 80
_SLACK = 3
"""The points by which the starts of one column's lines may differ."""
_OVERSHOOT = 0.05
"""The share of its width by which the box that OCR draws around a line may be too wide."""
_STEPS = (1, 2, 5, 10)
_SAME_PLACE = 15
"""The points by which the starts of one margin's line numbers may differ."""


def sort_lines_in_reading_order(lines: list[PdfTextLine]) -> list[PdfTextLine]:
    """Put a multi-column PDF page's lines in reading order, one column after another.

    Lines that are not in columns keep the order in which the file stores them.
    """
    cells = (cell for line in lines for cell in line.cells)
    starts = Counter(round(cell.left) for cell in cells if _has_enough_words_for_prose(cell))
    edges = sorted(left for left, count in starts.items() if count >= _LEAST_LINES)
    for gutter in (edge - _SLACK for edge in edges if edge > edges[0] + _NARROWEST_COLUMN):
        lines = list(_put_left_column_first(gutter, lines))
    return lines


def _put_left_column_first(gutter: float, lines: list[PdfTextLine]) -> Iterator[PdfTextLine]:
    """Reorder a PDF page's lines so that the left column of text comes before the right.

    A line that crosses the gutter, such as a title, ends both columns.
    """

    def crosses_gutter(line: PdfTextLine) -> bool:
        return line.is_sideways or any(cell.left < gutter < cell.right for cell in line.cells)

    for is_across, neighbours in groupby(lines, crosses_gutter):
        block = list(neighbours)
        parts = [
            (is_right, line._replace(cells=tuple(cells)))
            for line in block
            for is_right, cells in groupby(line.cells, lambda cell: cell.left > gutter)
        ]
        left = [part for is_right, part in parts if not is_right]
        right = [part for is_right, part in parts if is_right]
        sides = [is_right for is_right, part in parts if _has_enough_words_for_prose(part.cells[0])]
        if (
            not is_across
            and _are_columns_out_of_order(sides)
            and _are_adjacent_prose_columns(left, right, gutter)
        ):
            block = left + right
        yield from block


def _are_columns_out_of_order(sides: list[bool]) -> bool:
    """Tell whether a PDF stores two text columns interleaved, or the right one first."""
    turns = sum(first != second for first, second in pairwise(sides))
    shorter = min(sides.count(True), sides.count(False))
    return turns > max(shorter, _LEAST_LINES) or (0 < turns < _LEAST_LINES and sides[0])


def _are_adjacent_prose_columns(
    left: list[PdfTextLine], right: list[PdfTextLine], gutter: float
) -> bool:
    heights = [[line.height for line in side] for side in (left, right)]
    is_beside = max(map(min, heights)) < min(map(max, heights))
    nearest = [line.cells[0] for line in right if line.cells[0].left < gutter + _NARROWEST_COLUMN]
    return (
        is_beside
        and is_running_prose([line.cells[-1] for line in left])
        and is_running_prose(nearest)
    )


def arrange_pieces_in_columns(pieces: list[PdfTextLine]) -> Iterator[PdfTextLine]:
    """Join the pieces that OCR found, which have no order, into lines, one column after another."""
    pieces = sorted(pieces, key=lambda piece: -piece.height)

    def split(block: list[PdfTextLine], gutter: float, slack: float = 0) -> list[list[PdfTextLine]]:
        left, right = [], []
        for piece in block:
            cell = piece.cells[0]
            overshoot = slack * (cell.right - cell.left)
            if cell.right - overshoot <= gutter:
                left.append(piece)
            elif cell.left + overshoot >= gutter:
                right.append(piece)
        return [left, right]

    edges = sorted({round(piece.cells[0].left) - _SLACK for piece in pieces})
    gutters = [edge for edge in edges if all(map(_is_column, split(pieces, edge)))]
    if not gutters:
        yield from _join_level_pieces(pieces)
        return
    gutter = max(gutters, key=lambda edge: sum(map(len, split(pieces, edge))))  # Fewest cross it.
    for is_across, block in groupby(pieces, lambda one: not any(split([one], gutter, _OVERSHOOT))):
        if is_across:
            yield from _join_level_pieces(list(block))
        else:
            for side in split(list(block), gutter, _OVERSHOOT):
                yield from arrange_pieces_in_columns(side)


def _is_column(pieces: list[PdfTextLine]) -> bool:
    """Tell a column from one side of a form, most of whose text is in short pieces."""
    long = [piece.text for piece in pieces if _has_enough_words_for_prose(piece.cells[0])]
    length = sum(len(piece.text) for piece in pieces)
    return len(long) > _LEAST_LINES and sum(map(len, long)) > 0.75 * length


def _join_level_pieces(pieces: list[PdfTextLine]) -> list[PdfTextLine]:
    lines: list[PdfTextLine] = []
    for piece in pieces:
        if lines and lines[-1].height - piece.height < piece.size / 3:
            cells = sorted(lines[-1].cells + piece.cells, key=lambda cell: cell.left)
            lines[-1] = lines[-1]._replace(cells=tuple(cells))
        else:
            lines.append(piece)
    return lines


class _PositionedPdfSegment(NamedTuple):
    """A segment of a line of PDF text, with the line's vertical position on the page."""

    height: float
    cell: PdfLineSegment


def remove_margin_line_numbers(pages: Sequence[list[PdfTextLine]]) -> list[list[PdfTextLine]]:
    """Remove a manuscript's line numbers from the margins of its PDF pages.

    They are the numbers that count up beside prose, and those in the same margin of other pages.
    """
    counts_by_page = [list(_find_margin_line_numbers(lines)) for lines in pages]
    all_counts = chain.from_iterable(counts_by_page)
    margins = [numbers[0].cell.left for numbers, beside in all_counts if is_running_prose(beside)]
    kept = []
    for lines, counts in zip(pages, counts_by_page, strict=True):
        removed = {
            number
            for numbers, _ in counts
            if any(abs(numbers[0].cell.left - left) < _SAME_PLACE for left in margins)
            for number in numbers
        }
        bare = (
            line._replace(
                cells=tuple(cell for cell in line.cells if (line.height, cell) not in removed)
            )
            for line in lines
        )
        kept.append([line for line in bare if line.cells])
    return kept


def _find_margin_line_numbers(
    lines: list[PdfTextLine],
) -> Iterator[tuple[list[_PositionedPdfSegment], list[PdfLineSegment]]]:
    """Yield each run of increasing numbers in a PDF page's margins, with the text beside it."""
    upright = (line for line in lines if not line.is_sideways)
    cells = [_PositionedPdfSegment(line.height, cell) for line in upright for cell in line.cells]
    cells.sort(key=lambda placed: -placed.height)
    digits = [placed for placed in cells if placed.cell.text.isdecimal()]
    for outermost in (min, max) if digits else ():
        margin = outermost(placed.cell.left for placed in digits)
        numbers = [placed for placed in digits if abs(placed.cell.left - margin) < _SAME_PLACE]
        values = (int(number.cell.text[:9]) for number in numbers)
        steps = [following - value for value, following in pairwise(values)]
        least_steps = 1 if any(step > 1 for step in steps) else 2
        if len(steps) < least_steps or (step := median(steps)) not in _STEPS:
            continue
        if steps[-1] != step:  # The last is the number of the page.
            numbers.pop()
        top, bottom = numbers[0].height + 3, numbers[-1].height - 3
        beside = (placed for placed in cells if bottom < placed.height < top)
        text = [placed.cell for placed in beside if placed not in numbers]
        if not text:
            continue
        left, right = min(cell.left for cell in text), max(cell.right for cell in text)
        if not left < margin < right:
            half = (left + right) / 2
            near = [
                cell for cell in text if (cell.left < half if margin < half else cell.right > half)
            ]
            yield numbers, near


def is_running_prose(cells: Sequence[PdfLineSegment]) -> bool:
    """Tell whether a column of PDF text, given top down, is prose that runs on across lines."""
    if len(cells) < 3 or not any(_STOP.search(cell.text) for cell in cells):
        return False
    widths = sorted(cell.right - cell.left for cell in cells)
    usual = widths[len(widths) * 3 // 4]
    running_on = sum(
        line.right - line.left > _FULL * usual
        and _has_enough_words_for_prose(line)
        and not line.text.endswith((".", ";"))
        and following.text[0].islower()
        for line, following in pairwise(cells)
    )
    return running_on >= 0.4 * (len(cells) - 1)


def _has_enough_words_for_prose(cell: PdfLineSegment) -> bool:
    return cell.text.count(" ") + 1 >= _LEAST_WORDS
