"""Read documents that have records, and check them against a task before any model is asked."""

import logging
import os
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from spanwise.core.document import Document
from spanwise.core.errors import UsageError
from spanwise.core.grounding.stored import (
    InvalidStoredRecordError,
    describe_answer_count_error,
    find_unanswered_items,
    unplaced_mentions,
    validate_gold,
    validate_prediction,
)
from spanwise.core.grounding.validate import quote_briefly
from spanwise.core.mention import Mention
from spanwise.core.record import mentions_in, replace_mentions
from spanwise.core.record_key import item_key, record_key
from spanwise.core.task import Task
from spanwise.io.files import find_files
from spanwise.io.located import Located, raise_error
from spanwise.io.objects import Table, python_objects_to_documents
from spanwise.io.reading import DocumentReader
from spanwise.io.standoff.annotations import InputFileIssue, warn_of_input_issues
from spanwise.io.tables.frames import is_dataframe, read_dataframe_rows
from spanwise.io.tables.sheet import InputColumns, InputTable

log = logging.getLogger(__name__)

_T = TypeVar("_T")
_MAX_WARNINGS = 5

LabelledSource = str | os.PathLike[str] | Document | Iterable[Mapping[str, Any] | Document] | Table
"""A source of labelled documents: a file, a folder, a pattern, a DataFrame or a list."""

Fit = Callable[[Task, Document], Document]
"""A check of a document's records against a task: `validate_gold` or `validate_prediction`."""


def read_gold_documents(task: Task, source: LabelledSource) -> list[Document]:
    """Read gold or few-shot documents, keeping only those fully labelled by people.

    Their ids must be unique.
    """
    documents = read_labelled(task, source, validate_gold)
    index_by_unique_id((document.value.id, document) for document in documents)
    return keep_fully_labelled_documents(task, documents)


def keep_fully_labelled_documents(
    task: Task, documents: Sequence[Located[Document]], *, allow_partial: bool = False
) -> list[Document]:
    """Keep the documents that can serve as gold, and warn of the others.

    A document that failed, is unanswered or was labelled only by a model is left out, since its
    lack of records would be taken for "nothing to find".
    """
    kept, left_out = [], []
    for located in documents:
        document = _drop_duplicate_records(task, located.value)
        has_labels = document.records or any(each.fault == "refuted" for each in document.rejected)
        is_usable = allow_partial and document.status == "partial" and has_labels
        items = len(document.given) if task.given else 1
        if located.is_predicted:
            left_out.append(
                InputFileIssue("texts that only a model has labelled", located.location)
            )
        elif document.status != "ok" and not is_usable:
            left_out.append(InputFileIssue('texts whose status is not "ok"', located.location))
        elif 0 < items <= len(find_unanswered_items(task, document)):
            fault = describe_answer_count_error(task, document.given, document.records) or ""
            left_out.append(InputFileIssue("texts without one answer", located.location, fault))
        else:
            kept.append(replace(located, value=document))
    if not kept:
        first = left_out[0]
        raise UsageError(
            f"{first.location}: there are only {first.kind}, which are no gold"
            f"{first.detail and f' (here, {first.detail})'}; label some, as with spanwise review"
        )
    warn_of_input_issues(doubt._replace(kind=f"{doubt.kind} are left out") for doubt in left_out)
    if task.given:
        warn_of_input_issues(
            InputFileIssue("items without one answer are left out", located.location)
            for located in kept
            for _ in find_unanswered_items(task, located.value)
        )
    warn_of_mentions_not_in_text(kept)
    return [located.value for located in kept]


def read_labelled(task: Task, source: LabelledSource, fit: Fit) -> list[Located[Document]]:
    """Read annotated documents in any format, and validate their records against a task."""
    return [validate_records(task, document, fit) for document in read_documents(task, source)]


def read_predicted_documents(
    task: Task, source: LabelledSource, input_columns: InputColumns | None = None
) -> Iterator[Document]:
    """Stream documents with any extractor's predictions, and validate them against a task.

    The records keep any keys that the task does not declare.
    """
    for located in _stream_documents(task, source, input_columns):
        if "records" not in located.value.model_fields_set:
            raise UsageError(f"{located.location} has no records; get some with spanwise extract")
        original, fitted = located.value, validate_records(task, located, validate_prediction).value
        if len(original.records) == len(fitted.records):
            records = [
                record
                | {
                    name: value
                    for name, value in raw.items()
                    if name not in (*task.all_fields, *record)
                }
                for raw, record in zip(original.records, fitted.records, strict=True)
            ]
            fitted = fitted.model_copy(update={"records": records})
        yield fitted


def read_documents(
    task: Task | None, source: LabelledSource, input_columns: InputColumns | None = None
) -> list[Located[Document]]:
    """Read annotated documents from files, a DataFrame or a list, without validating records.

    If the source is a table, its extra columns are added to `input_columns`.
    """
    return list(_stream_documents(task, source, input_columns))


