"""Read a Word document's body, tables and notes, with its tracked changes accepted."""

import io
import logging
from pathlib import Path
from zipfile import ZipFile

import mammoth
from lxml import etree
from selectolax.lexbor import LexborHTMLParser

from spanwise.core.errors import UsageError
from spanwise.formats.prose.html import page_paragraphs
from spanwise.formats.prose.word_markup import WordMarkup
from spanwise.formats.sections import Paragraph
from spanwise.formats.syntax.xml import Element, local_name, parse_xml
from spanwise.formats.text import open_zip

log = logging.getLogger(__name__)

_WITH_TEXT = ("document", "footnotes", "endnotes")
_LINKS_BACK_FROM_NOTES = "a[href^='#footnote-ref-'], a[href^='#endnote-ref-']"
_NOTES = "li[id^='footnote-'], li[id^='endnote-']"


def read_docx(path: Path) -> list[Paragraph]:
    with open_zip(path) as archive:
        parts = {
            name: parse_xml(archive.read(name), path)
            for name in archive.namelist()
            if name.endswith((".xml", ".rels")) and not name.startswith(("customXml", "docProps"))
        }
    if any(root.find(".//{*}altChunk") is not None for root in parts.values()):
        log.warning("%s embeds another file, which is left out; save it again from Word", path)
    try:
        html = mammoth.convert_to_html(_repack(parts), include_embedded_style_map=False).value
    except (OSError, LookupError, ValueError, AttributeError, TypeError, RecursionError):
        raise UsageError(f"{path} is not a Word document; save it as .docx from Word") from None

    page = LexborHTMLParser(html)
    for link in page.css(_LINKS_BACK_FROM_NOTES):
        link.decompose()
    notes = []
    for number, note in enumerate(page.css(_NOTES), start=1):
        lines = (
            each.text for each in page_paragraphs(LexborHTMLParser(note.inner_html or ""), path)
        )
        notes.append(Paragraph(" ".join([f"[{number}]", *lines]), ("Notes",)))
        note.decompose()
    return page_paragraphs(page, path) + notes


def _repack(parts: dict[str, Element]) -> io.BytesIO:
    """Return the document as a file again, with its markup rewritten for mammoth."""
    listed = (parts[name] for name in sorted(parts, key=len))  # A glossary has styles of its own.
    styles = next((root for root in listed if local_name(root) == "styles"), None)
    with ZipFile(packed := io.BytesIO(), "w") as archive:
        for name, root in parts.items():
            if local_name(root) in _WITH_TEXT:
                WordMarkup(root, styles).rewrite()
            archive.writestr(name, etree.tostring(root))
    return packed
