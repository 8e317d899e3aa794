"""Read, write, convert and display documents."""

import os
from collections.abc import Iterable
from importlib.util import find_spec
from pathlib import Path
from typing import Any, TextIO

from spanwise.core.document import Document
from spanwise.core.errors import UsageError
from spanwise.core.grounding.stored import as_gold
from spanwise.display.pages.notebook import Display, display
from spanwise.display.pages.page import documents_page
from spanwise.evaluation.result import Evaluation
from spanwise.io.files import find_files
from spanwise.io.inputs import DocumentReader
from spanwise.io.labelled import fit_located, warn_of_unplaced
from spanwise.io.located import raise_error
from spanwise.io.output import Destination
from spanwise.io.saving.files import refuse_to_overwrite
from spanwise.io.sections import section_names
from spanwise.io.tables.flatten import TypedTable
from spanwise.io.tables.sheet import Rows
from spanwise.io.tasks import TaskSource
from spanwise.pipeline.arguments import PathLike
from spanwise.pipeline.document_list import DocumentList, origin_of
from spanwise.pipeline.functions import load_task


def read(
    source: PathLike | Iterable[PathLike],
    *,
    task: TaskSource | None = None,
    text_column: str | None = None,
    id_column: str | None = None,
    encoding: str | None = None,
    sections: str | Iterable[str] | None = None,
) -> list[Document]:
    """Read the documents in files, folders or patterns, with any records that they have.

    With `task`, the files must be labelled, and their records are checked and given its shape.
    `encoding` overrules that of text files, and `sections` keeps only those parts of an article.
    """
    paths = [source] if isinstance(source, str | os.PathLike) else source
    loaded = None if task is None else load_task(task)
    files = find_files(map(Path, paths), raise_error)
    wanted = section_names(sections)
    reader = DocumentReader(
        loaded,
        labelled=True,
        column=text_column,
        id_column=id_column,
        encoding=encoding,
        sections=wanted,
    )
    documents = list(reader.read(files))
    if not documents:
        raise UsageError("the input holds no documents; check that it is the right one")
    if loaded:
        documents = [fit_located(loaded, each, as_gold) for each in documents]
        warn_of_unplaced(documents)
    return DocumentList((each.value for each in documents), loaded, reader.own_columns)


def write(
    documents: Document | Iterable[Document],
    path: PathLike,
    *,
    task: TaskSource | None = None,
    format: str | None = None,
) -> None:
    """Write documents in `format`, or else in the format that the path's ending names.

    Whatever the format cannot hold is logged as a warning. `task` tells labels from free text.
    """
    loaded = None if task is None else load_task(task)
    destination = Destination.choose(Path(path), format, loaded or origin_of(documents)[0])
    write_all(_as_several(documents), destination)


def show(results: Evaluation | Document | Iterable[Document]) -> Display:
    """Display a report, or highlighted documents, in a notebook. The result's `html` is a page."""
    return display(results)


def to_dataframe(
    documents: Document | Iterable[Document], *, task: TaskSource | None = None
) -> Any:
    """Return a pandas DataFrame with a record on each row, and the columns of a Parquet file.

    They follow from `task`, which a list from `extract`, `link` or `read` already knows.
    """
    known, own_columns = origin_of(documents)
    loaded = known if task is None else load_task(task)
    return make_dataframe(TypedTable(list(_as_several(documents)), loaded, own_columns))


def _as_several(documents: Document | Iterable[Document]) -> Iterable[Document]:
    return [documents] if isinstance(documents, Document) else documents


def make_dataframe(table: Rows) -> Any:
    if not find_spec("pandas"):
        raise UsageError("a DataFrame needs pandas; run pip install pandas")
    from spanwise.io.tables.arrow import to_pandas  # PyArrow is slow to import.

    return to_pandas(table)


def convert(
    source: Path,
    output: Path,
    *,
    task: TaskSource | None,
    format: str | None,
    text_column: str | None,
    encoding: str | None,
    sections: str | None,
    stdout: TextIO,
) -> list[Document]:
    """Write the documents of `source` in another format, and return them."""
    loaded = None if task is None else load_task(task)
    destination = Destination.choose(output, format, loaded)
    files = destination.without_own_output(list(find_files([source], raise_error)))
    refuse_to_overwrite(output, [task, *files])
    documents = read(
        files,
        task=task,
        text_column=text_column,
        encoding=encoding,
        sections=sections,
    )
    write_all(documents, destination, stdout)
    return documents


def write_all(
    documents: Iterable[Document], destination: Destination, stdout: TextIO | None = None
) -> None:
    with destination.keeping(origin_of(documents)[1]).open(stdout, documents_page) as write_one:
        for document in documents:
            write_one(document.to_dict())
