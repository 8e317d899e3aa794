"""Write documents as they are finished, in the format that a path's ending names."""

import json
import logging
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, Self, TextIO

from spanwise.core import hooks
from spanwise.core.document import Document
from spanwise.core.errors import UsageError, suggest
from spanwise.core.fields import leaf_fields
from spanwise.core.task import Task
from spanwise.io import graphml
from spanwise.io.detect import ENDINGS, format_by_ending
from spanwise.io.labelling import conll, labelstudio
from spanwise.io.saving.files import Pipe, choose_file_output, open_text
from spanwise.io.saving.folders import ReplacedFolder
from spanwise.io.saving.output import Output
from spanwise.io.standoff import bioc_writer, brat, pubtator
from spanwise.io.standoff.annotations import Article, Losses
from spanwise.io.standoff.from_records import article_of
from spanwise.io.syntax import jsonl
from spanwise.io.tables.flatten import Table, TypedTable
from spanwise.io.tables.sheet import OwnColumns
from spanwise.io.tables.write import TABLE_FORMATS, write_sheets

log = logging.getLogger(__name__)

_ANNOTATIONS: dict[str, Callable[[Iterable[Article], Path, Losses], None]] = {
    "brat": brat.write_brat,
    "bioc": partial(bioc_writer.write_bioc, as_json=False),
    "bioc-json": partial(bioc_writer.write_bioc, as_json=True),
    "pubtator": pubtator.write_pubtator,
    "conll": conll.write_conll,
    "label-studio": labelstudio.write_label_studio,
}
_PLAIN_TEXT = ("csv", "tsv", "brat", "pubtator", "conll")
OUTPUT_FORMATS = ("jsonl", "json", *TABLE_FORMATS, *_ANNOTATIONS, "graphml", "html")


@dataclass(frozen=True)
class Destination:
    """This says where documents go, and in which format. Without a place, they are printed."""

    output: Output | None
    kind: str
    task: Task | None
    own_columns: OwnColumns = field(default_factory=dict)
    """A table keeps these columns of the input. They may be added until the output is closed."""

    @classmethod
    def choose(
        cls,
        path: Path | None,
        format: str | None,
        task: Task | None,
        sources: Sequence[Path] = (),
        protected: Iterable[object] = (),
    ) -> Self:
        """Refuse a format that cannot be written. The last two arguments are those of `Output`."""
        kind = _choose_format(path, task, format)
        if path is None or path == Path("-"):
            return cls(None, kind, task)
        make_output = ReplacedFolder if kind == "brat" else choose_file_output
        return cls(make_output(path, sources, protected), kind, task)

    def keeping(self, own_columns: OwnColumns) -> Self:
        return replace(self, own_columns=own_columns)

    def without_own_output(self, inputs: list[Path]) -> list[Path]:
        return self.output.without_own_output(inputs) if self.output else inputs

    @contextmanager
    def open(
        self,
        stdout: TextIO | None = None,
        has_failed: Callable[[], bool] = lambda: False,
    ) -> Iterator[Callable[[Any], None]]:
        """Yield a function that writes a document's dict. The output appears when the block ends.

        If the block is stopped, or `has_failed` says that nothing came of it, the output is not
        whole. If it is stopped before it wrote anything, there is no output.
        """
        if not (output := self.output):
            yield partial(_print_line, stdout)
        elif isinstance(output, Pipe) and self.kind == "jsonl":
            with output.explaining_errors(), open_text(output.path) as pipe:
                yield partial(_print_line, pipe)
        else:
            losses = Counter[str]()
            with output.claim() as draft, output.explaining_errors():
                spool = draft.with_name("spool.jsonl")
                publish = partial(self._publish, output, spool, losses)
                try:
                    with spool.open("w", encoding="utf-8", errors="replace", newline="") as file:
                        yield partial(self._append, file, losses)
                except OSError:  # The disk may be full, and the last line incomplete.
                    raise
                except BaseException:
                    if spool.stat().st_size:
                        publish(is_whole=False)
                    raise
                failed = has_failed()
                publish(is_whole=not failed, keeps_parts=failed)

    def _publish(
        self,
        output: Output,
        spool: Path,
        losses: Losses,
        **how: bool,
    ) -> None:
        """Turn the spooled lines into the draft, and publish that."""
        documents = _SpooledDocuments(spool)
        if self.kind == "jsonl":
            spool.rename(output.temporary)
        elif self.kind == "html":
            page = hooks.load_display().to_documents_page(documents, self.task)
            output.temporary.write_text(page, "utf-8")
        else:
            losses.update(self.write_file(documents, output.temporary))
        warn_of_losses(output.commit(**how), losses)

    def write_file(self, documents: Iterable[Document], path: Path) -> Losses:
        """Write documents that can be iterated more than once, and count what was left out."""
        task, kind, losses = self.task, self.kind, Counter[str]()
        if kind == "json":
            _write_json(documents, path)
            return losses
        for document in documents:
            losses["what was rejected"] += len(document.rejected)
            losses["contexts"] += bool(document.context) and kind not in TABLE_FORMATS
        if kind in TABLE_FORMATS:
            table = (TypedTable if kind == "parquet" else Table)(documents, task, self.own_columns)
            write_sheets({"records": table}, path, kind)
            return losses + table.losses
        if kind == "graphml":
            graphml.write_graphml(documents, task, path, losses)
        else:
            _ANNOTATIONS[kind]((article_of(e, task, losses) for e in documents), path, losses)
        return losses

    def _append(self, spool: TextIO, losses: Losses, value: Any) -> None:
        changed = _without_nul(value) if self.kind in _PLAIN_TEXT else value
        losses["NUL characters, which become spaces"] += changed is not value and changed != value
        spool.write(jsonl.to_line(changed))


def warn_of_losses(path: Path, losses: Losses) -> None:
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


def _write_json(documents: Iterable[Document], path: Path) -> None:
    with open_text(path) as file:
        file.write("[")
        for number, each in enumerate(documents):
            file.write(",\n" if number else "\n")
            file.write(json.dumps(each.to_dict(), ensure_ascii=False))
        file.write("\n]\n")


def _without_nul(value: Any) -> Any:
    if isinstance(value, dict):
        return {_without_nul(key): _without_nul(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return list(map(_without_nul, value))
    return value.replace("\0", " ") if isinstance(value, str) else value


def _print_line(stream: TextIO | None, value: Any) -> None:
    print(jsonl.to_line(value), end="", file=stream, flush=True)


@dataclass(frozen=True)
class _SpooledDocuments:
    """These documents wait in a file, and can be iterated more than once."""

    path: Path

    def __iter__(self) -> Iterator[Document]:
        with self.path.open("rb") as file:
            yield from (Document.model_validate(json.loads(line)) for line in file)
