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

from spanwise.io.limits import check_nesting_depth
from spanwise.io.prose.css import CssStyleResolver, Style
from spanwise.io.prose.formulas import mathml_to_text, strip_tex_formula_wrapper
from spanwise.io.prose.markup import markup_to_paragraphs
from spanwise.io.prose.scripts import GAP, NUMBER_GAP
from spanwise.io.prose.symbols import alt_text_to_character, decode_symbols
from spanwise.io.sections import Paragraph, join_paragraphs
from spanwise.io.syntax.xml import ILLEGAL, Element
from spanwise.io.text import MARK_STRAYS, TextDecoder, read_file_bytes, read_text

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


class _InheritedHtmlState(NamedTuple):
    """The state that an HTML element passes on to its children, such as font and visibility."""

    font: str = ""
    is_visible: bool = True
    is_in_boxes: bool = False
    depth: int = 0


def read_html(path: Path, decoder: TextDecoder) -> dict[str, Any]:
    """Read an HTML file's visible text into a document dict, using its declared charset.

    Pages that declare UTF-8, ASCII or Latin-1 are often in another of the three, so they are
    decoded as any text file is.
    """
    source = read_file_bytes(path)
    declared = webencodings.lookup(EncodingDetector.find_declared_encoding(source, True) or "utf-8")
    if decoder.encoding or not declared or declared.name.startswith(("utf", "windows-1252")):
        text = read_text(path, decoder)
    else:
        text = decoder.replace_strays(webencodings.decode(source, declared, MARK_STRAYS)[0])
    closed = _SELF_CLOSING.sub(r"<\1\2></\1>", text)  # XHTML may write <script/>.
    return join_paragraphs(extract_html_paragraphs(LexborHTMLParser(closed), path))


def extract_html_paragraphs(page: LexborHTMLParser, path: Path) -> list[Paragraph]:
    """Return the visible text of a parsed HTML page as paragraphs.

    Pages that never close their elements nest very deeply. So there is no recursion, and the tree
    that is built marks only the edges of a block.
    """
    styles = CssStyleResolver(page)
    tree = etree.TreeBuilder()
    waiting: list[tuple[LexborNode, _InheritedHtmlState] | Callable[[], object]] = []

    def end_paragraph() -> None:
        tree.start("p", {})
        tree.end("p")

    def enter(node: LexborNode, style: Style, outer: _InheritedHtmlState) -> None:
        """Start converting one HTML element, and put its children on the stack of pending work."""
        display = style.get("display", "")
        if tag := _map_html_to_markup_tag(node, style):
            check_nesting_depth(outer.depth + 1, path)
            tree.start(tag, _read_heading_or_cell_attributes(node))
            waiting.append(partial(tree.end, tag))
        elif node.tag in _BLOCKS or display in ("block", "flex", "grid", "list-item", "table-row"):
            end_paragraph()
            waiting.append(end_paragraph)
        elif outer.is_in_boxes or display == "table-cell":
            tree.data(GAP)
        elif node.tag == "a":
            tree.data(NUMBER_GAP)
        visibility = style.get("visibility") if node.tag not in ("html", "body") else None
        inner = _InheritedHtmlState(
            font=(style.get("font-family") or node.attrs.get("face") or outer.font).split(",")[0],
            is_visible=visibility == "visible"
            or (outer.is_visible and visibility not in ("hidden", "collapse")),
            is_in_boxes=display.endswith(("flex", "grid")),
            depth=outer.depth + bool(tag),
        )
        waiting.extend((child, inner) for child in reversed([*node.iter(include_text=True)]))

    tree.start("page", {})
    waiting += [(page.root, _InheritedHtmlState())] if page.root else []
    while waiting:
        if callable(step := waiting.pop()):
            step()
            continue
        node, outer = step
        text = decode_symbols(node.text_content or "", outer.font) if node.is_text_node else None
        is_displayed = node.is_element_node and _is_html_element_displayed(
            node, style := styles.compute(node)
        )
        if is_displayed and (text := _formula_input_or_image_to_text(node, path)) is None:
            enter(node, style, outer)
        elif node.is_element_node and _has_hidden_css_class(node):
            text = NUMBER_GAP  # It may be all that parts 1 from 1/2.
        if text:
            tree.data(ILLEGAL.sub(" ", text) if outer.is_visible else GAP)
    tree.end("page")
    return markup_to_paragraphs(tree.close())


