"""Read the documents in users' files and on standard input, one at a time."""

import logging
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import chain, islice
from pathlib import Path
from typing import Any, Self

from spanwise.core.document import UNDECODED, Document, describe_unread, mark_partial
from spanwise.core.errors import UsageError
from spanwise.core.identity import DELETED
from spanwise.io.detect import detect_format, format_by_ending, refusal
from spanwise.io.files import STANDARD_INPUT
from spanwise.io.labelling import conll
from spanwise.io.limits import check_text
from spanwise.io.literature.pubmed import read_articles
from spanwise.io.literature.tagged import EXPORTS, export_of, read_citations
from spanwise.io.located import Located
from spanwise.io.prose.symbols import UNREADABLE
from spanwise.io.sections import choose_sections, join_paragraphs
from spanwise.io.settings import InputSettings
from spanwise.io.standoff import bioc, brat, pubtator
from spanwise.io.standoff.annotations import Article, Doubt, warn_of_doubts
from spanwise.io.standoff.to_records import documents_of
from spanwise.io.structured import Found, StructuredReader
from spanwise.io.syntax import jsonl
from spanwise.io.syntax.json import read_objects
from spanwise.io.tables import columns
from spanwise.io.tables.columns import NamedRow
from spanwise.io.tables.read import read_delimited
from spanwise.io.tables.write import unescape_formulas
from spanwise.io.text import (
    check_encoding,
    decode_lines,
    is_utf8,
    read_lines,
    read_rows,
    readable_name,
)

log = logging.getLogger(__name__)

_UNREADABLE = f"pictures and symbols that cannot be read as text are shown as {UNREADABLE}"
_LINES_OF_A_CITATION = 10
_KEYED = ("jsonl", "json", "label-studio", "bioc-json", "csv", "tsv", "xlsx", "parquet")


@dataclass(frozen=True)
class DocumentReader(StructuredReader):
    by_line: bool = False
    """If true, each line of plain text that is not blank is a document of its own."""
    encoding: str | None = None
    sections: Sequence[str] = ()
    """If any are named, only these sections of an article are read."""

    @classmethod
    def from_settings(cls, settings: InputSettings, **arguments: Any) -> Self:
        return cls(
            column=settings.text_column,
            id_column=settings.id_column,
            by_line=settings.lines,
            encoding=settings.encoding,
            sections=settings.sections,
            **arguments,
        )

    def __post_init__(self) -> None:
        check_encoding(self.encoding)

    def read(self, files: Iterable[Path]) -> Iterator[Located[Document]]:
        """Yield each file's documents.

        Those of annotation formats come last, as their shape depends on all of them.
        """
        files = list(files)
        self._refuse_unused_options(files)
        documents = self.to_documents(chain.from_iterable(map(self._read_within_limits, files)))
        if not self.sections:
            return documents
        return choose_sections(documents, self.sections, self.on_error)

    def _refuse_unused_options(self, files: Sequence[Path]) -> None:
        """Refuse an option that is for no file. Without an ending, a file may be of any kind."""
        kinds = set(map(format_by_ending, files)) or {None}
        keyed = "tables and JSON", _KEYED
        uses = {
            "--lines": (self.by_line, "plain text", ("text",)),
            "--text-column": (self.column, *keyed),
            "--id-column": (self.id_column, *keyed),
        }
        for flag, (is_given, what, its_kinds) in uses.items():
            if is_given and kinds.isdisjoint((None, *its_kinds)):
                raise UsageError(f"{flag} is for {what}, and {files[0]} is not; leave it out")

    def to_documents(self, found: Found) -> Iterator[Located[Document]]:
        articles = []
        for each in found:
            if not isinstance(each, Article):
                yield each
            elif self.labelled:
                articles.append(each)
            else:
                name = each.meta.get(columns.find(each.meta, self.id_column or "") or "", each.id)
                keys = {"id": name, "text": each.text, "meta": each.meta}
                yield from jsonl.to_documents([Located(each.location, keys)], self.on_error)
        yield from documents_of(articles, self.task)

    def _read_within_limits(self, path: Path) -> Found:
        empty = True
        has_stray_bytes = cache(lambda: _has_stray_bytes(path))
        try:
            for each in self._read_file(path):
                text = each.text if isinstance(each, Article) else each.value.text
                check_text(len(text), each.location)
                if isinstance(each, Article):
                    jsonl.check_characters([text, each.meta], each.location)
                if UNREADABLE in text and not self.encoding and has_stray_bytes():
                    meta = each.meta if isinstance(each, Article) else each.value.meta
                    meta[UNDECODED] = text.count(UNREADABLE)
                empty = False
                yield each if isinstance(each, Article) else _with_status(each)
            if empty and not self.labelled:
                log.warning("%s gave no documents", path)
        except UsageError as error:
            self.on_error(error)

    def _read_file(self, path: Path) -> Found:
        encoding = self.encoding
        if path == STANDARD_INPUT:
            # Open it again, since Python aborts at exit if a thread is still reading `sys.stdin`.
            stream = open(sys.stdin.fileno(), "rb", closefd=False)  # noqa: SIM115
            return self._read_text_lines(decode_lines(stream, "stdin", encoding), "stdin", None)
        match kind := detect_format(path, encoding, labelled=self.labelled):
            case "pdf" | "docx" | "html":
                return self._as_documents([_as_one(str(path), _read_prose(path, kind, encoding))])
            case "pubmed":
                return self._as_documents(read_articles(path, encoding))
            case "csv" | "tsv":
                cells = read_delimited(path, self.column, encoding)
                rows = columns.name_cells(cells, self.column, self.on_error)
                return self.read_table(map(unescape_formulas, rows), path.name)
            case "xlsx":
                return self.read_workbook(path)
            case "parquet":
                return self.read_parquet(path)
            case "json" | "bioc-json" | "label-studio":
                return self.read_json(read_objects(path, "documents", encoding), str(path))
            case "brat" if self.labelled:
                return [brat.read_brat(path, encoding)]
            case "brat":
                return self._read_file(path.with_suffix(".txt"))
            case "bioc":
                return bioc.read_xml(path, encoding)
            case "pubtator":
                return map(_with_pmid, pubtator.read_pubtator(path, encoding))
            case "conll":
                return conll.read_conll(path, encoding)
            case "medline" | "ris" | "wos":
                return self._read_text_lines(read_rows(path, encoding), str(path), kind)
            case "text" | "jsonl":
                return self._read_text_lines(read_lines(path, encoding), str(path), kind)
            case None if not path.suffix or not path.exists():
                return self._read_text_lines(read_lines(path, encoding), str(path), None)
        raise refusal(path, kind)

    def _read_text_lines(self, lines: Iterable[str], name: str, kind: str | None) -> Found:
        if kind is None:
            kind, lines = _sniff(lines)
        if kind == "jsonl":
            return self.read_json(jsonl.parse_objects(lines, name, self.on_error), name)
        if kind in EXPORTS:
            return self._as_documents(read_citations(lines, name, kind))
        if not self.by_line:
            whole = _as_one(name, {"text": _join_lines(lines, name)})
            return jsonl.to_documents([whole], self.on_error)
        numbered = ((f"{name}:{number}", line) for number, line in enumerate(lines, start=1))
        return (
            Located(at, Document(id=readable_name(at), text=line.rstrip("\r\n")))
            for at, line in numbered
            if line.strip()
        )

    def _as_documents(self, articles: Iterable[NamedRow]) -> Found:
        stated = (
            Located(each.location, {k: v for k, v in each.value.items() if v or k == "text"})
            for each in _warning_of_gaps(articles)
        )
        return jsonl.to_documents(stated, self.on_error)


