"""Choose, for each mention of each record, one of the occurrences of its words."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import groupby, islice, pairwise

from spanwise.core.confidence import drop_record_confidence
from spanwise.core.grounding.locate import PhraseLocator, TextMatch
from spanwise.core.mention import Mention
from spanwise.core.record import Record, mentions_in, replace_mentions
from spanwise.core.text.words import casefold_text, fold_text

_MAX_OTHER_PLACES = 10

_Placement = Sequence[TextMatch]
"""An occurrence for each mention of a record."""
_Wording = tuple[str | TextMatch, ...]
"""The words of a record's mentions, and the places of those that already have offsets."""


class MentionOffsetAssigner:
    """The step that assigns text offsets to the mentions in one model reply, tracking used spans.

    A record's mentions go into one sentence if they can, and where they are nearest to each other.
    Records with different words may share an occurrence, as when a drug has two effects. A record
    that repeats another's words moves on to their next occurrence.
    """

    def __init__(
        self, locator: PhraseLocator, *, same_words_only: bool, any_spacing: bool = False
    ) -> None:
        """Prepare to assign offsets to mentions in one text.

        With `same_words_only`, the text may differ from a mention only in letter case.
        `any_spacing` relaxes that to allow differences in white space too.
        """
        self._locator = locator
        self._same_words_only = same_words_only
        self._any_spacing = any_spacing
        self._taken: dict[_Wording, set[tuple[int, int]]] = defaultdict(set)
        self._first: dict[_Wording, _Placement] = {}
        self._by_sentence: dict[tuple[str, ...], dict[int, _Placement]] = {}
        self._covered = bytearray(len(locator.text))

    def avoid(self, placed: list[Record]) -> None:
        """Mark some records' spans as taken, so that new mentions prefer other occurrences."""
        for start, end in filter(None, (mention.span for mention in mentions_in(placed))):
            self._cover(TextMatch(start, end, None))

    def place(
        self, records: Sequence[Record], quotes: Sequence[str] = (), *, everywhere: bool = False
    ) -> list[list[Record]]:
        """Assign offsets to records' mentions, and return a list of copies for each record.

        A record has one copy, or with `everywhere` one for each occurrence. Longer mentions choose
        first, so that "York" stays out of "New York" if it can. `quotes` may hold, for each record,
        the sentence that the model quoted as its evidence.
        """
        lengths = [sum(len(mention.text) for mention in mentions_in(record)) for record in records]
        placed: list[list[Record]] = [[] for _ in records]
        for index in sorted(range(len(records)), key=lambda i: -lengths[i]):
            placed[index] = self._place(records[index], quotes[index] if quotes else "", everywhere)
        return placed

    def mark_other_places(
        self, unplaced: Sequence[Record], quotes: Sequence[str], placed: Sequence[Record]
    ) -> list[Record]:
        """Note on each record's mentions their spans in other sentences that could state it.

        `placed` holds the records with offsets, and `unplaced` the same records before they got
        any. A sentence that an equal record has taken is left out, since the model then named them
        both.
        """
        claims = list(map(_record_key_without_offsets, unplaced))
        taken: dict[str, set[int]] = defaultdict(set)
        for claim, record in zip(claims, placed, strict=True):
            for mention in mentions_in(record):
                taken[claim].add(self._locator.sentence_at(mention.start or 0))

        marked = list(placed)
        for index, (claim, record) in enumerate(zip(claims, unplaced, strict=True)):
            mentions = mentions_in(record)
            if mentions and not any(mention.span for mention in mentions):
                options = self._place_in_each_sentence(mentions, quotes[index] if quotes else "")
                free = (options[sentence] for sentence in options if sentence not in taken[claim])
                if others := list(islice(free, _MAX_OTHER_PLACES)):
                    marked[index] = _add_alternative_spans(placed[index], others)
        return marked

    def _place_in_each_sentence(self, mentions: list[Mention], quote: str) -> dict[int, _Placement]:
        """Map each sentence that contains all of a record's mentions to their spans in it."""
        key = (quote, *(mention.text for mention in mentions))
        if key not in self._by_sentence:
            groups = [self._group_by_sentence(mention, quote) for mention in mentions]
            placements = self._by_sentence[key] = {}
            for sentence in min(groups, key=len):
                if all(sentence in group for group in groups):
                    placement = self._choose_nearest([group[sentence] for group in groups])
                    if not _count_overlapping_spans(placement):
                        placements[sentence] = placement
        return self._by_sentence[key]

    def _group_by_sentence(self, mention: Mention, quote: str) -> dict[int, list[TextMatch]]:
        places = self._find_likely_places(mention, quote)
        groups = groupby(places, lambda place: self._locator.sentence_at(place.start))
        return {sentence: list(group) for sentence, group in groups}

    def _place(self, record: Record, quote: str, everywhere: bool) -> list[Record]:
        mentions = mentions_in(record)
        unplaced = [mention for mention in mentions if not mention.span and self._locate(mention)]
        if not unplaced:
            return [record]
        if everywhere:
            placements = self._take_all_free(self._find_likely_places(unplaced[0], ""))
        else:
            candidates = [self._find_likely_places(mention, quote) for mention in unplaced]
            fixed = [TextMatch(*mention.span, None) for mention in mentions if mention.span]
            wording: _Wording = (*(fold_text(mention.text) for mention in unplaced), *fixed)
            placement = self._take_next(wording, candidates + [[place] for place in fixed])
            placements = [placement[: len(unplaced)]]
        return [self._apply(record, unplaced, placement) for placement in placements]

    def _locate(self, mention: Mention) -> list[TextMatch]:
        places = self._locator.find(mention.text)
        if not self._same_words_only:
            return places
        # Keep only the occurrences that would score the same as the model's own spelling.
        said = self._normalise(mention.text)
        return [place for place in places if self._normalise(self._get_text(place)) == said]

    def _find_likely_places(self, mention: Mention, quote: str) -> list[TextMatch]:
        """Find a mention's occurrences, preferring those in the evidence that a model quoted.

        If the quote has none, return those in the quote's sentences, or else all.
        """
        places = self._locate(mention)
        if mention.text.isupper():  # "ALL" is a disease, and "all" is not.
            places = [place for place in places if not self._get_text(place).islower()] or places
        if not (quoted := self._locator.find(quote)):
            return places
        within = [
            place
            for place in places
            if any(start <= place.start < place.end <= end for start, end, _ in quoted)
        ]
        sentence_at = self._locator.sentence_at
        sentences = {
            sentence
            for start, end, _ in quoted
            for sentence in range(sentence_at(start), sentence_at(end - 1) + 1)
        }
        nearby = [place for place in places if sentence_at(place.start) in sentences]
        return within or nearby or places

    def _get_text(self, occurrence: TextMatch) -> str:
        return self._locator.text[occurrence.start : occurrence.end]

    def _normalise(self, words: str) -> str:
        return "".join(casefold_text(words).split()) if self._any_spacing else casefold_text(words)

    def _take_all_free(self, candidates: Iterable[TextMatch]) -> list[_Placement]:
        free: list[_Placement] = []
        for place in candidates:
            if not self._is_covered(place):
                self._cover(place)
                free.append([place])
        return free

    def _take_next(self, wording: _Wording, candidates: list[list[TextMatch]]) -> _Placement:
        """Reserve spans for a record's mentions that no record with the same words has used."""
        taken = self._taken[wording]
        fresh = [[place for place in places if place[:2] not in taken] for places in candidates]
        if not all(fresh):
            # Every occurrence is taken, so reuse the first placement if it suits these spellings.
            first = self._first.get(wording, ())
            spans = [{place[:2] for place in places} for places in candidates]
            suits = all(place[:2] in allowed for place, allowed in zip(first, spans, strict=False))
            return first if first and suits else self._choose_nearest(candidates)
        placement = self._choose_nearest(fresh)
        self._first.setdefault(wording, placement)
        for occurrence in placement:
            taken.add(occurrence[:2])
            self._cover(occurrence)
        return placement

    def _choose_nearest(self, candidates: list[list[TextMatch]]) -> _Placement:
        """Choose one occurrence for each mention of a record, as close together as possible.

        Each occurrence of the rarest mention is tried as an anchor.
        """
        order = sorted(range(len(candidates)), key=lambda index: len(candidates[index]))
        # An exact occurrence beats a nearer one, so each list is also searched for just those.
        exact = [[place for place in places if place.match is None] for places in candidates]

        def place_around(anchor: TextMatch) -> _Placement:
            chosen = {order[0]: anchor}
            for index in order[1:]:
                near = _find_nearby_occurrences(exact[index], anchor)
                near += _find_nearby_occurrences(candidates[index], anchor)
                chosen[index] = min(near, key=lambda place: self._rank([*chosen.values(), place]))
            return [chosen[index] for index in range(len(candidates))]

        return min(map(place_around, candidates[order[0]]), key=self._rank)

    def _rank(self, placement: _Placement) -> tuple[int, ...]:
        """Rank one way to place a record's mentions: in one sentence, exact and close is best."""
        start = min(place.start for place in placement)
        end = max(place.end for place in placement)
        inexact = sum(place.match is not None for place in placement)
        if len(placement) == 1:
            return self._is_covered(placement[0]), inexact, start
        breaks = self._locator.sentence_at(end - 1) - self._locator.sentence_at(start)
        return _count_overlapping_spans(placement), breaks, inexact, end - start, start

    def _is_covered(self, occurrence: TextMatch) -> bool:
        return self._covered.find(1, occurrence.start, occurrence.end) >= 0

    def _cover(self, occurrence: TextMatch) -> None:
        start, end, _ = occurrence
        self._covered[start:end] = b"\1" * (end - start)

    def _apply(self, record: Record, unplaced: list[Mention], placement: _Placement) -> Record:
        chosen = dict(zip(map(id, unplaced), placement, strict=True))

        def move(mention: Mention) -> Mention:
            if id(mention) not in chosen:
                return mention
            start, end, _ = occurrence = chosen[id(mention)]
            text = self._get_text(occurrence)
            said, match = mention.text, occurrence.match or "tolerant"
            how = {"said": None, "match": None} if text == said else {"said": said, "match": match}
            place = {"text": text, "start": start, "end": end, "fragments": (), "other_places": ()}
            return mention.model_copy(update=place | how)

        return dict(replace_mentions(record, move))


