"""Give one of seven error types to each false positive, and to each miss that none explains."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import chain
from typing import Any, Literal

from pydantic_core import to_jsonable_python

from spanwise.core.fields import leaf_fields
from spanwise.core.mention import Mention, Span
from spanwise.core.record import Record, mentions_with_paths
from spanwise.core.record_key import item_key, key_by_words
from spanwise.core.task import ITEM
from spanwise.core.text.words import find_substring_offsets, is_span_on_word_boundaries
from spanwise.scoring.align import Aligner, Alignment
from spanwise.scoring.analysis.causes import Cause, FalsePositiveDiagnoser
from spanwise.scoring.analysis.indexes import ScoringUnitIndex, SpanOverlapIndex
from spanwise.scoring.matchers import list_gold_mentions
from spanwise.scoring.units import ScoringUnit

ErrorType = Literal[
    "missing_span",
    "unmentioned_span",
    "unannotated_span",
    "incorrect_offsets",
    "undefined_type",
    "incorrect_type",
    "other",
]

_TYPE_BY_CAUSE: dict[Cause, ErrorType] = {
    "not_in_text": "unmentioned_span",
    "repeat": "unannotated_span",
}

_MentionsByField = dict[tuple[str, ...], list[Mention]]
_NOWHERE = SpanOverlapIndex(())
_MentionTest = Callable[[Mention, Mention], bool]


@dataclass(frozen=True)
class Mistake:
    """One prediction error: a false positive, a false negative, or a related pair of the two."""

    id: str | int
    """The id of the document."""
    type: ErrorType
    predicted: Record | None = None
    missed: Record | None = None
    cause: Cause | None = None

    def to_dict(self) -> dict[str, Any]:
        return dict(to_jsonable_python(self))


def classify_prediction_mistakes(aligner: Aligner, alignment: Alignment) -> list[Mistake]:
    """List one document's false positives and false negatives, each with its error type."""
    if not (alignment.false or alignment.missed):
        return []
    return list(_PredictionErrorClassifier(aligner, alignment).classify())