def _stream_documents(
    task: Task | None, source: LabelledSource, input_columns: InputColumns | None
) -> Iterator[Located[Document]]:
    input_columns = {} if input_columns is None else input_columns
    reader = DocumentReader(task, labelled=True, input_columns=input_columns)
    stream: Iterable[Located[Document]]
    if isinstance(source, str | os.PathLike):
        name = str(source)
        stream = reader.read(find_files([Path(source)], raise_error))
    elif is_dataframe(source):
        name = "the DataFrame"
        stream = reader.to_documents(
            reader.read_table(InputTable("row", read_dataframe_rows(source)))
        )
    else:
        name = "the list"
        stream = python_objects_to_documents([source] if isinstance(source, Document) else source)
    if (first := next(stream := iter(stream), None)) is None:
        raise UsageError(f"{name} holds no documents; check that it is the right one")
    yield first
    yield from stream


def validate_records(task: Task, document: Located[Document], fit: Fit) -> Located[Document]:
    """Validate a document's records against a task. An error names the faulty record's line."""
    location, lines = document.location, document.record_locations
    if "records" not in document.value.model_fields_set:
        raise UsageError(f'{location}: no list of "records"; write "records": [] if there are none')
    try:
        return replace(document, value=_strip_mention_whitespace(fit(task, document.value)))
    except UsageError as error:
        if isinstance(error, InvalidStoredRecordError) and lines:
            raise UsageError(f"{lines[error.index]}: {error.reason}") from None
        raise UsageError(f"{location}: {error}") from None


def warn_of_mentions_not_in_text(documents: Sequence[Located[Document]]) -> None:
    """Log a warning for the first few annotated mentions that are not in their document's text."""
    unplaced = [
        entry for document in documents for entry in _list_mentions_without_offsets(document)
    ]
    for location, mention in unplaced[:_MAX_WARNINGS]:
        log.warning("%s: %s is not in the text", location, quote_briefly(mention.text))
    if len(unplaced) > _MAX_WARNINGS:
        log.warning("%d mentions in all are not in their texts", len(unplaced))


def index_by_unique_id(entries: Iterable[tuple[str | int, Located[_T]]]) -> dict[str, Located[_T]]:
    """Build a dict from (id, value) pairs. A duplicate id raises an error naming both places."""
    by_id: dict[str, Located[_T]] = {}
    for name, entry in entries:
        if (first := by_id.setdefault(str(name), entry)) is not entry:
            raise UsageError(
                f"{entry.location}: the id '{name}' is also at {first.location}; rename one"
            )
    return by_id


def _drop_duplicate_records(task: Task, document: Document) -> Document:
    """Remove a document's duplicate records: those with the same values and offsets.

    If the input lists an item to classify several times, as many copies of its record are kept.
    """
    asked = Counter(item_key(task, item) for item in document.given)
    seen = Counter[Hashable]()
    records = []
    for record in document.records:
        ids = tuple(mention.ids for mention in mentions_in(record))
        seen[key := (record_key(task, record), ids)] += 1
        is_placed = all(mention.span for mention in mentions_in(record))
        if not is_placed or seen[key] <= max(asked[item_key(task, record)], 1):
            records.append(record)
    is_same = len(records) == len(document.records)
    return document if is_same else document.model_copy(update={"records": records})


def _strip_mention_whitespace(document: Document) -> Document:
    """Strip the whitespace around each mention in a document, and adjust the offsets.

    Annotators often select a space with a mention, which no prediction would match.
    """

    def trim(mention: Mention) -> Mention:
        words = mention.text.strip()
        if words in ("", mention.text) or mention.start is None:
            return mention
        start = mention.start + mention.text.index(words)
        pieces = tuple(map(trim, mention.fragments))
        edges = {"text": words, "start": start, "end": start + len(words), "fragments": pieces}
        return mention.model_copy(update=edges)

    listed = [mention for entity in document.entities for mention in entity.mentions]
    if all(
        mention.text == mention.text.strip()
        for mention in (*mentions_in([*document.records, *document.given]), *listed)
    ):
        return document
    entities = [
        entity.model_copy(update={"mentions": tuple(map(trim, entity.mentions))})
        for entity in document.entities
    ]
    trimmed = {"records": replace_mentions(document.records, trim), "entities": entities}
    given = {"given": replace_mentions(document.given, trim)} if document.given else {}
    return document.model_copy(update=trimmed | given)


def _list_mentions_without_offsets(document: Located[Document]) -> Iterator[tuple[str, Mention]]:
    if not unplaced_mentions(document.value):
        return
    records, lines = document.value.records, document.record_locations
    for index, record in enumerate(records):
        location = lines[index] if len(lines) == len(records) else document.location
        yield from ((location, mention) for mention in mentions_in(record) if mention.span is None)
