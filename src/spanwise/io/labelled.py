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
    RecordError,
    as_gold,
    as_prediction,
    describe_wrong_answers,
    find_unanswered_items,
    unplaced_mentions,
)
from spanwise.core.grounding.validate import quote
from spanwise.core.mention import Mention
from spanwise.core.record import map_mentions, mentions_in
from spanwise.core.record_key import item_key, record_key
from spanwise.core.task import Task
from spanwise.io.files import find_files
from spanwise.io.located import Located, raise_error
from spanwise.io.objects import from_python
from spanwise.io.reading import DocumentReader
from spanwise.io.standoff.annotations import Doubt, warn_of_doubts
from spanwise.io.tables.frames import is_frame, read_frame
from spanwise.io.tables.sheet import InputColumns, InputTable

log = logging.getLogger(__name__)

_T = TypeVar("_T")
_MAX_WARNINGS = 5

LabelledSource = str | os.PathLike[str] | Document | Iterable[Mapping[str, Any] | Document]
"""A source of labelled documents: a file, a folder, a pattern, a DataFrame or a list."""

Fit = Callable[[Task, Document], Document]
"""A check of a document's records against a task: `as_gold` or `as_prediction`."""


def read_gold(task: Task, source: LabelledSource) -> list[Document]:
    """Read gold or demonstrations: only what people have labelled in full. Ids must be unique."""
    documents = read_labelled(task, source, as_gold)
    index_by_id((document.value.id, document) for document in documents)
    return keep_labelled(task, documents)


def keep_labelled(
    task: Task, documents: Sequence[Located[Document]], *, allow_partial: bool = False
) -> list[Document]:
    """Leave out the documents whose lack of records would be taken for "nothing to find"."""
    kept, left_out = [], []
    for located in documents:
        document = _drop_repeats(task, located.value)
        is_usable = allow_partial and document.status == "partial" and document.records
        items = len(document.given) if task.given else 1
        if located.is_predicted:
            left_out.append(Doubt("texts that only a model has labelled", located.location))
        elif document.status != "ok" and not is_usable:
            left_out.append(Doubt('texts whose status is not "ok"', located.location))
        elif 0 < items <= len(find_unanswered_items(task, document)):
            fault = describe_wrong_answers(task, document.given, document.records) or ""
            left_out.append(Doubt("texts without one answer", located.location, fault))
        else:
            kept.append(replace(located, value=document))
    if not kept:
        first = left_out[0]
        raise UsageError(
            f"{first.location}: there are only {first.kind}, which are no gold"
            f"{first.detail and f' (here, {first.detail})'}; label some, as with spanwise review"
        )
    warn_of_doubts(doubt._replace(kind=f"{doubt.kind} are left out") for doubt in left_out)
    if task.given:
        warn_of_doubts(
            Doubt("items without one answer are left out", located.location)
            for located in kept
            for _ in find_unanswered_items(task, located.value)
        )
    warn_of_unplaced(kept)
    return [located.value for located in kept]


def read_labelled(task: Task, source: LabelledSource, fit: Fit) -> list[Located[Document]]:
    """Read documents in any format, and fit each to the task."""
    return [fit_located(task, document, fit) for document in read_documents(task, source)]


def read_records(
    task: Task, source: LabelledSource, input_columns: InputColumns | None = None
) -> list[Document]:
    """Read any extractor's output. Its records keep the keys that the task does not declare."""
    documents = []
    for located in read_documents(task, source, input_columns):
        if "records" not in located.value.model_fields_set:
            raise UsageError(f"{located.location} has no records; get some with spanwise extract")
        original, fitted = located.value, fit_located(task, located, as_prediction).value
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
        documents.append(fitted)
    return documents


def read_documents(
    task: Task | None, source: LabelledSource, input_columns: InputColumns | None = None
) -> list[Located[Document]]:
    """Read documents with their records, which are not yet checked against the task.

    If they are in a table, its further columns are added to `input_columns`.
    """
    input_columns = {} if input_columns is None else input_columns
    reader = DocumentReader(task, labelled=True, input_columns=input_columns)
    stream: Iterable[Located[Document]]
    if isinstance(source, str | os.PathLike):
        name = str(source)
        stream = reader.read(find_files([Path(source)], raise_error))
    elif is_frame(source):
        name = "the DataFrame"
        stream = reader.to_documents(reader.read_table(InputTable("row", read_frame(source))))
    else:
        name = "the list"
        stream = from_python([source] if isinstance(source, Document) else source)
    if not (documents := list(stream)):
        raise UsageError(f"{name} holds no documents; check that it is the right one")
    return documents


def fit_located(task: Task, document: Located[Document], fit: Fit) -> Located[Document]:
    """Fit a document to the task. An error names the line of the record that does not fit."""
    location, lines = document.location, document.record_locations
    if "records" not in document.value.model_fields_set:
        raise UsageError(f'{location}: no list of "records"; write "records": [] if there are none')
    try:
        return replace(document, value=_trim_mentions(fit(task, document.value)))
    except UsageError as error:
        if isinstance(error, RecordError) and lines:
            raise UsageError(f"{lines[error.index]}: {error.reason}") from None
        raise UsageError(f"{location}: {error}") from None


def warn_of_unplaced(documents: Sequence[Located[Document]]) -> None:
    """Warn of mentions that are not in their text."""
    unplaced = [entry for document in documents for entry in _locate_unplaced(document)]
    for location, mention in unplaced[:_MAX_WARNINGS]:
        log.warning("%s: %s is not in the text", location, quote(mention.text))
    if len(unplaced) > _MAX_WARNINGS:
        log.warning("%d mentions in all are not in their texts", len(unplaced))


def index_by_id(entries: Iterable[tuple[str | int, Located[_T]]]) -> dict[str, Located[_T]]:
    """Index the entries by their ids, and raise an error if two have the same one."""
    by_id: dict[str, Located[_T]] = {}
    for name, entry in entries:
        if (first := by_id.setdefault(str(name), entry)) is not entry:
            raise UsageError(
                f"{entry.location}: the id '{name}' is also at {first.location}; rename one"
            )
    return by_id


def _drop_repeats(task: Task, document: Document) -> Document:
    """Keep once a record that is there twice at the same offsets, unless its item is too."""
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


def _trim_mentions(document: Document) -> Document:
    """Trim each mention. Annotators often select a space with it, which no answer would have."""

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
    trimmed = {"records": map_mentions(document.records, trim), "entities": entities}
    given = {"given": map_mentions(document.given, trim)} if document.given else {}
    return document.model_copy(update=trimmed | given)


def _locate_unplaced(document: Located[Document]) -> Iterator[tuple[str, Mention]]:
    if not unplaced_mentions(document.value):
        return
    records, lines = document.value.records, document.record_locations
    for index, record in enumerate(records):
        location = lines[index] if len(lines) == len(records) else document.location
        yield from ((location, mention) for mention in mentions_in(record) if mention.span is None)