class _PredictionErrorClassifier:
    """A classifier that gives an error type to a document's false positives and false negatives.

    A false negative is paired with at most one false positive. One that has exactly its mentions
    comes before one that only overlaps them.
    """

    def __init__(self, aligner: Aligner, alignment: Alignment) -> None:
        self._aligner = aligner
        self._alignment = alignment
        self._scored = aligner.scored
        self._gold = alignment.gold
        self._false = _rank_records_deterministically(alignment.false)
        self._missed = _rank_records_deterministically(alignment.missed)
        self._mentions_by_unit: dict[ScoringUnit, _MentionsByField] = {}
        self._known_places: dict[Hashable, SpanOverlapIndex] = {}
        finder = FalsePositiveDiagnoser(aligner.scored, alignment) if alignment.false else None
        self._causes = {unit: finder.find_cause(unit) for unit in self._false if finder}

    def classify(self) -> Iterator[Mistake]:
        for unit in list(self._false):
            if kind := _TYPE_BY_CAUSE.get(self._causes[unit]):
                yield self._record_mistake(unit, kind)
        if self._false:
            yield from self._classify_near_misses()
        for unit in list(self._false):
            yield self._record_mistake(unit, "unannotated_span")

        predicted = self._alignment.predicted
        malformed = sum(rejection.fault == "malformed" for rejection in predicted.rejected)
        for number, unit in enumerate(self._missed):
            lost = predicted.status != "ok" or number < malformed
            yield Mistake(self._gold.id, "other" if lost else "missing_span", missed=unit.record)

    def _classify_near_misses(self) -> Iterator[Mistake]:
        """Classify the false positives whose mentions equal or overlap a gold record's."""
        misses = self._build_index(self._missed)
        all_gold = self._scored.list_units(self._gold, self._alignment.matcher, negatives=True)
        gold = self._build_index(all_gold)
        for alike in (self._is_same, self._is_overlapping):
            for unit in list(self._false):
                fits = partial(self._is_counterpart, unit, alike=alike)
                sought = [
                    (mention, _NOWHERE if alike == self._is_same else self._find_places(mention))
                    for mention in self._list_mentions(unit)
                ]
                item = self._key_item(unit)
                unexplained = self._missed.keys() & misses.find(item, sought)
                missed = next(filter(fits, sorted(unexplained, key=self._missed.__getitem__)), None)
                if missed or any(map(fits, gold.find(item, sought))):
                    kind = (
                        self._classify_wrong_label(unit)
                        if alike == self._is_same
                        else "incorrect_offsets"
                    )
                    yield self._record_mistake(unit, kind, missed)

    def _build_index(self, units: Iterable[ScoringUnit]) -> ScoringUnitIndex:
        entries = []
        for unit in units:
            mentions = chain.from_iterable(map(self._list_alike, self._list_mentions(unit)))
            entries.append((unit, self._key_item(unit), list(mentions)))
        return ScoringUnitIndex(self._alignment.matcher, entries)

    def _key_item(self, unit: ScoringUnit) -> Hashable:
        """Return the key of the input item, such as a question, that a scored record answers."""
        task = self._aligner.task
        return (
            (item_key(task, unit.record, key_by_words), unit.record.get(ITEM))
            if task.given
            else None
        )

    def _record_mistake(
        self, unit: ScoringUnit, kind: ErrorType, missed: ScoringUnit | None = None
    ) -> Mistake:
        del self._false[unit]
        if missed:
            del self._missed[missed]
        explained = missed.record if missed else None
        return Mistake(self._gold.id, kind, unit.record, explained, self._causes[unit])

    def _classify_wrong_label(self, unit: ScoringUnit) -> ErrorType:
        known = {label for _, field in leaf_fields(self._scored.fields) for label in field.labels}
        is_known = all(label in known for _, label in unit.labels)
        return "incorrect_type" if is_known else "undefined_type"

    def _is_counterpart(self, unit: ScoringUnit, right: ScoringUnit, alike: _MentionTest) -> bool:
        """Tell whether a prediction and a gold record have matching mentions, field by field.

        The two must also answer the same given item, such as a question.
        """
        if self._key_item(unit) != self._key_item(right):
            return False
        said, wanted = self._group_mentions(unit), self._group_mentions(right)
        if _do_mentions_match_by_field(said, wanted, alike):
            return True
        task = self._aligner.task
        pair = task.swappable(unit.record) or task.swappable(right.record)
        swap = dict(zip(pair, reversed(pair), strict=True))
        swapped = {(swap.get(path[0], path[0]), *path[1:]): said[path] for path in said}
        return bool(pair) and _do_mentions_match_by_field(swapped, wanted, alike)

    def _group_mentions(self, unit: ScoringUnit) -> _MentionsByField:
        if unit not in self._mentions_by_unit:
            by_field = self._mentions_by_unit[unit] = {}
            for path, mention in mentions_with_paths(unit.record):
                if path[0] in self._scored.fields and path[0] not in self._aligner.task.given:
                    by_field.setdefault(path, []).append(mention)
        return self._mentions_by_unit[unit]

    def _list_mentions(self, unit: ScoringUnit) -> list[Mention]:
        return [mention for field in self._group_mentions(unit).values() for mention in field]

    def _is_same(self, said: Mention, right: Mention) -> bool:
        matcher = self._alignment.matcher
        return not set(matcher(said, None)).isdisjoint(matcher(right, None))

    def _is_overlapping(self, said: Mention, right: Mention) -> bool:
        spans = (mention.span for mention in self._list_alike(right) if mention.span)
        return self._is_same(said, right) or any(map(self._find_places(said).overlaps, spans))

    def _list_alike(self, right: Mention) -> list[Mention]:
        """List a gold mention together with the other mentions of the same gold entity."""
        keys = self._alignment.matcher(right, None)
        return [right, *(mention for key in keys for mention in self._gold_by_key.get(key, ()))]

    @cached_property
    def _gold_by_key(self) -> dict[Hashable, list[Mention]]:
        by_key = defaultdict(list)
        if self._aligner.score.match in ("entity", "ids"):
            listed = list_gold_mentions(self._gold, self._aligner.task.all_fields)
            for mention, kind in dict.fromkeys((mention, kind) for mention, kind, _ in listed):
                for key in self._alignment.matcher(mention, kind):
                    by_key[key].append(mention)
        return by_key

    def _find_places(self, said: Mention) -> SpanOverlapIndex:
        """Return the spans that a predicted mention may refer to, for testing overlap with gold.

        Any occurrence of its text counts, unless the score compares offsets.
        """
        if said.text not in self._known_places:
            self._known_places[said.text] = SpanOverlapIndex(self._find_occurrences(said.text))
        anywhere = self._known_places[said.text]
        if not said.span or said.span in anywhere:
            return anywhere
        if (said.text, said.span) not in self._known_places:
            self._known_places[said.text, said.span] = SpanOverlapIndex(
                [said.span, *anywhere.spans]
            )
        return self._known_places[said.text, said.span]

    def _find_occurrences(self, words: str) -> list[Span]:
        text = self._gold.text
        starts = find_substring_offsets(text, words) if self._aligner.score.match != "span" else ()
        spans = ((start, start + len(words)) for start in starts)
        return [span for span in spans if is_span_on_word_boundaries(text, span)]


def _rank_records_deterministically(units: Iterable[ScoringUnit]) -> dict[ScoringUnit, int]:
    """Rank scored records by their content, so that input order cannot affect error analysis."""
    ordered = sorted(units, key=lambda unit: repr(unit.record))
    return {unit: rank for rank, unit in enumerate(ordered)}


def _do_mentions_match_by_field(
    said: _MentionsByField, wanted: _MentionsByField, alike: _MentionTest
) -> bool:
    """Tell whether a predicted and a gold record's mentions all match, field by field."""
    return said.keys() == wanted.keys() and all(
        all(any(alike(guess, right) for right in wanted[path]) for guess in said[path])
        and all(any(alike(guess, right) for guess in said[path]) for right in wanted[path])
        for path in wanted
    )
