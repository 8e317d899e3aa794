"""The table of file formats. Endings, the names for `--to`, and messages all follow from it.

Every job imports this module, so a format's module imports a heavy library only on first use.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from spanwise.core import hooks
from spanwise.core.document import Document
from spanwise.core.task import Task
from spanwise.io import graphml
from spanwise.io.input_file import InputFile
from spanwise.io.labelling import conll, labelstudio
from spanwise.io.literature import pubmed, tei
from spanwise.io.literature.tagged import MEDLINE, RIS, WEB_OF_SCIENCE
from spanwise.io.located import Located
from spanwise.io.pdf.pictures import PICTURE_ENDINGS
from spanwise.io.prose import opendocument, plain, rtf
from spanwise.io.standoff import bioc, bioc_writer, brat, pubtator
from spanwise.io.standoff.annotations import AnnotatedText, Losses
from spanwise.io.syntax import json, jsonl
from spanwise.io.tables import delimited, parquet, workbook
from spanwise.io.tables.columns import NamedRow
from spanwise.io.tables.sheet import InputTable, WritableTable


@dataclass(frozen=True)
class FileFormat:
    """A file format: how to recognise its files, and at most one reader and one writer.

    A reader or a writer deals only with the format's syntax. The field that holds it says what it
    gives or takes, and `DocumentReader` and the output writer convert between that and documents.
    """

    endings: tuple[str, ...]
    """The endings of its file names. The first is the usual one."""
    matches_start: Callable[[Sequence[str]], bool] | None = None
    """A test of a file's first lines, for a format that is also saved as .txt or with no ending."""
    xml_marker: bytes | None = None
    """The bytes near the start of an .xml file that show it to be in this format."""

    read_documents: Callable[[InputFile], Iterable[Located[Document]]] | None = None
    """A reader that makes whole documents itself."""
    read_prose: Callable[[InputFile], Iterable[NamedRow]] | None = None
    """A reader of running text, which gives each document's `id`, `text` and other keys."""
    read_json: Callable[[InputFile], Iterable[Located[Any]]] | None = None
    """A reader of JSON values. Their keys show which program wrote them."""
    read_tables: Callable[[InputFile], Sequence[InputTable]] | None = None
    """A reader of rows with named cells, which gives a table for each sheet."""
    read_articles: Callable[[InputFile], Iterable[AnnotatedText]] | None = None
    """A reader of texts with annotations, which need not know about tasks."""

    write_documents: Callable[[Iterable[Document], Task | None, Path, Losses], None] | None = None
    """A writer of whole documents, which counts in `Losses` what it leaves out."""
    write_tables: Callable[[Mapping[str, WritableTable], Path], None] | None = None
    """A writer of named tables. A format without sheets writes only the first."""
    write_articles: Callable[[Iterable[AnnotatedText], Path, Losses], None] | None = None
    """A writer of texts with annotations, which counts in `Losses` what it leaves out."""
    check_task: Callable[[Task], None] | None = None
    """A check that the format can hold a task's records, made before any work is done."""
    holds_nul: bool = True
    """Whether it can hold the character NUL. If not, the writer gets a space for each."""
    is_typed: bool = False
    """Whether its columns have types and can hold lists, unlike those of a spreadsheet."""
    is_folder: bool = False

    @property
    def can_read(self) -> bool:
        readers = self.read_prose, self.read_json, self.read_tables, self.read_articles
        return bool(self.read_documents or any(readers))

    @property
    def can_write(self) -> bool:
        return bool(self.write_documents or self.write_tables or self.write_articles)


# The readers of PDF, Word, HTML and mail use heavy libraries throughout, so they are imported late.
def _read_pdf(file: InputFile) -> list[NamedRow]:
    from spanwise.io.pdf.read import read_pdf

    return file.to_single_document(read_pdf(file.path, use_cache=file.use_cache))


def _read_picture(file: InputFile) -> list[NamedRow]:
    """Read a scan or a photograph. One without words, as a figure in a folder, is no error."""
    from spanwise.io.pdf.read import read_pdf

    keys = read_pdf(file.path, use_cache=file.use_cache)
    return [Located(str(file.path), {"id": str(file.path)} | keys)]


def _read_docx(file: InputFile) -> list[NamedRow]:
    from spanwise.io.prose.docx import read_docx

    return file.to_single_document(read_docx(file.path))


def _read_html(file: InputFile) -> list[NamedRow]:
    from spanwise.io.prose.html import read_html

    return file.to_single_document(read_html(file.path, file.decoder))


def _read_mail(file: InputFile) -> list[NamedRow]:
    from spanwise.io.prose.mail import read_mail

    return file.to_single_document(read_mail(file.path, file.decoder))


