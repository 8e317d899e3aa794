"""Documents from files or from Python objects, fitted to a task before any request is made."""

import logging
import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, TypeVar

from spanwise.core.document import Document
from spanwise.core.errors import UsageError
from spanwise.core.task import Task
from spanwise.extraction.bind import bind, bind_input, unplaced
from spanwise.extraction.validate import quote
from spanwise.formats import jsonl
from spanwise.formats.jsonl import OnError, Placed

log = logging.getLogger(__name__)

_T = TypeVar("_T")

Text = str | Mapping[str, Any] | Document
Labelled = str | os.PathLike[str] | Iterable[Mapping[str, Any] | Document]
"""A JSON Lines file of documents with their records, or such documents."""


def from_python(texts: Iterable[Text]) -> Iterator[Placed[Document]]:
    """A text without an id gets its position, from 0."""
    for index, text in enumerate(texts):
        place = f"document {index}"
        if isinstance(text, Document):
            named = "id" in text.model_fields_set
            yield Placed(place, text if named else text.model_copy(update={"id": str(index)}))
        elif isinstance(text, str | Mapping):
            row = {"id": str(index), **({"text": text} if isinstance(text, str) else text)}
            yield from jsonl.documents([Placed(place, row)])
        else:
            raise UsageError(f"{place} is a {type(text).__name__}; give a str, dict or Document")


def as_inputs(
    task: Task, documents: Iterable[Placed[Document]], on_error: OnError = jsonl.fail
) -> Iterator[Document]:
    for document in documents:
        try:
            yield bind_input(task, document.value)
        except UsageError as error:
            on_error(UsageError(f"{document.place}: {error}"))


def read_annotated(task: Task, source: Labelled, *, verbatim: bool) -> list[Placed[Document]]:
    if isinstance(source, str | os.PathLike):
        name, found = str(source), jsonl.documents(jsonl.read_objects(Path(source)))
    else:
        name, found = "the list", from_python(source)
    documents = []
    for each in found:
        try:
            if "records" not in each.value.model_fields_set:
                raise UsageError('no list of "records"; write "records": [] if there are none')
            documents.append(Placed(each.place, bind(task, each.value, verbatim=verbatim)))
        except UsageError as error:
            raise UsageError(f"{each.place}: {error}") from None
    if not documents:
        raise UsageError(f"{name} holds no documents; check that it is the right one")
    return documents


def read_labelled(task: Task, source: Labelled) -> list[Document]:
    """Gold or demonstrations."""
    documents = read_annotated(task, source, verbatim=False)
    by_id((each.value.id, each) for each in documents)
    if loose := [(each.place, m) for each in documents for m in unplaced(each.value)]:
        place, mention = loose[0]
        more = f" ({len(loose)} such mentions in all)" if len(loose) > 1 else ""
        log.warning("%s: %s is not in the text%s", place, quote(mention.text), more)
    if unsound := [each.place for each in documents if each.value.status != "ok"]:
        log.warning('%s: its status is not "ok", so its records may be incomplete', unsound[0])
    return [each.value for each in documents]


def by_id(entries: Iterable[tuple[str | int, Placed[_T]]]) -> dict[str, Placed[_T]]:
    found: dict[str, Placed[_T]] = {}
    for name, entry in entries:
        if (first := found.setdefault(str(name), entry)) is not entry:
            raise UsageError(f"{entry.place}: the id '{name}' is also at {first.place}; rename one")
    return found
