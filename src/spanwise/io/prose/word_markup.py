"""Rewrite the parts of a Word document's markup that mammoth would drop, misread or refuse."""

import re
from collections.abc import Collection

from lxml import etree

from spanwise.io.prose.formulas import omml_to_text
from spanwise.io.prose.scripts import GAP, mark_citation
from spanwise.io.prose.symbols import UNREADABLE, as_drawn, character_described, is_private
from spanwise.io.syntax.xml import Element, local_name

Properties = dict[str, str]
"""These map a name such as "vertAlign" to its value, and one such as "rFonts.ascii" to that."""

_OFF = ("0", "false", "off")
_LONGEST_CHAIN = 20


class WordStyles:
    def __init__(self, styles: Element | None) -> None:
        listed = [] if styles is None else styles.findall("{*}style")
        by_id = {attribute(style, "styleId"): style for style in listed}
        self._by_id = {name: _inherit(name, by_id) for name in by_id}

    def of_paragraph(self, paragraph: Element) -> Properties:
        own = _stated(paragraph.find("{*}pPr"))
        return self._by_id.get(own.get("pStyle", ""), {}) | own

    def of_run(self, run: Element, paragraph: Properties) -> Properties:
        own = _stated(run.find("{*}rPr"))
        return paragraph | self._by_id.get(own.get("rStyle", ""), {}) | own


def is_on(properties: Properties, name: str) -> bool:
    return properties.get(name, _OFF[0]) not in _OFF


def attribute(element: Element | None, name: str) -> str:
    """Return an attribute in any namespace, since strict documents have another one."""
    items = () if element is None else element.attrib.items()
    return next((value for key, value in items if key.rpartition("}")[2] == name), "")


def _inherit(name: str, by_id: dict[str, Element]) -> Properties:
    properties: Properties = {}
    for _ in range(_LONGEST_CHAIN):
        if not name or (style := by_id.get(name)) is None:
            break
        properties = _stated(style.find("{*}pPr")) | _stated(style.find("{*}rPr")) | properties
        name = attribute(style.find("{*}basedOn"), "val")
    return properties


def _stated(holder: Element | None) -> Properties:
    properties = {}
    for each in () if holder is None else holder:
        properties[name := local_name(each)] = attribute(each, "val") or "true"
        if name == "rFonts":
            fonts = {f"{name}.{kind}": attribute(each, kind) for kind in ("ascii", "hAnsi")}
            properties |= {kind: font for kind, font in fonts.items() if font}
    return properties


_WRAPPERS = ("fldSimple", "dir", "bdo", "ruby", "rubyBase")
_PICTURES = ("drawing", "pict", "object")
_CITING_FIELD = re.compile(r"CITATION|EN\.CITE|ZOTERO_ITEM|NOTEREF")
_SYMBOL_FIELD = re.compile(r"\s*SYMBOL\s+(\d{1,5})(?:.*\\f\s*\"([^\"]+))?")
_LEAST_SHIFT = 2
"""Text that is raised or lowered by this many points is a superscript or a subscript."""
_TALLEST_SYMBOL = 180_000
"""A picture within a line may be a character if it is no taller than this, which is 14 points."""


