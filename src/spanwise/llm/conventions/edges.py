"""Which words open or close a mention, and which stand just outside: is "severe" a part of it?"""

import re
from collections.abc import Hashable, Iterator

from spanwise.core.document import Span
from spanwise.llm.conventions.counts import Counts, Marked, Slot, outweighs

_LEFT, _RIGHT = -1, 1
_PARTING = re.compile(r"[\s\-,;:/]?")
"""What may lie just outside a trimmed edge. So IL2, U.S. and words without spaces stay whole."""
_NO_LETTER = re.compile(r"\W?")


def seen_in(text: Marked) -> Iterator[Hashable]:
    for slot, span in text.mentions:
        words = text.within(span)
        for side, edge in ((_LEFT, words[0]), (_RIGHT, words[-1])):
            if len(words) > 1:
                yield slot, side, text.words[edge].casefold(), "inside"
            if 0 <= edge + side < len(text.words):
                yield slot, side, text.words[edge + side].casefold(), "outside"


def usual(counts: Counts, text: Marked, slot: Slot, span: Span) -> Span:
    """On each side, less the words that are left out; or else with one that is taken in."""

    def belongs(index: int, side: int, place: str, other: str) -> bool:
        key = slot, side, text.words[index].casefold()
        return outweighs(counts[*key, place], counts[*key, other])

    words, ends = text.within(span), {_LEFT: span[0], _RIGHT: span[1]}
    edge = {_LEFT: words[0], _RIGHT: words[-1]}

    def move(side: int, index: int, allowed: re.Pattern[str]) -> None:
        at = text.starts[index] if side == _LEFT else text.ends[index]
        outside = text.text[at - 1 : at] if side == _LEFT else text.text[at : at + 1]
        if allowed.fullmatch(outside):
            edge[side], ends[side] = index, at

    for side in (_LEFT, _RIGHT):
        said = index = edge[side]
        while index != edge[-side] and belongs(index, side, "outside", "inside"):
            move(side, index := index - side, _PARTING)
        beyond = said + side
        may_grow = index == said and 0 <= beyond < len(text.words)
        if may_grow and belongs(beyond, side, "inside", "outside"):
            move(side, beyond, _NO_LETTER)
    moved = ends[_LEFT], ends[_RIGHT]
    return span if _unpaired(text.text, moved) > _unpaired(text.text, span) else moved


def _unpaired(text: str, span: Span) -> int:
    return sum(
        abs(text.count(left, *span) - text.count(right, *span)) for left, right in ("()", "[]")
    )
