"""Read BioC, as XML or JSON. A relation joins either annotations or concept ids."""

from collections import ChainMap, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from spanwise.core.document import SECTION_STARTS
from spanwise.io.input_file import InputFile
from spanwise.io.located import Located
from spanwise.io.standoff.annotations import (
    AnnotatedText,
    Annotation,
    ConceptRelation,
    RelationFrame,
    clean_concept_ids,
    split_concept_ids,
    to_string_attributes,
)
from spanwise.io.standoff.offsets import check_offsets
from spanwise.io.syntax.rows import expecting_data_layout
from spanwise.io.syntax.xml import Element, iter_xml_elements
from spanwise.io.text import TextDecoder

ID_KEYS = ("identifier", "MESH", "Identifier", "cui")
TRIGGER = "trigger"

_HOLDERS = ("documents", "PubTator3")
_LINK_KEYS = (
    ("type", "entity1", "entity2"),
    ("relation", "Chemical", "Disease"),
    ("type", "role1", "role2"),
)
_NOT_ATTRIBUTES = ("type", "relation", "CompositeRole", *ID_KEYS)
_RESTATING_ID = ("valid", "normalized", "normalized_id", "database", "biotype", "accession")
"""The infons that PubTator3 gives each annotation, which only repeat its id and its type."""
_CHILDREN = ("passage", "sentence", "annotation", "location", "relation", "node")
_CITATION_INFONS = {
    "article-id_pmid": "pmid",
    "article-id_pmc": "pmcid",
    "article-id_doi": "doi",
    "journal": "journal",
    "year": "year",
}
"""The infons that PubTator and PubMed Central give a first passage, with their keys in `meta`."""
_MAX_GAP = 10_000
"""The widest gap between passages that is filled with spaces, so that the offsets hold."""

_Part = dict[str, Any]
"""A document, a passage or a sentence, as BioC JSON has it."""


def is_bioc(value: Any) -> bool:
    """Tell whether a JSON value is a BioC collection, a BioC document, or PubTator3's export."""
    match value:
        case {"text": _}:
            return False
        case {"passages": [{"offset": _}, *_]} | {"PubTator3": list()}:
            return True
        case {"documents": [{"passages": list()}, *_]} | {"documents": [], "source": _}:
            return True
    return False


def read_bioc_json(values: Iterable[Located[Any]]) -> list[AnnotatedText]:
    articles = []
    for located in values:
        with expecting_data_layout(located.location, "a BioC collection or document"):
            held = next((located.value[key] for key in _HOLDERS if key in located.value), None)
            listed = enumerate(held or (), start=1)
        name = located.location.removesuffix(", object 1")
        for number, document in listed:
            articles.append(_read_bioc_document(document, f"{name}, document {number}"))
        if held is None:
            articles.append(_read_bioc_document(located.value, located.location))
    return articles


def read_bioc_xml(path: Path, decoder: TextDecoder | None = None) -> list[AnnotatedText]:
    documents = map(_bioc_element_to_json, iter_xml_elements(path, ["document"], decoder))
    numbered = enumerate(documents, start=1)
    return [
        _read_bioc_document(document, f"{path}, document {number}") for number, document in numbered
    ]


def read_bioc_xml_input(file: InputFile) -> list[AnnotatedText]:
    return read_bioc_xml(file.path, file.decoder)


def _bioc_element_to_json(element: Element) -> dict[str, Any]:
    """Convert an XML element to the form that it has in BioC JSON."""
    return {
        **element.attrib,
        **{str(child.tag): child.text or "" for child in element if not len(child)},
        **{
            f"{tag}s": [_bioc_element_to_json(child) for child in element.findall(tag)]
            for tag in _CHILDREN
        },
        "infons": {infon.get("key"): infon.text or "" for infon in element.findall("infon")},
    }


def _read_bioc_document(document: _Part, location: str) -> AnnotatedText:
    with expecting_data_layout(location, "a BioC document, with an id and passages"):
        article = AnnotatedText(
            str(document["id"]), "", meta=_read_bioc_metadata(document), location=location
        )
        placed = [*_join_bioc_passages(article, document), (document, 0)]
        relations = [(part, item) for part, _ in placed for item in part.get("relations") or ()]
        listed = [(part, at, item) for part, at in placed for item in part.get("annotations") or ()]

        def locate(kind: str, item: _Part) -> str:
            name = item.get("id", "") if isinstance(item, dict) else ""
            return f"{location}, {kind} {name}".rstrip()

        framed = []
        for part, item in relations:  # Links come first, as they show how ids split.
            with article.skipping_malformed(where := locate("relation", item), "infons"):
                if link := _read_concept_relation(item["infons"], where):
                    article.links.append(link)
                else:
                    framed.append((part, item, where))
        marked = {}
        by_part = defaultdict[int, dict[Any, Annotation]](dict)  # Ids may restart in each part.
        for part, start, item in listed:
            where = locate("annotation", item)
            with article.skipping_malformed(where, "a type and a location"):
                marked[item.get("id")] = _read_bioc_annotation(article, part, start, item, where)
                article.annotations.append(marked[item.get("id")])
                by_part[id(part)][item.get("id")] = article.annotations[-1]
    for part, item, where in framed:
        with article.skipping_malformed(where, "a type, and nodes that each name an annotation"):
            article.frames.append(
                _read_bioc_relation_or_event(item, ChainMap(by_part[id(part)], marked), where)
            )
    return article


