"""Read the lines of a scanned page with RapidOCR, and keep them for the next job."""

import hashlib
import json
from array import array
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from typing import Any

import numpy as np
from PIL.Image import Image

from spanwise.core.home import make_private_folder
from spanwise.io.pdf.columns import arrange_pieces_in_columns
from spanwise.io.pdf.lines import PdfLineSegment, PdfTextLine
from spanwise.io.pdf.pictures import draw_page
from spanwise.io.saving.files import open_for_atomic_write

_PIXELS = 2339
"""The height of A4 at 200 dots an inch."""
_VERSION = 1
_SURE = 0.85
"""The share of letters that are read for sure, from which a page is taken to be upright."""

_Pieces = list[tuple[str, list[list[float]]]]
"""Each piece of a line that was recognised, with its corners in pixels, from its top left on."""


def recognise_page_lines(page: Any, *, use_cache: bool) -> tuple[list[PdfTextLine], float]:
    """Return a page's lines and its height, in points, as if it had been scanned straight."""
    picture = draw_page(page, _PIXELS)
    turns, pieces = _recognise_once(picture) if use_cache else _recognise_upright(picture)
    size = picture.size[:: -1 if turns % 2 else 1]
    points = max(page.get_size()) / _PIXELS
    if not pieces:
        return [], points * size[1]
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
    return list(arrange_pieces_in_columns(lines)), points * size[1]


def _place_letters(text: str, quad: Any) -> Iterator[float]:
    """Yield each letter's left, top, right and bottom, as if all were equally wide."""
    top, bottom = (np.linspace(quad[a], quad[b], len(text) + 1) for a, b in ((0, 1), (3, 2)))
    for index, letter in enumerate(text):
        if not letter.isspace():
            opposite = top[index], bottom[index + 1]
            yield from (*np.minimum(*opposite), *np.maximum(*opposite))


def _recognise_once(picture: Image) -> tuple[int, _Pieces]:
    key = hashlib.sha256(repr((_VERSION, version("rapidocr"), picture.size)).encode())
    key.update(picture.tobytes())
    file = make_private_folder("ocr") / f"{key.hexdigest()[:32]}.json"
    with suppress(OSError, ValueError):
        turns, pieces = json.loads(file.read_bytes())
        return turns, pieces
    found = _recognise_upright(picture)
    with open_for_atomic_write(file) as stream:
        json.dump(found, stream)
    return found


def _recognise_upright(picture: Image) -> tuple[int, _Pieces]:
    """Return the quarter turns to the left with which a page reads best, and what it then says."""
    tried = []
    for turns in (0, 2, 1, 3):
        result = _load_engine()(picture.rotate(90 * turns, expand=True))
        if result.txts is None:
            return 0, []
        widths, heights = np.ptp(result.boxes, axis=1).T
        scores = np.array(result.scores) * (widths > heights)
        share = float(np.average(scores, weights=np.maximum(widths, heights)))
        found = zip(result.txts, result.boxes.tolist(), result.scores, strict=True)
        pieces = [
            (text.strip(), quad) for text, quad, score in found if text.strip() and score > 0.5
        ]
        tried.append((share, turns, pieces))
        if share >= _SURE:
            break
    return max(tried)[1:]


@cache
def _load_engine() -> Any:
    """Load RapidOCR without its classifier, which turns some upright lines on their heads."""
    from rapidocr import RapidOCR

    settings = {"log_level": "critical", "max_side_len": _PIXELS, "use_cls": False, "text_score": 0}
    return RapidOCR(params={f"Global.{name}": value for name, value in settings.items()})
