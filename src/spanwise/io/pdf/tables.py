"""Write the lines of a PDF's tables as rows, with their empty cells."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from spanwise.io.pdf.lines import Cell, Line

_LIST_MARK = re.compile(r"\W|\(?\w{1,3}[.)]|\[\d+\]|\d+(?:\.\d+)*")


def texts_of(lines: Sequence[Line]) -> Iterator[str]:
    """Yield each line's text. Neighbours whose cells stand in the same columns form a table."""
    for has_cells, neighbours in groupby(lines, _has_cells):
        block = list(neighbours)
        columns = max((line.cells for line in block), key=len)
        rows = [_fill_columns(line.cells, columns) for line in block]
        is_table = has_cells and 2 * sum(map(bool, rows)) > max(len(block), 2)
        for line, row in zip(block, rows, strict=True):
            cells = row or [cell.text for cell in line.cells]
            yield " ".join(" | ".join(cells).split()) if is_table else line.text


def _has_cells(line: Line) -> bool:
    return len(line.cells) > 1


def _fill_columns(cells: Sequence[Cell], columns: Sequence[Cell]) -> list[str]:
    """Put each cell in the column that it overlaps. Return nothing if the line is no such row."""
    if len(columns) == 2 and _LIST_MARK.fullmatch(cells[0].text):
        return []
    row = [""] * len(columns)
    for cell in cells:
        under = [i for i, e in enumerate(columns) if e.left < cell.right and cell.left < e.right]
        if len(under) != 1 or row[under[0]]:
            return []
        row[under[0]] = cell.text
    return row
