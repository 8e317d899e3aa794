"""Write documents as they are finished, in the format that a path's ending names."""

import json
import logging
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any, TextIO

from spanwise.core.document import Document
from spanwise.core.errors import UsageError, suggest
from spanwise.core.fields import leaf_fields
from spanwise.core.task import Task
from spanwise.formats import graphml
from spanwise.formats.atomic import open_atomically, staging_path
from spanwise.formats.detect import ENDINGS, format_by_ending
from spanwise.formats.labelling import conll_writer, labelstudio_writer
from spanwise.formats.standoff import bioc_writer, brat_writer, pubtator
from spanwise.formats.standoff.annotations import Article, Losses
from spanwise.formats.standoff.from_records import article_of
from spanwise.formats.syntax import jsonl
from spanwise.formats.tables.flatten import MAX_CELL_LENGTH, Table
from spanwise.formats.tables.write import write_delimited, write_parquet, write_workbook

log = logging.getLogger(__name__)

_TABLES: dict[str, Callable[[Table, Path], None]] = {
    "csv": partial(write_delimited, delimiter=","),
    "tsv": partial(write_delimited, delimiter="\t"),
    "xlsx": write_workbook,
    "parquet": write_parquet,
}
_ANNOTATIONS: dict[str, Callable[[Iterable[Article], Path, Losses], None]] = {
    "brat": brat_writer.write_brat,
    "bioc": partial(bioc_writer.write_bioc, as_json=False),
    "bioc-json": partial(bioc_writer.write_bioc, as_json=True),
    "pubtator": pubtator.write_pubtator,
    "conll": conll_writer.write_conll,
    "label-studio": labelstudio_writer.write_label_studio,
}
_PLAIN_TEXT = ("csv", "tsv", "brat", "pubtator", "conll")
OUTPUT_FORMATS = ("jsonl", "json", *_TABLES, *_ANNOTATIONS, "graphml", "html")

RenderPage = Callable[[Iterable[Document], Task | None], str]
"""This renders documents as HTML. The caller supplies it, as pages belong to a higher layer."""


@contextmanager
def line_writer(path: Path | None, stdout: TextIO | None = None) -> Iterator[Callable[[Any], None]]:
    """Yield a function that writes JSON Lines, to standard output or to the file at `path`."""
    if path is None or path == Path("-"):
        yield lambda value: print(jsonl.to_line(value), end="", file=stdout, flush=True)
        return
    with _keeping_partial_output() as keep, open_atomically(path) as file, keep(file):
        yield lambda value: _append_line(file, value)


@contextmanager
def document_writer(
    path: Path | None,
    task: Task | None,
    kind: str | None,
    render_page: RenderPage,
    stdout: TextIO | None = None,
) -> Iterator[Callable[[Document], None]]:
    """Yield a function that writes a document. The file appears when the block ends.

    A path or a format that cannot be written is refused at once, before any work is done.
    """
    kind = _choose_format(path, task, kind)
    if path is None or kind == "jsonl":
        with line_writer(path, stdout) as write:
            yield lambda document: write(document.to_dict())
        return
    losses = Counter[str]()

    def storable(document: Document) -> Any:
        stored = document.to_dict()
        changed = _without_nul(stored) if kind in _PLAIN_TEXT else stored
        losses["NUL characters, which become spaces"] += changed != stored
        return changed

    with (
        _keeping_partial_output() as keep,
        staging_path(path, folder=kind == "brat") as draft,
        TemporaryFile("w+", encoding="utf-8", dir=draft.parent) as spool,
    ):
        with keep(spool):
            yield lambda document: _append_line(spool, storable(document))
        if kind == "html":
            draft.write_text(render_page(_SpooledDocuments(spool), task), "utf-8")
            return
        losses.update(_write_all(_SpooledDocuments(spool), task, kind, draft))
    if lost := ", ".join(f"{what} ({count:,})" for what, count in (+losses).items()):
        log.warning("%s cannot hold %s. A .jsonl file holds everything", path, lost)


def _choose_format(path: Path | None, task: Task | None, stated: str | None) -> str:
    if stated not in (None, *OUTPUT_FORMATS):
        raise UsageError(f"unknown format '{stated}'; {suggest(str(stated), OUTPUT_FORMATS)}")
    if path is None or path == Path("-"):
        if stated not in (None, "jsonl"):
            raise UsageError(f"{stated} goes to a file; name it with -o")
        return "jsonl"
    kind = stated or (format_by_ending(path) if path.suffix else "brat")
    if kind not in OUTPUT_FORMATS or path.suffix.lower() in (".gz", ".ann", ".xlsm"):
        endings = ", ".join(ENDINGS[each][0] for each in OUTPUT_FORMATS)
        raise UsageError(f"cannot write {path}: end its name in {endings}")
    if kind == "graphml" and task and not _joins_mentions(task):
        raise UsageError("a graph needs records that join mentions; write another format")
    return kind


def _joins_mentions(task: Task) -> bool:
    mentions = sum(field.kind == "mention" for _, field in leaf_fields(task.all_fields))
    return mentions > 1 or any(field.is_list for field in task.fields.values())


def _write_all(documents: Iterable[Document], task: Task | None, kind: str, path: Path) -> Losses:
    losses = Counter[str]()
    if kind == "json":
        listed = ",\n".join(json.dumps(each.to_dict(), ensure_ascii=False) for each in documents)
        path.write_text(f"[\n{listed}\n]\n", "utf-8")
        return losses
    for document in documents:
        losses["what was rejected"] += len(document.rejected)
        losses["contexts"] += bool(document.context) and kind not in _TABLES
    if kind in _TABLES:
        table = Table(documents, task, None if kind == "parquet" else MAX_CELL_LENGTH)
        _TABLES[kind](table, path)
        return losses + table.losses
    if kind == "graphml":
        graphml.write_graphml(documents, task, path, losses)
    else:
        _ANNOTATIONS[kind]((article_of(each, task, losses) for each in documents), path, losses)
    return losses


def _without_nul(value: Any) -> Any:
    if isinstance(value, dict):
        return {_without_nul(key): _without_nul(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return list(map(_without_nul, value))
    return value.replace("\0", " ") if isinstance(value, str) else value


def _append_line(file: IO[str], value: Any) -> None:
    file.write(jsonl.to_line(value))


class _SpooledDocuments:
    """These documents wait in a temporary file, and can be iterated more than once."""

    def __init__(self, file: IO[str]) -> None:
        self._file = file

    def __iter__(self) -> Iterator[Document]:
        self._file.seek(0)
        return (Document.model_validate(json.loads(line)) for line in self._file)


@contextmanager
def _keeping_partial_output() -> Iterator[Callable[[IO[str]], Any]]:
    """Let the output be completed even if the job stops early, and raise its error afterwards.

    If the job wrote nothing, the error is raised at once, so an earlier file stays as it is.
    """
    stops = []

    @contextmanager
    def keep(file: IO[str]) -> Iterator[None]:
        try:
            yield
        except BaseException as error:
            if isinstance(error, OSError) or not file.tell():
                raise
            stops.append(error)

    yield keep
    if stops:
        raise stops[0]
