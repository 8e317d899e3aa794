"""Learn which words belong at the edges of a mention, such as "severe" in "severe rash"."""

import re
from collections.abc import Hashable, Iterator

from spanwise.core.mention import Span
from spanwise.extractors.llm.conventions.counts import Counts, FieldPath, TokenizedText, outweighs

_LEFT, _RIGHT = -1, 1
_SEPARATOR = re.compile(r"[\s\-,;:/]?")
"""A mention is trimmed only at one of these, so that "IL2" and "U.S." stay whole."""
_NO_LETTER = re.compile(r"\W?")


def observations(text: TokenizedText) -> Iterator[Hashable]:
    """Yield each word at a labelled mention's edge, and whether it is inside or outside."""
    for path, span in text.mentions:
        words = text.word_range(span)
        for side, edge in ((_LEFT, words[0]), (_RIGHT, words[-1])):
            if len(words) > 1:
                yield path, side, text.words[edge].casefold(), "inside"
            if 0 <= edge + side < len(text.words):
                yield path, side, text.words[edge + side].casefold(), "outside"


def adjust(counts: Counts, text: TokenizedText, path: FieldPath, span: Span) -> Span:
    """Trim the words that labelled mentions leave out, or else add one that they include."""

    def belongs(index: int, side: int, position: str, other: str) -> bool:
        key = path, side, text.words[index].casefold()
        return outweighs(counts[*key, position], counts[*key, other])

    words = text.word_range(span)
    ends = {_LEFT: span[0], _RIGHT: span[1]}
    edge = {_LEFT: words[0], _RIGHT: words[-1]}

    def move(side: int, index: int, allowed: re.Pattern[str]) -> None:
        at = text.starts[index] if side == _LEFT else text.ends[index]
        outside = text.text[at - 1 : at] if side == _LEFT else text.text[at : at + 1]
        if allowed.fullmatch(outside):
            edge[side] = index
            ends[side] = at

    for side in (_LEFT, _RIGHT):
        said = index = edge[side]
        while index != edge[-side] and belongs(index, side, "outside", "inside"):
            move(side, index := index - side, _SEPARATOR)
        beyond = said + side
        may_grow = index == said and 0 <= beyond < len(text.words)
        if may_grow and belongs(beyond, side, "inside", "outside"):
            move(side, beyond, _NO_LETTER)
    moved = ends[_LEFT], ends[_RIGHT]
    return (
        span
        if _unpaired_brackets(text.text, moved) > _unpaired_brackets(text.text, span)
        else moved
    )


def _unpaired_brackets(text: str, span: Span) -> int:
    return sum(
        abs(text.count(left, *span) - text.count(right, *span)) for left, right in ("()", "[]")
    )
