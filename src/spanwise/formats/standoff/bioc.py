"""Read and write BioC, as XML or JSON. A relation joins either annotations or concept ids."""

import json
from collections.abc import Iterable, Iterator
from datetime import date
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, SubElement, indent

from spanwise.core.errors import UsageError
from spanwise.formats.standoff.annotations import (
    Annotation,
    Article,
    Frame,
    Link,
    Losses,
    concept_ids,
    join_ids,
    split_ids,
)
from spanwise.formats.standoff.offsets import check_offsets
from spanwise.formats.syntax.json import read_value
from spanwise.formats.syntax.rows import expecting
from spanwise.formats.syntax.xml import DECLARATION, ILLEGAL, elements_in, serialise

_ID_KEYS = ("identifier", "MESH")
_LINK_KEYS = (("type", "entity1", "entity2"), ("relation", "Chemical", "Disease"))
_NOT_ATTRIBUTES = ("type", "relation", "CompositeRole", *_ID_KEYS)
_CHILDREN = ("passage", "sentence", "annotation", "location", "relation", "node")
_XML_ATTRIBUTES = {
    "annotation": ("id",),
    "relation": ("id",),
    "location": ("offset", "length"),
    "node": ("refid", "role"),
}
_TRIGGER = "trigger"
_MAX_GAP = 10_000
"""Gaps between passages are filled with spaces up to this size. A larger one is an error."""


def read_bioc(path: Path, *, as_json: bool, strict: bool) -> list[Article]:
    """Read a BioC collection. With `strict`, a mention that is not in the text is an error."""
    with expecting(path, "a BioC collection"):
        if as_json:
            value = read_value(path)
            collections = value if isinstance(value, list) else [value]
            documents = [each for collection in collections for each in collection["documents"]]
        else:
            documents = [_element_to_json(each) for each in elements_in(path, ["document"])]
    articles = []
    for number, document in enumerate(documents, start=1):
        with expecting(
            location := f"{path}, document {number}", "BioC passages, annotations and relations"
        ):
            articles.append(_read_article(document, location, strict))
    return articles


def _element_to_json(element: Element) -> dict[str, Any]:
    """Convert an XML element to the form that it has in BioC JSON."""
    return {
        **element.attrib,
        **{child.tag: child.text or "" for child in element if not len(child)},
        **{
            f"{tag}s": [_element_to_json(child) for child in element.findall(tag)]
            for tag in _CHILDREN
        },
        "infons": {infon.get("key"): infon.text or "" for infon in element.findall("infon")},
    }


def _read_article(document: dict[str, Any], location: str, strict: bool) -> Article:
    article = Article(
        str(document["id"]), "", meta=dict(document.get("infons") or {}), location=location
    )
    parts = [part for each in document["passages"] for part in (each, *each.get("sentences", ()))]
    for part in (each for each in parts if each.get("text")):
        offset = int(part["offset"])
        if not 0 <= offset - len(article.text) <= _MAX_GAP:
            raise UsageError(
                f"{location}: a passage's offset, {offset}, does not follow the one before; mend it"
            )
        article.text = article.text.ljust(offset) + part["text"]

    relations = [each for part in (*parts, document) for each in part.get("relations", ())]
    framed = []
    for relation in relations:
        infons = relation["infons"]
        where = f"{location}, relation {relation.get('id', '')}".rstrip()
        if keys := next((keys for keys in _LINK_KEYS if infons.keys() >= set(keys)), None):
            label, first, second = (infons[key].strip() for key in keys)
            article.links.append(Link(label, first, second, _attributes(infons, keys), where))
        else:
            framed.append((relation, where))
    marked = {}
    for part in (*parts, document):
        for each in part.get("annotations", ()):
            marked[each.get("id")] = annotation = _read_annotation(article, part, each, strict)
            article.annotations.append(annotation)
    for relation, where in framed:
        slots = [
            (node.get("role") or "", marked[node["refid"]]) for node in relation.get("nodes", ())
        ]
        trigger = slots.pop(0)[1] if slots and slots[0][0].casefold() == _TRIGGER else None
        infons = relation["infons"]
        article.frames.append(
            Frame(
                infons.get("type") or infons["relation"], slots, trigger, _attributes(infons), where
            )
        )
    return article


