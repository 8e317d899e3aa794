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
from spanwise.core.text.words import casefold_text
from spanwise.io.detect import find_format_by_extension
from spanwise.io.formats import TABLE_FORMATS
from spanwise.io.labelled import LabelledSource, read_documents
from spanwise.io.tables.columns import NamedRow, has_text_column, normalise_name
from spanwise.io.tables.frames import is_dataframe, read_dataframe_rows
from spanwise.io.tables.sheet import InMemoryTable
from spanwise.io.vocabularies.tables import read_concept_name_rows, row_to_string_cells
from spanwise.steps.linking.synonyms import Synonym, find_labelled_synonyms

log = logging.getLogger(__name__)


def read_linking_synonyms(
    task: Task, sources: Iterable[LabelledSource], scored: Sequence[Document]
) -> list[Synonym]:
    """Read extra concept names for entity linking, from tables or from labelled documents.

    Documents that are also among the `scored` (test) documents are skipped, to prevent leakage.
    """
    synonyms: list[Synonym] = []
    for source in sources:
        table = read_synonym_table(source)
        synonyms += _learn_synonyms_from_documents(task, source, scored) if table is None else table
    return synonyms


def _learn_synonyms_from_documents(
    task: Task, source: LabelledSource, scored: Sequence[Document]
) -> Iterator[Synonym]:
    name = str(source) if isinstance(source, str | os.PathLike) else "the synonyms"
    # Only a table needs the task. Other files may label the names in any shape.
    is_table = (
        not isinstance(source, str | os.PathLike)
        or find_format_by_extension(Path(source)) in TABLE_FORMATS
    )
    read = read_documents(task if is_table else None, source)
    documents = [located.value for located in read if not located.is_predicted]
    if not any(any(find_labelled_synonyms(document)) for document in documents):
        raise UsageError(
            f"{name} has no mention with ids; label some, or give a table of name and id"
        )
    unscored = LeakageGuard("pmid").exclude(documents, scored)
    if left_out := len(documents) - len(unscored):
        log.warning(
            "%s: %d texts are being scored, so no synonym is learned from them", name, left_out
        )
    for document in unscored:
        yield from find_labelled_synonyms(document)


def read_synonym_table(source: LabelledSource) -> list[Synonym] | None:
    """Read synonyms from a table of names and concept ids, or return None for any other input.

    `--unlinked` writes such a table.
    """
    rows: Iterator[NamedRow] = iter(())
    first = None
    with suppress(UsageError):  # Its fault is reported when it is read as labelled texts.
        if is_dataframe(source):
            rows = iter(read_dataframe_rows(source))
        elif (
            isinstance(source, str | os.PathLike)
            and (table_format := find_format_by_extension(Path(source))) in TABLE_FORMATS
        ):
            rows = read_concept_name_rows(Path(source), table_format)
        first = next(rows, None)
    if (
        not first
        or has_text_column(first.value, None)
        or {"id", "name"} - {*map(normalise_name, first.value)}
    ):
        return None
    return [
        Synonym(name.strip(), tuple(map(str.strip, cells["id"].split("|"))))
        for cells in map(row_to_string_cells, chain([first], rows))
        if "id" in cells
        for name in filter(None, [cells.get("name"), *cells.get("synonyms", "").split("|")])
    ]


def tabulate_unlinked_mentions(task: Task, documents: Iterable[Document]) -> InMemoryTable:
    """Tabulate the names that entity linking could not resolve, the commonest first.

    The `id` column is left for a person to fill in.
    """
    uses_by_name = defaultdict(list)
    for document in documents:
        for path, _, mention, _ in mentions_by_field(document.records, task.all_fields):
            if mention.link and not mention.ids:
                words = " ".join(mention.words.split())
                uses_by_name[path, casefold_text(words)].append((words, mention.link))
    rows = []
    for (path, _), uses in sorted(uses_by_name.items(), key=lambda item: (-len(item[1]), item[0])):
        (((words, link), _),) = Counter(uses).most_common(1)
        candidates = "; ".join(f"{candidate.id} {candidate.name}" for candidate in link.candidates)
        rows.append([words, None, path, len(uses), link.method, candidates or None])
    return InMemoryTable(("name", "id", "field", "mentions", "link", "candidates"), rows)
