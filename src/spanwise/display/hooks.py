"""The functions by which results display themselves. Lower layers call them via `core/hooks.py`.

Each imports what it draws with, so that a plain extraction does not wait for those imports.
"""

from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from typing import Any

from spanwise.core.document import Document
from spanwise.core.task import Task
from spanwise.display.pages.progress import show_notebook_progress as show_notebook_progress
from spanwise.pipeline.document_list import DocumentList


def to_text(result: Any) -> str:
    from spanwise.display.pages.notebook import preview_documents_as_text
    from spanwise.display.results_table import format_results_table
    from spanwise.display.table import table_to_markdown
    from spanwise.evaluation.results_table import build_results_table

    if isinstance(result, DocumentList):
        return preview_documents_as_text(result)
    return table_to_markdown(format_results_table(build_results_table(result)))


def to_notebook(result: Any) -> str:
    from spanwise.display.pages.notebook import preview_documents_as_html, render_html_table, show
    from spanwise.display.results_table import format_results_table
    from spanwise.evaluation.results_table import build_results_table

    if isinstance(result, DocumentList):
        return preview_documents_as_html(result)
    if isinstance(result, list):
        return render_html_table(format_results_table(build_results_table(result)))
    return show(result)._repr_html_()


def to_documents_page(documents: Iterable[Document], task: Task | None) -> str:
    from spanwise.display.pages.report import render_documents_page

    return render_documents_page(documents, task)


def to_facts_page(facts: Any) -> str:
    from spanwise.display.pages.facts import render_facts_page

    return render_facts_page(facts)


def describe_errors_of_facts(facts: Any) -> list[str]:
    from spanwise.display.facts import describe_errors

    return describe_errors(facts)


def show_progress(title: str) -> AbstractContextManager[Callable[[int, int | None], None]]:
    from spanwise.display.terminal.console import show_progress_with_changing_total

    return show_progress_with_changing_total(title)
