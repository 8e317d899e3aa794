"""Read the documents in users' files and on standard input, one at a time."""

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
from spanwise.formats.detect import detect_format
from spanwise.formats.files import STANDARD_INPUT
from spanwise.formats.limits import check_text
from spanwise.formats.located import Located, OnError, raise_error
from spanwise.formats.prose.docx import read_docx
from spanwise.formats.prose.html import read_html
from spanwise.formats.prose.pdf import read_pdf
from spanwise.formats.prose.pubmed import read_articles
from spanwise.formats.standoff import bioc, brat, conll, labelstudio, pubtator
from spanwise.formats.standoff.annotations import Article
from spanwise.formats.standoff.to_records import documents_of
from spanwise.formats.syntax import jsonl
from spanwise.formats.syntax.json import read_objects
from spanwise.formats.tables import columns, unflatten
from spanwise.formats.tables.columns import NamedRow
from spanwise.formats.tables.read import read_delimited, read_parquet, read_workbook
from spanwise.formats.tables.write import unescape_formulas
from spanwise.formats.text import decode_lines, read_lines

log = logging.getLogger(__name__)

_Found = Iterable[Located[Document] | Article]

_PROSE: dict[str, Callable[[Path], dict[str, Any]]] = {
    "pdf": read_pdf,
    "docx": lambda path: {"text": read_docx(path)},
    "html": lambda path: {"text": read_html(path)},
}


