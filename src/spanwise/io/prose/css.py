"""Find the styles that a web page itself gives its elements. Linked style sheets are not read."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress

from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError

Style = dict[str, str]

_DECLARATION = re.compile(
    r"(?:^|;)\s*(display|visibility|mso-hide|vertical-align|top|font-family|text-decoration)"
    r"\s*:([^;!]*)(!?)",
    re.I,
)
_COMMENT = re.compile(r"/\*.*?(?:\*/|\Z)|<!--|-->", re.S)
_SELECTOR = re.compile(r"(?:[^,(\[]|\([^)]*\)|\[[^\]]*\])+")
_ON_EVERY_SCREEN = re.compile(r"@media\s+(?:only\s+)?(?:all|screen)\s*|@layer.*", re.I)
_IMPORTANT = "!"
"""The prefix of the name under which a declaration marked !important is kept."""


class CssStyleResolver:
    """A resolver of the few CSS properties that affect a web page's text, such as `display`."""

    def __init__(self, page: LexborHTMLParser) -> None:
        self._by_node: dict[int, Style] = defaultdict(dict)
        rules = [
            rule
            for sheet in page.css("style:not(noscript style)")
            for rule in _parse_css_rules(
                f"@media {sheet.attrs.get('media') or 'all'} {{{sheet.text()}}}"
            )
        ]
        for selector, style in sorted(rules, key=lambda rule: _measure_css_specificity(rule[0])):
            with suppress(SelectolaxError):  # A browser also passes over what it cannot parse.
                for node in page.css(selector):
                    self._by_node[node.mem_id] |= style

    def compute(self, node: LexborNode) -> Style:
        inline = _parse_css_declarations(node.attrs.get("style") or "")
        style = self._by_node.get(node.mem_id, {}) | inline
        return style | {name[1:]: style[name] for name in style if name.startswith(_IMPORTANT)}


def _parse_css_rules(sheet: str) -> Iterator[tuple[str, Style]]:
    """Yield the selector and the properties of each rule in a CSS style sheet.

    A rule that holds only on some screens may show an element, but not hide it.
    """
    heads = []
    for text, brace in re.findall(r"([^{}]*)([{}]|\Z)", _COMMENT.sub("", sheet)):
        if brace == "{":
            heads.append(text.rpartition(";")[2].strip())
        elif heads:
            head, style = heads.pop(), _parse_css_declarations(text)
            conditions = [outer for outer in heads if not _ON_EVERY_SCREEN.fullmatch(outer)]
            hides = {"none", "hidden"} & {*style.values()}
            if style and not (conditions and (hides or "print" in conditions[0])):
                yield from ((selector, style) for selector in _SELECTOR.findall(head))


def _parse_css_declarations(declarations: str) -> Style:
    matches = _DECLARATION.findall(declarations)
    return {important + name.lower(): value.strip().lower() for name, value, important in matches}


def _measure_css_specificity(selector: str) -> tuple[int, ...]:
    ids_classes_and_tags = "#", r"[.\[:]", r"(?:^|[\s>+~])\w"
    return tuple(len(re.findall(pattern, selector)) for pattern in ids_classes_and_tags)
