"""The functions return a list of documents that displays briefly, and remembers its columns."""

from collections.abc import Iterable
from typing import Any, SupportsIndex

from spanwise.core import hooks
from spanwise.core.document import Document
from spanwise.core.task import Task
from spanwise.io.tables.sheet import OwnColumns


class DocumentList(list[Document]):
    """This is a list in every way. A table that is made of it has its task's columns."""

    def __init__(
        self,
        documents: Iterable[Document] = (),
        task: Task | None = None,
        own_columns: OwnColumns | None = None,
    ) -> None:
        super().__init__(documents)
        self._task = task
        self._own_columns = own_columns or {}

    def __getitem__(self, index: SupportsIndex | slice) -> Any:
        if isinstance(index, slice):
            return DocumentList(super().__getitem__(index), self._task, self._own_columns)
        return super().__getitem__(index)

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle a plain list, which needs neither this class nor the user's Pydantic model."""
        return list, (list(self),)

    def __repr__(self) -> str:
        return hooks.load_display().to_text(self)

    def _repr_html_(self) -> str:
        return hooks.load_display().to_notebook(self)


def origin_of(documents: object) -> tuple[Task | None, OwnColumns]:
    """Return the task and the input's columns, if the documents are a list that we returned."""
    if isinstance(documents, DocumentList):
        return documents._task, documents._own_columns
    return None, {}
