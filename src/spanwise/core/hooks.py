"""Let results display themselves, although the code that draws them lies in a higher layer."""

from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from typing import Any, Protocol


class DisplayHooks(Protocol):
    """The interface for rendering results as text or HTML, and for showing progress bars.

    `display/hooks.py` implements it.
    """

    def to_text(self, result: Any) -> str: ...

    def to_notebook(self, result: Any) -> str: ...

    def to_documents_page(self, documents: Iterable[Any], task: Any) -> str: ...

    def to_facts_page(self, facts: Any) -> str: ...

    def describe_errors_of_facts(self, facts: Any) -> list[str]: ...

    def show_notebook_progress(
        self, title: str, total: int | None
    ) -> AbstractContextManager[Callable[[], None]]: ...

    def show_progress(
        self, title: str
    ) -> AbstractContextManager[Callable[[int, int | None], None]]: ...


load_display: Callable[[], DisplayHooks]
"""Import the hooks. The package's `__init__` supplies this function."""
