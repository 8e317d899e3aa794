"""Read an OpenDocument text's body, tables and notes, with its tracked changes accepted."""

from pathlib import Path
from typing import Any

from lxml import etree

from spanwise.core.errors import UsageError
from spanwise.io.prose.markup import markup_to_paragraphs, markup_to_text_line
from spanwise.io.prose.symbols import UNREADABLE, decode_symbols
from spanwise.io.prose.word_markup import get_attribute
from spanwise.io.sections import Paragraph, join_paragraphs
from spanwise.io.syntax.xml import Element, get_local_name, parse_xml
from spanwise.io.text import open_zip

_TAGS = {"h": "heading", "table-row": "tr", "table-cell": "td", "covered-table-cell": "td"}
_SPACES = ("s", "tab", "line-break")
_SKIPPED = ("tracked-changes", "annotation", "table-of-content", "title", "desc", "number")
_MANIFEST = "META-INF/manifest.xml"
_LONGEST_CHAIN = 20


def read_opendocument(path: Path) -> dict[str, Any]:
    with open_zip(path) as archive:
        names = [name for name in ("styles.xml", "content.xml") if name in archive.namelist()]
        if _MANIFEST in archive.namelist() and b"encryption-data" in archive.read(_MANIFEST):
            raise UsageError(f"{path} needs a password; save a copy without")
        parts = [parse_xml(archive.read(name), f"{path}, part {name}") for name in names]
    if not parts or (body := parts[-1].find("{*}body/{*}text")) is None:
        raise UsageError(f"{path} is not an OpenDocument text; save it as .odt again")
    listed = (style for part in parts for style in part.iter("{*}style"))
    styles = {get_attribute(style, "name"): style for style in listed}
    etree.strip_elements(body, *(f"{{*}}{name}" for name in _SKIPPED), with_tail=False)
    _convert(body, styles, "")
    for box in reversed(list(body.iter("text-box"))):
        if (holder := next(box.iterancestors("p", "heading"), None)) is not None:
            holder.addnext(box)
    notes = []
    for number, note in enumerate(list(body.iter("note")), start=1):
        notes.append(
            Paragraph(f"[{number}] {markup_to_text_line(note.find('note-body'))}", ("Notes",))
        )
        note.clear(keep_tail=True)
        note.tag, note.text = "cite", str(number)
    return join_paragraphs(markup_to_paragraphs(body) + notes)


def _convert(element: Element, styles: dict[str, Element], font: str) -> None:
    """Give an element and those within it the tags of `markup`, by their names and styles."""
    name, style = get_local_name(element), get_attribute(element, "style-name")
    properties = _resolve_style(style, styles)
    font = properties.get("font-name", font).rstrip("0123456789")
    element.tag = _TAGS.get(name, name)
    element.text = decode_symbols(element.text or "", font)
    if properties.get("display") == "none":
        element.clear(keep_tail=True)
    elif name in _SPACES or name == "object":
        element.tag, element.text = "span", UNREADABLE if name == "object" else " "
    elif name == "h":
        level = get_attribute(element, "outline-level")
        element.set("level", level if level.isdecimal() else "1")
    elif name == "section":
        element.tag = "span"
    elif name == "span":
        element.tag = _choose_tag(properties)
    for child in element:
        _convert(child, styles, font)
        child.tail = decode_symbols(child.tail or "", font)


def _choose_tag(properties: dict[str, str]) -> str:
    position = properties.get("text-position", "0").partition(" ")[0].removesuffix("%")
    if position.strip("0."):
        return "sub" if position == "sub" or position.startswith("-") else "sup"
    return "span" if properties.get("text-line-through-style", "none") == "none" else "s"


def _resolve_style(name: str, styles: dict[str, Element]) -> dict[str, str]:
    properties: dict[str, str] = {}
    for _ in range(_LONGEST_CHAIN):
        if not name or (style := styles.get(name)) is None:
            break
        for own in style.iterfind("{*}text-properties"):
            properties = {key.rpartition("}")[2]: value for key, value in own.items()} | properties
        name = get_attribute(style, "parent-style-name")
    return properties
