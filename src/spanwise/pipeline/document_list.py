"""The list of documents that `extract` and its like return."""

from collections.abc import Iterable
from typing import Any, SupportsIndex

from spanwise.core import hooks
from spanwise.core.document import Document
from spanwise.core.task import Task
from spanwise.io.tables.sheet import InputColumns


class DocumentList(list[Document]):
    """A list of documents that prints as a preview, and remembers its task and input columns."""

    def __init__(
        self,
        documents: Iterable[Document] = (),
        task: Task | None = None,
        input_columns: InputColumns | None = None,
    ) -> None:
        super().__init__(documents)
        self._task = task
        self._input_columns = input_columns or {}

    def __getitem__(self, index: SupportsIndex | slice) -> Any:
        if isinstance(index, slice):
            return DocumentList(super().__getitem__(index), self._task, self._input_columns)
        return super().__getitem__(index)

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle documents as a plain list, which loads without the user's Pydantic model."""
        return list, (list(self),)

    def __repr__(self) -> str:
        return hooks.load_display().to_text(self)

    def _repr_html_(self) -> str:
        return hooks.load_display().to_notebook(self)


def get_task_and_input_columns(documents: object) -> tuple[Task | None, InputColumns]:
    """Return the task and the input's columns that a `DocumentList` remembers, if it is one."""
    if isinstance(documents, DocumentList):
        return documents._task, documents._input_columns
    return None, {}
