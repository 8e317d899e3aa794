"""Read a PDF's text, and the offset at which each of its pages starts."""

import re
from collections.abc import Iterator, Sequence
from itertools import accumulate, chain, groupby
from pathlib import Path
from typing import Any

import pypdfium2

from spanwise.core.document import (
    INSTALL_OCR,
    OCR_LIMITS,
    OCR_PAGES,
    PAGE_STARTS,
    PAGES_WITHOUT_TEXT,
    RUNNING_HEADS,
)
from spanwise.core.errors import UsageError
from spanwise.io.limits import check_text_length
from spanwise.io.pdf.columns import remove_margin_line_numbers, sort_lines_in_reading_order
from spanwise.io.pdf.hyphens import Dehyphenator
from spanwise.io.pdf.lines import PdfLineSegment, PdfTextLine, read_pdf_page_lines
from spanwise.io.pdf.margins import PdfPage, find_pdf_headers_and_footers, is_page_number
from spanwise.io.pdf.ocr import recognise_page
from spanwise.io.pdf.pictures import has_ocr, open_pdf
from spanwise.io.prose.symbols import UNREADABLE

_LIST_MARK = re.compile(r"\W|\(?\w{1,3}[.)]|\[\d+\]|\d+(?:\.\d+)*")
_STAMP_MARGIN = 0.07
_LEAST_SCAN = 0.7
"""The share of a page that a picture covers in a scan, if the only text is in the margin."""


def read_pdf(path: Path, *, use_cache: bool) -> dict[str, Any]:
    """Read a PDF into a document dict: its text, page offsets and, apart, headers and footers."""
    return read_pdf_with_lines(path, use_cache=use_cache)[0]


def read_pdf_with_lines(
    path: Path, *, use_cache: bool
) -> tuple[dict[str, Any], list[list[PdfTextLine]]]:
    """Return a PDF's document dict, and the lines of each page from which its text was made."""
    pages, scans, unread = _read_pdf_pages(path, use_cache)
    if not any(page.lines for page in pages):
        if not has_ocr():
            raise UsageError(f"{path} holds no text, so it may be a scan; {INSTALL_OCR}")
        if unread:
            raise UsageError(f"OCR cannot read {path}; {OCR_LIMITS}")
    unnumbered = remove_margin_line_numbers([page.lines for page in pages])
    pages = [page._replace(lines=lines) for page, lines in zip(pages, unnumbered, strict=True)]

    bodies, heads = [], []
    for page, running in zip(pages, find_pdf_headers_and_footers(pages), strict=True):
        bodies.append(
            sort_lines_in_reading_order([line for line in page.lines if line not in running])
        )
        heads += [line.text for line in page.lines if line in running and not is_page_number(line)]
    texts = _join_and_dehyphenate_lines([[*_render_pdf_lines_and_tables(body)] for body in bodies])
    keys = {"text": "".join(texts), PAGE_STARTS: [0, *accumulate(map(len, texts[:-1]))]}
    extras = {
        OCR_PAGES: scans if has_ocr() else [],
        PAGES_WITHOUT_TEXT: unread,
        RUNNING_HEADS: _deduplicate_page_headers(heads),
    }
    return keys | {key: value for key, value in extras.items() if value}, bodies


def _read_pdf_pages(path: Path, use_cache: bool) -> tuple[list[PdfPage], list[int], list[int]]:
    """Return a PDF's pages, and the numbers of those that need OCR and of those left unread."""
    pages, scans, unread = [], [], []
    length = 0
    with open_pdf(path) as pdf:
        for number, page in enumerate(pdf, start=1):
            _, foot, _, top = page.get_bbox()
            read, is_legible = PdfPage(read_pdf_page_lines(page), foot, top), False
            if _may_be_scanned_page(page, read.lines):
                scans.append(number)
                if has_ocr():
                    read, is_legible = recognise_page(page, use_cache=use_cache)
                if not is_legible:
                    unread.append(number)
            pages.append(read)
            check_text_length(length := length + sum(len(line.text) for line in read.lines), path)
            page.close()
    return pages, scans, unread


def _may_be_scanned_page(page: Any, lines: list[PdfTextLine]) -> bool:
    """Tell whether a PDF page seems to be a scan, or has text that cannot be extracted.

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
    is_stamp = all(PdfPage(lines, foot, top).measure_depth(line) < _STAMP_MARGIN for line in lines)
    return is_stamp and sum(areas) > _LEAST_SCAN * width * height


def _join_and_dehyphenate_lines(pages: list[list[str]]) -> list[str]:
    """Join each PDF page's lines into its text, rejoining words hyphenated at line ends."""
    lines = list(chain.from_iterable(pages))
    joiner = Dehyphenator("\n".join(lines))
    following = chain(lines[1:], [""])
    return ["".join(joiner.end_line(line, next(following)) for line in page) for page in pages]


def _deduplicate_page_headers(heads: list[str]) -> list[str]:
    """Deduplicate a PDF's headers and footers, ignoring differences such as page numbers."""
    distinct: dict[str, str] = {}
    for head in heads:
        distinct.setdefault("".join(filter(str.isalpha, head)), head)
    return list(distinct.values())


def _render_pdf_lines_and_tables(lines: Sequence[PdfTextLine]) -> Iterator[str]:
    """Yield the text of each PDF line, with " | " between cells where lines form a table."""
    for has_cells, neighbours in groupby(lines, _line_has_several_segments):
        block = list(neighbours)
        columns = max((line.cells for line in block), key=len)
        rows = [_align_cells_to_columns(line.cells, columns) for line in block]
        is_table = has_cells and 2 * sum(map(bool, rows)) > max(len(block), 2)
        for line, row in zip(block, rows, strict=True):
            cells = row or [cell.text for cell in line.cells]
            yield " ".join(" | ".join(cells).split()) if is_table else line.text


def _line_has_several_segments(line: PdfTextLine) -> bool:
    return len(line.cells) > 1


def _align_cells_to_columns(
    cells: Sequence[PdfLineSegment], columns: Sequence[PdfLineSegment]
) -> list[str]:
    """Align a PDF line's segments to a table's columns. Return [] if the line is no table row."""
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
