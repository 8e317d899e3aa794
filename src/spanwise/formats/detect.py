"""Detect a file's format by its ending or, where formats share one, by how the file starts."""

import re
from itertools import islice
from pathlib import Path

from spanwise.formats.standoff.pubtator import PASSAGE
from spanwise.formats.text import open_binary, read_lines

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
}

_TAGGED = re.compile(r"\S+(?:[ \t]\S+)*[ \t](?:O|[BIESLU](?:-\S.*)?)\s*|-DOCSTART-.*\s*")
_LINES_TO_SNIFF = 20


def format_by_ending(path: Path) -> str | None:
    """Return the format that the longest matching ending names, or None if there is none."""
    name = path.name.lower().removesuffix(".gz")
    endings = (
        (ending, kind) for kind, its in ENDINGS.items() for ending in its if name.endswith(ending)
    )
    return max(endings, key=lambda entry: len(entry[0]), default=("", None))[1]


def detect_format(path: Path, *, labelled: bool) -> str | None:
    """Return a file's format. A text file counts as CoNLL or brat only if it is `labelled`."""
    kind = format_by_ending(path)
    if kind == "bioc":
        with open_binary(path) as file:
            return "bioc" if b"<collection" in file.read(4096).replace(b"\0", b"") else "pubmed"
    if kind == "text" and labelled and path.with_suffix(".ann").is_file():
        return "brat"
    if kind in (None, "text", "tsv") and path.is_file() and (labelled or kind == "text"):
        lines = list(islice(filter(str.strip, read_lines(path, quietly=True)), _LINES_TO_SNIFF))
        if lines and (first := PASSAGE.match(lines[0])) and first[2] == "t":
            return "pubtator"
        if labelled and lines and all(map(_TAGGED.fullmatch, lines)):
            return "conll"
    return kind
