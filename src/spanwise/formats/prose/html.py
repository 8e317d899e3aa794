"""Read the visible text of a web page."""

from html.parser import HTMLParser
from pathlib import Path

from spanwise.formats.prose.markup import BREAK, paragraphs
from spanwise.formats.text import read_text

_BLOCKS = {
    *("address", "article", "aside", "blockquote", "br", "caption", "dd", "details", "div", "dt"),
    *("figcaption", "footer", "h1", "h2", "h3", "h4", "h5", "h6", "header", "hr", "li", "main"),
    *("p", "pre", "section", "summary", "table", "title", "tr"),
}
_SKIPPED = {"nav", "noscript", "script", "style", "svg", "template"}


class _Page(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.pieces: list[str] = []
        self._skipping = 0

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self._skipping += tag in _SKIPPED
        self.handle_data(BREAK if tag in _BLOCKS else " | " if tag in ("td", "th") else "")

    def handle_endtag(self, tag: str) -> None:
        self._skipping -= bool(self._skipping) and tag in _SKIPPED
        self.handle_data(BREAK if tag in _BLOCKS else "")

    def handle_data(self, data: str) -> None:
        if not self._skipping:
            self.pieces.append(data)


def read_html(path: Path) -> str:
    page = _Page()
    page.feed(read_text(path))
    page.close()
    return paragraphs("".join(page.pieces))