def _is_html_element_displayed(node: LexborNode, style: Style) -> bool:
    if node.tag in ("html", "body") or _is_tex_script_element(
        node
    ):  # Some pages are hidden until they load.
        return True
    attributes = node.attributes
    return not (
        node.tag in _SKIPPED
        or attributes.get("hidden", "until-found") != "until-found"
        or (node.tag == "dialog" and "open" not in attributes)
        or style.get("display") == "none"
        or style.get("mso-hide") == "all"
        or _has_hidden_css_class(node)
    )


def _has_hidden_css_class(node: LexborNode) -> bool:
    return not _UNSEEN_CLASSES.isdisjoint((node.attrs.get("class") or "").split())


def _is_tex_script_element(node: LexborNode) -> bool:
    return node.tag == "script" and (node.attrs.get("type") or "").startswith("math/tex")


def _formula_input_or_image_to_text(node: LexborNode, path: Path) -> str | None:
    """Return the plain text that stands for an HTML formula, form input or image, or else None."""
    if _get_tag_without_namespace(node) == "math":
        return mathml_to_text(_html_node_to_mathml(node, path))
    if _is_tex_script_element(node):
        return strip_tex_formula_wrapper(node.text())
    if node.tag == "input":
        if (kind := node.attrs.get("type") or "text") in ("checkbox", "radio"):
            return "☒" if "checked" in node.attrs else "☐"
        return f" {node.attrs.get('value') or ''} " if kind in ("text", "number", "date") else ""
    if node.tag == "img":
        described = node.attrs.get("alt") or ""
        if _FORMULA_IMAGE.search(node.attrs.get("class") or ""):
            return strip_tex_formula_wrapper(described)
        return alt_text_to_character(described) or " "
    return None


def _map_html_to_markup_tag(node: LexborNode, style: Style) -> str | None:
    if node.tag == "a" and _is_citation_link(node):
        return "cite"
    struck = "s" if style.get("text-decoration") == "line-through" else None
    return _TAGS.get(node.tag or "") or _detect_css_sub_or_superscript(node, style) or struck


def _detect_css_sub_or_superscript(node: LexborNode, style: Style) -> str | None:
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


def _is_citation_link(link: LexborNode) -> bool:
    """Tell whether an HTML link is a citation: by class or role, or as a superscript to an #id."""
    if _CITATION_LINK.search(f"{link.attrs.get('class')} {link.attrs.get('role')}"):
        return True
    inner = link.css_first("sup")
    is_all_raised = inner and inner.text(strip=True) == link.text(strip=True)
    is_raised = is_all_raised or (link.parent and link.parent.tag == "sup")
    return bool(is_raised) and "#" in (link.attrs.get("href") or "")


def _read_heading_or_cell_attributes(node: LexborNode) -> dict[str, str]:
    spans = {name: ILLEGAL.sub("", node.attrs.get(name) or "") for name in ("colspan", "rowspan")}
    return (
        {"level": _get_tag_without_namespace(node)[1:]}
        if _TAGS.get(node.tag or "") == "heading"
        else spans
    )


def _get_tag_without_namespace(node: LexborNode) -> str:
    return (node.tag or "").rpartition(":")[2]


def _html_node_to_mathml(node: LexborNode, path: Path, depth: int = 1) -> Element:
    check_nesting_depth(depth, path)
    element = etree.Element(re.sub("[^a-z-]|^-", "", _get_tag_without_namespace(node)) or "mrow")
    element.text = ILLEGAL.sub(" ", node.text(deep=False))
    for name in ("open", "close", "separators", "linethickness"):
        if name in node.attrs:
            element.set(name, ILLEGAL.sub("", node.attrs[name] or ""))
    children = (child for child in node.iter() if child.is_element_node)
    element.extend([_html_node_to_mathml(child, path, depth + 1) for child in children])
    return element
