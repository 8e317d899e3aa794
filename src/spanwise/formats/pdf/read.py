"""Read a PDF's text, and the offset at which each of its pages starts."""

import logging
from contextlib import closing
from itertools import accumulate, chain
from pathlib import Path
from typing import Any

import pypdfium2

from spanwise.core.document import PAGE_STARTS, RUNNING_HEADS
from spanwise.core.errors import UsageError
from spanwise.formats.limits import check_text
from spanwise.formats.pdf.hyphens import Hyphens
from spanwise.formats.pdf.lines import Line, lines_of
from spanwise.formats.pdf.margins import Page, find_running_lines, is_page_number
from spanwise.formats.pdf.tables import texts_of
from spanwise.formats.text import read_bytes

log = logging.getLogger(__name__)

_OCR = "run it through OCR first, as with ocrmypdf"


def read_pdf(path: Path) -> dict[str, Any]:
    """Return the keys of a document. Running heads are listed beside its text, and not in it."""
    pages, scans = _read_pages(path)
    if not any(page.lines for page in pages):
        raise UsageError(f"{path} holds no text, so it may be a scan; {_OCR}")
    if scans:
        log.warning(
            "%s: no text on page %s. If it is a scan, %s", path, ", ".join(map(str, scans)), _OCR
        )

    bodies, heads = [], []
    for page, running in zip(pages, find_running_lines(pages), strict=True):
        bodies.append([*texts_of([line for line in page.lines if line not in running])])
        heads += [e.text for e in page.lines if e in running and not is_page_number(e)]
    texts = _join_lines(bodies)
    extras = {"pages_without_text": scans, RUNNING_HEADS: _without_repeats(heads)}
    return {"text": "".join(texts), PAGE_STARTS: [0, *accumulate(map(len, texts[:-1]))]} | {
        key: value for key, value in extras.items() if value
    }


def _read_pages(path: Path) -> tuple[list[Page], list[int]]:
    """Return the pages, and the numbers of those that have a picture but no text."""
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
                pages.append(Page(lines := lines_of(page), foot, top))
                if _may_be_scan(page, lines):
                    scans.append(number)
                check_text(length := length + sum(len(line.text) for line in lines), path)
                page.close()
    except pypdfium2.PdfiumError as error:
        locked = "password" in str(error).lower()
        fault = (
            "needs a password; save a copy without"
            if locked
            else "is not a whole PDF; get it again"
        )
        raise UsageError(f"{path} {fault}") from None
    return pages, scans


def _may_be_scan(page: Any, lines: list[Line]) -> bool:
    """Tell whether a page has something drawn on it, and no text but perhaps a stamped number."""
    if not all(map(is_page_number, lines)):
        return False
    return any(
        each.type != pypdfium2.raw.FPDF_PAGEOBJ_TEXT or not lines for each in page.get_objects()
    )


def _join_lines(pages: list[list[str]]) -> list[str]:
    """Return each page's text. A word that is divided at the end of a line is made whole."""
    lines = list(chain.from_iterable(pages))
    hyphens = Hyphens("\n".join(lines))
    following = chain(lines[1:], [""])
    return ["".join(hyphens.end_line(line, next(following)) for line in page) for page in pages]


def _without_repeats(heads: list[str]) -> list[str]:
    """Keep the first of the running heads that differ only in their numbers."""
    distinct: dict[str, str] = {}
    for head in heads:
        distinct.setdefault("".join(filter(str.isalpha, head)), head)
    return list(distinct.values())
