"""Write BioC, as XML or JSON. Each document is one passage, whose offsets count characters."""

import json
from collections.abc import Iterable, Iterator
from datetime import date
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from spanwise.io.standoff.annotations import (
    AnnotatedText,
    Annotation,
    Losses,
    RelationFrame,
    join_concept_ids,
    split_concept_ids,
)
from spanwise.io.standoff.bioc import ID_KEYS, TRIGGER
from spanwise.io.syntax.xml import ILLEGAL

_XML_ATTRIBUTES = {
    "annotation": ("id",),
    "relation": ("id",),
    "location": ("offset", "length"),
    "node": ("refid", "role"),
}


def write_bioc_json(articles: Iterable[AnnotatedText], path: Path, losses: Losses) -> None:
    collection = _make_bioc_collection_header() | {
        "infons": {},
        "documents": [*map(_to_bioc_json_document, articles)],
    }
    path.write_text(json.dumps(collection, ensure_ascii=False), "utf-8", newline="")


def write_bioc_xml(articles: Iterable[AnnotatedText], path: Path, losses: Losses) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        file.write('<?xml version="1.0" encoding="UTF-8"?>\n')
        file.write('<!DOCTYPE collection SYSTEM "BioC.dtd">\n<collection>\n')
        file.writelines(
            f"<{tag}>{value}</{tag}>\n" for tag, value in _make_bioc_collection_header().items()
        )
        for article in articles:
            indent(
                element := _bioc_json_to_xml_element("document", _to_bioc_json_document(article))
            )
            illegal = ILLEGAL.search("".join(element.itertext()))
            losses["control characters, which become spaces"] += bool(illegal)
            markup = ILLEGAL.sub(" ", tostring(element, encoding="unicode"))
            file.write(markup.replace("\r", "&#13;") + "\n")  # A parser would drop a bare one.
        file.write("</collection>\n")


def _make_bioc_collection_header() -> dict[str, Any]:
    return {"source": "spanwise", "date": f"{date.today():%Y%m%d}", "key": ""}


def _to_bioc_json_document(article: AnnotatedText) -> dict[str, Any]:
    """Convert an annotated text to BioC JSON, with keys in the order that BioC's DTD requires."""
    names = article.name_annotations()
    annotations = [
        {
            "id": name,
            "infons": {**annotation.attributes, "type": annotation.type}
            | (
                {ID_KEYS[0]: _join_bioc_concept_ids(annotation.mention.ids)}
                if annotation.mention.ids
                else {}
            ),
            "locations": [
                {"offset": piece.start, "length": len(piece.text)}
                for piece in annotation.mention.fragments or [annotation.mention]
            ],
            "text": annotation.mention.words,
        }
        for annotation, name in names.items()
    ]
    relations = [
        {
            "id": f"R{number}",
            "infons": {**frame.attributes, "type": frame.label},
            "nodes": [
                {"refid": names[argument], "role": role}
                for role, argument in _list_bioc_relation_nodes(frame)
            ],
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
        key: value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        for key, value in article.meta.items()
        if value is not None
    }
    return {
        "id": article.id,
        "infons": infons,
        "passages": [passage],
        "annotations": [],
        "relations": relations,
    }


def _join_bioc_concept_ids(ids: tuple[str, ...]) -> str:
    """Join a mention's concept ids for BioC, with a trailing comma if an id contains a bar.

    The comma keeps that id from being read as two.
    """
    joined = join_concept_ids(ids)
    return joined if tuple(split_concept_ids(joined)) == ids else f"{joined},"


def _list_bioc_relation_nodes(frame: RelationFrame) -> Iterator[tuple[str, Annotation]]:
    if frame.trigger:
        yield TRIGGER, frame.trigger
    yield from frame.slots


def _bioc_json_to_xml_element(tag: str, value: dict[str, Any]) -> Element:
    element = Element(tag, {name: str(value[name]) for name in _XML_ATTRIBUTES.get(tag, ())})
    for name, inner in value.items():
        if name == "infons":
            for key, words in inner.items():
                SubElement(element, "infon", key=key).text = words
        elif isinstance(inner, list):
            element.extend(
                _bioc_json_to_xml_element(name.removesuffix("s"), member) for member in inner
            )
        elif name not in element.attrib:
            SubElement(element, name).text = str(inner)
    return element
