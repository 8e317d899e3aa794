"""Gather the names that people have linked, from tables and from labelled texts."""

import logging
import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from spanwise.core.document import Document
from spanwise.core.errors import UsageError
from spanwise.core.leakage import LeakageGuard
from spanwise.core.task import Task
from spanwise.core.text.words import fold_text
from spanwise.io.detect import find_format_by_extension
from spanwise.io.formats import TABLE_FORMATS
from spanwise.io.labelled import LabelledSource, read_documents
from spanwise.steps.linking.curated import CuratedName, read_curated_names, read_table_of_names
from spanwise.steps.linking.synonyms import Synonym, find_labelled_synonyms

log = logging.getLogger(__name__)


def read_linked_names(
    task: Task, sources: Iterable[LabelledSource], scored: Sequence[Document]
) -> tuple[list[Synonym], list[CuratedName]]:
    """Return the names in labelled texts, and those in tables, the task's own among them.

    Whatever was labelled in one of the `scored` (test) documents is left out, to prevent leakage.
    """
    synonyms: list[Synonym] = []
    curated = read_table_of_names(Path(task.synonyms)) if task.synonyms else []
    for source in sources:
        if (table := read_curated_names(source)) is None:
            synonyms += _learn_synonyms_from_documents(task, source, scored)
        else:
            curated += table
    is_reviewed = any(row.reviewed_sentence for row in curated)
    texts = "\n".join(fold_text(document.text) for document in scored if is_reviewed)
    unscored = [row for row in curated if (fold_text(row.reviewed_sentence) or "\0") not in texts]
    if left_out := len(curated) - len(unscored):
        log.warning("%d names were linked in a review of scored texts, and are not used", left_out)
    return synonyms, unscored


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
