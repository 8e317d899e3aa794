"""Indexes that keep the analysis of a document from comparing each record with every other."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from itertools import accumulate

from spanwise.core.mention import Mention, Span
from spanwise.core.record_key import Matcher
from spanwise.scoring.units import ScoringUnit

_NGRAM_SIZE = 3
_CHARACTERS_PER_BLOCK = 32


class SubstringIndex:
    """An index of strings, to find those that contain a given string or lie within it."""

    def __init__(self, strings: Iterable[str]) -> None:
        self._strings = set(strings)
        self._lengths = set(map(len, self._strings))
        self._by_gram: dict[str, list[str]] = defaultdict(list)
        for string in self._strings:
            for gram in _list_character_ngrams(string, _NGRAM_SIZE):
                self._by_gram[gram].append(string)

    def find(self, sought: str) -> set[str]:
        sharing = (
            self._by_gram.get(gram, ()) for gram in _list_character_ngrams(sought, _NGRAM_SIZE)
        )
        longer = {
            string for string in min(sharing, key=len, default=self._strings) if sought in string
        }
        return longer.union(
            *(_list_character_ngrams(sought, size) & self._strings for size in self._lengths)
        )


class SpanOverlapIndex:
    """A set of spans of a text, which quickly tells whether another span overlaps any of them."""

    def __init__(self, spans: Iterable[Span]) -> None:
        self.spans = sorted(spans)
        self._reach = list(accumulate((end for _, end in self.spans), max))

    def __contains__(self, span: Span) -> bool:
        index = bisect_left(self.spans, span)
        return self.spans[index : index + 1] == [span]

    def overlaps(self, span: Span) -> bool:
        before = bisect_left(self.spans, (span[1],))
        return bool(before) and self._reach[before - 1] > span[0]


class ScoringUnitIndex:
    """An index of gold records by their mentions' keys and offsets, for fast error analysis.

    Records are kept apart by the given item (such as a question) that they answer.
    """

    def __init__(
        self, matcher: Matcher, units: Iterable[tuple[ScoringUnit, Hashable, list[Mention]]]
    ) -> None:
        """Index scored records, each passed with its mentions and the input item it answers."""
        self._matcher = matcher
        self._units: dict[Hashable, set[ScoringUnit]] = defaultdict(set)
        self._cache: dict[Hashable, set[ScoringUnit]] = {}
        for unit, item, mentions in units:
            if not mentions:
                self._units[item, None].add(unit)
            for mention in mentions:
                for key in self._list_keys(mention, [mention.span or (0, 0)]):
                    self._units[item, key].add(unit)

    def find(
        self, item: Hashable, mentions: Sequence[tuple[Mention, SpanOverlapIndex]]
    ) -> set[ScoringUnit]:
        """Look up the indexed records that match, or lie near, each of the sought mentions.

        Only the records that answer `item`, an input such as a question, are searched.
        """
        if not mentions:
            return self._units[item, None]
        first, *others = sorted((self._find_one(item, *pair) for pair in mentions), key=len)
        return first.intersection(*others) if others else first

    def _find_one(
        self, item: Hashable, mention: Mention, places: SpanOverlapIndex
    ) -> set[ScoringUnit]:
        asked = item, *self._matcher(mention, None), places
        if asked not in self._cache:
            keys = self._list_keys(mention, places.spans)
            self._cache[asked] = set[ScoringUnit]().union(*(self._units[item, key] for key in keys))
        return self._cache[asked]

    def _list_keys(self, mention: Mention, spans: Iterable[Span]) -> list[Hashable]:
        blocks = {
            block
            for start, end in spans
            for block in range(start // _CHARACTERS_PER_BLOCK, end // _CHARACTERS_PER_BLOCK + 1)
        }
        return [*self._matcher(mention, None), *(("block", block) for block in blocks)]


def _list_character_ngrams(text: str, size: int) -> set[str]:
    return {text[start : start + size] for start in range(len(text) - size + 1)}
