"""Read the visible text of a web page."""

import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import webencodings
from bs4.dammit import EncodingDetector
from lxml import etree
from selectolax.lexbor import LexborHTMLParser, LexborNode

from spanwise.io.limits import check_depth
from spanwise.io.prose.css import PageStyles, Style
from spanwise.io.prose.formulas import mathml_to_text, tex_to_text
from spanwise.io.prose.markup import to_paragraphs
from spanwise.io.prose.scripts import GAP, NUMBER_GAP
from spanwise.io.prose.symbols import decode_symbols, identify_character
from spanwise.io.sections import Paragraph, join_paragraphs
from spanwise.io.syntax.xml import ILLEGAL, Element
from spanwise.io.text import MARK_STRAYS, TextDecoder, read_bytes, read_text

_BLOCKS = {
    *("address", "article", "aside", "blockquote", "br", "button", "center", "dd", "details"),
    *("div", "dl", "dt", "fieldset", "figcaption", "figure", "footer", "form", "header", "hr"),
    *("legend", "li", "main", "ol", "option", "p", "pre", "section", "summary", "textarea"),
    *("title", "ul"),
}
_SKIPPED = {
    *("datalist", "del", "iframe", "nav", "noframes", "noscript", "rp", "rt", "script", "style"),
    *("svg", "template"),
}
_TAGS = {
    **{same: same for same in ("table", "tr", "td", "sup", "sub", "s")},
    **{f"h{level}": "heading" for level in range(1, 7)},
    "th": "td",
    "caption": "p",
    "strike": "s",
}
"""The tag in `markup` of each HTML element that has one."""
_UNSEEN_CLASSES = {
    *("sr-only", "visually-hidden"),
    *("katex-html", "MathJax", "MathJax_CHTML", "MathJax_Preview", "MathJax_SVG"),
}
"""The CSS classes of text for screen readers, and of drawn formulas that repeat MathML or TeX."""
_CITATION_LINK = re.compile(r"bibr|biblioref|noteref|footnote-ref")
_FORMULA_IMAGE = re.compile(r"math|\btex\b|latex|equation|formula", re.I)
_SELF_CLOSING = re.compile(r"<([a-zA-Z][\w:-]*)((?:\s[^<>]*)?)/>")
_LONGEST_SHIFTED = 8
"""The most characters that count as a superscript or subscript when CSS moves them up or down."""


class _Inherited(NamedTuple):
    """The state that an element passes on to its children."""

    font: str = ""
    is_visible: bool = True
    is_in_boxes: bool = False
    depth: int = 0


def read_html(path: Path, decoder: TextDecoder) -> dict[str, Any]:
    """Return the keys of a document. The page is read in the charset that it declares.

    Pages that declare UTF-8, ASCII or Latin-1 are often in another of the three, so they are
    decoded as any text file is.
    """
    source = read_bytes(path)
    declared = webencodings.lookup(EncodingDetector.find_declared_encoding(source, True) or "utf-8")
    if decoder.encoding or not declared or declared.name.startswith(("utf", "windows-1252")):
        text = read_text(path, decoder)
    else:
        text = decoder.replace_strays(webencodings.decode(source, declared, MARK_STRAYS)[0])
    closed = _SELF_CLOSING.sub(r"<\1\2></\1>", text)  # XHTML may write <script/>.
    return join_paragraphs(extract_paragraphs(LexborHTMLParser(closed), path))


def extract_paragraphs(page: LexborHTMLParser, path: Path) -> list[Paragraph]:
    """Return the paragraphs of a parsed page.

    Pages that never close their elements nest very deeply. So there is no recursion, and the tree
    that is built marks only the edges of a block.
    """
    styles = PageStyles(page)
    tree = etree.TreeBuilder()
    waiting: list[tuple[LexborNode, _Inherited] | Callable[[], object]] = []

    def end_paragraph() -> None:
        tree.start("p", {})
        tree.end("p")

    def enter(node: LexborNode, style: Style, outer: _Inherited) -> None:
        """Start an element, and arrange for its children and then its end to follow."""
        display = style.get("display", "")
        if tag := _choose_tag(node, style):
            check_depth(outer.depth + 1, path)
            tree.start(tag, _copy_attributes(node))
            waiting.append(partial(tree.end, tag))
        elif node.tag in _BLOCKS or display in ("block", "flex", "grid", "list-item", "table-row"):
            end_paragraph()
            waiting.append(end_paragraph)
        elif outer.is_in_boxes or display == "table-cell":
            tree.data(GAP)
        elif node.tag == "a":
            tree.data(NUMBER_GAP)
        visibility = style.get("visibility") if node.tag not in ("html", "body") else None
        inner = _Inherited(
            font=(style.get("font-family") or node.attrs.get("face") or outer.font).split(",")[0],
            is_visible=visibility == "visible"
            or (outer.is_visible and visibility not in ("hidden", "collapse")),
            is_in_boxes=display.endswith(("flex", "grid")),
            depth=outer.depth + bool(tag),
        )
        waiting.extend((child, inner) for child in reversed([*node.iter(include_text=True)]))

    tree.start("page", {})
    waiting += [(page.root, _Inherited())] if page.root else []
    while waiting:
        if callable(step := waiting.pop()):
            step()
            continue
        node, outer = step
        text = decode_symbols(node.text_content or "", outer.font) if node.is_text_node else None
        is_displayed = node.is_element_node and _is_displayed(node, style := styles.compute(node))
        if is_displayed and (text := _find_replacement_text(node, path)) is None:
            enter(node, style, outer)
        elif node.is_element_node and _is_unseen(node):
            text = NUMBER_GAP  # It may be all that parts 1 from 1/2.
        if text:
            tree.data(ILLEGAL.sub(" ", text) if outer.is_visible else GAP)
    tree.end("page")
    return to_paragraphs(tree.close())


