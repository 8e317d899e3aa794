"""Read the lines of a scanned page with RapidOCR, and keep them for the next job."""

import hashlib
import json
from array import array
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from typing import Any, NamedTuple

import numpy as np
from PIL.Image import Image

from spanwise.core.home import make_private_folder
from spanwise.io.pdf.columns import arrange_pieces_in_columns
from spanwise.io.pdf.lines import PdfLineSegment, PdfTextLine
from spanwise.io.pdf.margins import PdfPage
from spanwise.io.pdf.pictures import draw_page
from spanwise.io.saving.files import open_for_atomic_write

_PIXELS = 2339
"""The height of A4 at 200 dots an inch."""
_VERSION = 1
_POSSIBLE, _SURE = 0.5, 0.9
"""The scores from which a piece of a line is kept, and from which it counts as read."""
_LEAST_LETTERS = 0.3
"""For a length as great as a piece's height. Of an unknown script, only the stops are read."""
_LINE_SHAPE = 4
"""How many times longer than high a line is, at least."""
_LEGIBLE = 0.7


class _Reading(NamedTuple):
    share_read: float
    """The share of the length of the page's lines."""
    turns: int
    """The quarter turns to the left with which it was read."""
    pieces: list[tuple[str, list[list[float]]]]
    """Each piece of a line, with its corners in pixels, from its top left on."""


def recognise_page(page: Any, *, use_cache: bool) -> tuple[PdfPage, bool]:
    """Return a page as if it had been scanned straight, and whether its print was legible."""
    picture = draw_page(page, _PIXELS)
    share_read, turns, pieces = (_recognise_once if use_cache else _recognise_upright)(picture)
    size = picture.size[:: -1 if turns % 2 else 1]
    points = max(page.get_size()) / _PIXELS
    if not pieces:
        return PdfPage([], 0, points * size[1]), share_read >= _LEGIBLE
    corners = np.array([quad for _, quad in pieces])
    run, rise = (corners[:, 1] - corners[:, 0]).T
    slope = np.average(rise / np.maximum(run, 1), weights=np.maximum(run, 1) ** 2)
    straight = points * corners @ np.array([[1, -slope], [slope, 1]])
    shown = corners / size
    for _ in range(turns):
        shown = np.stack([1 - shown[..., 1], shown[..., 0]], axis=-1)
    usual_size = float(np.median(straight[:, 3, 1] - straight[:, 0, 1]))
    lines = []
    for (text, _), quad, place in zip(pieces, straight, shown, strict=True):
        (left, middle), (right, _) = ((quad[:2] + quad[:1:-1]) / 2).tolist()
        boxes = array("f", _place_letters(text, place)).tobytes()
        segment = PdfLineSegment(text, left, right, "".join(text.split()), boxes)
        lines.append(PdfTextLine((segment,), points * size[1] - middle, usual_size, False))
    arranged = list(arrange_pieces_in_columns(lines))
    return PdfPage(arranged, 0, points * size[1]), share_read >= _LEGIBLE


def _place_letters(text: str, quad: Any) -> Iterator[float]:
    """Yield each letter's left, top, right and bottom, as if all were equally wide."""
    top, bottom = (np.linspace(quad[a], quad[b], len(text) + 1) for a, b in ((0, 1), (3, 2)))
    for index, letter in enumerate(text):
        if not letter.isspace():
            opposite = top[index], bottom[index + 1]
            yield from (*np.minimum(*opposite), *np.maximum(*opposite))


def _recognise_once(picture: Image) -> _Reading:
    key = hashlib.sha256(repr((_VERSION, version("rapidocr"), picture.size)).encode())
    key.update(picture.tobytes())
    file = make_private_folder("ocr") / f"{key.hexdigest()[:32]}.json"
    with suppress(OSError, ValueError, TypeError):
        return _Reading(*json.loads(file.read_bytes()))
    reading = _recognise_upright(picture)
    with open_for_atomic_write(file) as stream:
        json.dump(reading, stream)
    return reading


def _recognise_upright(picture: Image) -> _Reading:
    """Turn a page until it reads well, or else return its best reading."""
    # The lines are found apart, as RapidOCR omits those in which it knows no letter.
    if (lines := _load_engine()(picture, use_rec=False).boxes) is None:
        return _Reading(1, 0, [])
    sides = np.sort(np.ptp(lines, axis=1)).tolist()
    length = sum(long for short, long in sides if long > _LINE_SHAPE * short)
    readings = []
    for turns in (0, 2, 1, 3):
        readings.append(_recognise(picture, turns, length))
        if readings[-1].share_read >= _LEGIBLE:
            break
    best = max(readings, key=lambda reading: reading.share_read)
    is_under_a_line = length < min(picture.size) / 2  # A photograph may seem to have so much.
    return best._replace(share_read=1) if is_under_a_line else best


def _recognise(picture: Image, turns: int, length_of_lines: float) -> _Reading:
    result = _load_engine()(picture.rotate(90 * turns, expand=True), use_rec=True)
    pieces, length_read = [], 0.0
    for number, text in enumerate(result.txts or ()):
        quad, score = result.boxes[number], result.scores[number]
        width, height = np.ptp(quad, axis=0).tolist()
        if score > _POSSIBLE and len("".join(text.split())) >= _LEAST_LETTERS * width / height:
            pieces.append((text.strip(), quad.tolist()))
            length_read += width * (score > _SURE and width > _LINE_SHAPE * height)
    return _Reading(length_read / length_of_lines if length_of_lines else 1, turns, pieces)


@cache
def _load_engine() -> Any:
    """Load RapidOCR without its classifier, which turns some upright lines on their heads."""
    from rapidocr import RapidOCR

    settings = {"log_level": "critical", "max_side_len": _PIXELS, "use_cls": False, "text_score": 0}
    return RapidOCR(params={f"Global.{name}": value for name, value in settings.items()})
