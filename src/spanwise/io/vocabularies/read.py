"""The table of vocabulary formats. Many files have no ending, so their start tells the format."""

import re
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path

from spanwise.core.errors import UsageError
from spanwise.io.detect import find_format_by_extension
from spanwise.io.formats import TABLE_FORMATS
from spanwise.io.text import read_lines_with_any_newline
from spanwise.io.vocabularies import mesh, obo, skos, tables
from spanwise.io.vocabularies.entry import VocabularyEntry

_READERS: dict[str, Callable[[Path, str], Iterator[VocabularyEntry]]] = {
    r"(?s)\A\s*<.*<(?:Descriptor|Supplemental)Record": mesh.read_mesh_vocabulary,
    r"\A\s*<(?:[?!]|\w+:RDF)": skos.read_rdf_xml,
    r"\A\s*\{": obo.read_obo_graphs_json,
    r"(?m)^(?:format-version:|\[Term\]\s*$)": obo.read_obo_ontology,
    r"(?m)^\s*(?:@prefix |@base |PREFIX \w*:|<\w+:\S*> )": skos.read_turtle,
}
"""The reader of each format, under a pattern for a file's first lines. The first match wins.

A reader takes the path and the preferred language. A file that matches no pattern is a table.
"""
_LINES_TO_SNIFF = 100


def read_vocabulary(path: Path, language: str) -> Iterator[VocabularyEntry]:
    """Yield the concepts of a vocabulary file in any format, preferring names in `language`."""
    entries = _read_vocabulary_by_format(path, language)
    if (first := next(entries, None)) is None:
        raise UsageError(
            f"{path} holds no concepts; give a table with the columns id and name, OBO, "
            "OBO Graphs JSON, SKOS, MeSH XML, or a file of CTD, HGNC or NCBI Gene"
        )
    yield first
    yield from entries


def _read_vocabulary_by_format(path: Path, language: str) -> Iterator[VocabularyEntry]:
    name = find_format_by_extension(path)
    if name in TABLE_FORMATS and name not in ("csv", "tsv"):
        return tables.read_vocabulary_table(path, name)
    start = "\n".join(
        line[:10_000] for line in islice(read_lines_with_any_newline(path), _LINES_TO_SNIFF)
    )
    for pattern, read in _READERS.items():
        if re.search(pattern, start):
            return read(path, language)
    return tables.read_delimited_vocabulary(path)
