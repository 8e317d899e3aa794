"""Convert the strings, dicts and DataFrames that Python callers pass into documents."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import count
from typing import Any

from spanwise.core.document import Document
from spanwise.core.errors import UsageError
from spanwise.io.located import Located, raise_error
from spanwise.io.syntax import jsonl
from spanwise.io.tables import columns
from spanwise.io.tables.documents import (
    ColumnHints,
    move_text_to_text_key,
    require_ids,
    rows_to_documents,
)
from spanwise.io.tables.frames import find_types, is_frame, is_series, read_frame
from spanwise.io.tables.sheet import InputColumns

Text = str | Mapping[str, Any] | Document
"""One text as a Python caller gives it."""


def from_python(
    texts: Any,
    column: str | None = None,
    id_column: str | None = None,
    input_columns: InputColumns | None = None,
) -> Iterator[Located[Document]]:
    """Yield a document for each text. One without an id gets its position, or its row's index.

    The columns of a DataFrame are added to `input_columns`, with their types.
    """
    ids = map(str, texts.index if hasattr(texts, "iloc") else count())
    if is_frame(texts):
        rows = require_ids(read_frame(texts), id_column, raise_error)
        hints = ColumnHints(column, id_column, find_types(texts), input_columns)
        yield from jsonl.to_documents(rows_to_documents(rows, hints, ids))
        if not len(texts):  # A blank row shows which of its columns would have been kept.
            blank = Located("", dict.fromkeys(hints.types))
            with suppress(columns.ColumnError):
                list(rows_to_documents([blank], hints, [""]))
        return
    for index, (text, name) in enumerate(zip(_read_members(texts), ids, strict=False)):
        location = f"document {index}"
        if isinstance(text, Document):
            has_id = "id" in text.model_fields_set
            yield Located(location, text if has_id else text.model_copy(update={"id": name}))
        elif isinstance(text, str):
            yield from jsonl.to_documents([Located(location, {"id": name, "text": text})])
        elif isinstance(text, Mapping):
            with_id = require_ids([Located(location, dict(text))], id_column, raise_error)
            (row,) = move_text_to_text_key(with_id, column, id_column)
            yield from jsonl.to_documents([Located(location, {"id": name} | row.value)])
        else:
            raise UsageError(f"{location} is a {type(text).__name__}; give a str, dict or Document")


def _read_members(texts: Any) -> Iterable[Any]:
    """Yield the texts of a collection. A missing value in a Series is an empty text."""
    may_lack = is_series(texts)
    members = texts.to_pylist() if hasattr(texts, "to_pylist") else texts
    return ("" if may_lack and columns.to_json_value(text) is None else text for text in members)
