"""The table of vocabulary formats. Many files have no ending, so their start tells the format."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path

from spanwise.core.errors import UsageError
from spanwise.io.detect import find_format_by_extension
from spanwise.io.formats import TABLE_FORMATS
from spanwise.io.text import read_lines_with_any_newline
from spanwise.io.vocabularies import mesh, obo, tables, umls
from spanwise.io.vocabularies.entry import VocabularyEntry


def _read_rdf(path: Path, language: str, syntax: str) -> Iterator[VocabularyEntry]:
    from spanwise.io.vocabularies.rdf import read_rdf_vocabulary  # rdflib is slow to import.

    return read_rdf_vocabulary(path, language, syntax)


def _refuse_other_owl_syntax(path: Path, language: str) -> Iterator[VocabularyEntry]:
    raise UsageError(
        f"{path} is OWL in a syntax other than RDF; save it as RDF/XML or Turtle, in Protégé or "
        "with `robot convert`"
    )


_READERS: dict[str, Callable[[Path, str], Iterator[VocabularyEntry]]] = {
    r"(?s)\A\s*<.*<(?:Descriptor|Supplemental)Record": mesh.read_mesh_vocabulary,
    r"(?m)^(?:Prefix|Ontology)[(:]|<Ontology\s+xmlns": _refuse_other_owl_syntax,
    r"\A\s*<(?:[?!]|\w+:RDF)": partial(_read_rdf, syntax="xml"),
    r'(?s)\A\s*\{.*"graphs"\s*:': obo.read_obo_graphs_json,
    r"\A\s*\[?\s*\{": tables.read_json_vocabulary,
    r"(?m)^(?:format-version:|\[Term\]\s*$)": obo.read_obo_ontology,
    r"(?m)^\s*(?:@prefix |@base |PREFIX \w*:|<\w+:\S*> )": partial(_read_rdf, syntax="turtle"),
    r"\AC\w\d{6}\|[A-Z]{3}\|": umls.read_umls_names,
    r"\AC\w\d{6}\|T\d{3}\|": umls.read_umls_types,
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
            f"{path} holds no concepts; give a table with the columns id and name, OBO, OWL, "
            "SKOS, MeSH XML, UMLS's MRCONSO.RRF, or a file of CTD, HGNC or NCBI Gene"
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
