"""Read a PDF's text, and the offset at which each of its pages starts."""

import re
from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import accumulate, chain, groupby
from pathlib import Path
from typing import Any

import pypdfium2

from spanwise.core.document import PAGE_STARTS, PAGES_WITHOUT_TEXT, RUNNING_HEADS
from spanwise.core.errors import UsageError
from spanwise.io.limits import check_text
from spanwise.io.pdf.columns import order_columns, remove_line_numbers
from spanwise.io.pdf.hyphens import LineJoiner
from spanwise.io.pdf.lines import Cell, Line, read_page_lines
from spanwise.io.pdf.margins import Page, find_running_lines, is_page_number
from spanwise.io.prose.symbols import UNREADABLE
from spanwise.io.text import read_bytes

_LIST_MARK = re.compile(r"\W|\(?\w{1,3}[.)]|\[\d+\]|\d+(?:\.\d+)*")
_OCR = "run it through OCR first, as with ocrmypdf"
_STAMP_MARGIN = 0.07
_LEAST_SCAN = 0.7
"""The share of a page that a picture covers in a scan, if the only text is in the margin."""


def read_pdf(path: Path) -> dict[str, Any]:
    """Return the keys of a document. Running heads are listed beside its text, and not in it."""
    pages, scans = _read_pages(path)
    if not any(page.lines for page in pages):
        raise UsageError(f"{path} holds no text, so it may be a scan; {_OCR}")
    unnumbered = remove_line_numbers([page.lines for page in pages])
    pages = [page._replace(lines=lines) for page, lines in zip(pages, unnumbered, strict=True)]

    bodies, heads = [], []
    for page, running in zip(pages, find_running_lines(pages), strict=True):
        body = [line for line in page.lines if line not in running]
        bodies.append([*_render_lines(order_columns(body))])
        heads += [line.text for line in page.lines if line in running and not is_page_number(line)]
    texts = _join_lines(bodies)
    extras = {PAGES_WITHOUT_TEXT: scans, RUNNING_HEADS: _drop_repeats(heads)}
    return {"text": "".join(texts), PAGE_STARTS: [0, *accumulate(map(len, texts[:-1]))]} | {
        key: value for key, value in extras.items() if value
    }


def _read_pages(path: Path) -> tuple[list[Page], list[int]]:
    """Return the pages, and the numbers of those that could not be read."""
    pages = []
    scans = []
    length = 0
    try:
        with closing(pypdfium2.PdfDocument(read_bytes(path))) as pdf:
            if pdf.get_formtype():  # Make what was filled in a part of each page.
                for page in pdf:
                    pypdfium2.raw.FPDFPage_Flatten(page, pypdfium2.raw.FLAT_NORMALDISPLAY)
                    page.close()
            for number, page in enumerate(pdf, start=1):
                _, foot, _, top = page.get_bbox()
                pages.append(Page(lines := read_page_lines(page), foot, top))
                if _may_be_scan(page, lines):
                    scans.append(number)
                check_text(length := length + sum(len(line.text) for line in lines), path)
                page.close()
    except pypdfium2.PdfiumError as error:
        if "password" in str(error).lower():
            raise UsageError(f"{path} needs a password; save a copy without") from None
        raise UsageError(f"{path} is not a whole PDF; get it again") from None
    return pages, scans


def _may_be_scan(page: Any, lines: list[Line]) -> bool:
    """Tell whether a page shows more than can be read of it.

    A scan may bear a stamp, such as a page number. A font may not say what its characters are.
    """
    text = "".join(line.text for line in lines)
    if text.count(UNREADABLE) > len(text) / 2:
        return True
    drawn = (part for part in page.get_objects() if part.type != pypdfium2.raw.FPDF_PAGEOBJ_TEXT)
    if all(map(is_page_number, lines)):
        return any(drawn)
    width, height = page.get_size()
    pictures = (
        part.get_bounds() for part in drawn if part.type == pypdfium2.raw.FPDF_PAGEOBJ_IMAGE
    )
    areas = ((right - left) * (top - foot) for left, foot, right, top in pictures)
    _, foot, _, top = page.get_bbox()
    is_stamp = all(Page(lines, foot, top).measure_depth(line) < _STAMP_MARGIN for line in lines)
    return is_stamp and sum(areas) > _LEAST_SCAN * width * height


def _join_lines(pages: list[list[str]]) -> list[str]:
    """Return each page's text. A word that is divided at the end of a line is made whole."""
    lines = list(chain.from_iterable(pages))
    joiner = LineJoiner("\n".join(lines))
    following = chain(lines[1:], [""])
    return ["".join(joiner.end_line(line, next(following)) for line in page) for page in pages]


def _drop_repeats(heads: list[str]) -> list[str]:
    """Keep the first of the running heads that differ only in their numbers."""
    distinct: dict[str, str] = {}
    for head in heads:
        distinct.setdefault("".join(filter(str.isalpha, head)), head)
    return list(distinct.values())


def _render_lines(lines: Sequence[Line]) -> Iterator[str]:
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
        overlaps = (column.left < cell.right and cell.left < column.right for column in columns)
        under = [index for index, does_overlap in enumerate(overlaps) if does_overlap]
        if len(under) != 1 or row[under[0]]:
            return []
        row[under[0]] = cell.text
    return row
