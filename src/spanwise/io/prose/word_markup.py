"""Resolve a Word document's styles, fields, symbols and pictures into plain runs of text."""

import re

from lxml import etree

from spanwise.io.prose.formulas import word_equation_to_text
from spanwise.io.prose.scripts import GAP, add_citation_markers
from spanwise.io.prose.symbols import (
    UNREADABLE,
    alt_text_to_character,
    decode_symbols,
    is_private_use_symbol,
)
from spanwise.io.syntax.xml import Element, get_local_name

Properties = dict[str, str]
"""The formatting of a run or a paragraph, by names such as "vertAlign" and "rFonts.ascii"."""

_OFF = ("0", "false", "off")
_LONGEST_CHAIN = 20
_HEADING = re.compile(r"heading ?([1-6]?)", re.I)
_SCRIPTS = {"superscript": "sup", "subscript": "sub"}
_BOX_HOLDERS = ("p", "del", "moveFrom")
_PICTURES = ("drawing", "pict", "object")
_CITING_FIELD = re.compile(r"CITATION|EN\.CITE|ZOTERO_ITEM|NOTEREF|HYPERLINK\s+\\l")
_SYMBOL_FIELD = re.compile(r"\s*SYMBOL\s+(\d{1,5})(?:.*\\f\s*\"([^\"]+))?")
_LEAST_SHIFT = 2
"""The points by which text has to be raised or lowered to be a superscript or a subscript."""
_TALLEST_SYMBOL = 180_000
"""The height of the tallest picture within a line that may be a character: 14 points, in EMU."""


class DocxStyleResolver:
    """The styles of a Word document, each with the properties that it inherits."""

    def __init__(self, styles: Element | None) -> None:
        listed = [] if styles is None else styles.findall("{*}style")
        by_id = {get_attribute(style, "styleId"): style for style in listed}
        self._by_id = {name: _resolve_docx_style_inheritance(name, by_id) for name in by_id}

    def resolve_paragraph(self, paragraph: Element) -> Properties:
        direct = _read_docx_formatting(paragraph.find("{*}pPr"))
        return self._by_id.get(direct.get("pStyle", ""), {}) | direct

    def resolve_run(self, run: Element, paragraph: Properties) -> Properties:
        direct = _read_docx_formatting(run.find("{*}rPr"))
        return paragraph | self._by_id.get(direct.get("rStyle", ""), {}) | direct


def _is_docx_property_on(properties: Properties, name: str) -> bool:
    return properties.get(name, _OFF[0]) not in _OFF


def get_attribute(element: Element | None, name: str) -> str:
    """Return an XML attribute in any namespace, since Strict OOXML files use a different one."""
    items = () if element is None else element.attrib.items()
    return next((value for key, value in items if key.rpartition("}")[2] == name), "")


def _resolve_docx_style_inheritance(name: str, by_id: dict[str, Element]) -> Properties:
    properties: Properties = {}
    for _ in range(_LONGEST_CHAIN):
        if not name or (style := by_id.get(name)) is None:
            break
        declared = _read_docx_formatting(style.find("{*}pPr")) | _read_docx_formatting(
            style.find("{*}rPr")
        )
        properties = declared | properties
        properties.setdefault("name", get_attribute(style.find("{*}name"), "val"))
        name = get_attribute(style.find("{*}basedOn"), "val")
    return properties


def _read_docx_formatting(holder: Element | None) -> Properties:
    properties = {}
    for child in () if holder is None else holder:
        properties[name := get_local_name(child)] = get_attribute(child, "val") or "true"
        if name == "rFonts":
            fonts = {f"{name}.{kind}": get_attribute(child, kind) for kind in ("ascii", "hAnsi")}
            properties |= {kind: font for kind, font in fonts.items() if font}
    return properties


