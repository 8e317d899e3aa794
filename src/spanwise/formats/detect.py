"""Which format a file has: by its ending, and where several share one, by how it starts."""

import re
from itertools import islice
from pathlib import Path

from spanwise.formats.standoff.pubtator import PASSAGE
from spanwise.formats.text import opened, read_lines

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
_GLANCE = 20


def by_ending(path: Path) -> str | None:
    name = path.name.lower().removesuffix(".gz")
    endings = (
        (ending, kind) for kind, its in ENDINGS.items() for ending in its if name.endswith(ending)
    )
    return max(endings, key=lambda entry: len(entry[0]), default=("", None))[1]


def kind_of(path: Path, *, labelled: bool) -> str | None:
    """Only a file that is to be `labelled` may turn out to be CoNLL, or the text of a brat pair."""
    kind = by_ending(path)
    if kind == "bioc":
        with opened(path) as file:
            return "bioc" if b"<collection" in file.read(4096).replace(b"\0", b"") else "pubmed"
    if kind == "text" and labelled and path.with_suffix(".ann").is_file():
        return "brat"
    if kind in (None, "text", "tsv") and path.is_file() and (labelled or kind == "text"):
        lines = list(islice(filter(str.strip, read_lines(path, quietly=True)), _GLANCE))
        if lines and (first := PASSAGE.match(lines[0])) and first[2] == "t":
            return "pubtator"
        if labelled and lines and all(map(_TAGGED.fullmatch, lines)):
            return "conll"
    return kind