def _read_opendocument(file: InputFile) -> list[NamedRow]:
    return file.to_single_document(opendocument.read_opendocument(file.path))


def _read_rtf(file: InputFile) -> list[NamedRow]:
    return file.to_single_document(rtf.read_rtf(file.path))


def _write_documents_as_html(
    documents: Iterable[Document], task: Task | None, path: Path, _: Losses
) -> None:
    path.write_text(hooks.load_display().to_documents_page(documents, task), "utf-8")


FORMATS = {
    "jsonl": FileFormat((".jsonl", ".ndjson"), read_json=jsonl.read_jsonl_input),
    "json": FileFormat(
        (".json",), read_json=json.read_json_input, write_documents=json.write_documents_as_json
    ),
    "csv": FileFormat(
        (".csv",),
        read_tables=delimited.read_csv_or_tsv,
        write_tables=delimited.write_csv,
        holds_nul=False,
    ),
    "tsv": FileFormat(
        (".tsv", ".tab"),
        read_tables=delimited.read_csv_or_tsv,
        write_tables=delimited.write_tsv,
        holds_nul=False,
    ),
    "xlsx": FileFormat(
        (".xlsx", ".xlsm"),
        read_tables=workbook.read_excel_workbook,
        write_tables=workbook.write_excel_workbook,
    ),
    "parquet": FileFormat(
        (".parquet",),
        read_tables=parquet.read_parquet_table,
        write_tables=parquet.write_first_table_as_parquet,
        is_typed=True,
    ),
    "brat": FileFormat(
        (".brat", ".ann"),
        read_articles=brat.read_brat,
        write_articles=brat.write_brat,
        holds_nul=False,
        is_folder=True,
    ),
    "bioc": FileFormat(
        (".xml", ".bioc"),
        xml_marker=b"<collection",
        read_articles=bioc.read_bioc_xml_input,
        write_articles=bioc_writer.write_bioc_xml,
    ),
    "bioc-json": FileFormat(
        (".bioc.json",), read_json=json.read_json_input, write_articles=bioc_writer.write_bioc_json
    ),
    "pubtator": FileFormat(
        (".pubtator", ".pubtator.txt"),
        pubtator.looks_like_pubtator,
        read_articles=pubtator.read_pubtator_input,
        write_articles=pubtator.write_pubtator,
        holds_nul=False,
    ),
    "conll": FileFormat(
        (".conll", ".iob", ".iob1", ".iob2", ".bio", ".bioes"),
        read_articles=conll.read_conll,
        write_articles=conll.write_conll,
        holds_nul=False,
    ),
    "label-studio": FileFormat(
        (".ls.json", ".labelstudio.json", ".label-studio.json"),
        read_json=json.read_json_input,
        write_articles=labelstudio.write_label_studio,
    ),
    "graphml": FileFormat(
        (".graphml",),
        write_documents=graphml.write_graphml,
        check_task=graphml.check_task_fits_graphml,
    ),
    "html": FileFormat(
        (".html", ".htm", ".xhtml"), read_prose=_read_html, write_documents=_write_documents_as_html
    ),
    "text": FileFormat(
        (".txt", ".text", ".md", ".markdown"), read_documents=plain.read_plain_text_documents
    ),
    "pdf": FileFormat((".pdf",), read_prose=_read_pdf),
    "docx": FileFormat((".docx",), read_prose=_read_docx),
    "odt": FileFormat((".odt",), read_prose=_read_opendocument),
    "rtf": FileFormat((".rtf",), rtf.looks_like_rtf, read_prose=_read_rtf),
    "mail": FileFormat((".eml",), read_prose=_read_mail),
    "image": FileFormat(PICTURE_ENDINGS, read_prose=_read_picture),
    "tei": FileFormat((".tei", ".tei.xml"), xml_marker=b"<TEI", read_prose=tei.read_tei),
    "pubmed": FileFormat((".nxml",), read_prose=pubmed.read_pubmed_xml),
    "medline": FileFormat((".nbib", ".medline"), MEDLINE.matches_start, read_prose=MEDLINE.read),
    "ris": FileFormat((".ris",), RIS.matches_start, read_prose=RIS.read),
    "wos": FileFormat((".ciw",), WEB_OF_SCIENCE.matches_start, read_prose=WEB_OF_SCIENCE.read),
}

TABLE_FORMATS = tuple(name for name, format in FORMATS.items() if format.write_tables)
OUTPUT_FORMATS = ("jsonl", *(name for name, format in FORMATS.items() if format.can_write))
"""The names that `--to` takes. JSON Lines needs no writer, as all output is spooled in it."""
