"""Turn a tree of XML elements into plain text with paragraphs."""

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from xml.etree.ElementTree import Element

BREAK = "\x00"
"""This marks a paragraph break until `paragraphs` turns it into a blank line."""


@dataclass(frozen=True)
class Markup:
    """A markup says how the elements of one XML vocabulary become plain text."""

    blocks: Collection[str]
    """Each of these elements is a paragraph of its own."""
    skipped: Collection[str] = ()
    marks: Mapping[str, str] = field(default_factory=dict)
    """Each of these elements is preceded by a string, such as a space for a line break."""

    def text_of(self, *elements: Element) -> str:
        return paragraphs(BREAK.join("".join(self._pieces(each)) for each in elements))

    def _pieces(self, element: Element) -> Iterator[str]:
        if element.tag in self.skipped:
            return
        edge = BREAK if element.tag in self.blocks else ""
        yield edge + self.marks.get(element.tag, "") + (element.text or "")
        for child in element:
            yield from self._pieces(child)
            yield child.tail or ""
        yield edge


def paragraphs(marked: str) -> str:
    """Join the marked paragraphs with blank lines, and collapse the white space within each."""
    tidied = (re.sub(r"[ \t\r\n]+", " ", each).strip(" |") for each in marked.split(BREAK))
    return "\n\n".join(each for each in tidied if each.strip())
