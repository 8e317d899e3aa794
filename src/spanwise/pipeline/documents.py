"""Read, write, convert and display documents."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

from spanwise.core.document import Document
from spanwise.core.errors import UsageError
from spanwise.core.grounding.stored import validate_gold
from spanwise.core.settings import PathLike
from spanwise.io.files import find_files, to_path_list
from spanwise.io.labelled import validate_records, warn_of_mentions_not_in_text
from spanwise.io.located import raise_error
from spanwise.io.reading import DocumentReader
from spanwise.io.saving.files import refuse_to_overwrite
from spanwise.io.settings import InputSettings
from spanwise.io.tables.flatten import TypedRecordsTable
from spanwise.io.tables.frames import table_to_dataframe
from spanwise.io.tasks import TaskSource
from spanwise.io.writing import DocumentWriter
from spanwise.pipeline.config import Config
from spanwise.pipeline.document_list import DocumentList, get_task_and_input_columns
from spanwise.pipeline.files import OutputOptions
from spanwise.pipeline.functions import load_task
from spanwise.pipeline.settings import TaskSettings

if TYPE_CHECKING:
    import pandas


def read(
    source: PathLike | Iterable[PathLike],
    *,
    task: TaskSource | None = None,
    **input_settings: Any,
) -> list[Document]:
    """Read the documents in files, folders or patterns, with any records that they have.

    Args:
        task: If given, the files must be labelled. Their records are checked and given its shape.
        input_settings: `text_column`, `id_column`, `encoding`, `sections` and `lines`.

    >>> gold = read("examples/gold.jsonl", task="examples/adverse-events.yaml")
    >>> gold[1].records[0]["drug"]
    Mention(text='simvastatin', start=29, end=40)
    """
    settings = Config().with_arguments(input_settings, InputSettings)[InputSettings]
    loaded = None if task is None else load_task(task)
    files = find_files(to_path_list(source), raise_error)
    reader = DocumentReader.from_settings(settings, task=loaded, labelled=True)
    documents = list(reader.read(files))
    if not documents:
        raise UsageError("the input holds no documents; check that it is the right one")
    if loaded:
        documents = [validate_records(loaded, located, validate_gold) for located in documents]
        warn_of_mentions_not_in_text(documents)
    return DocumentList((located.value for located in documents), loaded, reader.input_columns)


def write(
    documents: Document | Iterable[Document],
    path: PathLike,
    *,
    task: TaskSource | None = None,
    format: str | None = None,
) -> None:
    """Write documents in `format`, or else in the format that the path's ending names.

    Whatever the format cannot hold is logged as a warning. `task` tells labels from free text.

    >>> gold = spanwise.read("examples/gold.jsonl", task="examples/adverse-events.yaml")
    >>> write(gold, "gold.xlsx")
    >>> len(spanwise.read("gold.xlsx"))
    5
    """
    loaded = None if task is None else load_task(task)
    destination = DocumentWriter.choose(
        Path(path), format, loaded or get_task_and_input_columns(documents)[0]
    )
    write_all_documents(_as_document_iterable(documents), destination)


def to_dataframe(
    documents: Document | Iterable[Document], *, task: TaskSource | None = None
) -> "pandas.DataFrame":
    """Return a pandas DataFrame with a record on each row, and the columns of a Parquet file.

    They follow from `task`, which a list from `extract`, `link` or `read` already knows.

    >>> gold = spanwise.read("examples/gold.jsonl", task="examples/adverse-events.yaml")
    >>> table = to_dataframe(gold)
    >>> table["drug"][0], int(table["drug_start"][0])
    ('amlodipine', 22)
    """
    known, input_columns = get_task_and_input_columns(documents)
    loaded = known if task is None else load_task(task)
    return table_to_dataframe(
        TypedRecordsTable(list(_as_document_iterable(documents)), loaded, input_columns)
    )


def _as_document_iterable(documents: Document | Iterable[Document]) -> Iterable[Document]:
    return [documents] if isinstance(documents, Document) else documents


def convert_document_format(config: Config, source: Path, output: OutputOptions) -> list[Document]:
    """Write the documents of `source` in another format, and return them."""
    task = config[TaskSettings].task
    loaded = None if task is None else load_task(task)
    destination = DocumentWriter.choose(output.path, output.format, loaded)
    files = destination.drop_own_output(list(find_files([source], raise_error)))
    if output.path:
        refuse_to_overwrite(output.path, [task, *files])
    documents = read(files, task=loaded, **dict(config[InputSettings]))
    write_all_documents(documents, destination, output.stdout)
    return documents


def write_all_documents(
    documents: Iterable[Document], destination: DocumentWriter, stdout: TextIO | None = None
) -> None:
    with destination.keeping(get_task_and_input_columns(documents)[1]).open(stdout) as write_one:
        for document in documents:
            write_one(document.to_dict())
