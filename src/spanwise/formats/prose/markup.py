"""The text of a tree of elements."""

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from xml.etree.ElementTree import Element

BREAK = "\x00"
"""Parts two paragraphs until `paragraphs` joins them."""


@dataclass(frozen=True)
class Markup:
    blocks: Collection[str]
    """Elements that are paragraphs of their own."""
    skipped: Collection[str] = ()
    marks: Mapping[str, str] = field(default_factory=dict)
    """What stands before an element, such as a space for a line break."""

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
    """With a blank line between each two, and the source's own line ends and indents as a space."""
    tidied = (re.sub(r"[ \t\r\n]+", " ", each).strip(" |") for each in marked.split(BREAK))
    return "\n\n".join(each for each in tidied if each.strip())
