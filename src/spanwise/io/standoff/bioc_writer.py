"""Write BioC, as XML or JSON."""

import json
from collections.abc import Iterable, Iterator
from datetime import date
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, SubElement, indent

from spanwise.io.standoff.annotations import (
    Annotation,
    Article,
    Frame,
    Losses,
    join_ids,
    split_ids,
)
from spanwise.io.standoff.bioc import ID_KEYS, TRIGGER
from spanwise.io.syntax.xml import DECLARATION, ILLEGAL, serialise

_XML_ATTRIBUTES = {
    "annotation": ("id",),
    "relation": ("id",),
    "location": ("offset", "length"),
    "node": ("refid", "role"),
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
            indent(element := _json_to_element("document", _article_to_json(article)))
            illegal = ILLEGAL.search("".join(element.itertext()))
            losses["control characters, which become spaces"] += bool(illegal)
            file.write(serialise(element) + "\n")
        file.write("</collection>\n")


def _article_to_json(article: Article) -> dict[str, Any]:
    """Convert an article to BioC JSON, with its keys in the order that BioC's DTD requires."""
    names = {each: f"T{number}" for number, each in enumerate(article.annotations, start=1)}
    annotations = [
        {
            "id": name,
            "infons": {**each.attributes, "type": each.type}
            | ({ID_KEYS[0]: _identifier(each.mention.ids)} if each.mention.ids else {}),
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
