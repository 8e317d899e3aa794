"""Link records that exist to concepts, and parse their values. No model is asked."""

import time
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TextIO, Unpack

from spanwise.benchmarks.dataset import Dataset
from spanwise.core.document import Document
from spanwise.core.errors import UsageError
from spanwise.extractors.outcome import Outcome
from spanwise.io.files import find_files
from spanwise.io.labelled import Labelled, read_records
from spanwise.io.located import raise_error
from spanwise.io.output import Destination
from spanwise.io.saving.files import refuse_to_overwrite
from spanwise.io.tables.sheet import OwnColumns
from spanwise.io.tables.write import choose_table_format, save_sheets
from spanwise.io.tasks import TaskSource
from spanwise.pipeline.arguments import LinkArguments, refuse_unknown, to_linking
from spanwise.pipeline.document_list import DocumentList, origin_of
from spanwise.pipeline.documents import write_all
from spanwise.pipeline.summary import Summary
from spanwise.steps.base import apply_to_document
from spanwise.steps.choice import choose_meanings
from spanwise.steps.linking.settings import Linking, read_table_of_names
from spanwise.steps.linking.unlinked import list_unlinked


def link(task: TaskSource, documents: Labelled, **options: Unpack[LinkArguments]) -> list[Document]:
    """Return the documents with their mentions' concepts and values. No model is asked.

    Args:
        task: Anything that `load_task` takes.
        documents: Documents with records, or a file, a folder or a DataFrame of them.
        vocabulary: A file, or a list of files, for each field. They replace the task's own.
        synonyms: Labelled documents whose mentions have ids, or files of them.
    """
    refuse_unknown(options, LinkArguments)
    dataset = Dataset.load(task, linking=to_linking(options))
    return _link(dataset, [documents], dict(origin_of(documents)[1]))


def link_files(
    task: TaskSource,
    paths: Sequence[Path],
    linking: Linking,
    *,
    output: Path | None,
    format: str | None,
    unlinked: Path | None,
    stdout: TextIO,
) -> Summary:
    """Write the linked documents, and the table of `unlinked` names if that is asked for."""
    started = time.perf_counter()
    dataset = Dataset.load(task, linking=linking)
    destination = Destination.choose(output, format, dataset.task)
    files = destination.without_own_output(list(find_files(paths, raise_error)))
    inputs = [task, *files, *linking.list_files(dataset.task)]
    if output:
        refuse_to_overwrite(output, inputs)
    if unlinked:
        choose_table_format(unlinked)
        refuse_to_overwrite(unlinked, inputs)
        if unlinked.is_file() and read_table_of_names(unlinked):
            raise UsageError(f"{unlinked} has ids that were filled in; write somewhere else")
        if output and unlinked.resolve() == output.resolve():
            raise UsageError(f"--unlinked and -o both name {output}; give each its own file")
    documents = _link(dataset, files, {})
    write_all(documents, destination, stdout)
    if unlinked:
        save_sheets({"unlinked": list_unlinked(dataset.task, documents)}, unlinked)
    return Summary.of(dataset.task, map(Outcome, documents), time.perf_counter() - started)


def _link(dataset: Dataset, sources: Iterable[Labelled], own: OwnColumns) -> list[Document]:
    task = dataset.task
    if not (task.linked_fields or task.has_values):
        raise UsageError("no field of the task has a vocabulary; add --vocabulary FIELD=FILE")
    documents = [each for source in sources for each in read_records(task, source, own)]
    steps = choose_meanings(task, dataset.linking, keep="people's")
    linked = [apply_to_document(each, steps) for each in documents]
    return DocumentList(linked, task, own)