def _read_annotation(
    article: Article, part: dict[str, Any], stated: dict[str, Any], strict: bool
) -> Annotation:
    """Read an annotation, whose offsets may count from its document's start or its passage's."""
    infons = stated["infons"]
    location = f"{article.location}, annotation {stated.get('id', '')}".rstrip()
    ids = concept_ids(
        split_ids(next((infons[k] for k in _ID_KEYS if infons.get(k)), ""), article.links)
    )
    spans = [(at := int(each["offset"]), at + int(each["length"])) for each in stated["locations"]]
    start = int(part["offset"]) if part.get("text") else 0
    found = check_offsets(article.text, stated["text"], *spans, ids=ids)
    for origin in (start, 0):
        if not (found.fault and start):
            break
        within = check_offsets(
            part["text"], stated["text"], *((a - origin, b - origin) for a, b in spans), ids=ids
        )
        if not within.fault:
            found = within._replace(mention=within.mention.shifted(start))
    mention = found.checked(location) if strict else found.mention
    return Annotation(infons["type"], mention, _attributes(infons), location)


def _attributes(infons: dict[str, Any], used: Iterable[str] = ()) -> dict[str, str]:
    return {
        key: str(value) for key, value in infons.items() if key not in (*_NOT_ATTRIBUTES, *used)
    }


def write_bioc(articles: Iterable[Article], path: Path, losses: Losses, *, as_json: bool) -> None:
    """Write each document as one passage, with offsets that count characters."""
    heading = {"source": "spanwise", "date": f"{date.today():%Y%m%d}", "key": ""}
    with path.open("w", encoding="utf-8", newline="") as file:
        if as_json:
            json.dump(
                heading | {"infons": {}, "documents": [*map(_article_to_json, articles)]},
                file,
                ensure_ascii=False,
            )
            return
        file.write(f'{DECLARATION}<!DOCTYPE collection SYSTEM "BioC.dtd">\n<collection>\n')
        file.writelines(f"<{tag}>{value}</{tag}>\n" for tag, value in heading.items())
        for article in articles:
            losses["control characters, which become spaces"] += bool(ILLEGAL.search(article.text))
            indent(element := _json_to_element("document", _article_to_json(article)))
            file.write(serialise(element) + "\n")
        file.write("</collection>\n")


def _article_to_json(article: Article) -> dict[str, Any]:
    """Convert an article to BioC JSON, with its keys in the order that BioC's DTD requires."""
    names = {each: f"T{number}" for number, each in enumerate(article.annotations, start=1)}
    annotations = [
        {
            "id": name,
            "infons": {**each.attributes, "type": each.type}
            | ({_ID_KEYS[0]: _identifier(each.mention.ids)} if each.mention.ids else {}),
            "locations": [
                {"offset": p.start, "length": len(p.text)}
                for p in each.mention.fragments or [each.mention]
            ],
            "text": each.mention.words,
        }
        for each, name in names.items()
    ]
    relations = [
        {
            "id": f"R{number}",
            "infons": {**frame.attributes, "type": frame.label},
            "nodes": [{"refid": names[each], "role": role} for role, each in _nodes(frame)],
        }
        for number, frame in enumerate(article.frames, start=1)
    ]
    passage = {
        "infons": {},
        "offset": 0,
        "text": article.text,
        "sentences": [],
        "annotations": annotations,
        "relations": [],
    }
    infons = {
        k: v if isinstance(v, str) else json.dumps(v, ensure_ascii=False)
        for k, v in article.meta.items()
        if v is not None
    }
    return {
        "id": article.id,
        "infons": infons,
        "passages": [passage],
        "annotations": [],
        "relations": relations,
    }


def _identifier(ids: tuple[str, ...]) -> str:
    """Join a mention's ids. A trailing comma keeps an id with a bar from being read as two."""
    joined = join_ids(ids)
    return joined if tuple(split_ids(joined)) == ids else f"{joined},"


def _nodes(frame: Frame) -> Iterator[tuple[str, Annotation]]:
    if frame.trigger:
        yield _TRIGGER, frame.trigger
    yield from frame.slots


def _json_to_element(tag: str, value: dict[str, Any]) -> Element:
    element = Element(tag, {name: str(value[name]) for name in _XML_ATTRIBUTES.get(tag, ())})
    for name, inner in value.items():
        if name == "infons":
            for key, words in inner.items():
                SubElement(element, "infon", key=key).text = words
        elif isinstance(inner, list):
            element.extend(_json_to_element(name.removesuffix("s"), member) for member in inner)
        elif name not in element.attrib:
            SubElement(element, name).text = str(inner)
    return element
