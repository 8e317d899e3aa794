"""Display results in a notebook."""

import html
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from spanwise.core.confidence import drop_record_confidence
from spanwise.core.document import Document
from spanwise.core.record import replace_mentions
from spanwise.display.formatting import format_document_counts, truncate_with_ellipsis
from spanwise.display.pages.report import render_documents_page, render_evaluation_report
from spanwise.display.table import TableColumn, TextTable
from spanwise.evaluation.result import Evaluation

_DOCUMENTS_IN_PREVIEW, _LONGEST_CELL = 5, 70


@dataclass(frozen=True, repr=False)
class NotebookHtmlPage:
    """An HTML page that a Jupyter notebook shows in an iframe, `height` pixels high."""

    html: str
    """A whole page, which can also be saved as a file."""
    height: int = 700

    def _repr_html_(self) -> str:
        """Wrap this HTML page in an iframe, so that its styles and a notebook's cannot clash."""
        style = f"width:100%;height:{self.height}px;border:0"
        frame = f'sandbox="allow-scripts allow-downloads" style="{style}"'
        return f'<iframe title="spanwise" {frame} srcdoc="{html.escape(self.html)}"></iframe>'


def show(results: Evaluation | Document | Iterable[Document]) -> NotebookHtmlPage:
    """Display a report, or highlighted documents, in a notebook. The result's `html` is a page.

    >>> "amlodipine" in show(spanwise.read("examples/gold.jsonl")).html
    True
    """
    if isinstance(results, Evaluation):
        return NotebookHtmlPage(render_evaluation_report([results]))
    if isinstance(results, Document):
        return NotebookHtmlPage(render_documents_page([results], None), 300)
    return NotebookHtmlPage(render_documents_page(results, None))


def preview_documents_as_text(documents: Sequence[Document]) -> str:
    rows = (
        "  " + "  ".join(filter(None, cells)) for cells in _list_document_preview_rows(documents)
    )
    return "\n".join([f"[{format_document_counts(documents)}", *rows]) + "]"


def preview_documents_as_html(documents: Sequence[Document]) -> str:
    columns = list(map(TableColumn, ("id", "status", "text", "records")))
    caption = f"{format_document_counts(documents)}. spanwise.show displays them all."
    return render_html_table(
        TextTable(columns, list(_list_document_preview_rows(documents)), caption)
    )


def render_html_table(table: TextTable) -> str:
    """Render a table as plain HTML, which takes on a Jupyter notebook's own styles."""

    def make_tag(tag: str, text: str, *, is_bold: bool = False) -> str:
        # The classes keep Jupyter from reading a text's dollar signs as mathematics.
        style = "text-align:left" + (";font-weight:bold" if is_bold else "")
        opening = f'<{tag} style="{style}" class="tex2jax_ignore mathjax_ignore">'
        return f"{opening}{html.escape(text)}</{tag}>"

    rows = ["".join(make_tag("th", column.title) for column in table.columns)]
    for row, texts in enumerate(table.rows):
        cells = (
            make_tag("td", text, is_bold=(row, column) in table.bold)
            for column, text in enumerate(texts)
        )
        rows.append("".join(cells))
    notes = "".join(make_tag("p", note) for note in (table.caption, *table.notes))
    return f"<table>{''.join(f'<tr>{row}</tr>' for row in rows)}</table>{notes}"


def _list_document_preview_rows(documents: Sequence[Document]) -> Iterator[list[str]]:
    for document in islice(documents, _DOCUMENTS_IN_PREVIEW):
        records = (
            replace_mentions(drop_record_confidence(record), str).values()
            for record in document.records
        )
        summary = "; ".join(", ".join(map(str, values)) for values in records) or document.reason
        yield [
            _truncate_table_cell(cell)
            for cell in (str(document.id), document.status, document.text, summary or "")
        ]
    if len(documents) > _DOCUMENTS_IN_PREVIEW:
        yield ["…", "", "", ""]


def _truncate_table_cell(text: str) -> str:
    return truncate_with_ellipsis(" ".join(text[: 2 * _LONGEST_CELL].split()), _LONGEST_CELL)
