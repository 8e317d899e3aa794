"""Tell a column of running prose from the items of a list or the cells of a table."""

import re
from collections.abc import Sequence
from itertools import pairwise

from spanwise.io.pdf.lines import Cell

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
