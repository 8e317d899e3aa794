"""The documents in users' files and on standard input, one at a time."""

import logging
import sys
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, count
from pathlib import Path
from typing import Any

from spanwise.core.document import Document
from spanwise.core.errors import UsageError
from spanwise.core.task import Task
from spanwise.formats.detect import kind_of
from spanwise.formats.files import STANDARD_INPUT
from spanwise.formats.limits import check_text
from spanwise.formats.prose.docx import read_docx
from spanwise.formats.prose.html import read_html
from spanwise.formats.prose.pdf import read_pdf
from spanwise.formats.prose.pubmed import read_articles
from spanwise.formats.standoff import bioc, brat, conll, labelstudio, pubtator
from spanwise.formats.standoff.annotations import Article
from spanwise.formats.standoff.to_records import documents_of
from spanwise.formats.syntax import jsonl
from spanwise.formats.syntax.json import read_objects
from spanwise.formats.syntax.jsonl import OnError, Placed
from spanwise.formats.tables import columns
from spanwise.formats.tables import read as cells
from spanwise.formats.tables import unflatten as gather
from spanwise.formats.tables.columns import Named
from spanwise.formats.tables.write import disarmed
from spanwise.formats.text import decode_lines, read_lines

log = logging.getLogger(__name__)

_Found = Iterable[Placed[Document] | Article]

_PROSE: dict[str, Callable[[Path], dict[str, Any]]] = {
    "pdf": read_pdf,
    "docx": lambda path: {"text": read_docx(path)},
    "html": lambda path: {"text": read_html(path)},
}


