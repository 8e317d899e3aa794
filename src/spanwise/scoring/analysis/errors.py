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
from spanwise.core.record_key import by_words, item_key
from spanwise.core.task import ITEM, Task
from spanwise.core.text.words import find_all, is_inside_word
from spanwise.scoring.align import Aligner, Alignment
from spanwise.scoring.analysis.causes import Cause, CauseFinder
from spanwise.scoring.analysis.indexes import Places, UnitIndex
from spanwise.scoring.matchers import gold_mentions
from spanwise.scoring.units import Unit

ErrorType = Literal[
    "missing_span",
    "unmentioned_span",
    "unannotated_span",
    "incorrect_offsets",
    "undefined_type",
    "incorrect_type",
    "other",
]

_DECIDED_BY_CAUSE: dict[Cause, ErrorType] = {
    "not_in_text": "unmentioned_span",
    "repeat": "unannotated_span",
}

_MentionsByField = dict[tuple[str, ...], list[Mention]]
_NOWHERE = Places(())
_MentionTest = Callable[[Mention, Mention], bool]


@dataclass(frozen=True)
class Mistake:
    """A mistake is a false positive, a miss, or a false positive with the miss that it explains."""

    id: str | int
    """This is the id of the document."""
    type: ErrorType
    predicted: Record | None = None
    missed: Record | None = None
    cause: Cause | None = None

    def to_dict(self) -> dict[str, Any]:
        return dict(to_jsonable_python(self))


def find_mistakes(aligner: Aligner, alignment: Alignment) -> list[Mistake]:
    return (
        list(_ErrorClassifier(aligner, alignment).mistakes()) if any(alignment.counts[1:]) else []
    )


