"""Read the names that a curator has linked, and list those that still have no id."""

import logging
import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain
from pathlib import Path

from spanwise.core.document import Document
from spanwise.core.errors import UsageError
from spanwise.core.fields import mentions_by_field
from spanwise.core.leakage import LeakageGuard
from spanwise.core.task import Task
from spanwise.core.text.words import caseless
from spanwise.io.detect import find_format_by_ending
from spanwise.io.formats import TABLE_FORMATS
from spanwise.io.labelled import LabelledSource, read_documents
from spanwise.io.tables.columns import NamedRow, has_text_column, normalise_name
from spanwise.io.tables.frames import is_frame, read_frame
from spanwise.io.tables.sheet import Sheet
from spanwise.io.vocabularies.tables import read_rows_of_names, to_text_cells
from spanwise.steps.linking.synonyms import Synonym, find_synonyms

log = logging.getLogger(__name__)


def read_synonyms(
    task: Task, sources: Iterable[LabelledSource], scored: Sequence[Document]
) -> list[Synonym]:
    """Read the synonyms, but none from a `scored` text, which would give its answers."""
    synonyms: list[Synonym] = []
    for source in sources:
        table = read_table_of_names(source)
        synonyms += _learn_from_texts(task, source, scored) if table is None else table
    return synonyms


def _learn_from_texts(
    task: Task, source: LabelledSource, scored: Sequence[Document]
) -> Iterator[Synonym]:
    name = str(source) if isinstance(source, str | os.PathLike) else "the synonyms"
    # Only a table needs the task. Other files may label the names in any shape.
    is_table = (
        not isinstance(source, str | os.PathLike)
        or find_format_by_ending(Path(source)) in TABLE_FORMATS
    )
    read = read_documents(task if is_table else None, source)
    documents = [located.value for located in read if not located.is_predicted]
    if not any(any(find_synonyms(document)) for document in documents):
        raise UsageError(
            f"{name} has no mention with ids; label some, or give a table of name and id"
        )
    unscored = LeakageGuard("pmid").exclude(documents, scored)
    if left_out := len(documents) - len(unscored):
        log.warning(
            "%s: %d texts are being scored, so no synonym is learned from them", name, left_out
        )
    for document in unscored:
        yield from find_synonyms(document)


def read_table_of_names(source: LabelledSource) -> list[Synonym] | None:
    """Read a table of names and ids, as `--unlinked` writes. Return None for any other input."""
    rows: Iterator[NamedRow] = iter(())
    first = None
    with suppress(UsageError):  # Its fault is reported when it is read as labelled texts.
        if is_frame(source):
            rows = iter(read_frame(source))
        elif (
            isinstance(source, str | os.PathLike)
            and (table_format := find_format_by_ending(Path(source))) in TABLE_FORMATS
        ):
            rows = read_rows_of_names(Path(source), table_format)
        first = next(rows, None)
    if (
        not first
        or has_text_column(first.value, None)
        or {"id", "name"} - {*map(normalise_name, first.value)}
    ):
        return None
    return [
        Synonym(name.strip(), tuple(map(str.strip, cells["id"].split("|"))))
        for cells in map(to_text_cells, chain([first], rows))
        if "id" in cells
        for name in filter(None, [cells.get("name"), *cells.get("synonyms", "").split("|")])
    ]


def list_unlinked(task: Task, documents: Iterable[Document]) -> Sheet:
    """Return a row for each name, the commonest first. Its `id` is left for a person to fill in."""
    uses_by_name = defaultdict(list)
    for document in documents:
        for path, _, mention, _ in mentions_by_field(document.records, task.all_fields):
            if mention.link and not mention.ids:
                words = " ".join(mention.words.split())
                uses_by_name[path, caseless(words)].append((words, mention.link))
    rows = []
    for (path, _), uses in sorted(uses_by_name.items(), key=lambda item: (-len(item[1]), item[0])):
        (((words, link), _),) = Counter(uses).most_common(1)
        candidates = "; ".join(f"{candidate.id} {candidate.name}" for candidate in link.candidates)
        rows.append([words, None, path, len(uses), link.method, candidates or None])
    return Sheet(("name", "id", "field", "mentions", "link", "candidates"), rows)