@dataclass(frozen=True)
class DocumentReader:
    task: Task | None = None
    labelled: bool = False
    """If true, annotations are read too, in the shape of the task if there is one."""
    column: str | None = None
    by_line: bool = False
    """If true, each line of plain text that is not blank is a document of its own."""
    on_error: OnError = raise_error

    def read(self, files: Iterable[Path]) -> Iterator[Located[Document]]:
        """Yield each file's documents.

        Those of annotation formats come last, as their shape depends on all of them.
        """
        articles = []
        for path in files:
            try:
                for each in self._read_within_limits(path):
                    if not isinstance(each, Article):
                        yield each
                    elif self.labelled:
                        articles.append(each)
                    else:
                        yield Located(
                            each.location, Document(id=each.id, text=each.text, meta=each.meta)
                        )
            except UsageError as error:
                self.on_error(error)
        yield from documents_of(articles, self.task)

    def _read_within_limits(self, path: Path) -> _Found:
        empty = True
        for each in self._read_file(path):
            check_text(
                len(each.text if isinstance(each, Article) else each.value.text), each.location
            )
            empty = False
            yield each
        if empty and not self.labelled:
            log.warning("%s gave no documents", path)

    def _read_file(self, path: Path) -> _Found:
        if path == STANDARD_INPUT:
            # Open it again, since Python aborts at exit if a thread is still reading `sys.stdin`.
            stream = open(sys.stdin.fileno(), "rb", closefd=False)  # noqa: SIM115
            return self._read_text_lines(decode_lines(stream, "stdin"), "stdin", None)
        match kind := detect_format(path, labelled=self.labelled):
            case "pdf" | "docx" | "html":
                return self._as_one_document(str(path), _PROSE[kind](path))
            case "pubmed":
                return jsonl.to_documents(
                    self._require_articles(read_articles(path), path), self.on_error
                )
            case "csv" | "tsv":
                rows = columns.name_cells(
                    read_delimited(path, self.column), self.column, self.on_error
                )
                return self.read_table(map(unescape_formulas, rows), path.name)
            case "xlsx":
                return self._read_sheets(path)
            case "parquet":
                return self.read_table(read_parquet(path), path.name)
            case "json" | "bioc-json" | "label-studio":
                return self._read_json(path)
            case "brat" if self.labelled:
                return [brat.read_brat(path)]
            case "brat":
                return self._read_file(path.with_suffix(".txt"))
            case "bioc":
                return bioc.read_bioc(path, as_json=False, strict=self.labelled)
            case "pubtator":
                return pubtator.read_pubtator(path, strict=self.labelled)
            case "conll":
                return conll.read_conll(path)
            case "text" | "jsonl":
                return self._read_text_lines(read_lines(path), str(path), kind)
            case _ if not path.suffix or not path.exists():
                return self._read_text_lines(read_lines(path), str(path), None)
        raise UsageError(
            f"{path}: cannot read {path.suffix} files; save it as .txt, .pdf, .docx, .xlsx or .csv"
        )

    def _read_text_lines(self, lines: Iterable[str], name: str, kind: str | None) -> _Found:
        if kind is None:
            kind, lines = _sniff(lines)
        if kind == "jsonl":
            return self._read_objects(jsonl.parse_objects(lines, name, self.on_error))
        if not self.by_line:
            return self._as_one_document(name, {"text": _join_lines(lines, name)})
        numbered = ((f"{name}:{number}", line) for number, line in enumerate(lines, start=1))
        return (
            Located(at, Document(id=at, text=line.rstrip("\r\n")))
            for at, line in numbered
            if line.strip()
        )

    def _as_one_document(self, name: str, found: dict[str, Any]) -> _Found:
        if not found["text"].strip():
            raise UsageError(f"{name} holds no text; check that it is the right input")
        return jsonl.to_documents([Located(name, {"id": name} | found)], self.on_error)

    def _require_articles(self, articles: Iterator[NamedRow], path: Path) -> Iterator[NamedRow]:
        if (first := next(articles, None)) is None:
            raise UsageError(
                f"{path} is not PubMed, JATS or BioC XML; save its text in another form"
            )
        return chain([first], articles)

    def _read_objects(self, objects: Iterable[NamedRow]) -> _Found:
        return jsonl.to_documents(
            columns.move_text_to_text_key(objects, self.column), self.on_error
        )

    def _read_json(self, path: Path) -> _Found:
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
        return self._read_objects(
            Located(v.location, v.value if isinstance(v.value, dict) else {"text": v.value})
            for v in values
        )

    def _read_sheets(self, path: Path) -> _Found:
        """Read a workbook. A sheet that cannot be used is skipped, as long as another one can."""
        sheets = {name: rows for name, rows in read_workbook(path).items() if rows}
        found = list[Located[Document] | Article]()
        faults = []
        for name, rows in sheets.items():
            table = columns.name_cells(rows, self.column, self.on_error)
            try:
                found += self.read_table(
                    table, f"{path.name}:{name}" if len(sheets) > 1 else path.name
                )
            except columns.ColumnError as error:
                faults.append(error)
        if faults and not found:
            raise faults[0]
        for fault in faults:
            log.warning("A sheet is passed over. %s", fault)
        return found

    def read_table(self, rows: Iterable[NamedRow], name: str) -> Iterable[Located[Document]]:
        """Read a table that has a document on each row or, if it is labelled, a record on each."""
        if (
            self.labelled
            and (rows := list(rows))
            and not isinstance(rows[0].value.get("records"), list)
        ):
            if self.task:
                return unflatten.documents_in(rows, self.task.all_fields, self.column, name)
            if fields := unflatten.fields_in(rows):
                return unflatten.documents_in(rows, fields, self.column, name)
        ids = (f"{name}#{number}" for number in count(1))
        return jsonl.to_documents(columns.rows_to_documents(rows, self.column, ids), self.on_error)


def _join_lines(lines: Iterable[str], name: str) -> str:
    kept = []
    length = 0
    for line in lines:
        check_text(length := length + len(line), name)
        kept.append(line)
    return "".join(kept)


def _sniff(lines: Iterable[str]) -> tuple[str, Iterable[str]]:
    """Tell JSON Lines from plain text by the first line. Return the format and all the lines."""
    remaining = iter(lines)
    seen = []
    for line in remaining:
        seen.append(line)
        if line.strip():
            break
    kind = "jsonl" if "".join("".join(seen).split()).startswith('{"') else "text"
    return kind, chain(seen, remaining)
