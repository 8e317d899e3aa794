"""Write documents as they are finished, in the format that a path's ending names."""

import json
import logging
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any

from spanwise.core.document import Document
from spanwise.core.errors import UsageError, suggest
from spanwise.core.fields import leaves
from spanwise.core.task import Task
from spanwise.formats.atomic import replacing, staged
from spanwise.formats.detect import ENDINGS, by_ending
from spanwise.formats.standoff import bioc, brat, conll, graphml, labelstudio, pubtator
from spanwise.formats.standoff.annotations import Article, Losses
from spanwise.formats.standoff.from_records import article_of
from spanwise.formats.syntax import jsonl
from spanwise.formats.tables import write as sheets
from spanwise.formats.tables.flatten import LONGEST_CELL, Table

log = logging.getLogger(__name__)

_TABLES: dict[str, Callable[[Table, Path], None]] = {
    "csv": partial(sheets.write_delimited, delimiter=","),
    "tsv": partial(sheets.write_delimited, delimiter="\t"),
    "xlsx": sheets.write_workbook,
    "parquet": sheets.write_parquet,
}
_ANNOTATIONS: dict[str, Callable[[Iterable[Article], Path, Losses], None]] = {
    "brat": brat.write_brat,
    "bioc": partial(bioc.write_bioc, as_json=False),
    "bioc-json": partial(bioc.write_bioc, as_json=True),
    "pubtator": pubtator.write_pubtator,
    "conll": conll.write_conll,
    "label-studio": labelstudio.write_label_studio,
}
KINDS = ("jsonl", "json", *_TABLES, *_ANNOTATIONS, "graphml", "html")

Page = Callable[[Iterable[Document], Task | None], str]
"""Makes HTML, which is the business of a layer above this one."""


@contextmanager
def line_writer(path: Path | None) -> Iterator[Callable[[Any], None]]:
    """JSON Lines to standard output (also `-`), or to a file that appears when the block ends."""
    if path is None or path == Path("-"):
        yield lambda value: print(jsonl.line(value), end="", flush=True)
        return
    with _keeping() as keep, replacing(path) as file, keep(file):
        yield lambda value: _add(file, value)


@contextmanager
def document_writer(
    path: Path | None, task: Task | None, kind: str | None, page: Page
) -> Iterator[Callable[[Document], None]]:
    """Refuses at once a place or a format that will not do, so that no work is lost to it."""
    kind = _kind(path, task, kind)
    if path is None or kind == "jsonl":
        with line_writer(path) as write:
            yield lambda document: write(document.to_dict())
        return
    with (
        _keeping() as keep,
        staged(path, folder=kind == "brat") as draft,
        TemporaryFile("w+", encoding="utf-8", dir=draft.parent) as spool,
    ):
        with keep(spool):
            yield lambda document: _add(spool, document.to_dict())
        if kind == "html":
            draft.write_text(page(_Spooled(spool), task), "utf-8")
            return
        losses = _write(_Spooled(spool), task, kind, draft)
    if lost := ", ".join(f"{what} ({count:,})" for what, count in (+losses).items()):
        log.warning("%s cannot hold %s. A .jsonl file holds everything", path, lost)


def _kind(path: Path | None, task: Task | None, stated: str | None) -> str:
    if stated not in (None, *KINDS):
        raise UsageError(f"unknown format '{stated}'; {suggest(str(stated), KINDS)}")
    if path is None or path == Path("-"):
        if stated not in (None, "jsonl"):
            raise UsageError(f"{stated} goes to a file; name it with -o")
        return "jsonl"
    kind = stated or (by_ending(path) if path.suffix else "brat")
    if kind not in KINDS or path.suffix.lower() in (".gz", ".ann", ".xlsm"):
        endings = ", ".join(ENDINGS[each][0] for each in KINDS)
        raise UsageError(f"cannot write {path}: end its name in {endings}")
    if kind == "graphml" and task and not _joins_mentions(task):
        raise UsageError("a graph needs records that join mentions; write another format")
    return kind


def _joins_mentions(task: Task) -> bool:
    mentions = sum(field.kind == "mention" for _, field in leaves(task.all_fields))
    return mentions > 1 or any(field.is_list for field in task.fields.values())


def _write(documents: Iterable[Document], task: Task | None, kind: str, path: Path) -> Losses:
    losses = Counter[str]()
    if kind == "json":
        listed = ",\n".join(json.dumps(each.to_dict(), ensure_ascii=False) for each in documents)
        path.write_text(f"[\n{listed}\n]\n", "utf-8")
        return losses
    for document in documents:
        losses["what was rejected"] += len(document.rejected)
        losses["contexts"] += bool(document.context) and kind not in _TABLES
    if kind in _TABLES:
        table = Table(documents, task, None if kind == "parquet" else LONGEST_CELL)
        _TABLES[kind](table, path)
        return losses + table.losses
    if kind == "graphml":
        graphml.write_graphml(documents, task, path, losses)
    else:
        _ANNOTATIONS[kind]((article_of(each, task, losses) for each in documents), path, losses)
    return losses


def _add(file: IO[str], value: Any) -> None:
    file.write(jsonl.line(value))


class _Spooled:
    """The documents in a temporary file, to be gone through more than once."""

    def __init__(self, file: IO[str]) -> None:
        self._file = file

    def __iter__(self) -> Iterator[Document]:
        self._file.seek(0)
        return (Document.model_validate(json.loads(line)) for line in self._file)


@contextmanager
def _keeping() -> Iterator[Callable[[IO[str]], Any]]:
    """If the inner block stops early, what it finished is still written, and then it is raised.

    If it finished nothing, an earlier file stays as it is.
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
