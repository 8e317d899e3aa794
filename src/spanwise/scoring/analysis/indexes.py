"""These indexes keep the analysis of a document from comparing each record with every other."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from itertools import accumulate

from spanwise.core.mention import Mention, Span
from spanwise.core.record_key import Matcher
from spanwise.scoring.units import Unit

_GRAM = 3
_BLOCK = 32


class SubstringIndex:
    """This finds the strings that contain a given one, or lie within it."""

    def __init__(self, strings: Iterable[str]) -> None:
        self._strings = set(strings)
        self._lengths = set(map(len, self._strings))
        self._by_gram: dict[str, list[str]] = defaultdict(list)
        for each in self._strings:
            for gram in _substrings(each, _GRAM):
                self._by_gram[gram].append(each)

    def find(self, sought: str) -> set[str]:
        sharing = (self._by_gram.get(gram, ()) for gram in _substrings(sought, _GRAM))
        longer = {each for each in min(sharing, key=len, default=self._strings) if sought in each}
        return longer.union(*(_substrings(sought, size) & self._strings for size in self._lengths))


class Places:
    """These are the places in a text that a mention may stand for."""

    def __init__(self, spans: Iterable[Span]) -> None:
        self.spans = sorted(spans)
        self._reach = list(accumulate((end for _, end in self.spans), max))

    def __contains__(self, span: Span) -> bool:
        index = bisect_left(self.spans, span)
        return self.spans[index : index + 1] == [span]

    def overlap(self, span: Span) -> bool:
        before = bisect_left(self.spans, (span[1],))
        return bool(before) and self._reach[before - 1] > span[0]


class UnitIndex:
    """This finds the units of an item that have a mention with some key, or near some place."""

    def __init__(
        self, matcher: Matcher, units: Iterable[tuple[Unit, Hashable, list[Mention]]]
    ) -> None:
        """Each unit comes with its item and its mentions."""
        self._matcher = matcher
        self._units: dict[Hashable, set[Unit]] = defaultdict(set)
        self._found: dict[Hashable, set[Unit]] = {}
        for unit, item, mentions in units:
            keys = [key for each in mentions for key in self._keys(each, [each.span or (0, 0)])]
            for key in keys or [None]:
                self._units[item, key].add(unit)

    def find(self, item: Hashable, mentions: Sequence[tuple[Mention, Places]]) -> set[Unit]:
        """Return the units that have a mention with a key or near a place of each one of these."""
        if not mentions:
            return self._units[item, None]
        first, *others = sorted((self._find_one(item, *each) for each in mentions), key=len)
        return first.intersection(*others) if others else first

    def _find_one(self, item: Hashable, mention: Mention, places: Places) -> set[Unit]:
        asked = item, *self._matcher(mention, None), places
        if asked not in self._found:
            keys = self._keys(mention, places.spans)
            self._found[asked] = set[Unit]().union(*(self._units[item, key] for key in keys))
        return self._found[asked]

    def _keys(self, mention: Mention, spans: Iterable[Span]) -> list[Hashable]:
        blocks = {n for start, end in spans for n in range(start // _BLOCK, end // _BLOCK + 1)}
        return [*self._matcher(mention, None), *(("block", number) for number in blocks)]


def _substrings(text: str, size: int) -> set[str]:
    return {text[start : start + size] for start in range(len(text) - size + 1)}
