"""How results display themselves. Lower layers reach these through `core/hooks.py`.

Each function imports what it draws with, so that a plain extraction does not wait for that.
"""

from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from typing import Any

from spanwise.core.document import Document
from spanwise.core.fields import Fields
from spanwise.core.task import Task
from spanwise.display.pages.progress import notebook_progress as notebook_progress
from spanwise.pipeline.document_list import DocumentList


def to_text(result: Any) -> str:
    from spanwise.display.pages.notebook import preview_as_text
    from spanwise.display.results_table import format_results
    from spanwise.display.table import to_markdown
    from spanwise.evaluation.results_table import tabulate

    if isinstance(result, DocumentList):
        return preview_as_text(result)
    return to_markdown(format_results(tabulate(result)))


def to_notebook(result: Any) -> str:
    from spanwise.display.pages.notebook import preview_as_html, show, table_as_html
    from spanwise.display.results_table import format_results
    from spanwise.evaluation.results_table import tabulate

    if isinstance(result, DocumentList):
        return preview_as_html(result)
    if isinstance(result, list):
        return table_as_html(format_results(tabulate(result)))
    return show(result)._repr_html_()


def to_documents_page(documents: Iterable[Document], task: Task | None) -> str:
    from spanwise.display.pages.page import documents_page

    return documents_page(documents, task)


def to_facts_page(title: str, facts: Any, fields: Fields) -> str:
    from spanwise.display.pages.facts import facts_page

    return facts_page(title, facts, fields)


def training_progress() -> AbstractContextManager[Callable[[int, int], None]]:
    from spanwise.display.terminal.console import measured_progress

    return measured_progress("training")
