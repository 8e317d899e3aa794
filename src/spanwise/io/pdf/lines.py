"""Read the lines of a page, and tell their superscripts and subscripts by size and position."""

import ctypes
import math
from array import array
from collections import Counter
from collections.abc import Callable, Container, Iterator
from dataclasses import dataclass
from itertools import groupby, pairwise
from statistics import mode
from typing import Any, NamedTuple

from pypdfium2 import raw as pdfium

from spanwise.io.pdf.visibility import find_invisible_pdf_characters
from spanwise.io.prose.scripts import (
    add_subscript_markers,
    add_superscript_markers,
    render_script_and_citation_marks,
)
from spanwise.io.prose.symbols import UNREADABLE, decode_symbols, is_private_use_symbol

_DIVIDED = 2
"""PDFium's code for a hyphen at the end of a line, after which it gives no line break."""

# The distances below are shares of the font's size.
_LINE_STEP = 0.75
_LEAST_RETURN = 8
_LEAST_RISE = 0.2
_LEAST_DROP = 0.07
_WORD_GAP = 0.15
_NUMBER_GAP = 0.6
_CELL_GAP = 1.1
_SCRIPT_SIZE = 0.9


class PdfLineSegment(NamedTuple):
    """A segment of a line of PDF text that wide gaps set apart, such as a table cell."""

    text: str
    left: float
    right: float
    letters: str
    """Its characters as they are drawn, without white space."""
    boxes: bytes
    """Each letter's left, top, right and bottom as a share of the page, in 32-bit floats."""


class PdfTextLine(NamedTuple):
    """A line of text on a page of a PDF."""

    cells: tuple[PdfLineSegment, ...]
    height: float
    """The distance of the baseline from the foot of the page."""
    size: float
    is_sideways: bool

    @property
    def text(self) -> str:
        return " ".join(cell.text for cell in self.cells)


@dataclass
class _PdfGlyph:
    """A character drawn on a PDF page, with its position and size."""

    text: str
    before: str
    """The white space that PDFium gives before the glyph."""
    along: float
    """The position in the direction in which its line runs."""
    height: float
    size: float
    width: float
    is_sideways: bool
    box: tuple[float, float, float, float]


def read_pdf_page_lines(page: Any) -> list[PdfTextLine]:
    """Return a PDF page's visible lines of text, in the order in which the file stores them."""
    lines: list[list[_PdfGlyph]] = []
    text_page = _load_upright_text(page)
    for glyph in _read_visible_pdf_glyphs(
        text_page,
        page.get_bbox(),
        page.get_rotation(),
        find_invisible_pdf_characters(page, text_page),
    ):
        if not lines or _glyph_starts_new_line(glyph, lines[-1][-1]):
            lines.append([])
        lines[-1].append(glyph)
    return list(map(_glyphs_to_text_line, lines))


