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
"""An important declaration is kept under its name with this before it."""


class Styles:
    """These are the few properties that change what a page says, such as `display`."""

    def __init__(self, page: LexborHTMLParser) -> None:
        self._by_node: dict[int, Style] = defaultdict(dict)
        rules = [
            rule
            for sheet in page.css("style:not(noscript style)")
            for rule in _rules(f"@media {sheet.attrs.get('media') or 'all'} {{{sheet.text()}}}")
        ]
        for selector, style in sorted(rules, key=lambda rule: _specificity(rule[0])):
            with suppress(SelectolaxError):  # A browser also passes over what it cannot parse.
                for node in page.css(selector):
                    self._by_node[node.mem_id] |= style

    def of(self, node: LexborNode) -> Style:
        style = self._by_node.get(node.mem_id, {}) | _parse(node.attrs.get("style") or "")
        return style | {k[1:]: value for k, value in style.items() if k.startswith(_IMPORTANT)}


def _rules(sheet: str) -> Iterator[tuple[str, Style]]:
    """Yield the rules. One that holds only on some screens may show an element, but not hide it."""
    heads = []
    for text, brace in re.findall(r"([^{}]*)([{}]|\Z)", _COMMENT.sub("", sheet)):
        if brace == "{":
            heads.append(text.rpartition(";")[2].strip())
        elif heads:
            head, style = heads.pop(), _parse(text)
            conditions = [each for each in heads if not _ON_EVERY_SCREEN.fullmatch(each)]
            hides = {"none", "hidden"} & {*style.values()}
            if style and not (conditions and (hides or "print" in conditions[0])):
                yield from ((selector, style) for selector in _SELECTOR.findall(head))


def _parse(declarations: str) -> Style:
    found = _DECLARATION.findall(declarations)
    return {important + name.lower(): value.strip().lower() for name, value, important in found}


def _specificity(selector: str) -> tuple[int, ...]:
    return tuple(len(re.findall(each, selector)) for each in ("#", r"[.\[:]", r"(?:^|[\s>+~])\w"))
