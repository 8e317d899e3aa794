"""Find the styles that a web page itself gives its elements. Linked style sheets are not read."""

import re
from collections import defaultdict
from contextlib import suppress

from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError

_PROPERTIES = re.compile(
    r"(?:^|;)\s*(display|visibility|vertical-align|font-family|text-decoration)\s*:([^;!]*)", re.I
)
_COMMENT = re.compile(r"/\*.*?(?:\*/|\Z)|<!--|-->", re.S)


class Styles:
    """These are the few properties that change what a page says, such as `display`."""

    def __init__(self, page: LexborHTMLParser) -> None:
        self._by_node: dict[int, dict[str, str]] = defaultdict(dict)
        sheets = (each.text() for each in page.css("style:not([media=print])"))
        rules = _rules(_COMMENT.sub("", "\n".join(sheets)))
        for selector, properties in sorted(rules, key=lambda rule: _specificity(rule[0])):
            with suppress(SelectolaxError):  # A browser also passes over what it cannot parse.
                for node in page.css(selector):
                    self._by_node[node.mem_id] |= properties

    def of(self, node: LexborNode) -> dict[str, str]:
        return self._by_node.get(node.mem_id, {}) | _properties(node.attrs.get("style") or "")


def _rules(sheet: str) -> list[tuple[str, dict[str, str]]]:
    """List the rules. One that holds only on some screens may show an element, but not hide it."""
    rules = []
    heads = []
    for text, brace in re.findall(r"([^{}]*)([{}]|\Z)", sheet):
        if brace == "{":
            heads.append(text.rpartition(";")[2].strip())
        elif heads:
            head, properties = heads.pop(), _properties(text)
            if heads and ("print" in heads[0] or is_hidden(properties)):
                continue
            if properties and not head.startswith("@"):
                rules += [(selector, properties) for selector in head.split(",")]
    return rules


def is_hidden(style: dict[str, str]) -> bool:
    return style.get("display") == "none" or style.get("visibility") in ("hidden", "collapse")


def _properties(declarations: str) -> dict[str, str]:
    return {
        name.lower(): value.strip().lower() for name, value in _PROPERTIES.findall(declarations)
    }


def _specificity(selector: str) -> tuple[int, int]:
    return selector.count("#"), len(re.findall(r"[.\[:]", selector))