def _load_upright_text(page: Any) -> Any:
    """Load a page's text as if most of it were upright, or PDFium may give its lines backwards."""
    text_page, rotation = page.get_textpage(), page.get_rotation()
    sample = range(0, count := text_page.count_chars(), count // 20 + 1)
    angles = (pdfium.FPDFText_GetCharAngle(text_page.raw, index) for index in sample)
    upright = mode([-round(angle / math.pi * 2) % 4 * 90 for angle in angles] or [rotation])
    if upright != rotation:
        page.set_rotation(upright)
        text_page = page.get_textpage()
        page.set_rotation(rotation)
    return text_page


def _read_visible_pdf_glyphs(
    text_page: Any, bounds: tuple[float, float, float, float], rotation: int, hidden: Container[int]
) -> Iterator[_PdfGlyph]:
    x, y, matrix, box = ctypes.c_double(), ctypes.c_double(), pdfium.FS_MATRIX(), pdfium.FS_RECTF()
    page = text_page.raw
    left, foot, right, top = bounds
    before = ""
    for index in range(text_page.count_chars()):
        code = pdfium.FPDFText_GetUnicode(page, index)
        text = _decode_pdf_character(page, index, code)
        if text.isspace():
            before += text
            continue
        if index in hidden:
            continue
        pdfium.FPDFText_GetCharOrigin(page, index, x, y)
        pdfium.FPDFText_GetMatrix(page, index, matrix)
        pdfium.FPDFText_GetLooseCharBox(page, index, box)
        if box.right < left or box.left > right or box.top < foot or box.bottom > top:
            continue  # It lies off the page.
        scale = math.hypot(matrix.a, matrix.b) or 1
        cosine, sine = matrix.a / scale, matrix.b / scale  # A line may run in any direction.
        yield _PdfGlyph(
            text,
            before,
            along=x.value * cosine + y.value * sine,
            height=y.value * cosine - x.value * sine,
            size=abs(
                pdfium.FPDFText_GetFontSize(page, index)
                * _measure_glyph_height_scale(matrix, scale)
            ),
            width=box.top - box.bottom if abs(sine) > abs(cosine) else box.right - box.left,
            is_sideways=abs(sine) > abs(cosine),
            box=_place_on_page(box, bounds, rotation),
        )
        before = "\n" if code == _DIVIDED and text == "-" else ""


def _place_on_page(
    box: Any, bounds: tuple[float, float, float, float], rotation: int
) -> tuple[float, float, float, float]:
    """Return a box's left, top, right and bottom as shares of the page that a reader sees."""
    left, foot, right, top = bounds
    width, height = right - left or 1, top - foot or 1
    x0, x1 = (box.left - left) / width, (box.right - left) / width
    y0, y1 = (top - box.top) / height, (top - box.bottom) / height
    for _ in range(rotation // 90):
        x0, y0, x1, y1 = 1 - y1, x0, 1 - y0, x1
    return x0, y0, x1, y1


def _measure_glyph_height_scale(matrix: Any, scale: float) -> float:
    """Return the factor by which a PDF text matrix scales a glyph's height, whatever its slant."""
    return float(matrix.a * matrix.d - matrix.b * matrix.c) / scale


def _decode_pdf_character(page: Any, index: int, code: int) -> str:
    if code == _DIVIDED and pdfium.FPDFText_IsHyphen(page, index) == 1:
        return "-"
    text = chr(code) if code < 0x110000 else UNREADABLE
    if is_private_use_symbol(text):
        font = ctypes.create_string_buffer(128)
        pdfium.FPDFText_GetFontInfo(page, index, font, len(font), None)
        text = decode_symbols(text, "Wingdings" if b"Wingdings" in font.value else "Symbol")
    return UNREADABLE if text < " " and text not in "\t\r\n" else text


def _glyph_starts_new_line(glyph: _PdfGlyph, last: _PdfGlyph) -> bool:
    """Tell from its position whether a glyph on a PDF page starts a new line of text.

    PDFium's own line breaks will not do: it has them around some superscripts, and not at every row
    of a table.
    """
    size = max(glyph.size, last.size)
    is_beside = abs(glyph.height - last.height) < _LINE_STEP * size
    if "\n" not in glyph.before:
        goes_back = glyph.along < last.along - _LEAST_RETURN * size
        return not is_beside and (goes_back or (glyph.text.isdigit() and last.text.isdigit()))
    gap = glyph.along - last.along - last.width
    if is_beside and -size < gap < size:
        glyph.before = " " if gap > _WORD_GAP * size else ""
        return False
    return True


def _glyphs_to_text_line(glyphs: list[_PdfGlyph]) -> PdfTextLine:
    _restore_arabic_ligatures(glyphs)
    cells = [[glyphs[0]]]
    for last, glyph in pairwise(glyphs):
        follows_number = len(cells) == 1 and all(first.text.isdigit() for first in cells[0])
        least = (_NUMBER_GAP if follows_number else _CELL_GAP) * max(glyph.size, last.size)
        if glyph.before and glyph.along - last.along - last.width > least:
            cells.append([])
        cells[-1].append(glyph)
    size, height = _find_font_size_and_baseline(glyphs)
    return PdfTextLine(
        tuple(map(_glyphs_to_line_segment, cells)), height, size, glyphs[0].is_sideways
    )


def _find_font_size_and_baseline(glyphs: list[_PdfGlyph]) -> tuple[float, float]:
    """Return the font size and baseline of a PDF line's main text, ignoring drop caps and signs."""
    levels = Counter((round(glyph.size, 1), round(glyph.height, 1)) for glyph in glyphs)
    (common, _), _ = levels.most_common(1)[0]
    letters = (glyph for glyph in glyphs if glyph.text.isalnum())
    lettered = {(round(glyph.size, 1), round(glyph.height, 1)) for glyph in letters}
    usual = [level for level in lettered if level[0] < 2 * common]
    largest = max(size for size, _ in usual or levels)
    return min(level for level in usual or levels if level[0] == largest)


def _glyphs_to_line_segment(glyphs: list[_PdfGlyph]) -> PdfLineSegment:
    size, height = _find_font_size_and_baseline(glyphs)
    marked = []
    for mark, (first, *rest) in groupby(
        glyphs, lambda glyph: _choose_sub_or_superscript(glyph, size, height)
    ):
        words = first.text + "".join(glyph.before + glyph.text for glyph in rest)
        marked.append(first.before + (mark(words) if mark else words))
    # PDFium gives a character such as an emoji as two halves, which are joined here.
    text = "".join(marked).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    right = glyphs[-1].along + glyphs[-1].width
    return PdfLineSegment(
        render_script_and_citation_marks(text.replace("\r", "")).strip(),
        glyphs[0].along,
        right,
        "".join(glyph.text for glyph in glyphs),
        array("f", [edge for glyph in glyphs for edge in glyph.box]).tobytes(),
    )


def _choose_sub_or_superscript(
    glyph: _PdfGlyph, size: float, height: float
) -> Callable[[str], str] | None:
    rise = (glyph.height - height) / (size or 1)
    is_smaller = glyph.size < _SCRIPT_SIZE * size
    if _LEAST_RISE < rise < _LINE_STEP and (is_smaller or glyph.text.isdigit()):
        return add_superscript_markers
    return add_subscript_markers if is_smaller and _LEAST_DROP < -rise < _LINE_STEP else None


def _restore_arabic_ligatures(glyphs: list[_PdfGlyph]) -> None:
    """Restore the letter order of Arabic ligatures, which PDFium reverses with their line."""
    for _, same in groupby(glyphs, lambda glyph: (glyph.along, glyph.height, glyph.width)):
        parts = list(same)
        if len(parts) > 1 and all("\u0621" <= part.text <= "\u064a" for part in parts):
            for part, text in zip(parts, [part.text for part in reversed(parts)], strict=True):
                part.text = text
