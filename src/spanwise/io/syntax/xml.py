"""Read and write XML. Reading never expands an entity or fetches anything."""

import codecs
import re
from collections.abc import Collection, Iterable, Iterator
from functools import partial
from html.entities import html5
from pathlib import Path
from typing import Any, TypeAlias, cast

from lxml import etree

from spanwise.core.errors import UsageError
from spanwise.io.limits import check_nesting_depth
from spanwise.io.text import TextDecoder, open_binary_file

Element: TypeAlias = etree._Element

ILLEGAL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
"""The characters that XML cannot hold."""
_BLOCK = 1 << 16
_GREEK_NAMES = "a b g d e z ee th i k l m n x o p r sf s t u ph kh ps oh"
_GREEK = zip(_GREEK_NAMES.split(), range(0x3B1, 0x3CA), strict=True)
_NAMED = html5 | {
    f"{case(name)}gr;": case(chr(code)) for name, code in _GREEK for case in (str.upper, str.lower)
}
"""The characters that JATS names: those of HTML, and Greek letters also as in &agr;."""


def parse_xml(source: bytes, name: object) -> Element:
    """Parse XML bytes and return the root element, keeping the namespaces in its tags."""
    (root,) = _select_xml_elements_by_tag([source], name, ())
    return root


def iter_xml_elements(
    path: Path, tags: Collection[str], decoder: TextDecoder | None = None
) -> Iterator[Element]:
    """Stream an XML file's outermost elements with the given tags, or its root if none is given.

    Their tags have no namespaces, and each element is freed when the next one is read.
    """
    decoder = decoder or TextDecoder()
    with open_binary_file(path) as file:
        # An editor that saves as UTF-16 leaves the declaration as it was.
        if decoder.encoding or file.peek().startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            lines = map(str.encode, decoder.decode_lines(file, str(path)))
            elements = _select_xml_elements_by_tag(lines, path, tags, "utf-8")
        else:
            elements = _select_xml_elements_by_tag(
                iter(partial(file.read, _BLOCK), b""), path, tags
            )
        for element in elements:
            for inner in element.iter():
                inner.tag = get_local_name(inner)
            yield element
            element.clear()
            if (before := element.getprevious()) is not None:
                cast(Element, element.getparent()).remove(before)


def get_local_name(element: Element) -> str:
    return str(element.tag).rpartition("}")[2]


def _select_xml_elements_by_tag(
    blocks: Iterable[bytes], name: object, tags: Collection[str], encoding: str | None = None
) -> Iterator[Element]:
    depth = 0
    match_depth = None
    for event, element in _stream_xml_parse_events(blocks, name, encoding):
        if event == "start":
            check_nesting_depth(depth := depth + 1, name)
            dtd = element.getroottree().docinfo.internalDTD if depth == 1 else None
            if dtd is not None and dtd.entities():
                raise UsageError(f"{name} declares XML entities, which are not read; remove them")
            if match_depth is None and (not tags or get_local_name(element) in tags):
                match_depth = depth
            continue
        if depth == match_depth:
            match_depth = None
            _resolve_named_xml_entities(element, name)
            yield element
        depth -= 1


def _stream_xml_parse_events(
    blocks: Iterable[bytes], name: object, encoding: str | None
) -> Iterator[Any]:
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


def _resolve_named_xml_entities(element: Element, name: object) -> None:
    """Replace each named XML entity, such as &alpha;, with its Unicode character."""
    for entity in element.iter(etree.Entity):
        if (character := _NAMED.get(str(entity.text).removeprefix("&"))) is None:
            raise UsageError(
                f"{name}:{entity.sourceline}: the entity {entity.text} is unknown; "
                "write its character instead"
            )
        entity.tail = character + (entity.tail or "")
    etree.strip_tags(element, etree.Entity)
