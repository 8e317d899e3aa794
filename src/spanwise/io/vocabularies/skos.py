"""Read the concepts of a SKOS thesaurus, as Turtle, N-Triples or RDF/XML."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING
from xml.sax import SAXParseException

from spanwise.core.errors import UsageError
from spanwise.io.text import read_file_bytes, read_text
from spanwise.io.vocabularies.entry import VocabularyEntry

if TYPE_CHECKING:
    from rdflib import Graph
    from rdflib.term import Node


def _read_skos_thesaurus(path: Path, language: str, syntax: str) -> Iterator[VocabularyEntry]:
    from rdflib import DCTERMS, OWL, RDF, SKOS, Literal  # It is slow to import.

    graph = _parse_rdf_graph(path, syntax)
    schemes = {*graph.subjects(RDF.type, SKOS.ConceptScheme)}
    groups = schemes | {*graph.subjects(RDF.type, SKOS.Collection)}

    def list_labels(concept: "Node", predicate: "Node") -> list[str]:
        """List a SKOS concept's labels: the preferred language, untagged ones, the rest."""
        labels = [node for node in graph.objects(concept, predicate) if isinstance(node, Literal)]
        ranked = (
            (str(label.language).partition("-")[0] != language, label.language or "", str(label))
            for label in labels
        )
        return [label for *_, label in sorted(ranked)]

    for concept in sorted({*graph.subjects(SKOS.prefLabel)} - groups, key=str):
        if preferred := list_labels(concept, SKOS.prefLabel):
            replacements = list(graph.objects(concept, DCTERMS.isReplacedBy))
            yield VocabularyEntry(
                str(concept),
                preferred[0],
                preferred[1:] + list_labels(concept, SKOS.altLabel),
                list_labels(concept, SKOS.hiddenLabel),
                is_obsolete=str(graph.value(concept, OWL.deprecated)) == "true",
                replaced_by=str(replacements[0]) if len(replacements) == 1 else None,
            )


read_turtle = partial(_read_skos_thesaurus, syntax="turtle")
read_rdf_xml = partial(_read_skos_thesaurus, syntax="xml")


def _parse_rdf_graph(path: Path, syntax: str) -> "Graph":
    from rdflib import Graph
    from rdflib.plugins.parsers.notation3 import BadSyntax

    content = read_file_bytes(path) if syntax == "xml" else read_text(path)
    try:
        return Graph().parse(data=content, format=syntax, publicID=f"file:///{path.name}")
    except BadSyntax as error:
        location = f"{path}:{error.lines + 1}"
    except SAXParseException as error:
        location = f"{path}:{error.getLineNumber()}"
    except Exception:  # For a file that is cut short, rdflib raises whatever it trips over.
        location = str(path)
    name = "RDF/XML" if syntax == "xml" else "Turtle"
    raise UsageError(f"{location}: not valid {name}; check that the file is whole")
