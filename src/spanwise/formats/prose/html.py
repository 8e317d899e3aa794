"""Read the visible text of a web page."""

import re
from pathlib import Path

from bs4.dammit import EncodingDetector
from lxml import etree
from selectolax.lexbor import LexborHTMLParser, LexborNode

from spanwise.formats.limits import check_depth
from spanwise.formats.prose.css import Styles, is_hidden
from spanwise.formats.prose.formulas import mathml_to_text, tex_to_text
from spanwise.formats.prose.markup import paragraphs_of
from spanwise.formats.prose.symbols import as_drawn
from spanwise.formats.sections import Paragraph
from spanwise.formats.syntax.xml import ILLEGAL, Element
from spanwise.formats.text import read_bytes, read_text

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
"""These elements have a tag in `markup`. So do those that have one of the styles below."""
_TAGS_BY_STYLE = {"super": "sup", "sub": "sub", "line-through": "s"}
_CITATION_LINK = re.compile(r"bibr|doc-biblioref|doc-noteref")
_FORMULA_IMAGE = re.compile(r"math|\btex\b|latex|equation|formula", re.I)


def read_html(path: Path, encoding: str | None) -> list[Paragraph]:
    """Read a page. One that names no charset, or names UTF-8, is decoded like any text file."""
    source = read_bytes(path)
    declared = EncodingDetector.find_declared_encoding(source, is_html=True)
    if encoding or not declared or declared.startswith("utf"):
        return page_paragraphs(LexborHTMLParser(read_text(path, encoding)), path)
    return page_paragraphs(LexborHTMLParser(source, encoding=True), path)


def page_paragraphs(page: LexborHTMLParser, path: Path) -> list[Paragraph]:
    """Return the paragraphs of a parsed page.

    Pages that never close their elements nest very deeply. So this uses no recursion, and the tree
    that it builds marks only the edges of a block.
    """
    styles = Styles(page)
    tree = etree.TreeBuilder()
    tree.start("page", {})
    waiting: list[tuple[LexborNode | str, str, int]] = [(page.root or "", "", 0)]
    while waiting:
        node, font, depth = waiting.pop()
        if isinstance(node, str):
            _close(tree, node)
        elif node.is_text_node:
            tree.data(ILLEGAL.sub(" ", as_drawn(node.text_content or "", font)))
        elif node.is_element_node and _is_shown(node, style := styles.of(node)):
            if (text := _replacement(node, path)) is not None:
                tree.data(ILLEGAL.sub(" ", text))
                continue
            font = style.get("font-family") or node.attrs.get("face") or font
            if tag := _tag(node, style):
                check_depth(depth := depth + 1, path)
                tree.start(tag, _attributes(node))
                waiting.append((tag, font, depth))
            elif node.tag in _BLOCKS or style.get("display") in ("block", "flex", "list-item"):
                _close(tree, "")
                waiting.append(("", font, depth))
            children = reversed(list(node.iter(include_text=True)))
            waiting += [(child, font.partition(",")[0], depth) for child in children]
    tree.end("page")
    return paragraphs_of(tree.close())


def _close(tree: etree.TreeBuilder, tag: str) -> None:
    """End the element with this tag or, if there is no tag, the paragraph."""
    if not tag:
        tree.start("p", {})
    tree.end(tag or "p")


def _is_shown(node: LexborNode, style: dict[str, str]) -> bool:
    if node.tag in ("html", "body") or _is_tex(node):  # Some pages are hidden until they load.
        return True
    repeats_formula = "katex-html" in (node.attrs.get("class") or "")
    return not (
        node.tag in _SKIPPED or "hidden" in node.attrs or is_hidden(style) or repeats_formula
    )


def _is_tex(node: LexborNode) -> bool:
    return node.tag == "script" and (node.attrs.get("type") or "").startswith("math/tex")


def _replacement(node: LexborNode, path: Path) -> str | None:
    """Return the text of a formula, or of an image that stands for a formula or a character."""
    if _bare(node) == "math":
        return mathml_to_text(_to_element(node, path))
    if _is_tex(node):
        return tex_to_text(node.text())
    if node.tag == "img":
        described = node.attrs.get("alt") or ""
        if _FORMULA_IMAGE.search(node.attrs.get("class") or ""):
            return tex_to_text(described)
        return described if len(described) == 1 else " "
    return None


def _tag(node: LexborNode, style: dict[str, str]) -> str | None:
    if node.tag == "a" and _is_citation(node):
        return "cite"
    by_style = (_TAGS_BY_STYLE.get(style.get(p, "")) for p in ("vertical-align", "text-decoration"))
    return _TAGS.get(node.tag or "") or next(filter(None, by_style), None)


def _is_citation(link: LexborNode) -> bool:
    """Tell whether a link says that it is a citation, or is raised and leads into a page."""
    if _CITATION_LINK.search(f"{link.attrs.get('class')} {link.attrs.get('role')}"):
        return True
    inner = link.css_first("sup")
    is_raised = (link.parent and link.parent.tag == "sup") or (
        inner and inner.text(strip=True) == link.text(strip=True)
    )
    return bool(is_raised) and "#" in (link.attrs.get("href") or "")


def _attributes(node: LexborNode) -> dict[str, str]:
    spans = {name: ILLEGAL.sub("", node.attrs.get(name) or "") for name in ("colspan", "rowspan")}
    return {"level": _bare(node)[1:]} if _TAGS.get(node.tag or "") == "heading" else spans


def _bare(node: LexborNode) -> str:
    return (node.tag or "").rpartition(":")[2]


def _to_element(node: LexborNode, path: Path, depth: int = 1) -> Element:
    check_depth(depth, path)
    element = etree.Element(re.sub("[^a-z-]|^-", "", _bare(node)) or "mrow")
    element.text = ILLEGAL.sub(" ", node.text(deep=False))
    for name in ("open", "close", "separators", "linethickness"):
        if name in node.attrs:
            element.set(name, ILLEGAL.sub("", node.attrs[name] or ""))
    element.extend([_to_element(e, path, depth + 1) for e in node.iter() if e.is_element_node])
    return element