def fill_missing_mention_offsets(
    records: list[Record], text: str, *, everywhere: bool = False
) -> list[Record]:
    """Fill in the offsets of stored mentions that lack them, by finding their words in the text."""
    if None not in [mention.start for mention in mentions_in(records)]:
        return records
    placer = MentionOffsetAssigner(PhraseLocator(text), same_words_only=True)
    return [copy for copies in placer.place(records, everywhere=everywhere) for copy in copies]


def _count_overlapping_spans(placement: _Placement) -> int:
    spans = sorted(place[:2] for place in placement)
    return sum(end > next_start for (_, end), (next_start, _) in pairwise(spans))


def _find_nearby_occurrences(candidates: list[TextMatch], anchor: TextMatch) -> list[TextMatch]:
    middle = bisect(candidates, anchor.start, key=lambda place: place.start)
    return candidates[max(middle - 3, 0) : middle + 3]


def _add_alternative_spans(record: Record, placements: Sequence[_Placement]) -> Record:
    by_mention = (tuple(place[:2] for place in places) for places in zip(*placements, strict=True))

    def mark(mention: Mention) -> Mention:
        return mention.model_copy(update={"other_places": next(by_mention)})

    return dict(replace_mentions(record, mark))


def _record_key_without_offsets(record: Record) -> str:
    """Return a string that is the same for records with the same words and labels."""
    return repr(
        replace_mentions(drop_record_confidence(record), lambda mention: fold_text(mention.text))
    )
