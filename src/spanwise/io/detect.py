"""Detect a file's format by its ending or, where formats share one, by how the file starts."""

import re
from itertools import islice
from pathlib import Path

from spanwise.core.errors import UsageError
from spanwise.io.labelling.conll import split_columns
from spanwise.io.labelling.tags import TAG
from spanwise.io.literature.tagged import export_of
from spanwise.io.text import open_binary, read_rows

ENDINGS = {
    "bioc-json": (".bioc.json",),
    "label-studio": (".ls.json", ".labelstudio.json", ".label-studio.json"),
    "jsonl": (".jsonl", ".ndjson"),
    "json": (".json",),
    "csv": (".csv",),
    "tsv": (".tsv", ".tab"),
    "xlsx": (".xlsx", ".xlsm"),
    "parquet": (".parquet",),
    "brat": (".brat", ".ann"),
    "bioc": (".xml", ".bioc"),
    "pubtator": (".pubtator", ".pubtator.txt"),
    "conll": (".conll", ".iob", ".iob1", ".iob2", ".bio", ".bioes"),
    "graphml": (".graphml",),
    "text": (".txt", ".text", ".md", ".markdown"),
    "pdf": (".pdf",),
    "docx": (".docx",),
    "html": (".html", ".htm", ".xhtml"),
    "pubmed": (".nxml",),
    "medline": (".nbib", ".medline"),
    "ris": (".ris",),
    "wos": (".ciw",),
}

_FIRST_LINES = {
    "pubtator": re.compile(r"[^|\t]+\|t\|"),
    "webanno": re.compile(r"#FORMAT=WebAnno"),
}
_VIA_CONLL = "export the project from INCEpTION or WebAnno as CoNLL 2002 or BioC"
_WAYS_IN = {
    "webanno": ("WebAnno TSV", _VIA_CONLL),
    ".xmi": ("UIMA XMI", _VIA_CONLL),
    ".conllu": ("CoNLL-U", "save its words and their entity tags as two columns in a .conll file"),
    ".spacy": ("spaCy's DocBin", "write each Doc's to_json() on a line of a .jsonl file"),
    ".arrow": ("Arrow", "save the data set with to_parquet"),
    ".bib": ("BibTeX", "export the citations as RIS"),
    ".enw": ("EndNote", "export the citations as RIS"),
}
"""We do not read these formats. Each has its name, and a way to get its content in."""
_LINES_TO_SNIFF = 20


def format_by_ending(path: Path) -> str | None:
    """Return the format that the longest matching ending names, or None if there is none."""
    name = path.name.lower().removesuffix(".gz")
    endings = (
        (ending, kind) for kind, its in ENDINGS.items() for ending in its if name.endswith(ending)
    )
    return max(endings, key=lambda entry: len(entry[0]), default=("", None))[1]


def detect_format(path: Path, encoding: str | None, *, labelled: bool) -> str | None:
    """Return a file's format. A text file counts as CoNLL or brat only if it is `labelled`."""
    kind = format_by_ending(path)
    if kind == "bioc":
        with open_binary(path) as file:
            return "bioc" if b"<collection" in file.read(4096).replace(b"\0", b"") else "pubmed"
    if kind == "text" and labelled and path.with_suffix(".ann").is_file():
        return "brat"
    if kind in (None, "text", "tsv", "ris", "medline") and path.is_file():
        lines = _first_lines(path, encoding)
        if by_content := export_of(lines) or _format_by_first_line(lines):
            return by_content
        if labelled and path.suffix.lower() not in _WAYS_IN and _is_conll(lines):
            return "conll"
    return kind


def _format_by_first_line(lines: list[str]) -> str | None:
    return next((k for k, form in _FIRST_LINES.items() if lines and form.match(lines[0])), None)


def refusal(path: Path, kind: str | None) -> UsageError:
    """Return an error that names a format which we do not read, and a way in."""
    otherwise = path.suffix, "save it as .txt, .pdf, .docx, .xlsx or .csv"
    name, way_in = _WAYS_IN.get(kind or path.suffix.lower(), otherwise)
    return UsageError(f"{path}: cannot read {name} files; {way_in}")


def _first_lines(path: Path, encoding: str | None) -> list[str]:
    try:
        lines = filter(str.strip, read_rows(path, encoding))
        return list(islice(lines, _LINES_TO_SNIFF))
    except UsageError:  # It is no text, which its reader will say.
        return []


def _is_conll(lines: list[str]) -> bool:
    """Tell whether every line has a tag in the same column, which prose does only by chance."""
    rows = [split_columns(e) for e in lines if not e.startswith(("#", "-DOCSTART-"))]
    last = [row[-1] if len(row) > 1 else "" for row in rows]
    is_tabbed = any("\t" in line for line in lines)
    for column in [last, *list(zip(*rows, strict=False))[1:]]:
        has_prefix = any("-" in tag for tag in column)
        is_telling = column.count("O") > (0 if has_prefix else 3) or (is_tabbed and has_prefix)
        if is_telling and all(TAG.fullmatch(tag.strip()) for tag in column):
            return True
    return False
