"""Documents from files or from Python objects, fitted to a task before any request is made."""

import logging
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import count
from pathlib import Path
from typing import Any, TypeVar

from spanwise.core.document import Document, mentions_in
from spanwise.core.errors import UsageError
from spanwise.core.task import Task
from spanwise.formats.files import find_files
from spanwise.formats.inputs import DocumentReader
from spanwise.formats.located import Located, OnError, raise_error
from spanwise.formats.syntax import jsonl
from spanwise.formats.tables import columns
from spanwise.grounding.stored import RecordError, bind, bind_input, unplaced
from spanwise.grounding.validate import quote

log = logging.getLogger(__name__)

_T = TypeVar("_T")
_MOST_TOLD = 5

Text = str | Mapping[str, Any] | Document
Labelled = str | os.PathLike[str] | Iterable[Mapping[str, Any] | Document]
"""A file or folder of documents with their records, a DataFrame, or such documents."""


def is_frame(value: object) -> bool:
    """A DataFrame of pandas or Polars, neither of which we need to import."""
    return hasattr(value, "columns") and hasattr(value, "to_dict")


def _rows_of(frame: Any) -> Iterator[Located[dict[str, Any]]]:
    rows = frame.to_dicts() if hasattr(frame, "to_dicts") else frame.to_dict("records")
    return (Located(f"row {index}", columns.plain(row)) for index, row in enumerate(rows))


def from_python(texts: Iterable[Text], column: str | None = None) -> Iterator[Located[Document]]:
    """A text without an id gets its position, from 0, or in a DataFrame its index."""
    if is_frame(texts):
        labels = map(str, getattr(texts, "index", count()))
        yield from jsonl.to_documents(columns.rows_to_documents(_rows_of(texts), column, labels))
        return
    for index, text in enumerate(texts):
        location = f"document {index}"
        if isinstance(text, Document):
            named = "id" in text.model_fields_set
            yield Located(location, text if named else text.model_copy(update={"id": str(index)}))
        elif isinstance(text, str | Mapping):
            stated = Located(location, {"text": text} if isinstance(text, str) else dict(text))
            (row,) = columns.move_text_to_text_key(
                [stated], None if isinstance(text, str) else column
            )
            yield from jsonl.to_documents([Located(location, {"id": str(index)} | row.value)])
        else:
            raise UsageError(f"{location} is a {type(text).__name__}; give a str, dict or Document")


def as_inputs(
    task: Task, documents: Iterable[Located[Document]], on_error: OnError = raise_error
) -> Iterator[Document]:
    for document in documents:
        try:
            yield bind_input(task, document.value)
        except UsageError as error:
            on_error(UsageError(f"{document.location}: {error}"))


def read_annotated(task: Task, source: Labelled, *, verbatim: bool) -> list[Located[Document]]:
    """A file, folder or pattern in any format, a DataFrame, or documents."""
    found: Iterable[Located[Document]]
    if isinstance(source, str | os.PathLike):
        name = str(source)
        files = find_files([Path(source)], raise_error)
        found = DocumentReader(task, labelled=True).read(files)
    elif is_frame(source):
        name = "the DataFrame"
        found = DocumentReader(task, labelled=True).read_table(_rows_of(source), "row")
    else:
        name = "the list"
        found = from_python(source)
    documents = [bound(task, each, verbatim=verbatim) for each in found]
    if not documents:
        raise UsageError(f"{name} holds no documents; check that it is the right one")
    return documents


def bound(task: Task, read: Located[Document], *, verbatim: bool) -> Located[Document]:
    if "records" not in read.value.model_fields_set:
        raise UsageError(
            f'{read.location}: no list of "records"; write "records": [] if there are none'
        )
    try:
        return Located(
            read.location, bind(task, read.value, verbatim=verbatim), read.record_locations
        )
    except UsageError as error:
        if isinstance(error, RecordError) and read.record_locations:
            raise UsageError(f"{read.record_locations[error.index]}: {error.reason}") from None
        raise UsageError(f"{read.location}: {error}") from None


def read_labelled(task: Task, source: Labelled) -> list[Document]:
    """Gold or demonstrations."""
    documents = read_annotated(task, source, verbatim=False)
    by_id((each.value.id, each) for each in documents)
    warn_of_flaws(documents)
    return [each.value for each in documents]


def warn_of_flaws(documents: Sequence[Located[Document]]) -> None:
    loose = [
        (
            each.record_locations[index]
            if len(each.record_locations) == len(each.value.records)
            else each.location,
            mention,
        )
        for each in documents
        if unplaced(each.value)
        for index, record in enumerate(each.value.records)
        for mention in mentions_in(record)
        if mention.span is None
    ]
    for location, mention in loose[:_MOST_TOLD]:
        log.warning("%s: %s is not in the text", location, quote(mention.text))
    if len(loose) > _MOST_TOLD:
        log.warning("%d mentions in all are not in their texts", len(loose))
    if unsound := [each.location for each in documents if each.value.status != "ok"]:
        log.warning('%s: its status is not "ok", so its records may be incomplete', unsound[0])


def by_id(entries: Iterable[tuple[str | int, Located[_T]]]) -> dict[str, Located[_T]]:
    found: dict[str, Located[_T]] = {}
    for name, entry in entries:
        if (first := found.setdefault(str(name), entry)) is not entry:
            raise UsageError(
                f"{entry.location}: the id '{name}' is also at {first.location}; rename one"
            )
    return found
