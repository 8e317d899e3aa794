"""Read a Word document's body, tables and notes, with its tracked changes accepted."""

from pathlib import Path

from spanwise.core.errors import UsageError
from spanwise.formats.prose.markup import Markup
from spanwise.formats.syntax.xml import parse_xml
from spanwise.formats.text import open_zip

_BODY = "word/document.xml"
_PARTS = (_BODY, "word/footnotes.xml", "word/endnotes.xml")
_WORD = Markup(
    blocks={"p"},
    skipped={"del", "moveFrom", "instrText", "fldData", "Fallback", "positionH", "positionV"},
    marks={"tab": " ", "br": " ", "cr": " ", "noBreakHyphen": "-"},
)


def read_docx(path: Path) -> str:
    with open_zip(path) as archive:
        parts = [name for name in _PARTS if name in archive.namelist()]
        if _BODY not in parts:
            raise UsageError(f"{path} is not a Word document; save it as .docx from Word")
        return _WORD.text_of(*(parse_xml(archive.read(name), path) for name in parts))
