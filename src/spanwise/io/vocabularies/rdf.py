"""Read an OWL ontology or a SKOS thesaurus, as RDF/XML, Turtle or N-Triples."""

import logging
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Self
from xml.sax import SAXParseException

from rdflib import DCTERMS, OWL, RDF, RDFS, SKOS, BNode, Graph, Literal, Namespace, URIRef
from rdflib.parser import InputSource
from rdflib.plugins.parsers.notation3 import BadSyntax
from rdflib.term import Node

from spanwise.core.concepts import OBO_ADDRESS
from spanwise.core.errors import UsageError
from spanwise.io.text import open_binary_file, read_text
from spanwise.io.vocabularies.entry import Scope, VocabularyEntry, scope_ontology_synonym

log = logging.getLogger(__name__)

_OBO = Namespace("http://purl.obolibrary.org/obo/")
_IN_OWL = Namespace("http://www.geneontology.org/formats/oboInOwl#")
_XL = Namespace("http://www.w3.org/2008/05/skos-xl#")

_PREFERRED_LABELS = (SKOS.prefLabel, _XL.prefLabel)
_ALTERNATIVE_TERMS = (
    _OBO.IAO_0000118,
    URIRef("http://www.ebi.ac.uk/efo/alternative_term"),
    URIRef("http://ncicb.nci.nih.gov/xml/owl/EVS/Thesaurus.owl#P90"),
)
_SCOPE_OF_PREDICATE = {
    **dict.fromkeys([*_PREFERRED_LABELS, RDFS.label, SKOS.altLabel, _XL.altLabel], "EXACT"),
    **dict.fromkeys(_ALTERNATIVE_TERMS, "EXACT"),
    **dict.fromkeys([SKOS.hiddenLabel, _XL.hiddenLabel], "NARROW"),
    **{_IN_OWL[f"has{scope}Synonym"]: scope for scope in ("Exact", "Narrow", "Broad", "Related")},
    _IN_OWL.hasSynonym: "RELATED",
}
_REPLACED_BY = (DCTERMS.isReplacedBy, _OBO.IAO_0100001)
_WANTED = {
    *_SCOPE_OF_PREDICATE,
    *_REPLACED_BY,
    *(RDF.type, OWL.deprecated, OWL.imports, OWL.annotatedSource, OWL.annotatedTarget),
    *(_XL.literalForm, _IN_OWL.hasAlternativeId, _IN_OWL.hasOBONamespace, _IN_OWL.hasSynonymType),
}
_CONCEPT_TYPES = {OWL.Class, RDFS.Class, OWL.NamedIndividual, SKOS.Concept}
_OTHER_TYPES = {
    *(SKOS.ConceptScheme, SKOS.Collection, OWL.Ontology),
    *(OWL.ObjectProperty, OWL.DatatypeProperty, OWL.AnnotationProperty),
}


class _Statements(Graph):
    """A graph that keeps only what is said of names and ids, so that a large file fits memory."""

    def __init__(self) -> None:
        super().__init__()
        self.by_predicate: dict[Node, dict[Node, list[Node]]] = defaultdict(dict)

    def add(self, triple: tuple[Node, Node, Node]) -> Self:
        subject, predicate, value = triple
        if predicate in _WANTED and not (predicate == RDF.type and isinstance(subject, BNode)):
            self.by_predicate[predicate].setdefault(subject, []).append(value)
        return self

    def find(self, subject: Node, *predicates: Node) -> list[Node]:
        return [value for each in predicates for value in self.by_predicate[each].get(subject, ())]

    def find_labels(self, subject: Node, *predicates: Node) -> list[Literal]:
        """Return a subject's labels, which SKOS-XL keeps in nodes of their own."""
        values = self.find(subject, *predicates)
        values += [form for value in values for form in self.find(value, _XL.literalForm)]
        return [value for value in values if isinstance(value, Literal)]

    def is_concept(self, subject: Node) -> bool:
        types = {*self.find(subject, RDF.type)}
        is_named = self.find(subject, *_PREFERRED_LABELS)
        return bool(types & _CONCEPT_TYPES or (is_named and not types & _OTHER_TYPES))


def read_rdf_vocabulary(path: Path, language: str, syntax: str) -> Iterator[VocabularyEntry]:
    graph = _parse_rdf(path, syntax)
    for imported in graph.by_predicate[OWL.imports].values():
        message = "%s imports %s, which is not read; to link to it, add its file to the vocabulary"
        log.warning(message, path, ", ".join(map(str, imported)))
    synonym_kinds = {
        (source, str(target)): " ".join(map(str, kinds))
        for axiom, kinds in graph.by_predicate[_IN_OWL.hasSynonymType].items()
        for source in graph.find(axiom, OWL.annotatedSource)
        for target in graph.find(axiom, OWL.annotatedTarget)
    }

    def rank(label: Literal) -> tuple[bool, str, str]:
        return str(label.language).partition("-")[0] != language, label.language or "", str(label)

    def list_synonyms(concept: Node) -> Iterator[tuple[str, Scope]]:
        for predicate, scope in _SCOPE_OF_PREDICATE.items():
            for text in map(str, graph.find_labels(concept, predicate)):
                kind = synonym_kinds.get((concept, text), "")
                yield from scope_ontology_synonym(text, scope, kind)

    subjects = {*graph.by_predicate[RDF.type]}
    subjects.update(*(graph.by_predicate[predicate] for predicate in _PREFERRED_LABELS))
    for concept in sorted(filter(graph.is_concept, subjects), key=str):
        names = graph.find_labels(concept, *_PREFERRED_LABELS)
        if names := names or graph.find_labels(concept, RDFS.label):
            yield VocabularyEntry(
                _to_id(concept),
                str(min(names, key=rank)),
                list(list_synonyms(concept)),
                other_ids=list(map(str, graph.find(concept, _IN_OWL.hasAlternativeId))),
                types=list(map(str, graph.find(concept, _IN_OWL.hasOBONamespace))),
                is_obsolete="true" in map(str, graph.find(concept, OWL.deprecated)),
                replacements=list(map(_to_id, graph.find(concept, *_REPLACED_BY))),
            )


def _to_id(node: Node) -> str:
    """Return a node's address, or for the OBO Foundry's the usual short id, such as DOID:9351."""
    return ":".join(match.groups()) if (match := OBO_ADDRESS.fullmatch(str(node))) else str(node)


def _parse_rdf(path: Path, syntax: str) -> _Statements:
    graph, base = _Statements(), f"file:///{path.name}"
    try:
        if syntax == "xml":
            with open_binary_file(path) as file:
                source = InputSource(base)
                source.setByteStream(file)
                graph.parse(source, format=syntax, publicID=base)
        else:
            graph.parse(data=read_text(path), format=syntax, publicID=base)
    except UsageError:
        raise
    except BadSyntax as error:
        location = f"{path}:{error.lines + 1}"
    except SAXParseException as error:
        location = f"{path}:{error.getLineNumber()}"
    except Exception:  # For a file that is cut short, rdflib raises whatever it trips over.
        location = str(path)
    else:
        return graph
    name = "RDF/XML" if syntax == "xml" else "Turtle"
    raise UsageError(f"{location}: not valid {name}; check that the file is whole")
