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
from spanwise.io.prose.html import extract_paragraphs
from spanwise.io.prose.scripts import spell_marks
from spanwise.io.prose.word_markup import WordMarkup, WordStyles, get_attribute
from spanwise.io.sections import Paragraph, join_paragraphs
from spanwise.io.syntax.xml import Element, get_local_name, parse_xml
from spanwise.io.text import open_zip

_UNREAD_FOLDERS = {"charts", "customXml", "diagrams", "docProps", "glossary", "theme"}
_WITH_TEXT = ("document", "footnotes", "endnotes", "hdr", "ftr")
_LINKS_BACK_FROM_NOTES = "a[href^='#footnote-ref-'], a[href^='#endnote-ref-']"
_NOTES = "li[id^='footnote-'], li[id^='endnote-']"


def read_docx(path: Path) -> dict[str, Any]:
    """Return the keys of a document. Its headers and footers are listed beside its text."""
    with open_zip(path) as archive:
        parts = {
            name: parse_xml(archive.read(name), f"{path}, part {name}")
            for name in archive.namelist()
            if name.endswith((".xml", ".rels")) and not _UNREAD_FOLDERS & {*name.split("/")}
        }
    if any(root.find(".//{*}altChunk") is not None for root in parts.values()):
        raise UsageError(f"{path} holds text in an embedded file; open and save it in Word")
    try:
        html = mammoth.convert_to_html(_rewrite(parts), include_embedded_style_map=False).value
    except (OSError, LookupError, ValueError, AttributeError, TypeError, ArithmeticError):
        raise UsageError(f"{path} is not a Word document; save it as .docx from Word") from None

    page = LexborHTMLParser(html)
    notes = _take_out_notes(page, path)
    margins = (root for root in parts.values() if get_local_name(root) in ("hdr", "ftr"))
    paragraphs = (paragraph for root in margins for paragraph in root.iter("{*}p"))
    lines = dict.fromkeys("".join(paragraph.itertext("{*}t")) for paragraph in paragraphs)
    heads = [spell_marks(line).strip() for line in lines if any(map(str.isalpha, line))]
    keys = join_paragraphs(extract_paragraphs(page, path) + notes)
    return keys | ({RUNNING_HEADS: heads} if heads else {})


def _rewrite(parts: dict[str, Element]) -> io.BytesIO:
    """Rewrite the markup for mammoth, and return the document as a file again."""
    styles = next((root for root in parts.values() if get_local_name(root) == "styles"), None)
    for style in [] if styles is None else styles.findall("{*}style"):
        if not (get_attribute(style, "styleId") and get_attribute(style, "type")):
            style.tag = "unusable"
    notes = (
        note for root in parts.values() for note in root.iterchildren("{*}footnote", "{*}endnote")
    )
    note_ids = {(get_local_name(note), get_attribute(note, "id")) for note in notes}
    resolved = WordStyles(styles)
    with ZipFile(packed := io.BytesIO(), "w") as archive:
        for name, root in parts.items():
            if get_local_name(root) in _WITH_TEXT:
                WordMarkup(root, resolved).rewrite(note_ids)
            archive.writestr(name, etree.tostring(root))
    return packed


def _take_out_notes(page: LexborHTMLParser, path: Path) -> list[Paragraph]:
    """Remove the list of notes that mammoth ends with, and return each with its number."""
    for link in page.css(_LINKS_BACK_FROM_NOTES):
        link.decompose()
    notes = []
    for number, note in enumerate(page.css(_NOTES), start=1):
        paragraphs = extract_paragraphs(LexborHTMLParser(note.inner_html or ""), path)
        texts = [f"[{number}]", *(paragraph.text for paragraph in paragraphs)]
        notes.append(Paragraph(" ".join(texts), ("Notes",)))
        note.decompose()
    return notes
