"""Link records that exist to concepts, and parse their values. No model is asked."""

import time
from collections.abc import Iterable, Iterator, Sequence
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
from spanwise.io.writing import DocumentWriter
from spanwise.pipeline.config import Config
from spanwise.pipeline.document_list import DocumentList, get_task_and_input_columns
from spanwise.pipeline.files import OutputOptions
from spanwise.pipeline.summary import RunSummary
from spanwise.steps.base import apply_postprocessing_steps
from spanwise.steps.choice import (
    build_mention_normalisers,
    collect_unsure_names,
    refuse_to_replace_names,
)
from spanwise.steps.linking.settings import LinkingSettings


def link(task: TaskSource, documents: LabelledSource, **settings: Any) -> list[Document]:
    """Link documents' mentions to vocabulary concepts and parse their values, without a model.

    The names that stay unlinked are added to the task's table of `synonyms`, if it has one.

    Args:
        documents: Documents with records, or a file, a folder or a DataFrame of them.
        settings: `vocabulary`, with a file or a list of files for each field, and `synonyms`.

    >>> vocabulary = {"drug": "examples/terms.tsv"}
    >>> linked = link("examples/adverse-events.yaml", "examples/gold.jsonl", vocabulary=vocabulary)
    >>> linked[2].records[0]["drug"].ids
    ('MESH:D014147',)
    """
    config = Config().with_arguments(settings, LinkingSettings).with_settings(task=task)
    loaded = config.load_dataset().task
    input_columns = dict(get_task_and_input_columns(documents)[1])
    with collect_unsure_names(loaded) as collect:
        linked = list(_link_documents(config, loaded, [documents], input_columns))
        for document in linked:
            collect(document)
    return DocumentList(linked, loaded, input_columns)


def link_mentions_in_files(
    config: Config, paths: Sequence[Path], output: OutputOptions, unlinked: Path | None
) -> RunSummary:
    """Link the documents in files one at a time. `unlinked` replaces the task's table of names."""
    started = time.perf_counter()
    dataset = config.load_dataset()
    task = dataset.task
    destination = DocumentWriter.choose(output.path, output.format, task)
    files = destination.drop_own_output(list(find_files(paths, raise_error)))
    if output.path:
        refuse_to_overwrite(output.path, [*files, *config.list_files(dataset)])
    if unlinked:
        vocabularies = [file for field in task.linked_fields.values() for file in field.vocabulary]
        refuse_to_overwrite(unlinked, [*files, *vocabularies])
        if task.synonyms and Path(task.synonyms).is_file():
            earlier = config[LinkingSettings].synonyms
            config = config.with_settings(synonyms=[*earlier, task.synonyms])
        task = task.model_copy(update={"synonyms": str(unlinked)})
    refuse_to_replace_names(task, output.path)
    summary, input_columns = RunSummary(), InputColumns()
    documents = _link_documents(config, task, files, input_columns)
    with (
        collect_unsure_names(task) as collect,
        destination.keeping(input_columns).open(output.stdout) as write,
    ):
        for document in documents:
            write(document.to_dict())
            collect(document)
            summary.add(task, ExtractionOutcome(document))
    summary.seconds = time.perf_counter() - started
    return summary


def _link_documents(
    config: Config, task: Task, sources: Iterable[LabelledSource], input_columns: InputColumns
) -> Iterator[Document]:
    if not (task.linked_fields or task.has_values):
        raise UsageError("no field of the task has a vocabulary; add --vocabulary FIELD=FILE")
    steps = build_mention_normalisers(task, config[LinkingSettings], keep="manual")
    return (
        apply_postprocessing_steps(document, steps)
        for source in sources
        for document in read_predicted_documents(task, source, input_columns)
    )
