"""Convert the strings, dicts and DataFrames that Python callers pass into documents."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import count
from typing import Any, Protocol

from spanwise.core.document import Document
from spanwise.core.errors import UsageError
from spanwise.io.located import Located, raise_error
from spanwise.io.syntax import jsonl
from spanwise.io.tables import columns
from spanwise.io.tables.documents import (
    TableColumnHints,
    normalise_text_and_id_keys,
    require_row_ids,
    rows_to_documents,
)
from spanwise.io.tables.frames import (
    infer_dataframe_arrow_types,
    is_dataframe,
    is_dataframe_column,
    read_dataframe_rows,
)
from spanwise.io.tables.sheet import InputColumns

Text = str | Mapping[str, Any] | Document
"""One text as a Python caller gives it."""


class Table(Protocol):
    """A pandas or Polars DataFrame, or an Arrow table."""

    @property
    def columns(self) -> Any: ...


Texts = Iterable[Text] | Table


def python_objects_to_documents(
    texts: Any,
    column: str | None = None,
    id_column: str | None = None,
    input_columns: InputColumns | None = None,
) -> Iterator[Located[Document]]:
    """Convert a Python caller's strings, dicts or DataFrame rows to documents.

    A document without an id gets its position, or its row's index. The columns of a DataFrame are
    added to `input_columns`, with their types.
    """
    ids = map(str, texts.index if hasattr(texts, "iloc") else count())
    if is_dataframe(texts):
        rows = require_row_ids(read_dataframe_rows(texts), id_column, raise_error)
        hints = TableColumnHints(
            column, id_column, infer_dataframe_arrow_types(texts), input_columns
        )
        yield from jsonl.to_documents(rows_to_documents(rows, hints, ids))
        if not len(texts):  # A blank row shows which of its columns would have been kept.
            blank = Located("", dict.fromkeys(hints.types))
            with suppress(columns.MissingColumnError):
                list(rows_to_documents([blank], hints, [""]))
        return
    for index, (text, name) in enumerate(zip(_iterate_input_texts(texts), ids, strict=False)):
        location = f"document {index}"
        if isinstance(text, Document):
            has_id = "id" in text.model_fields_set
            yield Located(location, text if has_id else text.model_copy(update={"id": name}))
        elif isinstance(text, str):
            yield from jsonl.to_documents([Located(location, {"id": name, "text": text})])
        elif isinstance(text, Mapping):
            with_id = require_row_ids([Located(location, dict(text))], id_column, raise_error)
            (row,) = normalise_text_and_id_keys(with_id, column, id_column)
            yield from jsonl.to_documents([Located(location, {"id": name} | row.value)])
        else:
            raise UsageError(f"{location} is a {type(text).__name__}; give a str, dict or Document")


def _iterate_input_texts(texts: Any) -> Iterable[Any]:
    """Iterate over a collection of input texts. A missing value in a Series becomes ""."""
    may_lack = is_dataframe_column(texts)
    members = texts.to_pylist() if hasattr(texts, "to_pylist") else texts
    return (
        "" if may_lack and columns.cell_to_json_value(text) is None else text for text in members
    )
