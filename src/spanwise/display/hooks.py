"""The functions by which results display themselves. Lower layers call them via `core/hooks.py`.

Each imports what it draws with, so that a plain extraction does not wait for those imports.
"""

from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from typing import Any

from spanwise.core.document import Document
from spanwise.core.fields import Fields
from spanwise.core.task import Task
from spanwise.display.pages.progress import show_notebook_progress as show_notebook_progress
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
    from spanwise.display.pages.notebook import preview_as_html, render_table, show
    from spanwise.display.results_table import format_results
    from spanwise.evaluation.results_table import tabulate

    if isinstance(result, DocumentList):
        return preview_as_html(result)
    if isinstance(result, list):
        return render_table(format_results(tabulate(result)))
    return show(result)._repr_html_()


def to_documents_page(documents: Iterable[Document], task: Task | None) -> str:
    from spanwise.display.pages.report import render_documents

    return render_documents(documents, task)


def to_facts_page(title: str, facts: Any, fields: Fields) -> str:
    from spanwise.display.pages.facts import render_facts

    return render_facts(title, facts, fields)


def show_training_progress() -> AbstractContextManager[Callable[[int, int], None]]:
    from spanwise.display.terminal.console import show_changing_progress

    return show_changing_progress("training")