def _is_displayed(node: LexborNode, style: Style) -> bool:
    if node.tag in ("html", "body") or _is_tex(node):  # Some pages are hidden until they load.
        return True
    attributes = node.attributes
    return not (
        node.tag in _SKIPPED
        or attributes.get("hidden", "until-found") != "until-found"
        or (node.tag == "dialog" and "open" not in attributes)
        or style.get("display") == "none"
        or style.get("mso-hide") == "all"
        or _is_unseen(node)
    )


def _is_unseen(node: LexborNode) -> bool:
    return not _UNSEEN_CLASSES.isdisjoint((node.attrs.get("class") or "").split())


def _is_tex(node: LexborNode) -> bool:
    return node.tag == "script" and (node.attrs.get("type") or "").startswith("math/tex")


def _find_replacement_text(node: LexborNode, path: Path) -> str | None:
    """Return the text of a formula, a field of a form, or an image that stands for text."""
    if _get_bare_tag(node) == "math":
        return mathml_to_text(_to_element(node, path))
    if _is_tex(node):
        return tex_to_text(node.text())
    if node.tag == "input":
        if (kind := node.attrs.get("type") or "text") in ("checkbox", "radio"):
            return "☒" if "checked" in node.attrs else "☐"
        return f" {node.attrs.get('value') or ''} " if kind in ("text", "number", "date") else ""
    if node.tag == "img":
        described = node.attrs.get("alt") or ""
        if _FORMULA_IMAGE.search(node.attrs.get("class") or ""):
            return tex_to_text(described)
        return identify_character(described) or " "
    return None


def _choose_tag(node: LexborNode, style: Style) -> str | None:
    if node.tag == "a" and _is_citation(node):
        return "cite"
    struck = "s" if style.get("text-decoration") == "line-through" else None
    return _TAGS.get(node.tag or "") or _detect_script(node, style) or struck


def _detect_script(node: LexborNode, style: Style) -> str | None:
    alignment, top = style.get("vertical-align", ""), style.get("top", "")
    named = alignment or node.attrs.get("class")
    if named in ("sup", "super", "superscript", "sub", "subscript"):
        return named[:3]
    if node.tag == "span" and (alignment or top) and len(node.text()) <= _LONGEST_SHIFTED:
        if re.match(r"(?:text-)?top|[\d.]*[1-9]", alignment) or top.startswith("-"):
            return "sup"
        if alignment.startswith("-"):
            return "sub"
    return None


def _is_citation(link: LexborNode) -> bool:
    """Tell whether a link says that it is a citation, or is raised and leads into a page."""
    if _CITATION_LINK.search(f"{link.attrs.get('class')} {link.attrs.get('role')}"):
        return True
    inner = link.css_first("sup")
    is_all_raised = inner and inner.text(strip=True) == link.text(strip=True)
    is_raised = is_all_raised or (link.parent and link.parent.tag == "sup")
    return bool(is_raised) and "#" in (link.attrs.get("href") or "")


def _copy_attributes(node: LexborNode) -> dict[str, str]:
    spans = {name: ILLEGAL.sub("", node.attrs.get(name) or "") for name in ("colspan", "rowspan")}
    return {"level": _get_bare_tag(node)[1:]} if _TAGS.get(node.tag or "") == "heading" else spans


def _get_bare_tag(node: LexborNode) -> str:
    return (node.tag or "").rpartition(":")[2]


def _to_element(node: LexborNode, path: Path, depth: int = 1) -> Element:
    check_depth(depth, path)
    element = etree.Element(re.sub("[^a-z-]|^-", "", _get_bare_tag(node)) or "mrow")
    element.text = ILLEGAL.sub(" ", node.text(deep=False))
    for name in ("open", "close", "separators", "linethickness"):
        if name in node.attrs:
            element.set(name, ILLEGAL.sub("", node.attrs[name] or ""))
    children = (child for child in node.iter() if child.is_element_node)
    element.extend([_to_element(child, path, depth + 1) for child in children])
    return element
