"""Read a PDF's text, and the offset at which each of its pages starts."""

import logging
import re
from contextlib import closing
from itertools import accumulate
from pathlib import Path
from typing import Any

from spanwise.core.document import PAGE_STARTS
from spanwise.core.errors import UsageError
from spanwise.formats.limits import check_text
from spanwise.formats.text import read_bytes

log = logging.getLogger(__name__)

_SOFT_HYPHEN = re.compile(r"[\x02\ufffe]\s*")
"""PDFium puts these marks where a word was divided at the end of a line."""
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f]")
_OCR = "run it through OCR first, as with ocrmypdf"


def read_pdf(path: Path) -> dict[str, Any]:
    import pypdfium2

    pages = []
    scans = []
    length = 0
    try:
        with closing(pypdfium2.PdfDocument(read_bytes(path))) as pdf:
            for number, page in enumerate(pdf, start=1):
                text = _CONTROL.sub("", _SOFT_HYPHEN.sub("", page.get_textpage().get_text_range()))
                if not text.strip() and any(True for _ in page.get_objects()):
                    scans.append(number)
                pages.append(f"{text.strip()}\n" if text.strip() else "")
                check_text(length := length + len(text), path)
                page.close()
    except pypdfium2.PdfiumError as error:
        locked = "password" in str(error).lower()
        fault = (
            "needs a password; save a copy without"
            if locked
            else "is not a whole PDF; get it again"
        )
        raise UsageError(f"{path} {fault}") from None

    if not any(pages):
        raise UsageError(f"{path} holds no text, so it may be a scan; {_OCR}")
    if scans:
        log.warning(
            "%s: no text on page %s. If it is a scan, %s", path, ", ".join(map(str, scans)), _OCR
        )
    starts = [0, *accumulate(map(len, pages[:-1]))]
    return {"text": "".join(pages), PAGE_STARTS: starts} | (
        {"pages_without_text": scans} if scans else {}
    )
