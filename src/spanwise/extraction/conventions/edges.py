"""Which words open or close a mention, and which stand just outside: is "severe" a part of it?"""

from collections.abc import Hashable, Iterator

from spanwise.core.document import Span
from spanwise.extraction.conventions.evidence import Counts, Marked, Slot, outweighs

_LEFT, _RIGHT = -1, 1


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

    words = text.within(span)
    said = {_LEFT: words[0], _RIGHT: words[-1]}
    edge = dict(said)
    for side in edge:
        while edge[_LEFT] < edge[_RIGHT] and belongs(edge[side], side, "outside", "inside"):
            edge[side] -= side
        beyond = edge[side] + side
        if 0 <= beyond < len(text.words) and belongs(beyond, side, "inside", "outside"):
            edge[side] = beyond
    return (
        span[0] if edge[_LEFT] == said[_LEFT] else text.starts[edge[_LEFT]],
        span[1] if edge[_RIGHT] == said[_RIGHT] else text.ends[edge[_RIGHT]],
    )
