"""Find the text of a page that nobody can see, such as white words on the white page."""

import ctypes
from collections import defaultdict
from typing import Any

import pypdfium2.raw as pdfium

_Box = tuple[float, float, float, float]
"""A rectangle, as left, bottom, right and top."""

_MOST_PIXELS = 1200
_LEAST_CONTRAST = 12
"""The least difference between two shades of grey, out of 255, that can be seen."""
_UNDRAWN = (pdfium.FPDF_TEXTRENDERMODE_INVISIBLE, pdfium.FPDF_TEXTRENDERMODE_CLIP)


def find_invisible_pdf_characters(page: Any, text_page: Any) -> set[int]:
    """Return the indexes of a PDF page's invisible characters, such as white text on white.

    The invisible text that OCR lays over a picture is not included, as it says what the picture
    shows.
    """
    runs: dict[int | None, list[int]] = defaultdict(list)
    for index in range(text_page.count_chars()):
        if run := pdfium.FPDFText_GetTextObject(text_page.raw, index):
            runs[ctypes.addressof(run.contents)].append(index)
    if not runs:
        return set()
    bitmap = page.render(scale=_MOST_PIXELS / max(*page.get_size(), 1), grayscale=True)
    pixels, converter = bitmap.to_numpy(), bitmap.get_posconv(page)
    pictures = [part.get_bounds() for part in page.get_objects([pdfium.FPDF_PAGEOBJ_IMAGE])]

    hidden = set[int]()
    for indexes in runs.values():
        left, bottom, right, top = box = _find_character_bounding_box(
            text_page, indexes[0], indexes[-1]
        )
        rim = (top - bottom) / 4  # The lines above and below may reach in this far.
        corners = converter.to_bitmap(left, bottom + rim), converter.to_bitmap(right, top - rim)
        xs, ys = zip(*corners, strict=True)
        behind = pixels[max(min(ys), 0) : max(ys) + 1, max(min(xs), 0) : max(xs) + 1]
        if not behind.size or behind.max() - behind.min() > _LEAST_CONTRAST:
            continue
        if (grey := _read_character_grey_level(text_page, indexes[0])) is None:
            is_hidden = not any(_do_rectangles_overlap(box, picture) for picture in pictures)
        else:  # Another colour leaves no mark only for want of its font.
            is_hidden = abs(grey - int(behind.max())) <= _LEAST_CONTRAST
        hidden.update(indexes if is_hidden else ())
    return hidden


def _find_character_bounding_box(text_page: Any, *indexes: int) -> _Box:
    boxes = (text_page.get_charbox(index, loose=True) for index in indexes)
    lefts, bottoms, rights, tops = zip(*boxes, strict=True)
    return min(lefts), min(bottoms), max(rights), max(tops)


def _read_character_grey_level(text_page: Any, index: int) -> float | None:
    """Return the grey level of a PDF character, from 0 to 255, or None if it is not drawn."""
    red, green, blue, alpha = colour = [ctypes.c_uint(255) for _ in range(4)]
    pdfium.FPDFText_GetFillColor(text_page.raw, index, *colour)
    mode = pdfium.FPDFTextObj_GetTextRenderMode(pdfium.FPDFText_GetTextObject(text_page.raw, index))
    if mode in _UNDRAWN or alpha.value < _LEAST_CONTRAST:
        return None
    return 0.3 * red.value + 0.59 * green.value + 0.11 * blue.value


def _do_rectangles_overlap(first: _Box, second: _Box) -> bool:
    return all(first[axis] < second[axis + 2] and second[axis] < first[axis + 2] for axis in (0, 1))
