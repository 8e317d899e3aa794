"""Choose, for each mention of each record, one of the occurrences of its words."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import groupby, islice, pairwise

from spanwise.core.confidence import without_confidence
from spanwise.core.grounding.locate import Locator, Occurrence
from spanwise.core.mention import Mention
from spanwise.core.record import Record, map_mentions, mentions_in
from spanwise.core.text.words import caseless, fold

_Placement = Sequence[Occurrence]
_Wording = tuple[str | Occurrence, ...]
"""A record's wording is the words of its mentions, and the places of those that have offsets."""


class Placer:
    """A placer gives offsets to the records of one reply, and remembers which it has used.

    A record's mentions go into one sentence if they can, and where they are nearest to each other.
    Records with different words may share an occurrence, as when a drug has two effects. A record
    that repeats another's words moves on to their next occurrence.
    """

    def __init__(
        self, locator: Locator, *, same_words_only: bool, any_spacing: bool = False
    ) -> None:
        """With `same_words_only`, the text may differ from a mention only in letter case.

        `any_spacing` relaxes that to allow differences in white space too.
        """
        self._locator = locator
        self._same_words_only = same_words_only
        self._any_spacing = any_spacing
        self._taken: dict[_Wording, set[tuple[int, int]]] = defaultdict(set)
        self._first: dict[_Wording, _Placement] = {}
        self._readings: dict[tuple[str, ...], dict[int, _Placement]] = {}
        self._covered = bytearray(len(locator.text))

    def avoid(self, placed: list[Record]) -> None:
        """Mark the mentions of these records as taken, so that new ones prefer other places."""
        for start, end in filter(None, (mention.span for mention in mentions_in(placed))):
            self._cover(Occurrence(start, end, None))

    def place(
        self, records: Sequence[Record], quotes: Sequence[str] = (), *, everywhere: bool = False
    ) -> list[list[Record]]:
        """Return each record's placed copies: one, or with `everywhere` one for each occurrence.

        Longer mentions choose first, so that "York" stays out of "New York" if it can. `quotes`
        may hold, for each record, the words in which the model says that it read the record.
        """
        lengths = [sum(len(m.text) for m in mentions_in(record)) for record in records]
        placed: list[list[Record]] = [[] for _ in records]
        for index in sorted(range(len(records)), key=lambda i: -lengths[i]):
            placed[index] = self._place(records[index], quotes[index] if quotes else "", everywhere)
        return placed

    def find_readings(self, record: Record, quote: str = "") -> dict[int, _Placement]:
        """Place a record, which has no offsets yet, in each sentence that has all of its words."""
        mentions = mentions_in(record)
        key = (quote, *(mention.text for mention in mentions))
        if key not in self._readings:
            groups = [self._by_sentence(self._likely_places(each, quote)) for each in mentions]
            shared = (n for n in min(groups, key=len) if all(n in each for each in groups))
            readings = {n: self._nearest([each[n] for each in groups]) for n in shared}
            self._readings[key] = {n: each for n, each in readings.items() if not _overlaps(each)}
        return self._readings[key]

    def _by_sentence(self, occurrences: Iterable[Occurrence]) -> dict[int, list[Occurrence]]:
        groups = groupby(occurrences, lambda one: self._locator.sentence_at(one.start))
        return {number: list(group) for number, group in groups}

    def _place(self, record: Record, quote: str, everywhere: bool) -> list[Record]:
        unplaced = [m for m in mentions_in(record) if m.span is None and self._candidates(m)]
        if not unplaced:
            return [record]
        if everywhere:
            placements = self._all_free_occurrences(self._candidates(unplaced[0]))
        else:
            candidates = [self._likely_places(mention, quote) for mention in unplaced]
            stated = [Occurrence(*m.span, None) for m in mentions_in(record) if m.span]
            wording: _Wording = (*(fold(mention.text) for mention in unplaced), *stated)
            placement = self._next_placement(wording, candidates + [[each] for each in stated])
            placements = [placement[: len(unplaced)]]
        return [self._apply(record, unplaced, placement) for placement in placements]

    def _candidates(self, mention: Mention) -> list[Occurrence]:
        found = self._locator.find(mention.text)
        if not self._same_words_only:
            return found
        # Keep only the occurrences that would score the same as the model's own spelling.
        text = self._locator.text
        said = self._normalise(mention.text)
        return [one for one in found if self._normalise(text[one.start : one.end]) == said]

    def _likely_places(self, mention: Mention, quote: str) -> list[Occurrence]:
        """Narrow the candidates to those within the quote, or else to those in its sentences."""
        found = self._candidates(mention)
        text, sentence_at = self._locator.text, self._locator.sentence_at
        if mention.text.isupper():  # "ALL" is a disease, and "all" is not.
            found = [one for one in found if not text[one.start : one.end].islower()] or found
        if not (quoted := self._locator.find(quote)):
            return found
        within = [one for one in found if any(a <= one.start < one.end <= b for a, b, _ in quoted)]
        numbers = {n for a, b, _ in quoted for n in range(sentence_at(a), sentence_at(b - 1) + 1)}
        return within or [one for one in found if sentence_at(one.start) in numbers] or found

    def _normalise(self, words: str) -> str:
        return "".join(caseless(words).split()) if self._any_spacing else caseless(words)

    def _all_free_occurrences(self, candidates: Iterable[Occurrence]) -> list[_Placement]:
        free: list[_Placement] = []
        for option in candidates:
            if not self._is_covered(option):
                self._cover(option)
                free.append([option])
        return free

    def _next_placement(self, wording: _Wording, candidates: list[list[Occurrence]]) -> _Placement:
        taken = self._taken[wording]
        fresh = [[one for one in each if one[:2] not in taken] for each in candidates]
        if not all(fresh):
            # Every occurrence is taken, so reuse the first placement if it suits these spellings.
            first = self._first.get(wording, ())
            spans = [{option[:2] for option in options} for options in candidates]
            suits = all(one[:2] in allowed for one, allowed in zip(first, spans, strict=False))
            return first if first and suits else self._nearest(candidates)
        placement = self._nearest(fresh)
        self._first.setdefault(wording, placement)
        for occurrence in placement:
            taken.add(occurrence[:2])
            self._cover(occurrence)
        return placement

    def _nearest(self, candidates: list[list[Occurrence]]) -> _Placement:
        """Return the best placement, trying each occurrence of the rarest mention as an anchor."""
        order = sorted(range(len(candidates)), key=lambda index: len(candidates[index]))
        # An exact occurrence beats a nearer one, so each list is also searched for just those.
        exact = [[one for one in each if one.match is None] for each in candidates]

        def around(anchor: Occurrence) -> _Placement:
            chosen = {order[0]: anchor}
            for index in order[1:]:
                near = _neighbours(exact[index], anchor) + _neighbours(candidates[index], anchor)
                chosen[index] = min(near, key=lambda one: self._cost([*chosen.values(), one]))
            return [chosen[index] for index in range(len(candidates))]

        return min(map(around, candidates[order[0]]), key=self._cost)

    def _cost(self, placement: _Placement) -> tuple[int, ...]:
        """Rank a placement. Lower is better, and each entry outweighs all those after it."""
        start, end = min(one.start for one in placement), max(one.end for one in placement)
        inexact = sum(one.match is not None for one in placement)
        if len(placement) == 1:
            return self._is_covered(placement[0]), inexact, start
        breaks = self._locator.sentence_at(end - 1) - self._locator.sentence_at(start)
        return _overlaps(placement), breaks, inexact, end - start, start

    def _is_covered(self, occurrence: Occurrence) -> bool:
        return self._covered.find(1, occurrence.start, occurrence.end) >= 0

    def _cover(self, occurrence: Occurrence) -> None:
        start, end, _ = occurrence
        self._covered[start:end] = b"\1" * (end - start)

    def _apply(self, record: Record, unplaced: list[Mention], placement: _Placement) -> Record:
        chosen = {id(mention): one for mention, one in zip(unplaced, placement, strict=True)}

        def move(mention: Mention) -> Mention:
            if id(mention) not in chosen:
                return mention
            start, end, _ = occurrence = chosen[id(mention)]
            text = self._locator.text[start:end]
            said, match = mention.text, occurrence.match or "tolerant"
            how = {"said": None, "match": None} if text == said else {"said": said, "match": match}
            place = {"text": text, "start": start, "end": end, "fragments": (), "other_places": ()}
            return mention.model_copy(update=place | how)

        return dict(map_mentions(record, move))