class DocxXmlRewriter:
    """A rewriter of one XML part of a Word file.

    A paragraph gains the attributes `level`, if it is a heading, and `is_joined`, if its end was
    deleted. A run gains its `tags` in `markup`.
    """

    def __init__(self, root: Element, styles: DocxStyleResolver) -> None:
        self._root = root
        self._styles = styles
        self._ns = f"{{{etree.QName(root).namespace}}}"
        self._open_fields: list[str] = []
        """The codes of the Word fields that hold the present run."""
        self._last_character = ""

    def rewrite(self) -> None:
        self._choose_alternatives()
        self._replace_equations()
        # Runs come before pictures, so that a hidden run takes its text box with it.
        for paragraph in self._find_all("p"):
            self._rewrite_paragraph(paragraph)
        self._replace_pictures()
        etree.strip_elements(self._root, f"{self._ns}rt")

    def _find_all(self, *names: str) -> list[Element]:
        return list(self._root.iter(*(self._ns + name for name in names)))

    def _choose_alternatives(self) -> None:
        """Keep one version of each text box, symbol or equation that a Word file stores twice."""
        for holder in self._root.findall(".//{*}AlternateContent"):
            holder[:] = holder[-1:] if holder.find(".//{*}symEx") is not None else holder[:1]
        etree.strip_tags(self._root, "{*}AlternateContent", "{*}Choice", "{*}Fallback")

    def _replace_equations(self) -> None:
        for equation in list(self._root.iter("{*}oMathPara", "{*}oMath")):
            for symbol in list(equation.iter(f"{self._ns}sym")):
                _replace_xml_element(symbol, self._make_text(_read_docx_symbol_character(symbol)))
            run = etree.Element(f"{self._ns}r")
            run.append(self._make_text(word_equation_to_text(equation)))
            _replace_xml_element(equation, run)

    def _rewrite_paragraph(self, paragraph: Element) -> None:
        properties = self._styles.resolve_paragraph(paragraph)
        if (level := properties.get("outlineLvl")) in tuple("012345"):
            paragraph.set("level", str(int(level or 0) + 1))
        elif named := _HEADING.fullmatch(properties.get("name", properties.get("pStyle", ""))):
            paragraph.set("level", named[1] or "1")
        following = paragraph.getnext()
        can_be_joined = following is not None and following.tag == paragraph.tag
        if (
            can_be_joined
            and "rPr" in properties
            and paragraph.find("{*}pPr/{*}rPr/{*}del") is not None
        ):
            paragraph.set("is_joined", "true")
        self._last_character = ""
        for element in list(paragraph.iter(f"{self._ns}r", f"{self._ns}fldSimple")):
            if next(element.iterancestors(f"{self._ns}p"), None) is not paragraph:
                continue
            if element.tag == f"{self._ns}r":
                self._rewrite_run(element, self._styles.resolve_run(element, properties))
            elif drawn := _docx_field_code_to_text(get_attribute(element, "instr")):
                element[:] = []
                etree.SubElement(element, f"{self._ns}r").append(self._make_text(drawn))

    def _rewrite_run(self, run: Element, properties: Properties) -> None:
        """Make a Word text run's style, symbol font and field explicit, or empty it if hidden."""
        if _is_docx_property_on(properties, "vanish"):
            run[:] = [child for child in run if get_local_name(child) in ("fldChar", "instrText")]
        words = "".join(child.text or "" for child in run.iterfind(f"{self._ns}t"))
        alignment = self._find_alignment(properties, words)
        is_cited = alignment == "superscript" and any(
            map(_CITING_FIELD.search, [*self._open_fields, get_attribute(run.getparent(), "instr")])
        )
        for piece in list(run):
            match get_local_name(piece):
                case "t":
                    drawn = _decode_docx_symbol_fonts(piece.text or "", properties)
                    piece.text = add_citation_markers(drawn) if is_cited else drawn
                case "noBreakHyphen":
                    _replace_xml_element(piece, self._make_text("-"))
                case "sym":
                    _replace_xml_element(piece, self._make_text(_read_docx_symbol_character(piece)))
                case "br" | "cr" | "ptab":
                    piece.tag = f"{self._ns}tab"
                case "fldChar" | "instrText":
                    self._follow_field(piece)
        is_struck = any(_is_docx_property_on(properties, name) for name in ("strike", "dstrike"))
        if tags := _SCRIPTS.get(alignment or "", "") + " s" * is_struck:
            run.set("tags", tags)
        self._last_character = words[-1:] or self._last_character

    def _find_alignment(self, properties: Properties, words: str) -> str | None:
        """Return a Word text run's vertical alignment, such as "superscript" or "subscript".

        A word that is raised or lowered by a distance counts too.
        """
        shift = re.fullmatch(r"(-?\d+(?:\.\d+)?)(pt)?", properties.get("position", ""))
        points = float(shift[1]) / (1 if shift[2] else 2) if shift else 0
        if abs(points) >= _LEAST_SHIFT and self._last_character.isalnum() and " " not in words:
            return "superscript" if points > 0 else "subscript"
        return properties.get("vertAlign")

    def _follow_field(self, piece: Element) -> None:
        """Track the open Word field codes, and insert the text of a field with no stored result."""
        edge = get_attribute(piece, "fldCharType")
        if edge == "begin":
            self._open_fields.append("")
            choices = [get_attribute(entry, "val") for entry in piece.iterfind(".//{*}listEntry")]
            if choices:
                chosen = int(get_attribute(piece.find(".//{*}ddList/{*}result"), "val") or 0)
                piece.addprevious(self._make_text(choices[chosen]))
            if (box := piece.find(".//{*}checkBox")) is not None:
                states = _read_docx_formatting(box)
                is_ticked = _is_docx_property_on(
                    states, "checked" if "checked" in states else "default"
                )
                piece.addprevious(self._make_text("☒" if is_ticked else "☐"))
        elif self._open_fields and edge == "end":
            piece.addnext(self._make_text(_docx_field_code_to_text(self._open_fields.pop())))
        elif self._open_fields:
            self._open_fields[-1] += piece.text or ""

    def _replace_pictures(self) -> None:
        """Move Word text boxes after their paragraphs, and replace pictures with placeholders."""
        for box in reversed(self._find_all("txbxContent")):
            holder = next(box.iterancestors(*(self._ns + tag for tag in _BOX_HOLDERS)), None)
            if holder is not None and holder.tag == f"{self._ns}p":
                for block in reversed(box):
                    holder.addnext(block)
        for picture in self._find_all(*_PICTURES):
            height = get_attribute(picture.find("{*}inline/{*}extent"), "cy")
            described = alt_text_to_character(get_attribute(picture.find("*/{*}docPr"), "descr"))
            if get_local_name(picture) == "object" or (height and int(height) <= _TALLEST_SYMBOL):
                _replace_xml_element(picture, self._make_text(described or UNREADABLE))
            else:
                _replace_xml_element(picture, self._make_text(GAP if height else ""))

    def _make_text(self, words: str) -> Element:
        element = etree.Element(f"{self._ns}t")
        element.text = words
        return element


