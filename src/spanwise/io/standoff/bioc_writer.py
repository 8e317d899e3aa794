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
    Frame,
    Losses,
    join_ids,
    split_ids,
)
from spanwise.io.standoff.bioc import ID_KEYS, TRIGGER
from spanwise.io.syntax.xml import ILLEGAL

_XML_ATTRIBUTES = {
    "annotation": ("id",),
    "relation": ("id",),
    "location": ("offset", "length"),
    "node": ("refid", "role"),
}


def write_json(articles: Iterable[AnnotatedText], path: Path, losses: Losses) -> None:
    collection = _make_heading() | {"infons": {}, "documents": [*map(_article_to_json, articles)]}
    path.write_text(json.dumps(collection, ensure_ascii=False), "utf-8", newline="")


def write_xml(articles: Iterable[AnnotatedText], path: Path, losses: Losses) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        file.write('<?xml version="1.0" encoding="UTF-8"?>\n')
        file.write('<!DOCTYPE collection SYSTEM "BioC.dtd">\n<collection>\n')
        file.writelines(f"<{tag}>{value}</{tag}>\n" for tag, value in _make_heading().items())
        for article in articles:
            indent(element := _json_to_element("document", _article_to_json(article)))
            illegal = ILLEGAL.search("".join(element.itertext()))
            losses["control characters, which become spaces"] += bool(illegal)
            markup = ILLEGAL.sub(" ", tostring(element, encoding="unicode"))
            file.write(markup.replace("\r", "&#13;") + "\n")  # A parser would drop a bare one.
        file.write("</collection>\n")


def _make_heading() -> dict[str, Any]:
    return {"source": "spanwise", "date": f"{date.today():%Y%m%d}", "key": ""}


def _article_to_json(article: AnnotatedText) -> dict[str, Any]:
    """Convert an article to BioC JSON, with its keys in the order that BioC's DTD requires."""
    names = article.name_annotations()
    annotations = [
        {
            "id": name,
            "infons": {**annotation.attributes, "type": annotation.type}
            | (
                {ID_KEYS[0]: _join_identifiers(annotation.mention.ids)}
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
                {"refid": names[argument], "role": role} for role, argument in _list_nodes(frame)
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


def _join_identifiers(ids: tuple[str, ...]) -> str:
    """Join a mention's ids. A trailing comma keeps an id with a bar from being read as two."""
    joined = join_ids(ids)
    return joined if tuple(split_ids(joined)) == ids else f"{joined},"


def _list_nodes(frame: Frame) -> Iterator[tuple[str, Annotation]]:
    if frame.trigger:
        yield TRIGGER, frame.trigger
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
