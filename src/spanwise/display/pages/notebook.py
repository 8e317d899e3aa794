"""Display results in a notebook."""

import html
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from spanwise.core.confidence import without_confidence
from spanwise.core.document import Document
from spanwise.core.record import map_mentions
from spanwise.display.formatting import describe_documents
from spanwise.display.pages.page import documents_page, report_page
from spanwise.display.table import Column, TextTable
from spanwise.evaluation.result import Evaluation

_PREVIEWED, _LONGEST_CELL = 5, 70


@dataclass(frozen=True, repr=False)
class Display:
    html: str
    """This is a whole page, which can also be saved as a file."""
    height: int = 700

    def _repr_html_(self) -> str:
        """Wrap the page in a frame, so that its styles and the notebook's cannot clash."""
        style = f"width:100%;height:{self.height}px;border:0"
        frame = f'sandbox="allow-scripts allow-downloads" style="{style}"'
        return f'<iframe title="spanwise" {frame} srcdoc="{html.escape(self.html)}"></iframe>'


def show(results: Evaluation | Document | Iterable[Document]) -> Display:
    """Display a report, or highlighted documents, in a notebook. The result's `html` is a page.

    >>> "amlodipine" in show(spanwise.read("examples/gold.jsonl")).html
    True
    """
    if isinstance(results, Evaluation):
        return Display(report_page([results]))
    if isinstance(results, Document):
        return Display(documents_page([results], None), 300)
    return Display(documents_page(results, None))


def preview_as_text(documents: Sequence[Document]) -> str:
    rows = ("  " + "  ".join(filter(None, cells)) for cells in _preview(documents))
    return "\n".join([f"[{describe_documents(documents)}", *rows]) + "]"


def preview_as_html(documents: Sequence[Document]) -> str:
    rows = [[*cells] for cells in _preview(documents)]
    columns = list(map(Column, ("id", "status", "text", "records")))
    caption = f"{describe_documents(documents)}. spanwise.show displays them all."
    return table_as_html(TextTable(columns, rows, caption))


def table_as_html(table: TextTable) -> str:
    """Return a plain table, which takes the notebook's own styles."""

    def cell(tag: str, words: str, *, is_bold: bool = False) -> str:
        # The classes keep Jupyter from reading a text's dollar signs as mathematics.
        style = "text-align:left" + (";font-weight:bold" if is_bold else "")
        opening = f'<{tag} style="{style}" class="tex2jax_ignore mathjax_ignore">'
        return f"{opening}{html.escape(words)}</{tag}>"

    rows = ["".join(cell("th", each.title) for each in table.columns)] + [
        "".join(cell("td", e, is_bold=(row, n) in table.bold) for n, e in enumerate(cells))
        for row, cells in enumerate(table.rows)
    ]
    notes = "".join(cell("p", each) for each in (table.caption, *table.notes))
    return f"<table>{''.join(f'<tr>{each}</tr>' for each in rows)}</table>{notes}"


def _preview(documents: Sequence[Document]) -> Iterator[Sequence[str]]:
    for each in islice(documents, _PREVIEWED):
        records = (map_mentions(without_confidence(one), str).values() for one in each.records)
        found = "; ".join(", ".join(map(str, values)) for values in records) or each.reason
        yield [_shorten(cell) for cell in (str(each.id), each.status, each.text, found or "")]
    if len(documents) > _PREVIEWED:
        yield ["…", "", "", ""]


def _shorten(text: str) -> str:
    line = " ".join(text[: 2 * _LONGEST_CELL].split())
    return line if len(line) <= _LONGEST_CELL else f"{line[: _LONGEST_CELL - 1]}…"
