"""Turn a tree of marked-up prose into paragraphs of plain text.

Each reader gives its elements the tags below. An element with any other tag is part of a line.

    p          a paragraph
    heading    a paragraph that starts a section, with its `level`
    section    a whole section, with its `name`
    tr, td     the rows of a `table`, and their cells, with `colspan` and `rowspan`
    sup, sub   a superscript and a subscript
    cite       a reference to a source or a note
    s          words that are struck out
"""

import re
from collections.abc import Callable, Iterator

from spanwise.io.prose.scripts import (
    add_citation_markers,
    add_subscript_markers,
    add_superscript_markers,
    render_script_and_citation_marks,
)
from spanwise.io.sections import Paragraph
from spanwise.io.syntax.xml import Element

_STRIKE, _END_STRIKE = "\ufde0\ufde1"
_BLOCKS = ("p", "heading", "section", "table", "tr", "td")
_STYLES: dict[object, Callable[[str], str]] = {
    "sup": add_superscript_markers,
    "sub": add_subscript_markers,
    "cite": add_citation_markers,
    "s": lambda text: re.sub(r"\S.*\S|\S", rf"{_STRIKE}\g<0>{_END_STRIKE}", text, flags=re.S),
}
_MAX_SPANS = {"colspan": 100, "rowspan": 10_000}
_LONGEST_ROW_OF_BLOCKS = 300

_USUAL_HEADING = re.compile(
    r"(?:[\dIVX]+\.?\s+)?(?:abstract|introduction|background|(?:(?:materials?|patients) and )?"
    r"methods?|results(?: and discussion)?|discussion|conclusions?|references|acknowledge?ments)",
    re.I,
)
"""The words that make a heading of a plain paragraph, as many authors use no heading style."""


def markup_to_paragraphs(root: Element) -> list[Paragraph]:
    """Convert a tree of marked-up prose to plain-text paragraphs, with one for each table row."""
    headings = root.iter("heading")
    usual = (
        heading for heading in headings if _USUAL_HEADING.fullmatch(markup_to_text_line(heading))
    )
    level = next((int(heading.get("level", 1)) for heading in usual), 0)
    writer = _MarkupParagraphCollector(level if root.find(".//section") is None else None)
    writer.write(root)
    writer.end_paragraph()
    return writer.paragraphs


def markup_to_text_line(element: Element | None) -> str:
    """Return all the text inside an XML element as one line of plain text."""
    return "" if element is None else _marked_text_to_plain_text(_element_to_marked_text(element))


class _MarkupParagraphCollector:
    """A walker of a markup tree that collects plain-text paragraphs and their section names."""

    def __init__(self, usual_level: int | None) -> None:
        """Start collecting an article's paragraphs, with no section open.

        A plain paragraph such as "Methods" counts as a heading of `usual_level`, unless that is
        None.
        """
        self.paragraphs: list[Paragraph] = []
        self._pieces: list[str] = []
        self._open_sections: list[tuple[int, str]] = []
        self._usual_level = usual_level

    def write(self, element: Element) -> None:
        if element.tag in _STYLES and next(element.iter("tr"), None) is None:
            self._pieces.append(_element_to_marked_text(element))
        elif element.tag not in _BLOCKS:
            self._write_content(element)
        else:
            self.end_paragraph()
            self._write_block(element)
            self.end_paragraph()

    def end_paragraph(self) -> None:
        text = _marked_text_to_plain_text("".join(self._pieces))
        self._pieces.clear()
        if self._usual_level is not None and _USUAL_HEADING.fullmatch(text):
            self._start_section(self._usual_level, text)
        self._add(text)

    def _write_block(self, element: Element) -> None:
        if element.tag == "heading":
            if text := markup_to_text_line(element):
                self._start_section(int(element.get("level", 1)), text)
                self._add(text)
        elif element.tag == "section":
            outer = self._open_sections
            self._open_sections = [*outer, (0, element.get("name", ""))]
            self._write_content(element)
            self.end_paragraph()
            self._open_sections = outer
        elif element.tag == "table":
            self._write_table(element)
        else:
            self._write_content(element)

    def _write_content(self, element: Element) -> None:
        self._pieces.append(element.text or "")
        for child in element:
            self.write(child)
            self._pieces.append(child.tail or "")

    def _write_table(self, table: Element) -> None:
        """Render a table as text, a row per line, padding merged cells to keep columns aligned."""
        covered_until: dict[int, int] = {}
        rows = list(_list_table_rows_and_captions(table))
        is_one_column = all(len(row.findall("td")) <= 1 for row in rows)
        for number, row in enumerate(rows):
            if row.tag != "tr" or is_one_column or _is_layout_table_row(row, len(rows)):
                self.write(row)
                continue
            cells = {index: "" for index, end in covered_until.items() if end > number}
            column = 0
            for cell in row.iterfind("td"):
                while column in cells:  # It is taken by a cell to the left, or by one above.
                    column += 1
                for offset in range(_read_colspan_or_rowspan(cell, "colspan")):
                    cells[column + offset] = "" if offset else markup_to_text_line(cell)
                    covered_until[column + offset] = number + _read_colspan_or_rowspan(
                        cell, "rowspan"
                    )
            if any(cells.values()):
                texts = (cells.get(index, "") for index in range(max(cells) + 1))
                self._add(_marked_text_to_plain_text(" | ".join(texts)))

    def _start_section(self, level: int, name: str) -> None:
        self._open_sections = [section for section in self._open_sections if section[0] < level]
        self._open_sections.append((level, name))

    def _add(self, text: str) -> None:
        if text:
            names = tuple(name for _, name in self._open_sections if name)
            self.paragraphs.append(Paragraph(text, names))


def _list_table_rows_and_captions(holder: Element) -> Iterator[Element]:
    for child in holder:
        yield from [child] if child.tag in _BLOCKS else _list_table_rows_and_captions(child)


def _is_layout_table_row(row: Element, row_count: int) -> bool:
    """Tell whether a table row is for page layout and not data, as on old sites and letterheads."""
    holds_blocks = next(row.iterdescendants("table", "heading"), None) is not None
    return holds_blocks and (
        row_count == 1 or len(markup_to_text_line(row)) > _LONGEST_ROW_OF_BLOCKS
    )


def _read_colspan_or_rowspan(cell: Element, direction: str) -> int:
    if not re.fullmatch("[1-9][0-9]{0,8}", digits := cell.get(direction, "").strip()):
        return 1
    return min(int(digits), _MAX_SPANS[direction])


def _element_to_marked_text(element: Element) -> str:
    """Return an XML element's text, with markers around superscripts, citations and the like."""
    children = (_element_to_marked_text(child) + (child.tail or "") for child in element)
    inner = (element.text or "") + "".join(children)
    return f" {inner} " if element.tag in _BLOCKS else _STYLES.get(element.tag, str)(inner)


def _marked_text_to_plain_text(marked: str) -> str:
    """Render the superscript, citation and strikeout markers in a text, and collapse its spaces."""
    spelled = render_script_and_citation_marks(
        marked.replace("\N{SOFT HYPHEN}", "").replace(_END_STRIKE + _STRIKE, "")
    )
    spelled = re.sub(f"[{_STRIKE}{_END_STRIKE}]", "~~", spelled)
    return re.sub(r"[ \t\r\n]+", " ", spelled).strip()
