"""Convert the strings, dicts and DataFrames that Python callers pass into documents."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import count
from typing import Any

from spanwise.core.document import Document
from spanwise.core.errors import UsageError
from spanwise.formats.located import Located
from spanwise.formats.syntax import jsonl
from spanwise.formats.tables import columns

Text = str | Mapping[str, Any] | Document


def is_dataframe(value: object) -> bool:
    """Recognise a pandas or Polars DataFrame, without importing either library."""
    return hasattr(value, "columns") and hasattr(value, "to_dict")


def dataframe_rows(frame: Any) -> Iterator[Located[dict[str, Any]]]:
    rows = frame.to_dicts() if hasattr(frame, "to_dicts") else frame.to_dict("records")
    return (Located(f"row {index}", columns.plain(row)) for index, row in enumerate(rows))


def from_python(texts: Iterable[Text], column: str | None = None) -> Iterator[Located[Document]]:
    """Yield a document for each text. One without an id gets its position, or its row's index."""
    if is_dataframe(texts):
        ids = map(str, getattr(texts, "index", count()))
        yield from jsonl.to_documents(columns.rows_to_documents(dataframe_rows(texts), column, ids))
        return
    for index, text in enumerate(texts):
        location = f"document {index}"
        if isinstance(text, Document):
            has_id = "id" in text.model_fields_set
            yield Located(location, text if has_id else text.model_copy(update={"id": str(index)}))
        elif isinstance(text, str):
            yield from jsonl.to_documents([Located(location, {"id": str(index), "text": text})])
        elif isinstance(text, Mapping):
            (row,) = columns.move_text_to_text_key([Located(location, dict(text))], column)
            yield from jsonl.to_documents([Located(location, {"id": str(index)} | row.value)])
        else:
            raise UsageError(f"{location} is a {type(text).__name__}; give a str, dict or Document")
