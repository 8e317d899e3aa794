"""Read the documents in users' files and on standard input, one at a time."""

import logging
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Any, Self

from spanwise.core.document import UNDECODED, Document, describe_unreadable_content, mark_partial
from spanwise.core.errors import UsageError
from spanwise.core.identity import DELETED
from spanwise.io.detect import (
    detect_file_format,
    detect_stream_format,
    find_format_by_extension,
    make_unsupported_format_error,
)
from spanwise.io.files import STANDARD_INPUT
from spanwise.io.formats import FORMATS
from spanwise.io.input_file import InputFile
from spanwise.io.limits import check_text_length
from spanwise.io.located import Located
from spanwise.io.prose.symbols import UNREADABLE
from spanwise.io.records.from_articles import annotated_texts_to_documents
from spanwise.io.sections import filter_document_sections
from spanwise.io.settings import InputSettings
from spanwise.io.standoff.annotations import AnnotatedText, InputFileIssue, warn_of_input_issues
from spanwise.io.structured import Contents, JsonAndTableReader
from spanwise.io.syntax import jsonl
from spanwise.io.tables import columns
from spanwise.io.tables.columns import NamedRow
from spanwise.io.text import TextDecoder, check_encoding_name

log = logging.getLogger(__name__)

_UNREADABLE_WARNING = f"pictures and symbols that cannot be read as text are shown as {UNREADABLE}"


@dataclass(frozen=True)
class DocumentReader(JsonAndTableReader):
    """A reader that turns input files of any supported format into documents."""

    by_line: bool = False
    """Whether each line of plain text that is not blank is a document of its own."""
    encoding: str | None = None
    sections: Sequence[str] = ()
    """The only sections of an article to read. If none is named, all are read."""
    use_cache: bool = True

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
        check_encoding_name(self.encoding)

    def read(self, files: Iterable[Path]) -> Iterator[Located[Document]]:
        """Yield the documents in each input file.

        Documents in annotation formats such as brat come last, as the shape of their records is
        inferred from all of them.
        """
        files = list(files)
        self._refuse_unused_options(files)
        documents = self.to_documents(chain.from_iterable(map(self._read_within_limits, files)))
        if not self.sections:
            return documents
        return filter_document_sections(documents, self.sections, self.on_error)

    def _refuse_unused_options(self, files: Sequence[Path]) -> None:
        """Raise an error if an option such as --text-column applies to none of the input files.

        A file without an extension may be of any format.
        """
        formats = set(map(find_format_by_extension, files)) or {None}
        keyed = [name for name, format in FORMATS.items() if format.read_json or format.read_tables]
        options = (
            ("--lines", self.by_line, "plain text", ["text"]),
            ("--text-column", self.column, "tables and JSON", keyed),
            ("--id-column", self.id_column, "tables and JSON", keyed),
        )
        for flag, is_given, purpose, suited in options:
            if is_given and formats.isdisjoint((None, *suited)):
                raise UsageError(f"{flag} is for {purpose}, and {files[0]} is not; leave it out")

    def to_documents(self, contents: Contents) -> Iterator[Located[Document]]:
        """Convert parsed file contents to documents, with their annotations if those are wanted."""
        articles = []
        for item in contents:
            if not isinstance(item, AnnotatedText):
                yield item
            elif self.labelled:
                articles.append(item)
            else:
                id_key = columns.find_column(item.meta, self.id_column or "")
                name = item.meta.get(id_key or "", item.id)
                keys = {"id": name, "text": item.text, "meta": item.meta}
                yield from jsonl.to_documents([Located(item.location, keys)], self.on_error)
        yield from annotated_texts_to_documents(articles, self.task)

    def _read_within_limits(self, path: Path) -> Contents:
        file = InputFile(
            path,
            TextDecoder(self.encoding),
            self.column,
            self.by_line,
            self.on_error,
            use_cache=self.use_cache,
        )
        is_empty = True
        try:
            for item in self._read_file(file):
                content = item if isinstance(item, AnnotatedText) else item.value
                check_text_length(len(content.text), item.location)
                if isinstance(item, AnnotatedText):
                    jsonl.reject_lone_surrogates([item.text, item.meta], item.location)
                if file.decoder.has_replaced_bytes and UNREADABLE in content.text:
                    content.meta[UNDECODED] = content.text.count(UNREADABLE)
                is_empty = False
                yield item if isinstance(item, AnnotatedText) else _mark_partly_read_document(item)
            if is_empty and not self.labelled:
                log.warning("%s gave no documents", path)
        except UsageError as error:
            self.on_error(error)

    def _read_file(self, file: InputFile) -> Contents:
        path = file.path
        if path == STANDARD_INPUT:
            # Open it again, since Python aborts at exit if a thread is still reading `sys.stdin`.
            stream = open(sys.stdin.fileno(), "rb", closefd=False)  # noqa: SIM115
            name, lines = detect_stream_format(file.decoder.decode_lines(stream, "stdin"))
            return self._read_as(name, replace(file, path=Path("stdin"), open_lines=lines))
        detected = detect_file_format(path, self.encoding, labelled=self.labelled)
        if detected == "brat" and not self.labelled:
            return self._read_file(replace(file, path=path.with_suffix(".txt")))
        if detected is None and not (path.suffix and path.exists()):
            name, lines = detect_stream_format(file.read_lines())
            return self._read_as(name, replace(file, open_lines=lines))
        return self._read_as(detected, file)

    def _read_as(self, name: str | None, file: InputFile) -> Contents:
        if format := FORMATS.get(name or ""):
            if format.read_documents:
                return format.read_documents(file)
            if format.read_prose:
                return jsonl.to_documents(
                    _drop_textless_documents(format.read_prose(file)), self.on_error
                )
            if format.read_json:
                return self.read_json(format.read_json(file), str(file.path))
            if format.read_tables:
                return self.read_tables(format.read_tables(file))
            if format.read_articles:
                return format.read_articles(file)
        raise make_unsupported_format_error(file.path, name)


def _drop_textless_documents(documents: Iterable[NamedRow]) -> Iterator[NamedRow]:
    """Drop documents without text, and the empty keys of the rest.

    Afterwards, warn of the dropped documents and of any unreadable characters.
    """
    doubts = []
    for document in documents:
        text, location = document.value["text"], document.location
        for gap in re.finditer(UNREADABLE, text):
            around = text[max(gap.start() - 20, 0) : gap.end() + 20]
            doubts.append(InputFileIssue(_UNREADABLE_WARNING, location, f"the text has {around!r}"))
        if text.strip() or DELETED in document.value:
            filled = {key: value for key, value in document.value.items() if value or key == "text"}
            yield Located(location, filled)
        else:
            doubts.append(
                InputFileIssue("articles and pictures without a text are left out", location)
            )
    warn_of_input_issues(doubts)


def _mark_partly_read_document(document: Located[Document]) -> Located[Document]:
    """Set a document's status to `partial` if some of its source file could not be read.

    An annotated document keeps the status that it states.
    """
    if "records" in document.value.model_fields_set or not (
        why := describe_unreadable_content(document.value)
    ):
        return document
    return replace(document, value=mark_partial(document.value, why))
