"""Read the lines of a page, and tell their superscripts and subscripts by size and position."""

import ctypes
import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import Any, NamedTuple

from pypdfium2 import raw as pdfium

from spanwise.formats.prose.scripts import mark_subscript, mark_superscript, spell_marks
from spanwise.formats.prose.symbols import UNREADABLE, as_drawn, is_private

_DIVIDED = 2
"""PDFium gives this code for a hyphen at the end of a line, and then no line break."""
_NEW_LINE, _RAISED, _LOWERED, _SPACE = 0.75, 0.2, -0.07, 0.15
"""These distances are shares of the font's size."""
_SMALLER = 0.9


class Line(NamedTuple):
    text: str
    height: float
    """This is the distance of the baseline from the foot of the page."""
    size: float


@dataclass
class _Glyph:
    text: str
    before: str
    """This is the white space that PDFium gives before the glyph."""
    along: float
    height: float
    size: float
    width: float


def lines_of(page: Any) -> list[Line]:
    """Return a page's lines, in the order in which the file stores them."""
    lines: list[list[_Glyph]] = []
    for glyph in _glyphs(page.get_textpage()):
        if not lines or _starts_line(glyph, lines[-1][-1]):
            lines.append([])
        lines[-1].append(glyph)
    return list(map(_to_line, lines))


def _glyphs(text_page: Any) -> Iterator[_Glyph]:
    x, y, matrix, box = ctypes.c_double(), ctypes.c_double(), pdfium.FS_MATRIX(), pdfium.FS_RECTF()
    page = text_page.raw
    before = ""
    for index in range(text_page.count_chars()):
        code = pdfium.FPDFText_GetUnicode(page, index)
        text = _character(page, index, code)
        if text.isspace():
            before += text
            continue
        pdfium.FPDFText_GetCharOrigin(page, index, x, y)
        pdfium.FPDFText_GetMatrix(page, index, matrix)
        pdfium.FPDFText_GetLooseCharBox(page, index, box)
        scale = math.hypot(matrix.a, matrix.b) or 1
        cosine, sine = matrix.a / scale, matrix.b / scale  # A line may run in any direction.
        yield _Glyph(
            text,
            before,
            along=x.value * cosine + y.value * sine,
            height=y.value * cosine - x.value * sine,
            size=abs(pdfium.FPDFText_GetFontSize(page, index) * _enlargement(matrix, scale)),
            width=box.right - box.left,
        )
        before = "\n" if code == _DIVIDED and text == "-" else ""


def _enlargement(matrix: Any, scale: float) -> float:
    """Return how much a matrix enlarges a glyph's height, whatever its slant."""
    return float(matrix.a * matrix.d - matrix.b * matrix.c) / scale


def _character(page: Any, index: int, code: int) -> str:
    if code == _DIVIDED and pdfium.FPDFText_IsHyphen(page, index) == 1:
        return "-"
    text = chr(code) if code < 0x110000 else UNREADABLE
    if is_private(text):
        pdfium.FPDFText_GetFontInfo(
            page, index, font := ctypes.create_string_buffer(128), 128, None
        )
        text = as_drawn(text, "Wingdings" if b"Wingdings" in font.value else "Symbol")
    return UNREADABLE if text < " " and text not in "\t\r\n" else text


def _starts_line(glyph: _Glyph, last: _Glyph) -> bool:
    """PDFium also breaks a line around some superscripts. Such a break is not followed."""
    if "\n" not in glyph.before:
        return False
    size = max(glyph.size, last.size)
    is_beside = abs(glyph.height - last.height) < _NEW_LINE * size
    gap = glyph.along - last.along - last.width
    if is_beside and -size < gap < size:
        glyph.before = " " if gap > _SPACE * size else ""
        return False
    return True


def _to_line(glyphs: list[_Glyph]) -> Line:
    _restore_arabic_ligatures(glyphs)
    levels = Counter((round(each.size, 1), round(each.height, 1)) for each in glyphs)
    usual = levels.most_common(1)[0][1]
    size, height = max(
        (level for level in levels if 4 * levels[level] >= usual),
        key=lambda level: (level[0], -level[1]),
    )
    marked = []
    for mark, run in groupby(glyphs, lambda each: _mark_for(each, size, height)):
        first, *rest = run
        words = first.text + "".join(each.before + each.text for each in rest)
        marked.append(first.before + mark(words))
    text = "".join(marked).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return Line(spell_marks(text.replace("\r", "")).strip(), height, size)


def _mark_for(glyph: _Glyph, size: float, height: float) -> Any:
    rise = (glyph.height - height) / (size or 1)
    is_smaller = glyph.size < _SMALLER * size
    if _RAISED < rise < _NEW_LINE and (is_smaller or glyph.text.isdigit()):
        return mark_superscript
    return mark_subscript if is_smaller and -_NEW_LINE < rise < _LOWERED else str


def _restore_arabic_ligatures(glyphs: list[_Glyph]) -> None:
    """PDFium reverses a line that runs right to left, and with it the letters within a glyph."""
    for _, same in groupby(glyphs, lambda each: (each.along, each.height, each.width)):
        parts = list(same)
        if len(parts) > 1 and all("\u0621" <= each.text <= "\u064a" for each in parts):
            for each, text in zip(parts, [each.text for each in reversed(parts)], strict=True):
                each.text = text
