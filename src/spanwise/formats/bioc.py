"""BioC, as XML or JSON, with relations between concept ids as PubTator's tools write them."""

import json
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element

from spanwise.formats.annotations import Annotation, Article, Link, anchored, concept_ids
from spanwise.formats.rows import expecting
from spanwise.formats.text import opened, read_text
from spanwise.formats.xml import parse_xml

_ID_KEYS = ("identifier", "MESH")
_LINK_KEYS = (("type", "entity1", "entity2"), ("relation", "Chemical", "Disease"))
_CHILDREN = ("document", "passage", "annotation", "location", "relation")
_LONGEST_GAP = 10_000
"""Between passages. A larger offset is a fault, not white space to fill in."""


def read_bioc(path: Path, joiner: str) -> list[Article]:
    with expecting(path, "a BioC collection"):
        if path.suffix.lower() == ".json":
            documents = json.loads(read_text(path))["documents"]
        else:
            with opened(path) as file:
                documents = _as_json(parse_xml(file.read(), path))["documents"]
    articles = []
    for number, document in enumerate(documents, start=1):
        with expecting(f"{path}, document {number}", "BioC passages, annotations and relations"):
            articles.append(_article(document, joiner))
    return articles


def _as_json(element: Element) -> dict[str, Any]:
    """An element as BioC's JSON form would have it."""
    return {
        **element.attrib,
        **{child.tag: child.text or "" for child in element if not len(child)},
        **{f"{tag}s": [_as_json(child) for child in element.findall(tag)] for tag in _CHILDREN},
        "infons": {infon.get("key"): infon.text or "" for infon in element.findall("infon")},
    }


def _article(document: dict[str, Any], joiner: str) -> Article:
    article = Article(str(document["id"]), "")
    for passage in document["passages"]:
        offset = int(passage["offset"])
        if not 0 <= offset - len(article.text) <= _LONGEST_GAP:
            raise ValueError(offset)
        if passage["text"]:
            article.text = article.text.ljust(offset) + passage["text"]
    for passage in document["passages"]:
        for annotation in passage["annotations"]:
            article.annotations.append(_annotation(article.text, annotation, joiner))
    for relation in document.get("relations", ()):
        infons = relation["infons"]
        fitting = [keys for keys in _LINK_KEYS if infons.keys() >= set(keys)]
        article.links.append(Link(*(infons[key].strip() for key in fitting[0])))
    return article


def _annotation(text: str, annotation: dict[str, Any], joiner: str) -> Annotation:
    infons = annotation["infons"]
    places = [(int(each["offset"]), int(each["length"])) for each in annotation["locations"]]
    spans = [(start, start + length) for start, length in places]
    ids = concept_ids(next((infons[key] for key in _ID_KEYS if key in infons), ""), joiner)
    return Annotation(infons["type"], anchored(text, annotation["text"], *spans, ids=ids))
