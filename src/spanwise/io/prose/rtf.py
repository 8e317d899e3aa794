"""Read Rich Text. striprtf drops all formatting, so that which changes a text is marked first."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import regex
from lxml import etree
from striprtf.striprtf import remove_pict_groups, rtf_to_text

from spanwise.core.errors import UsageError
from spanwise.io.prose.markup import markup_to_paragraphs
from spanwise.io.prose.symbols import UNREADABLE, decode_symbols
from spanwise.io.sections import join_paragraphs
from spanwise.io.syntax.xml import ILLEGAL
from spanwise.io.text import read_file_bytes

_STYLES = ("sup", "sub", "s", "hidden", "deleted", "symbol")
_SWITCHES = {
    "super": "sup",
    "sub": "sub",
    "strike": "s",
    "striked": "s",
    "v": "hidden",
    "deleted": "deleted",
}
_FIRST_MARK = 0xE000
"""The code of the private character that starts plain text. Each style adds a bit to it."""
_MARK = re.compile(f"([{chr(_FIRST_MARK)}-{chr(_FIRST_MARK + 2 ** len(_STYLES) - 1)}])")
_TOKEN = re.compile(r"\\([a-z]+)(-?\d+)? ?|\\.|[{}]|[^\\{}]+", re.S)
_SYMBOL_FONT = re.compile(r"\\f(\d+)(?:\\\w+|\s|\{[^{}]*\})*Symbol(?:\{[^{}]*\})?;")
_ASIDE = regex.compile(r"\{(?:\\\*)?\\(footnote|shptxt)\b((?:[^{}\\]++|\\.|\{(?2)\})*+)\}", regex.S)


def looks_like_rtf(lines: Sequence[str]) -> bool:
    return lines[0].lstrip().startswith("{\\rtf")


def read_rtf(path: Path) -> dict[str, Any]:
    source = read_file_bytes(path).decode("latin-1").removeprefix("ï»¿")
    if not looks_like_rtf([source]):
        raise UsageError(f"{path} is not Rich Text; give it the ending of its format")
    source = re.sub(r"\\fcharset2\b", r"\\fcharset0", remove_pict_groups(source))
    marked = rtf_to_text("".join(_mark_styles(_move_asides_to_end(source))), errors="replace")
    marked = marked.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    plain, *pieces = _MARK.split(marked)
    root = etree.Element("body")
    paragraph = etree.SubElement(root, "p")
    for mark, text in zip([chr(_FIRST_MARK), *pieces[::2]], [plain, *pieces[1::2]], strict=True):
        styles = [name for bit, name in enumerate(_STYLES) if ord(mark) >> bit & 1]
        if "hidden" in styles or "deleted" in styles:
            continue
        text = decode_symbols(text, "Symbol" if "symbol" in styles else "")
        for number, line in enumerate(ILLEGAL.sub(" ", text).split("\n")):
            paragraph = etree.SubElement(root, "p") if number else paragraph
            etree.SubElement(paragraph, styles[0] if styles and line else "span").text = line
    paragraphs = markup_to_paragraphs(root)
    return join_paragraphs(each._replace(text=each.text.removesuffix(" |")) for each in paragraphs)


def _move_asides_to_end(source: str) -> str:
    """Put the text boxes and then the numbered notes after the text, as striprtf skips both."""
    boxes, notes = list[str](), list[str]()

    def take(aside: regex.Match[str]) -> str:
        if aside[1] == "shptxt":
            boxes.append(aside[2])
            return ""
        notes.append(f"[{len(notes) + 1}] {aside[2]}")
        return rf"{{\nosupersub  [{len(notes)}]}}"

    body = _ASIDE.sub(take, source).rstrip("\0\r\n ").removesuffix("}")
    return body + "".join(rf"\pard\plain\par {{{each}}}" for each in boxes + notes) + "}"


def _mark_styles(source: str) -> Iterator[str]:
    """Yield the RTF's tokens, with a mark wherever the style changes."""
    symbol_fonts = set(_SYMBOL_FONT.findall(source))
    styles, outer = set[str](), list[set[str]]()
    is_in_cell = False
    for token in _TOKEN.finditer(source):
        (word, number), before = token.groups(), styles
        if token[0] == "{":
            outer.append(styles)
        elif token[0] == "}" and outer:
            styles = outer.pop()
        elif word == "plain":
            styles = set()
        elif word == "nosupersub":
            styles = styles - {"sup", "sub"}
        elif word == "f":
            styles = styles | {"symbol"} if number in symbol_fonts else styles - {"symbol"}
        elif word in _SWITCHES:
            styles = styles - {_SWITCHES[word]} if number == "0" else styles | {_SWITCHES[word]}
        elif word in ("intbl", "pard", "row"):
            is_in_cell = word == "intbl"
        if word in ("cell", "nestcell"):
            yield "{ | }"
        elif word == "mmath":
            yield rf"{{\uc0\u{ord(UNREADABLE)} }}{token[0]}"
        else:
            yield "{ }" if word == "line" or (is_in_cell and word == "par") else token[0]
        if styles != before:
            code = _FIRST_MARK + sum(1 << _STYLES.index(name) for name in styles)
            yield f"{{\\uc0\\u{code} }}"
