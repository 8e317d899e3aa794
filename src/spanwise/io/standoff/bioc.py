"""Read BioC, as XML or JSON. A relation joins either annotations or concept ids."""

from collections import ChainMap, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from spanwise.core.document import SECTION_STARTS
from spanwise.io.located import Located
from spanwise.io.standoff.annotations import (
    Annotation,
    Article,
    Frame,
    Link,
    concept_ids,
    split_ids,
)
from spanwise.io.standoff.offsets import check_offsets
from spanwise.io.syntax.rows import expecting
from spanwise.io.syntax.xml import Element, elements_in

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
"""PubTator3 gives these infons to each annotation. They say what its id and its type do."""
_CHILDREN = ("passage", "sentence", "annotation", "location", "relation", "node")
_CITATION_INFONS = {
    "article-id_pmid": "pmid",
    "article-id_pmc": "pmcid",
    "article-id_doi": "doi",
    "journal": "journal",
    "year": "year",
}
"""PubTator and PubMed Central give these infons to a document's first passage."""
_MAX_GAP = 10_000
"""Gaps between passages are filled with spaces up to this size, so that the offsets hold."""

_Part = dict[str, Any]
"""A part is a document, a passage or a sentence, as BioC JSON has it."""


def is_bioc(value: Any) -> bool:
    """Tell whether a JSON value is a collection, a document, or PubTator3's export."""
    match value:
        case {"text": _}:
            return False
        case {"passages": [{"offset": _}, *_]} | {"PubTator3": list()}:
            return True
        case {"documents": [{"passages": list()}, *_]} | {"documents": [], "source": _}:
            return True
    return False


def read_json(values: Iterable[Located[Any]]) -> list[Article]:
    articles = []
    for each in values:
        with expecting(each.location, "a BioC collection or document"):
            held = next((each.value[key] for key in _HOLDERS if key in each.value), None)
            listed = enumerate(held or (), start=1)
        name = each.location.removesuffix(", object 1")
        articles += [_read_article(one, f"{name}, document {n}") for n, one in listed]
        articles += [_read_article(each.value, each.location)] if held is None else []
    return articles


def read_xml(path: Path, encoding: str | None = None) -> list[Article]:
    documents = map(_element_to_json, elements_in(path, ["document"], encoding))
    return [_read_article(each, f"{path}, document {n}") for n, each in enumerate(documents, 1)]


def _element_to_json(element: Element) -> dict[str, Any]:
    """Convert an XML element to the form that it has in BioC JSON."""
    return {
        **element.attrib,
        **{str(child.tag): child.text or "" for child in element if not len(child)},
        **{
            f"{tag}s": [_element_to_json(child) for child in element.findall(tag)]
            for tag in _CHILDREN
        },
        "infons": {infon.get("key"): infon.text or "" for infon in element.findall("infon")},
    }


def _read_article(document: _Part, location: str) -> Article:
    with expecting(location, "a BioC document, with an id and passages"):
        article = Article(str(document["id"]), "", meta=_read_meta(document), location=location)
        placed = [*_place_passages(article, document), (document, 0)]
        relations = [(part, each) for part, _ in placed for each in part.get("relations") or ()]
        stated = [(*at, each) for at in placed for each in at[0].get("annotations") or ()]

        def locate(kind: str, each: _Part) -> str:
            name = each.get("id", "") if isinstance(each, dict) else ""
            return f"{location}, {kind} {name}".rstrip()

        framed = []
        for part, each in relations:  # Links come first, as they show how ids split.
            with article.passing_over_odd(where := locate("relation", each), "infons"):
                if link := _read_link(each["infons"], where):
                    article.links.append(link)
                else:
                    framed.append((part, each, where))
        marked = {}
        by_part = defaultdict[int, dict[Any, Annotation]](dict)  # Ids may restart in each part.
        for part, start, each in stated:
            with article.passing_over_odd(
                where := locate("annotation", each), "a type and a location"
            ):
                marked[each.get("id")] = _read_annotation(article, part, start, each, where)
                article.annotations.append(marked[each.get("id")])
                by_part[id(part)][each.get("id")] = article.annotations[-1]
    for part, each, where in framed:
        with article.passing_over_odd(where, "a type, and nodes that each name an annotation"):
            article.frames.append(_read_frame(each, ChainMap(by_part[id(part)], marked), where))
    return article


