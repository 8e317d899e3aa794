"""Give a reading page the pictures of PDF pages, from which it cuts out each record's place."""

import base64
import io
from functools import lru_cache
from itertools import groupby
from pathlib import Path
from typing import Any

from spanwise.core.record import Record, mentions_in
from spanwise.io.pdf.boxes import PageLayout
from spanwise.io.pdf.pictures import draw_page, open_pdf

_MOST_PICTURES = 200
"""The pictures on one page, which take about 150 kB each."""
_PIXELS, _QUALITY = 1600, 40


class Cutouts:
    """The pictures that one page needs. It reads the files that documents are named after."""

    def __init__(self) -> None:
        self.pictures: list[dict[str, Any]] = []
        self._numbers: dict[tuple[Path, int], int] = {}

    def cut(self, document_id: str | int, record: Record) -> list[dict[str, Any]]:
        """Return the number of a picture and the record's boxes on it, for each of its pages."""
        path = Path(str(document_id))
        is_full = len(self.pictures) >= _MOST_PICTURES
        if is_full or not (layout := _read_layout(path, _find_change_time(path))):
            return []
        boxes = [box for mention in mentions_in(record) for box in layout.locate(mention)]
        cutouts = []
        for page, own in groupby(sorted(boxes, key=lambda box: box.page), lambda box: box.page):
            if (path, page) not in self._numbers:
                self._numbers[path, page] = len(self.pictures)
                self.pictures.append(_draw(layout, page))
            edges = [[box.left, box.top, box.right, box.bottom] for box in own]
            cutouts.append({"picture": self._numbers[path, page], "boxes": edges})
        return cutouts


def _find_change_time(path: Path) -> float | None:
    try:
        return path.stat().st_mtime
    except (OSError, ValueError):
        return None


@lru_cache(maxsize=50)
def _read_layout(path: Path, changed: float | None) -> PageLayout | None:
    return PageLayout.find(str(path)) if changed else None


@lru_cache(maxsize=_MOST_PICTURES)
def _draw(layout: PageLayout, page: int) -> dict[str, Any]:
    with open_pdf(layout.path) as pdf:
        picture = draw_page(pdf[page - 1], _PIXELS).convert("L")
    picture.save(stored := io.BytesIO(), "WEBP", quality=_QUALITY, method=2)
    source = f"data:image/webp;base64,{base64.b64encode(stored.getvalue()).decode()}"
    return {"source": source, "width": picture.width, "height": picture.height}
