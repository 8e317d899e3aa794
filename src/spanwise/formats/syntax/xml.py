"""Read and write XML. Reading never expands an entity or fetches anything."""

import codecs
import io
import re
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import IO
from xml.etree.ElementTree import Element, ParseError, tostring

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import iterparse

from spanwise.core.errors import UsageError
from spanwise.formats.limits import check_depth
from spanwise.formats.text import open_binary, read_text

DECLARATION = '<?xml version="1.0" encoding="UTF-8"?>\n'
ILLEGAL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
"""XML cannot hold these characters."""


def parse_xml(source: bytes, name: object) -> Element:
    (root,) = _elements(io.BytesIO(source), name, ())
    return root


def elements_in(path: Path, tags: Collection[str]) -> Iterator[Element]:
    """Yield each outermost element with one of these tags, and free it when the next is read."""
    with open_binary(path) as file:
        # An editor that saves as UTF-16 leaves the declaration as it was.
        wide = file.peek(2).startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        for element in _elements(io.StringIO(read_text(path)) if wide else file, path, tags):
            yield element
            element.clear()


def serialise(element: Element) -> str:
    """Return an element as XML. Illegal characters become spaces, and carriage returns survive."""
    return ILLEGAL.sub(" ", tostring(element, encoding="unicode")).replace("\r", "&#13;")


def _elements(file: IO[bytes] | IO[str], name: object, tags: Collection[str]) -> Iterator[Element]:
    """Yield the elements with these tags, or the root if there are none, without namespaces."""
    depth = 0
    found_at = None
    try:
        for event, element in iterparse(file, ("start", "end")):
            if event == "start":
                check_depth(depth := depth + 1, name)
                element.tag = element.tag.rpartition("}")[2]
                if found_at is None and (element.tag in tags or not tags):
                    found_at = depth
                continue
            if depth == found_at:
                found_at = None
                yield element
            depth -= 1
    except DefusedXmlException:
        raise UsageError(f"{name} declares XML entities, which are not read; remove them") from None
    except (ParseError, LookupError, ValueError) as error:
        raise UsageError(f"{name}: not valid XML ({error}); check that it is whole") from None