@dataclass(frozen=True)
class Reader:
    task: Task | None = None
    labelled: bool = False
    """Read the files' annotations too, in the shape of the task if there is one."""
    column: str | None = None
    by_line: bool = False
    """Each line of plain text that is not blank is a document."""
    on_error: OnError = jsonl.fail

    def read(self, files: Iterable[Path]) -> Iterator[Placed[Document]]:
        """Annotated articles come last, since their shape depends on all of them."""
        articles = []
        for path in files:
            try:
                for each in self._checked(path):
                    if not isinstance(each, Article):
                        yield each
                    elif self.labelled:
                        articles.append(each)
                    else:
                        yield Placed(
                            each.place, Document(id=each.id, text=each.text, meta=each.meta)
                        )
            except UsageError as error:
                self.on_error(error)
        yield from documents_of(articles, self.task)

    def _checked(self, path: Path) -> _Found:
        empty = True
        for each in self._file(path):
            check_text(len(each.text if isinstance(each, Article) else each.value.text), each.place)
            empty = False
            yield each
        if empty and not self.labelled:
            log.warning("%s gave no documents", path)

    def _file(self, path: Path) -> _Found:
        if path == STANDARD_INPUT:
            # A reader of our own: at exit Python aborts if a thread is waiting on `sys.stdin`.
            stream = open(sys.stdin.fileno(), "rb", closefd=False)  # noqa: SIM115
            return self._lines(decode_lines(stream, "stdin"), "stdin", None)
        match kind := kind_of(path, labelled=self.labelled):
            case "pdf" | "docx" | "html":
                return self._whole(str(path), _PROSE[kind](path))
            case "pubmed":
                return jsonl.documents(self._some(read_articles(path), path), self.on_error)
            case "csv" | "tsv":
                rows = columns.named(cells.delimited(path, self.column), self.column, self.on_error)
                return self.table(map(disarmed, rows), path.name)
            case "xlsx":
                return self._workbook(path)
            case "parquet":
                return self.table(cells.parquet(path), path.name)
            case "json" | "bioc-json" | "label-studio":
                return self._json(path)
            case "brat" if self.labelled:
                return [brat.read_brat(path)]
            case "brat":
                return self._file(path.with_suffix(".txt"))
            case "bioc":
                return bioc.read_bioc(path, as_json=False, strict=self.labelled)
            case "pubtator":
                return pubtator.read_pubtator(path, strict=self.labelled)
            case "conll":
                return conll.read_conll(path)
            case "text" | "jsonl":
                return self._lines(read_lines(path), str(path), kind)
            case _ if not path.suffix or not path.exists():
                return self._lines(read_lines(path), str(path), None)
        raise UsageError(
            f"{path}: cannot read {path.suffix} files; save it as .txt, .pdf, .docx, .xlsx or .csv"
        )

    def _lines(self, lines: Iterable[str], name: str, kind: str | None) -> _Found:
        if kind is None:
            kind, lines = _sniff(lines)
        if kind == "jsonl":
            return self._objects(jsonl.objects(lines, name, self.on_error))
        if not self.by_line:
            return self._whole(name, {"text": _joined(lines, name)})
        numbered = ((f"{name}:{number}", line) for number, line in enumerate(lines, start=1))
        return (
            Placed(at, Document(id=at, text=line.rstrip("\r\n")))
            for at, line in numbered
            if line.strip()
        )

    def _whole(self, name: str, found: dict[str, Any]) -> _Found:
        if not found["text"].strip():
            raise UsageError(f"{name} holds no text; check that it is the right input")
        return jsonl.documents([Placed(name, {"id": name} | found)], self.on_error)

    def _some(self, articles: Iterator[Named], path: Path) -> Iterator[Named]:
        if (first := next(articles, None)) is None:
            raise UsageError(
                f"{path} is not PubMed, JATS or BioC XML; save its text in another form"
            )
        return chain([first], articles)

    def _objects(self, objects: Iterable[Named]) -> _Found:
        return jsonl.documents(columns.with_text_key(objects, self.column), self.on_error)

    def _json(self, path: Path) -> _Found:
        values = read_objects(path, "documents")
        first = values[0].value if values else None
        if labelstudio.is_task(first):
            return labelstudio.read_label_studio(values, self.column, labelled=self.labelled)
        if (
            isinstance(first, dict)
            and first.keys() & {"passages", "documents"}
            and "text" not in first
        ):
            return bioc.read_bioc(path, as_json=True, strict=self.labelled)
        return self._objects(
            Placed(v.place, v.value if isinstance(v.value, dict) else {"text": v.value})
            for v in values
        )

    def _workbook(self, path: Path) -> _Found:
        """A sheet that cannot be used is passed over, if another can."""
        sheets = {name: rows for name, rows in cells.sheets(path).items() if rows}
        found, faults = list[Placed[Document] | Article](), []
        for name, rows in sheets.items():
            table = columns.named(rows, self.column, self.on_error)
            try:
                found += self.table(table, f"{path.name}:{name}" if len(sheets) > 1 else path.name)
            except columns.ColumnError as error:
                faults.append(error)
        for fault in faults:
            if not found:
                raise fault
            log.warning("A sheet is passed over. %s", fault)
        return found

    def table(self, rows: Iterable[Named], name: str) -> Iterable[Placed[Document]]:
        if (
            self.labelled
            and (rows := list(rows))
            and not isinstance(rows[0].value.get("records"), list)
        ):
            if self.task:
                return gather.documents_in(rows, self.task.all_fields, self.column, name)
            if fields := gather.fields_in(rows):
                return gather.documents_in(rows, fields, self.column, name)
        ids = (f"{name}#{number}" for number in count(1))
        return jsonl.documents(columns.with_text(rows, self.column, ids), self.on_error)


def _joined(lines: Iterable[str], name: str) -> str:
    kept, length = [], 0
    for line in lines:
        check_text(length := length + len(line), name)
        kept.append(line)
    return "".join(kept)


def _sniff(lines: Iterable[str]) -> tuple[str, Iterable[str]]:
    """JSON Lines if the first line that is not blank opens an object; and all the lines again."""
    remaining, seen = iter(lines), []
    for line in remaining:
        seen.append(line)
        if line.strip():
            break
    kind = "jsonl" if "".join("".join(seen).split()).startswith('{"') else "text"
    return kind, chain(seen, remaining)
