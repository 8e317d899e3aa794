"""Rewrite the parts of a Word document's markup that mammoth would drop or misread."""

from collections.abc import Iterator

from lxml import etree

from spanwise.formats.prose.formulas import omml_to_text
from spanwise.formats.prose.symbols import UNREADABLE, as_drawn, is_private
from spanwise.formats.syntax.xml import Element

_OFF = ("0", "false", "off")
_WRAPPERS = ("fldSimple", "dir", "bdo", "ruby", "rubyBase")
_BREAKS = ("br", "cr", "ptab")
_LEAST_RISE = 4
"""Text that is raised by this many half points is a superscript."""
_LONGEST_STYLE_CHAIN = 20


class WordMarkup:
    """This rewrites the body and the notes of one document, given its `styles.xml`."""

    def __init__(self, root: Element, styles: Element | None) -> None:
        self._root = root
        self._w = f"{{{etree.QName(root).namespace}}}"  # Strict documents have another namespace.
        listed = () if styles is None else styles.iterfind("{*}style")
        self._styles = {style.get(f"{self._w}styleId"): style for style in listed}

    def rewrite(self) -> None:
        etree.strip_elements(self._root, f"{self._w}rt")
        etree.strip_tags(self._root, *(self._w + name for name in _WRAPPERS))
        self._lift_text_boxes()
        for equation in self._root.xpath("//*[local-name()='oMathPara' or local-name()='oMath']"):
            self._replace_equation(equation)
        for each in self._all(*_BREAKS):
            each.tag = f"{self._w}tab"
        for late in self._all("gridBefore"):
            self._fill_start_of_row(late)
        for run in self._all("r"):
            self._rewrite_run(run)
        for paragraph in self._all("p"):
            self._mark_heading(paragraph)

    def _all(self, *names: str) -> list[Element]:
        return list(self._root.iter(*(self._w + name for name in names)))

    def _lift_text_boxes(self) -> None:
        """Put each text box after its paragraph, once, and drop the drawings."""
        for choice in self._root.findall(".//{*}AlternateContent"):
            for other in choice[1:]:
                choice.remove(other)
        etree.strip_tags(self._root, "{*}AlternateContent", "{*}Choice", "{*}Fallback")
        for box in reversed(self._all("txbxContent")):
            holders = list(box.iterancestors(*(self._w + n for n in ("p", "del", "moveFrom"))))
            if holders and holders[0].tag == f"{self._w}p":
                for block in reversed(box):
                    holders[0].addnext(block)
        for embedded in self._all("object"):
            if "Equation" in "".join(embedded.xpath(".//@ProgID")):
                embedded.addnext(self._text(UNREADABLE))
        etree.strip_elements(self._root, *(self._w + n for n in ("drawing", "pict", "object")))

    def _replace_equation(self, equation: Element) -> None:
        if (parent := equation.getparent()) is not None:
            run = etree.Element(f"{self._w}r")
            run.append(self._text(omml_to_text(equation)))
            parent.replace(equation, run)

    def _fill_start_of_row(self, late: Element) -> None:
        """Put an empty cell in place of the columns that a row skips."""
        cell = etree.Element(f"{self._w}tc")
        self._state(cell, "tcPr", "gridSpan", late.get(f"{self._w}val", "1"))
        if (properties := late.getparent()) is not None and late.get(f"{self._w}val") != "0":
            properties.addnext(cell)

    def _rewrite_run(self, run: Element) -> None:
        """Empty a hidden run, and state in any other what its styles and its font imply."""
        if self._setting(run, "rPr/vanish") not in (None, *_OFF):
            etree.strip_elements(run, *(self._w + n for n in ("t", "sym", "tab", "noBreakHyphen")))
        font = self._setting(run, "rPr/rFonts", "ascii") or ""
        for piece in list(run):
            if piece.tag == f"{self._w}t":
                piece.text = as_drawn(piece.text or "", font)
            elif piece.tag == f"{self._w}noBreakHyphen":
                run.replace(piece, self._text("-"))
            elif piece.tag == f"{self._w}sym":
                stored = chr(int(piece.get(f"{self._w}char", "FFFD"), 16))
                drawn = as_drawn(stored, piece.get(f"{self._w}font", ""))
                run.replace(piece, self._text(UNREADABLE if is_private(drawn) else drawn))
        if alignment := self._alignment(run):
            self._state(run, "rPr", "vertAlign", alignment)
        if self._setting(run, "rPr/dstrike") not in (None, *_OFF):
            self._state(run, "rPr", "strike", "true")

    def _alignment(self, run: Element) -> str | None:
        rise = self._setting(run, "rPr/position") or ""
        is_short = len("".join(run.itertext()).split()) == 1
        if rise.isdecimal() and int(rise) >= _LEAST_RISE and is_short:
            return "superscript"
        return self._setting(run, "rPr/vertAlign")

    def _mark_heading(self, paragraph: Element) -> None:
        """Give a heading the style that mammoth knows, whatever its own style is called."""
        level = self._setting(paragraph, "pPr/outlineLvl")
        if level in tuple("012345"):
            self._state(paragraph, "pPr", "pStyle", f"Heading{int(level or 0) + 1}")

    def _setting(self, element: Element, path: str, attribute: str = "val") -> str | None:
        """Return a property of a run or a paragraph, whether it is stated there or in a style."""
        for holder in self._with_styles(element):
            found = holder.find("/".join(self._w + step for step in path.split("/")))
            if found is not None:
                value = found.get(self._w + attribute, "true" if attribute == "val" else None)
                if value is not None:
                    return value
        return None

    def _with_styles(self, element: Element) -> Iterator[Element]:
        yield element
        paragraph = next(element.iterancestors(f"{self._w}p"), element)
        for name in (element.find("{*}rPr/{*}rStyle"), paragraph.find("{*}pPr/{*}pStyle")):
            for _ in range(_LONGEST_STYLE_CHAIN):
                if name is None or (style := self._styles.get(name.get(f"{self._w}val"))) is None:
                    break
                yield style
                name = style.find("{*}basedOn")

    def _state(self, element: Element, holder: str, name: str, value: str) -> None:
        """State a property. It goes first, since mammoth reads the first of two."""
        if (properties := element.find(self._w + holder)) is None:
            properties = etree.SubElement(element, self._w + holder)
        properties.insert(0, etree.Element(self._w + name, {f"{self._w}val": value}))

    def _text(self, words: str) -> Element:
        element = etree.Element(f"{self._w}t")
        element.text = words
        return element