class WordMarkup:
    """This rewrites one part of a document: its body, its notes or a header."""

    def __init__(self, root: Element, styles: WordStyles) -> None:
        self._root = root
        self._styles = styles
        self._w = f"{{{etree.QName(root).namespace}}}"
        self._open_fields: list[str] = []
        """These are the codes of the fields that hold the present run."""
        self._last_character = ""

    def rewrite(self, note_ids: Collection[tuple[str, str]]) -> None:
        """Rewrite the part. `note_ids` has the kind and the id of each note that exists."""
        self._choose_alternatives()
        self._replace_equations()
        # Runs come before pictures, so that a hidden run takes its text box with it.
        for paragraph in self._all("p"):
            self._rewrite_paragraph(paragraph)
        self._replace_pictures()
        self._rewrite_tables()
        for link in self._all("hyperlink"):  # mammoth refuses a link whose target is missing.
            is_inward = attribute(link, "anchor")
            link.attrib.clear()
            link.attrib.update({f"{self._w}anchor": "x"} if is_inward else {})
        for note in self._all("footnoteReference", "endnoteReference"):
            if (local_name(note).removesuffix("Reference"), attribute(note, "id")) not in note_ids:
                _replace(note, self._text(GAP))
        etree.strip_elements(self._root, f"{self._w}rt")
        etree.strip_tags(self._root, *(self._w + name for name in _WRAPPERS))

    def _all(self, *names: str) -> list[Element]:
        return list(self._root.iter(*(self._w + name for name in names)))

    def _choose_alternatives(self) -> None:
        """Keep one of the forms in which Word repeats a text box, a symbol or an equation."""
        for holder in self._root.findall(".//{*}AlternateContent"):
            holder[:] = holder[-1:] if holder.find(".//{*}symEx") is not None else holder[:1]
        etree.strip_tags(self._root, "{*}AlternateContent", "{*}Choice", "{*}Fallback")

    def _replace_equations(self) -> None:
        for equation in list(self._root.iter("{*}oMathPara", "{*}oMath")):
            for symbol in list(equation.iter(f"{self._w}sym")):
                _replace(symbol, self._text(_read_symbol(symbol)))
            run = etree.Element(f"{self._w}r")
            run.append(self._text(omml_to_text(equation)))
            _replace(equation, run)

    def _rewrite_paragraph(self, paragraph: Element) -> None:
        properties = self._styles.of_paragraph(paragraph)
        if (level := properties.get("outlineLvl")) in tuple("012345"):
            self._state(paragraph, "pPr", "pStyle", f"Heading{int(level or 0) + 1}")
        following = paragraph.getnext()
        if following is None or following.tag != paragraph.tag:  # There is nothing to join it to.
            for deleted in paragraph.findall("{*}pPr/{*}rPr/{*}del"):
                deleted.tag = f"{self._w}noProof"
        self._last_character = ""
        for each in list(paragraph.iter(f"{self._w}r", f"{self._w}fldSimple")):
            if next(each.iterancestors(f"{self._w}p"), None) is not paragraph:
                continue
            if each.tag == f"{self._w}r":
                self._rewrite_run(each, self._styles.of_run(each, properties))
            elif drawn := _drawn_by_field(attribute(each, "instr")):
                each[:] = []
                etree.SubElement(each, f"{self._w}r").append(self._text(drawn))

    def _rewrite_run(self, run: Element, properties: Properties) -> None:
        """Empty a hidden run, and state in any other what its styles, font and field imply."""
        if is_on(properties, "vanish"):
            run[:] = [each for each in run if local_name(each) in ("fldChar", "instrText")]
        words = "".join(each.text or "" for each in run.iterfind(f"{self._w}t"))
        alignment = self._alignment(properties, words)
        codes = [*self._open_fields, attribute(run.getparent(), "instr")]
        is_cited = alignment == "superscript" and any(map(_CITING_FIELD.search, codes))
        for piece in list(run):
            match local_name(piece):
                case "t":
                    drawn = _as_drawn_in_run(piece.text or "", properties)
                    piece.text = mark_citation(drawn) if is_cited else drawn
                case "noBreakHyphen":
                    _replace(piece, self._text("-"))
                case "sym":
                    _replace(piece, self._text(_read_symbol(piece)))
                case "br" | "cr" | "ptab":
                    piece.tag = f"{self._w}tab"
                case "fldChar" | "instrText":
                    self._follow_field(piece)
        if alignment:
            self._state(run, "rPr", "vertAlign", alignment)
        if is_on(properties, "dstrike"):
            self._state(run, "rPr", "strike", "true")
        self._last_character = words[-1:] or self._last_character

    def _alignment(self, properties: Properties, words: str) -> str | None:
        """Return "superscript" or "subscript", also for a word that is moved by a distance."""
        shift = re.fullmatch(r"(-?\d+(?:\.\d+)?)(pt)?", properties.get("position", ""))
        points = float(shift[1]) / (1 if shift[2] else 2) if shift else 0
        if abs(points) >= _LEAST_SHIFT and self._last_character.isalnum() and " " not in words:
            return "superscript" if points > 0 else "subscript"
        return properties.get("vertAlign")

    def _follow_field(self, piece: Element) -> None:
        """Keep track of the open fields, and add the text of one that stores no result."""
        edge = attribute(piece, "fldCharType")
        if edge == "begin":
            self._open_fields.append("")
            choices = [attribute(each, "val") for each in piece.iterfind(".//{*}listEntry")]
            if choices:
                chosen = int(attribute(piece.find(".//{*}ddList/{*}result"), "val") or 0)
                piece.addprevious(self._text(choices[chosen]))
        elif self._open_fields and edge == "end":
            piece.addnext(self._text(_drawn_by_field(self._open_fields.pop())))
        elif self._open_fields:
            self._open_fields[-1] += piece.text or ""

    def _replace_pictures(self) -> None:
        """Put each text box after its paragraph, and mark each picture that may hold text."""
        for box in reversed(self._all("txbxContent")):
            holder = next(box.iterancestors(*(self._w + n for n in ("p", "del", "moveFrom"))), None)
            if holder is not None and holder.tag == f"{self._w}p":
                for block in reversed(box):
                    holder.addnext(block)
        for picture in self._all(*_PICTURES):
            height = attribute(picture.find("{*}inline/{*}extent"), "cy")
            described = character_described(attribute(picture.find("*/{*}docPr"), "descr"))
            if local_name(picture) == "object" or (height and int(height) <= _TALLEST_SYMBOL):
                _replace(picture, self._text(described or UNREADABLE))
            else:
                _replace(picture, self._text(GAP if height else ""))

    def _rewrite_tables(self) -> None:
        """Keep a merged cell's lower parts as cells, and fill the columns that a row skips."""
        etree.strip_elements(self._root, f"{self._w}vMerge")
        for late in self._all("gridBefore"):
            cell = etree.Element(f"{self._w}tc")
            self._state(cell, "tcPr", "gridSpan", skipped := attribute(late, "val"))
            if (properties := late.getparent()) is not None and skipped != "0":
                properties.addnext(cell)

    def _state(self, element: Element, holder: str, name: str, value: str) -> None:
        """State a property. It goes first, since mammoth reads the first of two."""
        if (properties := element.find(self._w + holder)) is None:
            properties = etree.SubElement(element, self._w + holder)
        properties.insert(0, etree.Element(self._w + name, {f"{self._w}val": value}))

    def _text(self, words: str) -> Element:
        element = etree.Element(f"{self._w}t")
        element.text = words
        return element


def _replace(old: Element, new: Element) -> None:
    if (parent := old.getparent()) is not None:
        parent.replace(old, new)


def _as_drawn_in_run(text: str, properties: Properties) -> str:
    """A run has one font for ASCII, and one for the characters after it."""
    first, second = properties.get("rFonts.ascii", ""), properties.get("rFonts.hAnsi", "")
    if first == second or text.isascii():
        return as_drawn(text, first)
    return "".join(as_drawn(e, first if e.isascii() else second or first) for e in text)


def _read_symbol(symbol: Element) -> str:
    drawn = as_drawn(chr(int(attribute(symbol, "char"), 16)), attribute(symbol, "font"))
    return UNREADABLE if is_private(drawn) else drawn


def _drawn_by_field(code: str) -> str:
    """Return what a SYMBOL or an EQ field draws. Other fields store their result as text."""
    if symbol := _SYMBOL_FIELD.match(code):
        return as_drawn(chr(int(symbol[1])), symbol[2] or "")
    if code.split()[:1] == ["EQ"]:
        return GAP + re.sub(r"\\f\((\w+)[,;](\w+)\)", r"\1/\2", code.strip()[2:].strip()) + GAP
    return ""