def _overlaps(placement: _Placement) -> int:
    return sum(left[1] > right[0] for left, right in pairwise(sorted(one[:2] for one in placement)))


def _neighbours(candidates: list[Occurrence], anchor: Occurrence) -> list[Occurrence]:
    middle = bisect(candidates, anchor.start, key=lambda one: one.start)
    return candidates[max(middle - 3, 0) : middle + 3]


def place_remaining(records: list[Record], text: str, *, everywhere: bool = False) -> list[Record]:
    """Give offsets to the stored mentions that lack them, where the text has the same words."""
    if None not in [mention.start for mention in mentions_in(records)]:
        return records
    placer = Placer(Locator(text), same_words_only=True)
    return [copy for copies in placer.place(records, everywhere=everywhere) for copy in copies]


_MOST_LISTED = 10


def mark_other_places(
    locator: Locator,
    placer: Placer,
    said: Sequence[Record],
    quotes: Sequence[str],
    placed: Sequence[Record],
) -> list[Record]:
    """Give the mentions of the `placed` records their `other_places`.

    `said` holds the same records as they were before they were placed. A sentence that an equal
    record has taken is no other place, since the model then named them both.
    """
    claims = [repr(map_mentions(without_confidence(one), lambda m: fold(m.text))) for one in said]
    taken: dict[str, set[int]] = defaultdict(set)
    for claim, record in zip(claims, placed, strict=True):
        taken[claim] |= {locator.sentence_at(m.start or 0) for m in mentions_in(record)}

    marked = list(placed)
    for index, (claim, record) in enumerate(zip(claims, said, strict=True)):
        mentions = mentions_in(record)
        if mentions and not any(each.span for each in mentions):
            readings = placer.find_readings(record, quotes[index] if quotes else "")
            free = (each for number, each in readings.items() if number not in taken[claim])
            if others := list(islice(free, _MOST_LISTED)):
                marked[index] = _with_other_places(placed[index], others)
    return marked


def _with_other_places(record: Record, readings: Sequence[Sequence[Occurrence]]) -> Record:
    places = (tuple(one[:2] for one in each) for each in zip(*readings, strict=True))
    return dict(map_mentions(record, lambda m: m.model_copy(update={"other_places": next(places)})))