def _read_meta(document: _Part) -> dict[str, Any]:
    front = next((each.get("infons") or {} for each in document["passages"]), {})
    known = {ours: front.get(theirs) for theirs, ours in _CITATION_INFONS.items()}
    known |= {key: document[key] for key in ("pmid", "pmcid", "journal") if document.get(key)}
    if not known["pmid"] and front.get("type") == "title" and str(document["id"]).isdigit():
        known["pmid"] = document["id"]  # This is how PubTator gives an abstract.
    return {key: str(value) for key, value in known.items() if value} | (
        document.get("infons") or {}
    )


def _place_passages(article: Article, document: _Part) -> Iterator[tuple[_Part, int]]:
    """Build the text, and yield each passage and sentence with the offset at which it starts.

    That is its stated offset, unless it would overlap the one before or lie far beyond it.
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


def _read_link(infons: dict[str, Any], location: str) -> Link | None:
    """Read a relation that joins concepts. Return None for one that joins annotations."""
    if (keys := next((keys for keys in _LINK_KEYS if infons.keys() >= set(keys)), None)) is None:
        return None
    label, *ends = (infons[key] for key in keys)
    types: tuple[Any, Any] = ("", "")
    if "role1" in keys:  # PubTator3 gives each as an object in JSON, and as "type|id" in XML.
        roles = [
            (e.get("type"), e["identifier"]) if isinstance(e, dict) else e.split("|", 1)
            for e in ends
        ]
        types, ends = (roles[0][0], roles[1][0]), [concept for _, concept in roles]
    first, second = (str(each).strip() for each in ends)
    return Link(label.strip(), first, second, _attributes(infons, keys), location, types)


def _read_frame(relation: _Part, marked: Mapping[Any, Annotation], location: str) -> Frame:
    slots = [(node.get("role") or "", marked[node["refid"]]) for node in relation.get("nodes", ())]
    trigger = slots.pop(0)[1] if slots and slots[0][0].casefold() == TRIGGER else None
    infons = relation["infons"]
    label = (infons.get("type") or infons["relation"]).strip()
    return Frame(label, slots, trigger, _attributes(infons), location)


def _read_annotation(
    article: Article, part: _Part, start: int, stated: _Part, location: str
) -> Annotation:
    """Read an annotation, whose offsets may count from its document's start or its passage's."""
    infons, said = stated["infons"], stated.get("text") or ""
    kind = infons["type"].strip()
    identifier = next((str(infons[key]) for key in ID_KEYS if infons.get(key)), "")
    ids = concept_ids(split_ids(identifier, article.links))
    spans = [(at := int(each["offset"]), at + int(each["length"])) for each in stated["locations"]]
    offset = int(part.get("offset") or 0)
    found = check_offsets(
        article.text, said, *((a + start - offset, b + start - offset) for a, b in spans), ids=ids
    )
    for origin in (offset, 0):
        if found.fault and start and part.get("text"):
            moved = ((a - origin, b - origin) for a, b in spans)
            if not (within := check_offsets(part["text"], said, *moved, ids=ids)).fault:
                found = within._replace(mention=within.mention.shifted(start))
    attributes = _attributes(infons, _RESTATING_ID if "valid" in infons else ())
    return Annotation(kind, article.accept(found, location), attributes, location)


def _attributes(infons: dict[str, Any], used: Iterable[str] = ()) -> dict[str, str]:
    unused = infons.keys() - {*_NOT_ATTRIBUTES, *used}
    return {key: str(value) for key, value in infons.items() if key in unused and value is not None}
