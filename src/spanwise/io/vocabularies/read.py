"""Tell a vocabulary's format by how the file starts, since many are published without an ending."""

import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from spanwise.core.errors import UsageError
from spanwise.io.detect import format_by_ending
from spanwise.io.text import read_rows
from spanwise.io.vocabularies import mesh, obo, tables
from spanwise.io.vocabularies.entry import Entry

_STARTS = {
    "mesh": re.compile(r"\A\s*<.*<(?:Descriptor|Supplemental)Record", re.S),
    "xml": re.compile(r"\A\s*<(?:[?!]|\w+:RDF)"),
    "obographs": re.compile(r"\A\s*\{"),
    "obo": re.compile(r"^(?:format-version:|\[Term\]\s*$)", re.M),
    "turtle": re.compile(r"^\s*(?:@prefix |@base |PREFIX \w*:|<\w+:\S*> )", re.M),
}
_LINES_TO_SNIFF = 100


def read_vocabulary(path: Path, language: str) -> Iterator[Entry]:
    """Yield a file's entries. If it has names in several languages, `language` is preferred."""
    is_empty = True
    for entry in _read_entries(path, language):
        is_empty = False
        yield entry
    if is_empty:
        raise UsageError(
            f"{path} holds no concepts; give a table with the columns id and name, OBO, "
            "OBO Graphs JSON, SKOS, MeSH XML, or a file of CTD, HGNC or NCBI Gene"
        )


def _read_entries(path: Path, language: str) -> Iterator[Entry]:
    match kind := _detect_format(path):
        case "mesh":
            return mesh.read_mesh(path)
        case "obo":
            return obo.read_obo(path)
        case "obographs":
            return obo.read_obographs(path)
        case "turtle" | "xml":
            from spanwise.io.vocabularies.skos import read_skos  # rdflib is slow to import.

            return read_skos(path, kind, language)
    return tables.read_table(path, kind)


def _detect_format(path: Path) -> str:
    if (kind := format_by_ending(path)) in ("xlsx", "parquet"):
        return kind
    lines = islice(read_rows(path), _LINES_TO_SNIFF)
    start = "\n".join(line[:10_000] for line in lines)
    return next((kind for kind, form in _STARTS.items() if form.search(start)), "delimited")
