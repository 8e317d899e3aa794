"""Read the concepts of a SKOS thesaurus, as Turtle, N-Triples or RDF/XML."""

from collections.abc import Iterator
from pathlib import Path
from xml.sax import SAXParseException

from rdflib import DCTERMS, OWL, RDF, SKOS, Graph, Literal, URIRef
from rdflib.plugins.parsers.notation3 import BadSyntax
from rdflib.term import Node

from spanwise.core.errors import UsageError
from spanwise.io.text import read_bytes, read_text
from spanwise.io.vocabularies.entry import Entry


def read_skos(path: Path, syntax: str, language: str) -> Iterator[Entry]:
    graph = _parse(path, syntax)
    schemes = {*graph.subjects(RDF.type, SKOS.ConceptScheme)}
    groups = schemes | {*graph.subjects(RDF.type, SKOS.Collection)}

    def labels(concept: Node, predicate: URIRef) -> list[str]:
        """List the labels in the wanted language first, then those without one, then the rest."""
        stated = [each for each in graph.objects(concept, predicate) if isinstance(each, Literal)]
        ranked = (
            (str(each.language).partition("-")[0] != language, each.language or "", str(each))
            for each in stated
        )
        return [label for *_, label in sorted(ranked)]

    for concept in sorted({*graph.subjects(SKOS.prefLabel)} - groups, key=str):
        if preferred := labels(concept, SKOS.prefLabel):
            replacements = list(graph.objects(concept, DCTERMS.isReplacedBy))
            yield Entry(
                str(concept),
                preferred[0],
                preferred[1:] + labels(concept, SKOS.altLabel),
                labels(concept, SKOS.hiddenLabel),
                is_obsolete=str(graph.value(concept, OWL.deprecated)) == "true",
                replaced_by=str(replacements[0]) if len(replacements) == 1 else None,
            )


def _parse(path: Path, syntax: str) -> Graph:
    content = read_bytes(path) if syntax == "xml" else read_text(path)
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
