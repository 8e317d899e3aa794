"""Read and write XML. Reading never expands an entity or fetches anything."""

import codecs
import re
from collections.abc import Collection, Iterable, Iterator
from functools import partial
from html.entities import html5
from pathlib import Path
from typing import Any, TypeAlias, cast
from xml.etree import ElementTree

from lxml import etree

from spanwise.core.errors import UsageError
from spanwise.io.limits import check_depth
from spanwise.io.text import decode_lines, open_binary

Element: TypeAlias = etree._Element

DECLARATION = '<?xml version="1.0" encoding="UTF-8"?>\n'
ILLEGAL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
"""XML cannot hold these characters."""
_BLOCK = 1 << 16
_GREEK = zip(
    [
        "a",
        "b",
        "g",
        "d",
        "e",
        "z",
        "ee",
        "th",
        "i",
        "k",
        "l",
        "m",
        "n",
        "x",
        "o",
        "p",
        "r",
        "sf",
        "s",
        "t",
        "u",
        "ph",
        "kh",
        "ps",
        "oh",
    ],
    range(0x3B1, 0x3CA),
    strict=True,
)
_NAMED = html5 | {
    f"{case(name)}gr;": case(chr(code)) for name, code in _GREEK for case in (str.upper, str.lower)
}
"""JATS names characters as HTML does, and Greek letters also as in &agr;."""


def parse_xml(source: bytes, name: object) -> Element:
    """Return the root of an XML document, with its namespaces."""
    (root,) = _elements([source], name, ())
    return root


def elements_in(
    path: Path, tags: Collection[str], encoding: str | None = None
) -> Iterator[Element]:
    """Yield each outermost element with one of these tags, or the root if there are no tags.

    Its tags have no namespaces, and it is freed when the next one is read.
    """
    with open_binary(path) as file:
        # An editor that saves as UTF-16 leaves the declaration as it was.
        if encoding or file.peek().startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            lines = map(str.encode, decode_lines(file, str(path), encoding))
            found = _elements(lines, path, tags, "utf-8")
        else:
            found = _elements(iter(partial(file.read, _BLOCK), b""), path, tags)
        for element in found:
            for inner in element.iter():
                inner.tag = local_name(inner)
            yield element
            element.clear()
            if (before := element.getprevious()) is not None:
                cast(Element, element.getparent()).remove(before)


def local_name(element: Element) -> str:
    return str(element.tag).rpartition("}")[2]


def serialise(element: ElementTree.Element) -> str:
    """Return an element as XML. Illegal characters become spaces, and carriage returns survive."""
    written = ElementTree.tostring(element, encoding="unicode")
    return ILLEGAL.sub(" ", written).replace("\r", "&#13;")


def _elements(
    blocks: Iterable[bytes], name: object, tags: Collection[str], encoding: str | None = None
) -> Iterator[Element]:
    depth = 0
    found_at = None
    for event, element in _parse_events(blocks, name, encoding):
        if event == "start":
            check_depth(depth := depth + 1, name)
            dtd = element.getroottree().docinfo.internalDTD if depth == 1 else None
            if dtd is not None and dtd.entities():
                raise UsageError(f"{name} declares XML entities, which are not read; remove them")
            if found_at is None and (not tags or local_name(element) in tags):
                found_at = depth
            continue
        if depth == found_at:
            found_at = None
            _spell_out_entities(element, name)
            yield element
        depth -= 1


def _parse_events(blocks: Iterable[bytes], name: object, encoding: str | None) -> Iterator[Any]:
    parser = etree.XMLPullParser(
        ("start", "end"),
        encoding=encoding,
        resolve_entities=False,
        no_network=True,
        huge_tree=True,
        remove_comments=True,
        remove_pis=True,
    )
    try:
        for block in blocks:
            parser.feed(block)
            yield from parser.read_events()
        parser.close()
    except etree.XMLSyntaxError as error:
        yield from parser.read_events()
        remedy = "name it with --encoding" if "encoding" in error.msg else "check that it is whole"
        raise UsageError(f"{name}: not valid XML ({error.msg}); {remedy}") from None
    yield from parser.read_events()


def _spell_out_entities(element: Element, name: object) -> None:
    """Replace each character that a DTD names, such as &alpha;."""
    for entity in element.iter(etree.Entity):
        if (character := _NAMED.get(str(entity.text).removeprefix("&"))) is None:
            raise UsageError(
                f"{name}:{entity.sourceline}: the entity {entity.text} is unknown; "
                "write its character instead"
            )
        entity.tail = character + (entity.tail or "")
    etree.strip_tags(element, etree.Entity)