def _as_one(name: str, found: dict[str, Any]) -> NamedRow:
    if not found["text"].strip():
        raise UsageError(f"{name} holds no text; check that it is the right input")
    return Located(name, {"id": name} | found)


def _read_prose(path: Path, kind: str, encoding: str | None) -> dict[str, Any]:
    """Return the keys of a file's one document. Each library is imported only if it is needed."""
    if kind == "pdf":
        from spanwise.io.pdf.read import read_pdf

        return read_pdf(path)
    if kind == "docx":
        from spanwise.io.prose.docx import read_docx

        return read_docx(path)
    from spanwise.io.prose.html import read_html

    return join_paragraphs(read_html(path, encoding))


def _warning_of_gaps(documents: Iterable[NamedRow]) -> Iterator[NamedRow]:
    """Pass on the documents that have a text, and then warn of what could not be read."""
    doubts = []
    for each in documents:
        text = each.value["text"]
        for found in re.finditer(UNREADABLE, text):
            around = text[max(found.start() - 20, 0) : found.end() + 20]
            doubts.append(Doubt(_UNREADABLE, each.location, f"the text has {around!r}"))
        if text.strip() or DELETED in each.value:
            yield each
        else:
            doubts.append(Doubt("articles without a text are left out", each.location))
    warn_of_doubts(doubts)


def _with_status(document: Located[Document]) -> Located[Document]:
    """Make a text `partial` if some of its file was not read. A labelled one states its status."""
    if "records" in document.value.model_fields_set or not (why := describe_unread(document.value)):
        return document
    return replace(document, value=mark_partial(document.value, why))


def _has_stray_bytes(path: Path) -> bool:
    """Tell whether U+FFFD in a file's text may stand for bytes that we could not decode."""
    is_decoded = format_by_ending(path) not in ("pdf", "docx", "xlsx", "parquet")
    return is_decoded and not (path.is_file() and is_utf8(path))


def _with_pmid(article: Article) -> Article:
    article.meta |= {"pmid": article.id} if article.id.isdigit() else {}
    return article


def _join_lines(lines: Iterable[str], name: str) -> str:
    kept = []
    length = 0
    for line in lines:
        check_text(length := length + len(line), name)
        kept.append(line)
    return "".join(kept)


def _sniff(lines: Iterable[str]) -> tuple[str, Iterable[str]]:
    """Tell a stream's format by how it starts. Return the format and all the lines."""
    remaining = iter(lines)
    seen = []
    for line in remaining:
        seen.append(line)
        if line.strip():
            break
    if "".join("".join(seen).split()).startswith('{"'):
        return "jsonl", chain(seen, remaining)
    if any(export.opening.match(seen[-1]) for export in EXPORTS.values() if seen):
        seen += islice(remaining, _LINES_OF_A_CITATION)
    return export_of(seen) or "text", chain(seen, remaining)
