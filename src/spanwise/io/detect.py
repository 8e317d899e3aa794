"""Detect a file's format by its ending or, where formats share one, by how the file starts."""

from collections.abc import Iterable, Sequence
from itertools import chain, islice
from pathlib import Path

from spanwise.core.errors import UsageError
from spanwise.io.formats import FORMATS
from spanwise.io.labelling import conll
from spanwise.io.literature.tagged import CITATION_EXPORTS
from spanwise.io.text import TextDecoder, open_binary_file, read_lines_with_any_newline

ENDINGS = {name: format.endings for name, format in FORMATS.items()}

_LOOSE_FORMATS = (None, "text", "tsv", "ris", "medline")
"""The formats whose endings people also give to files of other formats."""
_VIA_CONLL = "export the project from INCEpTION or WebAnno as CoNLL 2002 or BioC"
_WAYS_IN = {
    "webanno": ("WebAnno TSV", _VIA_CONLL),
    ".xmi": ("UIMA XMI", _VIA_CONLL),
    ".conllu": ("CoNLL-U", "save its words and their entity tags as two columns in a .conll file"),
    ".spacy": ("spaCy's DocBin", "write each Doc's to_json() on a line of a .jsonl file"),
    ".arrow": ("Arrow", "save the data set with to_parquet"),
    ".msg": ("Outlook", "save the message as .eml"),
    ".mbox": ("mailbox", "save each message as .eml"),
    ".bib": ("BibTeX", "export the citations as RIS"),
    ".enw": ("EndNote", "export the citations as RIS"),
}
"""The formats that cannot be read, each with its name and a way to get its content in."""
_LINES_TO_SNIFF = 20
_LINES_OF_A_CITATION = 10


def find_format_by_extension(path: Path) -> str | None:
    """Return the file format with the longest extension that matches a path, or None."""
    file_name = path.name.lower().removesuffix(".gz")
    matches = [
        (len(ending), name)
        for name, endings in ENDINGS.items()
        for ending in endings
        if file_name.endswith(ending)
    ]
    return max(matches)[1] if matches else None


def detect_file_format(path: Path, encoding: str | None, *, labelled: bool) -> str | None:
    """Detect a file's format from its extension and content.

    A text file counts as CoNLL or brat only if `labelled` says that annotations are wanted.
    """
    name = find_format_by_extension(path)
    if name and FORMATS[name].xml_marker:
        return _detect_xml_format(path)
    if name == "text" and labelled and path.with_suffix(".ann").is_file():
        return "brat"
    if name in _LOOSE_FORMATS and path.is_file():
        lines = _read_first_lines(path, encoding)
        if by_content := _detect_format_by_first_lines(lines):
            return by_content
        if lines and lines[0].startswith("#FORMAT=WebAnno"):
            return "webanno"
        if labelled and path.suffix.lower() not in _WAYS_IN and conll.looks_like_conll(lines):
            return "conll"
    return name


def detect_stream_format(stream: Iterable[str]) -> tuple[str, Iterable[str]]:
    """Detect whether a stream holds JSON Lines, a citation export or plain text.

    Return the format's name and all the lines. Only citations need more than one line to detect, so
    other input is processed as soon as it arrives.
    """
    remaining = iter(stream)
    start = []
    for line in remaining:
        start.append(line)
        if line.strip():
            break
    name = "jsonl" if "".join("".join(start).split()).startswith('{"') else None
    if start and any(export.opening.match(start[-1]) for export in CITATION_EXPORTS):
        start += islice(remaining, _LINES_OF_A_CITATION)
        name = _detect_format_by_first_lines(start)
    return name or "text", chain(start, remaining)


def make_unsupported_format_error(path: Path, name: str | None) -> UsageError:
    """Return an error that names an unsupported file format and says how to convert the file."""
    otherwise = path.suffix, "save it as .txt, .pdf, .docx, .xlsx or .csv"
    title, way_in = _WAYS_IN.get(name or path.suffix.lower(), otherwise)
    return UsageError(f"{path}: cannot read {title} files; {way_in}")


def _detect_xml_format(path: Path) -> str:
    with open_binary_file(path) as file:
        start = file.read(4096).replace(b"\0", b"")
    for name, format in FORMATS.items():
        if format.xml_marker and format.xml_marker in start:
            return name
    return "pubmed"


def _detect_format_by_first_lines(lines: Sequence[str]) -> str | None:
    for name, format in FORMATS.items():
        if lines and format.matches_start and format.matches_start(lines):
            return name
    return None


def _read_first_lines(path: Path, encoding: str | None) -> list[str]:
    try:
        lines = filter(str.strip, read_lines_with_any_newline(path, TextDecoder(encoding)))
        return list(islice(lines, _LINES_TO_SNIFF))
    except UsageError:  # It is no text, which its reader will say.
        return []
