"""Read a Word document's body, tables and notes, with its tracked changes accepted."""

import io
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import mammoth
from lxml import etree
from selectolax.lexbor import LexborHTMLParser

from spanwise.core.document import RUNNING_HEADS
from spanwise.core.errors import UsageError
from spanwise.io.prose.html import extract_html_paragraphs
from spanwise.io.prose.scripts import render_script_and_citation_marks
from spanwise.io.prose.word_markup import DocxStyleResolver, DocxXmlRewriter, get_attribute
from spanwise.io.sections import Paragraph, join_paragraphs
from spanwise.io.syntax.xml import Element, get_local_name, parse_xml
from spanwise.io.text import open_zip

_UNREAD_FOLDERS = {"charts", "customXml", "diagrams", "docProps", "glossary", "theme"}
_WITH_TEXT = ("document", "footnotes", "endnotes", "hdr", "ftr")
_LINKS_BACK_FROM_NOTES = "a[href^='#footnote-ref-'], a[href^='#endnote-ref-']"
_NOTES = "li[id^='footnote-'], li[id^='endnote-']"


def read_docx(path: Path) -> dict[str, Any]:
    """Read a Word file into a document dict, with its headers and footers apart from its text."""
    with open_zip(path) as archive:
        parts = {
            name: parse_xml(archive.read(name), f"{path}, part {name}")
            for name in archive.namelist()
            if name.endswith((".xml", ".rels")) and not _UNREAD_FOLDERS & {*name.split("/")}
        }
    if any(root.find(".//{*}altChunk") is not None for root in parts.values()):
        raise UsageError(f"{path} holds text in an embedded file; open and save it in Word")
    try:
        html = mammoth.convert_to_html(
            _rewrite_docx_for_mammoth(parts), include_embedded_style_map=False
        ).value
    except (OSError, LookupError, ValueError, AttributeError, TypeError, ArithmeticError):
        raise UsageError(f"{path} is not a Word document; save it as .docx from Word") from None

    page = LexborHTMLParser(html)
    notes = _extract_word_footnotes(page, path)
    margins = (root for root in parts.values() if get_local_name(root) in ("hdr", "ftr"))
    paragraphs = (paragraph for root in margins for paragraph in root.iter("{*}p"))
    lines = dict.fromkeys("".join(paragraph.itertext("{*}t")) for paragraph in paragraphs)
    heads = [
        render_script_and_citation_marks(line).strip()
        for line in lines
        if any(map(str.isalpha, line))
    ]
    keys = join_paragraphs(extract_html_paragraphs(page, path) + notes)
    return keys | ({RUNNING_HEADS: heads} if heads else {})


def _rewrite_docx_for_mammoth(parts: dict[str, Element]) -> io.BytesIO:
    """Rewrite a Word file's XML so that the mammoth converter reads it correctly, and rezip it."""
    styles = next((root for root in parts.values() if get_local_name(root) == "styles"), None)
    for style in [] if styles is None else styles.findall("{*}style"):
        if not (get_attribute(style, "styleId") and get_attribute(style, "type")):
            style.tag = "unusable"
    notes = (
        note for root in parts.values() for note in root.iterchildren("{*}footnote", "{*}endnote")
    )
    note_ids = {(get_local_name(note), get_attribute(note, "id")) for note in notes}
    resolved = DocxStyleResolver(styles)
    with ZipFile(packed := io.BytesIO(), "w") as archive:
        for name, root in parts.items():
            if get_local_name(root) in _WITH_TEXT:
                DocxXmlRewriter(root, resolved).rewrite(note_ids)
            archive.writestr(name, etree.tostring(root))
    return packed


def _extract_word_footnotes(page: LexborHTMLParser, path: Path) -> list[Paragraph]:
    """Remove the footnotes and endnotes from a Word file's HTML, and return them numbered."""
    for link in page.css(_LINKS_BACK_FROM_NOTES):
        link.decompose()
    notes = []
    for number, note in enumerate(page.css(_NOTES), start=1):
        paragraphs = extract_html_paragraphs(LexborHTMLParser(note.inner_html or ""), path)
        texts = [f"[{number}]", *(paragraph.text for paragraph in paragraphs)]
        notes.append(Paragraph(" ".join(texts), ("Notes",)))
        note.decompose()
    return notes