class _ErrorClassifier:
    """This classifies one document's errors.

    False positives with a miss's exact mentions claim it before those that only overlap it, and
    each miss is explained at most once.
    """

    def __init__(self, aligner: Aligner, alignment: Alignment) -> None:
        self._aligner = aligner
        self._alignment = alignment
        self._scored = aligner.scored
        self._gold = alignment.gold
        self._false = _in_fixed_order(alignment.false)
        self._missed = _in_fixed_order(alignment.missed)
        self._mentions_by_unit: dict[Unit, _MentionsByField] = {}
        self._known_places: dict[Hashable, Places] = {}
        finder = CauseFinder(aligner.scored, alignment) if alignment.false else None
        self._causes = {unit: finder.cause(unit) for unit in self._false if finder}

    def mistakes(self) -> Iterator[Mistake]:
        for unit in list(self._false):
            if kind := _DECIDED_BY_CAUSE.get(self._causes[unit]):
                yield self._record_mistake(unit, kind)
        if self._false:
            yield from self._near_misses()
        for unit in list(self._false):
            yield self._record_mistake(unit, "unannotated_span")

        predicted = self._alignment.predicted
        malformed = sum(each.fault == "malformed" for each in predicted.rejected)
        for number, unit in enumerate(self._missed):
            lost = predicted.status != "ok" or number < malformed
            yield Mistake(self._gold.id, "other" if lost else "missing_span", missed=unit.record)

    def _near_misses(self) -> Iterator[Mistake]:
        """Yield the false positives whose mentions equal a gold unit's, or else overlap them."""
        misses = self._index(self._missed)
        gold = self._index(self._scored.units(self._gold, self._alignment.matcher, negatives=True))
        for alike in (self._same, self._overlap):
            for unit in list(self._false):
                fits = partial(self._corresponds, unit, alike=alike)
                sought = [
                    (each, _NOWHERE if alike == self._same else self._places(each))
                    for each in self._list_mentions(unit)
                ]
                item = _item(self._aligner.task, unit)
                unexplained = self._missed.keys() & misses.find(item, sought)
                missed = next(filter(fits, sorted(unexplained, key=self._missed.__getitem__)), None)
                if missed or any(map(fits, gold.find(item, sought))):
                    kind = self._label_error(unit) if alike == self._same else "incorrect_offsets"
                    yield self._record_mistake(unit, kind, missed)

    def _index(self, units: Iterable[Unit]) -> UnitIndex:
        task = self._aligner.task
        described = (
            (unit, _item(task, unit), [*chain(*map(self._list_alike, self._list_mentions(unit)))])
            for unit in units
        )
        return UnitIndex(self._alignment.matcher, described)

    def _record_mistake(self, unit: Unit, kind: ErrorType, missed: Unit | None = None) -> Mistake:
        del self._false[unit]
        if missed:
            del self._missed[missed]
        explained = missed.record if missed else None
        return Mistake(self._gold.id, kind, unit.record, explained, self._causes[unit])

    def _label_error(self, unit: Unit) -> ErrorType:
        known = {label for _, field in leaf_fields(self._scored.fields) for label in field.labels}
        return "incorrect_type" if all(v in known for _, v in unit.labels) else "undefined_type"

    def _corresponds(self, unit: Unit, right: Unit, alike: _MentionTest) -> bool:
        """Tell whether two units answer one item, and their mentions are alike field by field."""
        task = self._aligner.task
        if _item(task, unit) != _item(task, right):
            return False
        said = self._mentions(unit)
        wanted = self._mentions(right)
        pair = task.swappable(unit.record) or task.swappable(right.record)
        swap = dict(zip(pair, reversed(pair), strict=True))
        swapped = {(swap.get(path[0], path[0]), *path[1:]): each for path, each in said.items()}
        return any(
            reading.keys() == wanted.keys()
            and all(
                all(any(alike(one, other) for other in wanted[path]) for one in reading[path])
                and all(any(alike(one, other) for one in reading[path]) for other in wanted[path])
                for path in wanted
            )
            for reading in ((said, swapped) if pair else (said,))
        )

    def _mentions(self, unit: Unit) -> _MentionsByField:
        if unit not in self._mentions_by_unit:
            found = self._mentions_by_unit[unit] = {}
            for path, mention in mentions_with_paths(unit.record):
                if path[0] in self._scored.fields and path[0] not in self._aligner.task.given:
                    found.setdefault(path, []).append(mention)
        return self._mentions_by_unit[unit]

    def _list_mentions(self, unit: Unit) -> list[Mention]:
        return [mention for field in self._mentions(unit).values() for mention in field]

    def _same(self, said: Mention, right: Mention) -> bool:
        matcher = self._alignment.matcher
        return not set(matcher(said, None)).isdisjoint(matcher(right, None))

    def _overlap(self, said: Mention, right: Mention) -> bool:
        spans = (mention.span for mention in self._list_alike(right) if mention.span)
        return self._same(said, right) or any(map(self._places(said).overlap, spans))

    def _list_alike(self, right: Mention) -> list[Mention]:
        """List the gold's mentions that would do in the place of this one, such as its entity's."""
        keys = self._alignment.matcher(right, None)
        return [right, *(mention for key in keys for mention in self._by_key.get(key, ()))]

    @cached_property
    def _by_key(self) -> dict[Hashable, list[Mention]]:
        by_key = defaultdict(list)
        if self._aligner.score.match in ("entity", "ids"):
            listed = gold_mentions(self._gold, self._aligner.task.all_fields)
            for mention, kind in dict.fromkeys((mention, kind) for mention, kind, _ in listed):
                for key in self._alignment.matcher(mention, kind):
                    by_key[key].append(mention)
        return by_key

    def _places(self, said: Mention) -> Places:
        """Return where a mention may be meant: any occurrence, unless offsets are scored."""
        if said.text not in self._known_places:
            self._known_places[said.text] = Places(self._find_occurrences(said.text))
        anywhere = self._known_places[said.text]
        if not said.span or said.span in anywhere:
            return anywhere
        if (said.text, said.span) not in self._known_places:
            self._known_places[said.text, said.span] = Places([said.span, *anywhere.spans])
        return self._known_places[said.text, said.span]

    def _find_occurrences(self, words: str) -> list[Span]:
        text = self._gold.text
        starts = find_all(text, words) if self._aligner.score.match != "span" else ()
        spans = ((start, start + len(words)) for start in starts)
        return [span for span in spans if not any(is_inside_word(text, edge) for edge in span)]


def _in_fixed_order(units: Iterable[Unit]) -> dict[Unit, int]:
    """Rank the units, so that the order of the records cannot affect the result."""
    ordered = sorted(units, key=lambda unit: repr(unit.record))
    return {unit: rank for rank, unit in enumerate(ordered)}


def _item(task: Task, unit: Unit) -> Hashable:
    return (item_key(task, unit.record, by_words), unit.record.get(ITEM)) if task.given else None