def _replace_xml_element(old: Element, new: Element) -> None:
    if (parent := old.getparent()) is not None:
        parent.replace(old, new)


def _decode_docx_symbol_fonts(text: str, properties: Properties) -> str:
    """Convert the symbol-font characters in a Word text run to Unicode.

    A run has one font for ASCII, and one for other characters.
    """
    first, second = properties.get("rFonts.ascii", ""), properties.get("rFonts.hAnsi", "")
    if first == second or text.isascii():
        return decode_symbols(text, first)
    fonts = (first if letter.isascii() else second or first for letter in text)
    return "".join(map(decode_symbols, text, fonts))


def _read_docx_symbol_character(symbol: Element) -> str:
    character = chr(int(get_attribute(symbol, "char"), 16))
    drawn = decode_symbols(character, get_attribute(symbol, "font"))
    return UNREADABLE if is_private_use_symbol(drawn) else drawn


def _docx_field_code_to_text(code: str) -> str:
    """Return the text that a Word SYMBOL or EQ field displays. Other fields store their result."""
    if symbol := _SYMBOL_FIELD.match(code):
        return decode_symbols(chr(int(symbol[1])), symbol[2] or "")
    if code.split()[:1] == ["EQ"]:
        return GAP + re.sub(r"\\f\((\w+)[,;](\w+)\)", r"\1/\2", code.strip()[2:].strip()) + GAP
    return ""
