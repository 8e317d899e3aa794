"""Link records that exist to concepts, and parse their values. No model is asked."""

import time
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from spanwise.core.document import Document
from spanwise.core.errors import UsageError
from spanwise.core.task import Task
from spanwise.extractors.outcome import ExtractionOutcome
from spanwise.io.files import find_files
from spanwise.io.labelled import LabelledSource, read_predicted_documents
from spanwise.io.located import raise_error
from spanwise.io.saving.files import refuse_to_overwrite
from spanwise.io.tables.sheet import InputColumns
from spanwise.io.tasks import TaskSource
from spanwise.io.writing import DocumentWriter, choose_table_format, save_tables_atomically
from spanwise.pipeline.config import Config
from spanwise.pipeline.document_list import DocumentList, get_task_and_input_columns
from spanwise.pipeline.documents import write_all_documents
from spanwise.pipeline.files import OutputOptions
from spanwise.pipeline.summary import RunSummary
from spanwise.steps.base import apply_postprocessing_steps
from spanwise.steps.choice import build_mention_normalisers
from spanwise.steps.linking.curation import read_synonym_table, tabulate_unlinked_mentions
from spanwise.steps.linking.settings import LinkingSettings


def link(task: TaskSource, documents: LabelledSource, **settings: Any) -> list[Document]:
    """Link documents' mentions to vocabulary concepts and parse their values, without a model.

    Args:
        documents: Documents with records, or a file, a folder or a DataFrame of them.
        settings: `vocabulary`, with a file or a list of files for each field, and `synonyms`.

    >>> vocabulary = {"drug": "examples/terms.tsv"}
    >>> linked = link("examples/adverse-events.yaml", "examples/gold.jsonl", vocabulary=vocabulary)
    >>> linked[2].records[0]["drug"].ids
    ('MESH:D014147',)
    """
    config = Config().with_arguments(settings, LinkingSettings).with_settings(task=task)
    return _link_mentions_to_concepts(
        config,
        config.load_dataset().task,
        [documents],
        dict(get_task_and_input_columns(documents)[1]),
    )


def link_mentions_in_files(
    config: Config, paths: Sequence[Path], output: OutputOptions, unlinked: Path | None
) -> RunSummary:
    """Link the mentions in files to concepts, and write the documents and any `unlinked` table."""
    started = time.perf_counter()
    dataset = config.load_dataset()
    destination = DocumentWriter.choose(output.path, output.format, dataset.task)
    files = destination.drop_own_output(list(find_files(paths, raise_error)))
    inputs = [*files, *config.list_files(dataset)]
    if output.path:
        refuse_to_overwrite(output.path, inputs)
    if unlinked:
        choose_table_format(unlinked)
        refuse_to_overwrite(unlinked, inputs)
        if unlinked.is_file() and read_synonym_table(unlinked):
            raise UsageError(f"{unlinked} has ids that were filled in; write somewhere else")
        if output.path and unlinked.resolve() == output.path.resolve():
            raise UsageError(f"--unlinked and -o both name {unlinked}; give each its own file")
    documents = _link_mentions_to_concepts(config, dataset.task, files, {})
    write_all_documents(documents, destination, output.stdout)
    if unlinked:
        save_tables_atomically(
            {"unlinked": tabulate_unlinked_mentions(dataset.task, documents)}, unlinked
        )
    return RunSummary.from_outcomes(
        dataset.task, map(ExtractionOutcome, documents), time.perf_counter() - started
    )


def _link_mentions_to_concepts(
    config: Config, task: Task, sources: Iterable[LabelledSource], input_columns: InputColumns
) -> list[Document]:
    if not (task.linked_fields or task.has_values):
        raise UsageError("no field of the task has a vocabulary; add --vocabulary FIELD=FILE")
    documents = [
        document
        for source in sources
        for document in read_predicted_documents(task, source, input_columns)
    ]
    steps = build_mention_normalisers(task, config[LinkingSettings], keep="manual")
    linked = [apply_postprocessing_steps(document, steps) for document in documents]
    return DocumentList(linked, task, input_columns)