def _read_bioc_metadata(document: _Part) -> dict[str, Any]:
    front = next((passage.get("infons") or {} for passage in document["passages"]), {})
    known = {key: front.get(infon) for infon, key in _CITATION_INFONS.items()}
    known |= {key: document[key] for key in ("pmid", "pmcid", "journal") if document.get(key)}
    if not known["pmid"] and front.get("type") == "title" and str(document["id"]).isdigit():
        known["pmid"] = document["id"]  # This is how PubTator gives an abstract.
    citation = {key: str(value) for key, value in known.items() if value}
    return citation | (document.get("infons") or {})


def _join_bioc_passages(article: AnnotatedText, document: _Part) -> Iterator[tuple[_Part, int]]:
    """Join a BioC document's passages and sentences into one text, and yield each one's start.

    A part starts at its stated offset, unless it would overlap the one before or lie far beyond it.
    """
    sections: list[list[Any]] = []
    for passage in document["passages"]:
        section = str((passage.get("infons") or {}).get("section_type") or "")
        for part in (passage, *(passage.get("sentences") or ())):
            start = int(part.get("offset") or 0)
            if part.get("text") and (part is passage or not passage.get("text")):
                if not 0 <= start - len(article.text) <= _MAX_GAP:
                    start = len(article.text) + bool(article.text)
                article.text = article.text.ljust(start) + part["text"]
                if section != (sections[-1][1] if sections else ""):
                    sections.append([start, section])
            yield part, start
    article.meta |= {SECTION_STARTS: sections} if sections else {}


def _read_concept_relation(infons: dict[str, Any], location: str) -> ConceptRelation | None:
    """Read a BioC relation between concept ids. Return None for one between annotations."""
    if (keys := next((keys for keys in _LINK_KEYS if infons.keys() >= set(keys)), None)) is None:
        return None
    label, *ends = (infons[key] for key in keys)
    types: tuple[Any, Any] = ("", "")
    if "role1" in keys:  # PubTator3 gives each as an object in JSON, and as "type|id" in XML.
        roles = [
            (end.get("type"), end["identifier"]) if isinstance(end, dict) else end.split("|", 1)
            for end in ends
        ]
        types, ends = (roles[0][0], roles[1][0]), [concept for _, concept in roles]
    first, second = (str(end).strip() for end in ends)
    attributes = to_string_attributes(infons, besides=_NOT_ATTRIBUTES + keys)
    return ConceptRelation(label.strip(), first, second, attributes, location, types)


def _read_bioc_relation_or_event(
    relation: _Part, marked: Mapping[Any, Annotation], location: str
) -> RelationFrame:
    slots = [(node.get("role") or "", marked[node["refid"]]) for node in relation.get("nodes", ())]
    trigger = slots.pop(0)[1] if slots and slots[0][0].casefold() == TRIGGER else None
    infons = relation["infons"]
    label = (infons.get("type") or infons["relation"]).strip()
    return RelationFrame(
        label, slots, trigger, to_string_attributes(infons, besides=_NOT_ATTRIBUTES), location
    )


def _read_bioc_annotation(
    article: AnnotatedText, part: _Part, start: int, annotation: _Part, location: str
) -> Annotation:
    """Read a BioC annotation, whose offsets may count from its document or from its passage."""
    infons, said = annotation["infons"], annotation.get("text") or ""
    kind = infons["type"].strip()
    identifier = next((str(infons[key]) for key in ID_KEYS if infons.get(key)), "")
    ids = clean_concept_ids(split_concept_ids(identifier, article.links))
    pieces = [(int(piece["offset"]), int(piece["length"])) for piece in annotation["locations"]]
    spans = [(at, at + length) for at, length in pieces]
    offset = int(part.get("offset") or 0)
    moved = ((left + start - offset, right + start - offset) for left, right in spans)
    checked = check_offsets(article.text, said, *moved, ids=ids)
    for origin in (offset, 0):
        if checked.fault and start and part.get("text"):
            moved = ((left - origin, right - origin) for left, right in spans)
            if not (within := check_offsets(part["text"], said, *moved, ids=ids)).fault:
                checked = within._replace(mention=within.mention.shifted(start))
    attributes = to_string_attributes(
        infons, _NOT_ATTRIBUTES + (_RESTATING_ID if "valid" in infons else ())
    )
    return Annotation(kind, article.accept(checked, location), attributes, location)
