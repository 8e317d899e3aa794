"""Read a Word document's body, tables and notes, with its tracked changes accepted."""

from pathlib import Path
from typing import Any

from lxml import etree

from spanwise.core.document import RUNNING_HEADS
from spanwise.core.errors import UsageError
from spanwise.io.prose.markup import markup_to_paragraphs
from spanwise.io.prose.scripts import GAP, NUMBER_GAP, render_script_and_citation_marks
from spanwise.io.prose.word_markup import DocxStyleResolver, DocxXmlRewriter, get_attribute
from spanwise.io.sections import Paragraph, join_paragraphs
from spanwise.io.syntax.xml import Element, get_local_name, parse_xml
from spanwise.io.text import open_zip

_UNREAD_FOLDERS = {"charts", "customXml", "diagrams", "docProps", "glossary", "theme"}
_WITH_TEXT = ("document", "footnotes", "endnotes", "hdr", "ftr")
_SKIPPED = {"del", "moveFrom", "pPr", "rPr", "sdtPr", "tblPr", "tblGrid", "sectPr", "fldChar"}


def read_docx(path: Path) -> dict[str, Any]:
    """Read a Word file into a document dict, with its headers and footers apart from its text."""
    with open_zip(path) as archive:
        parts = [
            parse_xml(archive.read(name), f"{path}, part {name}")
            for name in archive.namelist()
            if name.endswith(".xml") and not _UNREAD_FOLDERS & {*name.split("/")}
        ]
    if any(root.find(".//{*}altChunk") is not None for root in parts):
        raise UsageError(f"{path} holds text in an embedded file; open and save it in Word")
    by_name = {get_local_name(root): root for root in parts}
    styles = DocxStyleResolver(by_name.get("styles"))
    try:
        for root in parts:
            if get_local_name(root) in _WITH_TEXT:
                DocxXmlRewriter(root, styles).rewrite()
        body = by_name["document"].findall("{*}body")[0]
    except (LookupError, ValueError, ArithmeticError):
        raise UsageError(f"{path} is not a Word document; save it as .docx from Word") from None

    margins = (root for root in parts if get_local_name(root) in ("hdr", "ftr"))
    paragraphs = (paragraph for root in margins for paragraph in root.iter("{*}p"))
    lines = dict.fromkeys("".join(paragraph.itertext("{*}t")) for paragraph in paragraphs)
    heads = [
        render_script_and_citation_marks(line).strip()
        for line in lines
        if any(map(str.isalpha, line))
    ]
    keys = join_paragraphs(_BodyConverter(parts).convert_with_notes(body))
    return keys | ({RUNNING_HEADS: heads} if heads else {})


class _BodyConverter:
    """A converter of rewritten Word XML to the tags of `markup`, which numbers its notes."""

    def __init__(self, parts: list[Element]) -> None:
        notes = (note for root in parts for note in root.iterchildren("{*}footnote", "{*}endnote"))
        self._notes = {(get_local_name(note), get_attribute(note, "id")): note for note in notes}
        self._cited: list[Element] = []
        self._joined: Element | None = None
        """A paragraph whose end was deleted, so that the next one goes on in it."""

    def convert_with_notes(self, body: Element) -> list[Paragraph]:
        paragraphs = self._convert(body)
        for number, note in enumerate(list(self._cited), start=1):
            texts = [f"[{number}]", *(paragraph.text for paragraph in self._convert(note))]
            paragraphs.append(Paragraph(" ".join(texts), ("Notes",)))
        return paragraphs

    def _convert(self, holder: Element) -> list[Paragraph]:
        self._add_children(holder, root := etree.Element("page"))
        return markup_to_paragraphs(root)

    def _add_children(self, source: Element, target: Element) -> None:
        for child in source:
            name = get_local_name(child)
            if name in ("t", "tab"):
                etree.SubElement(target, "span").text = child.text if name == "t" else " "
            elif name in ("footnoteReference", "endnoteReference"):
                self._cite(
                    self._notes.get((name.removesuffix("Reference"), get_attribute(child, "id"))),
                    target,
                )
            elif name not in _SKIPPED and (inner := self._open(name, child, target)) is not None:
                self._add_children(child, inner)

    def _cite(self, note: Element | None, target: Element) -> None:
        if note is None:
            etree.SubElement(target, "span").text = GAP
        else:
            self._cited.append(note)
            etree.SubElement(target, "cite").text = str(len(self._cited))

    def _open(self, name: str, source: Element, target: Element) -> Element | None:
        """Return the element into which a Word element's content goes, or None to drop that."""
        match name:
            case "r":
                for tag in source.get("tags", "").split():
                    target = etree.SubElement(target, tag)
            case "p":
                target = etree.SubElement(target, "p") if self._joined is None else self._joined
                self._joined = target if source.get("is_joined") else None
                if level := source.get("level"):
                    target.tag, target.attrib["level"] = "heading", level
            case "hyperlink":
                is_raised = all("sup" in run.get("tags", "") for run in source.iter("{*}r"))
                is_citation = is_raised and get_attribute(source, "anchor")
                target = etree.SubElement(target, "cite" if is_citation else "span")
                target.text = "" if is_citation else NUMBER_GAP
            case "tbl":
                target = etree.SubElement(target, "table")
            case "tr":
                if source.find("{*}trPr/{*}del") is not None:
                    return None
                target = etree.SubElement(target, "tr")
                if (late := get_attribute(source.find("{*}trPr/{*}gridBefore"), "val")).strip("0"):
                    etree.SubElement(target, "td", colspan=late)
            case "tc":
                width = get_attribute(source.find("{*}tcPr/{*}gridSpan"), "val")
                target = etree.SubElement(target, "td", colspan=width)
        return target
