"""Read documents that have records, and check them against a task before any model is asked."""

import logging
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

from spanwise.core.document import Document
from spanwise.core.errors import UsageError
from spanwise.core.mention import Mention
from spanwise.core.record import map_mentions, mentions_in
from spanwise.core.task import Task
from spanwise.data.objects import from_python
from spanwise.formats.files import find_files
from spanwise.formats.inputs import DocumentReader
from spanwise.formats.located import Located, raise_error
from spanwise.formats.tables.frames import is_frame, read_frame
from spanwise.formats.tables.sheet import OwnColumns
from spanwise.grounding.stored import (
    RecordError,
    as_gold,
    as_prediction,
    describe_wrong_answers,
    unplaced_mentions,
)
from spanwise.grounding.validate import quote

log = logging.getLogger(__name__)

_T = TypeVar("_T")
_MAX_WARNINGS = 5

Labelled = str | os.PathLike[str] | Iterable[Mapping[str, Any] | Document]
"""Labelled documents are given as a file, a folder, a pattern, a DataFrame or a list."""

Fit = Callable[[Task, Document], Document]
"""This checks a document's records against a task. It is `as_gold` or `as_prediction`."""


def read_gold(task: Task, source: Labelled) -> list[Document]:
    """Read gold or demonstrations. Ids must be unique, and doubtful labels get a warning."""
    documents = read_labelled(task, source, as_gold)
    index_by_id((each.value.id, each) for each in documents)
    warn_of_flaws(documents)
    for each in documents:
        if fault := describe_wrong_answers(task, each.value.given, each.value.records):
            log.warning("%s: %s; check that the gold is complete", each.location, fault)
            break
    return [each.value for each in documents]


def read_labelled(task: Task, source: Labelled, fit: Fit) -> list[Located[Document]]:
    """Read documents in any format, and fit each to the task."""
    return [fit_located(task, each, fit) for each in read_documents(task, source)]


def read_records(task: Task, source: Labelled, own: OwnColumns | None = None) -> list[Document]:
    """Read any extractor's output. Its records keep the keys that the task does not declare."""
    documents = []
    for each in read_documents(task, source, own):
        if "records" not in each.value.model_fields_set:
            raise UsageError(f"{each.location} has no records; get some with spanwise extract")
        stated, fitted = each.value, fit_located(task, each, as_prediction).value
        if len(stated.records) == len(fitted.records):
            records = [
                record
                | {name: v for name, v in raw.items() if name not in (*task.all_fields, *record)}
                for raw, record in zip(stated.records, fitted.records, strict=True)
            ]
            fitted = fitted.model_copy(update={"records": records})
        documents.append(fitted)
    return documents


def read_documents(
    task: Task | None, source: Labelled, own: OwnColumns | None = None
) -> list[Located[Document]]:
    """Read documents with their records, which are not yet checked against the task.

    If they are in a table, its further columns are added to `own`.
    """
    reader = DocumentReader(task, labelled=True, own_columns={} if own is None else own)
    found: Iterable[Located[Document]]
    if isinstance(source, str | os.PathLike):
        name = str(source)
        found = reader.read(find_files([Path(source)], raise_error))
    elif is_frame(source):
        name = "the DataFrame"
        found = reader.to_documents(reader.read_table(read_frame(source), "row"))
    else:
        name = "the list"
        found = from_python(source)
    if not (documents := list(found)):
        raise UsageError(f"{name} holds no documents; check that it is the right one")
    return documents


def fit_located(task: Task, document: Located[Document], fit: Fit) -> Located[Document]:
    """Fit a document to the task. An error names the line of the record that does not fit."""
    location, lines = document.location, document.record_locations
    if "records" not in document.value.model_fields_set:
        raise UsageError(f'{location}: no list of "records"; write "records": [] if there are none')
    try:
        return Located(location, _without_edge_spaces(fit(task, document.value)), lines)
    except UsageError as error:
        if isinstance(error, RecordError) and lines:
            raise UsageError(f"{lines[error.index]}: {error.reason}") from None
        raise UsageError(f"{location}: {error}") from None


def warn_of_flaws(documents: Sequence[Located[Document]]) -> None:
    """Warn of mentions that are not in their text, and of documents whose status is not `ok`."""
    unplaced = [found for each in documents for found in _locate_unplaced(each)]
    for location, mention in unplaced[:_MAX_WARNINGS]:
        log.warning("%s: %s is not in the text", location, quote(mention.text))
    if len(unplaced) > _MAX_WARNINGS:
        log.warning("%d mentions in all are not in their texts", len(unplaced))
    if incomplete := [each.location for each in documents if each.value.status != "ok"]:
        log.warning('%s: its status is not "ok", so its records may be incomplete', incomplete[0])


def index_by_id(entries: Iterable[tuple[str | int, Located[_T]]]) -> dict[str, Located[_T]]:
    """Index the entries by their ids, and raise an error if two have the same one."""
    found: dict[str, Located[_T]] = {}
    for name, entry in entries:
        if (first := found.setdefault(str(name), entry)) is not entry:
            raise UsageError(
                f"{entry.location}: the id '{name}' is also at {first.location}; rename one"
            )
    return found


def _without_edge_spaces(document: Document) -> Document:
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
        each.text == each.text.strip()
        for each in (*mentions_in([*document.records, *document.given]), *listed)
    ):
        return document
    entities = [
        e.model_copy(update={"mentions": tuple(map(trim, e.mentions))}) for e in document.entities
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
        yield from ((location, each) for each in mentions_in(record) if each.span is None)
