"""Give every false positive, and every miss that none explains, one of seven types."""

from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

from pydantic_core import to_jsonable_python

from spanwise.core.document import Mention, Record, Span, slots_of, wording
from spanwise.core.fields import leaves
from spanwise.core.task import ITEM, Task
from spanwise.core.text.search import find_all
from spanwise.core.text.segment import in_word
from spanwise.scoring.align import Aligner, Alignment
from spanwise.scoring.analysis.causes import Cause, Examiner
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

_Slots = dict[tuple[str, ...], list[Mention]]
_Likeness = Callable[[Mention, Mention], bool]


@dataclass(frozen=True)
class Mistake:
    """A false positive, a miss, or a false positive with the miss that it explains."""

    id: str | int
    """Of the document."""
    type: ErrorType
    predicted: Record | None = None
    missed: Record | None = None
    cause: Cause | None = None

    def to_dict(self) -> dict[str, Any]:
        return dict(to_jsonable_python(self))


def mistakes_in(aligner: Aligner, alignment: Alignment) -> list[Mistake]:
    return list(_Inquest(aligner, alignment).mistakes()) if any(alignment.counts[1:]) else []


class _Inquest:
    """Closer likenesses claim their misses first, and each miss is explained once."""

    def __init__(self, aligner: Aligner, alignment: Alignment) -> None:
        self._aligner, self._alignment = aligner, alignment
        self._projection, self._gold = aligner.projection, alignment.gold
        # In an order of their own, so that the order of records cannot matter.
        self._false = sorted(alignment.false, key=lambda unit: repr(unit.record))
        self._missed = sorted(alignment.missed, key=lambda unit: repr(unit.record))
        self._slots: dict[Unit, _Slots] = {}
        examiner = Examiner(aligner.projection, alignment) if alignment.false else None
        self._causes = {unit: examiner.cause(unit) for unit in self._false if examiner}

    @cached_property
    def _annotated(self) -> list[Unit]:
        return self._projection.units(self._gold, self._alignment.namer, negatives=True)

    def mistakes(self) -> Iterator[Mistake]:
        for unit in list(self._false):
            if kind := _DECIDED_BY_CAUSE.get(self._causes[unit]):
                yield self._settle(unit, kind)
        for alike in (self._same, self._overlap):
            for unit in list(self._false):
                missed = next((one for one in self._missed if self._fits(unit, one, alike)), None)
                if missed or any(self._fits(unit, one, alike) for one in self._annotated):
                    kind = self._mislabelled(unit) if alike == self._same else "incorrect_offsets"
                    yield self._settle(unit, kind, missed)
        for unit in list(self._false):
            yield self._settle(unit, "unannotated_span")

        predicted = self._alignment.predicted
        malformed = sum(each.fault == "malformed" for each in predicted.rejected)
        for number, unit in enumerate(self._missed):
            lost = predicted.status != "ok" or number < malformed
            yield Mistake(self._gold.id, "other" if lost else "missing_span", missed=unit.record)

    def _settle(self, unit: Unit, kind: ErrorType, missed: Unit | None = None) -> Mistake:
        self._false.remove(unit)
        if missed:
            self._missed.remove(missed)
        explained = missed.record if missed else None
        return Mistake(self._gold.id, kind, unit.record, explained, self._causes[unit])

    def _mislabelled(self, unit: Unit) -> ErrorType:
        known = {label for _, field in leaves(self._projection.fields) for label in field.labels}
        return "incorrect_type" if all(v in known for _, v in unit.labels) else "undefined_type"

    def _fits(self, unit: Unit, right: Unit, alike: _Likeness) -> bool:
        """They answer one item, and each mention of either has its like in the other's field."""
        task = self._aligner.task
        if task.given and _item(task, unit) != _item(task, right):
            return False
        said, wanted = self._mentions(unit), self._mentions(right)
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

    def _mentions(self, unit: Unit) -> _Slots:
        if unit not in self._slots:
            found = self._slots[unit] = {}
            for path, mention in slots_of(unit.record):
                if path[0] in self._projection.fields and path[0] not in self._aligner.task.given:
                    found.setdefault(path, []).append(mention)
        return self._slots[unit]

    def _same(self, said: Mention, right: Mention) -> bool:
        namer = self._alignment.namer
        return not set(namer(said, None)).isdisjoint(namer(right, None))

    def _overlap(self, said: Mention, right: Mention) -> bool:
        if self._same(said, right) or right.span is None:
            return self._same(said, right)
        start, end = right.span
        return any(left < end and start < stop for left, stop in self._places(said))

    def _places(self, said: Mention) -> list[Span]:
        """Unless offsets are what is scored, the words may be meant wherever they occur."""
        places = [said.span] if said.span else []
        if self._aligner.score.match != "span":
            text, size = self._gold.text, len(said.text)
            places += [
                (start, start + size)
                for start in find_all(text, said.text)
                if not (in_word(text, start) or in_word(text, start + size))
            ]
        return places


def _item(task: Task, unit: Unit) -> Hashable:
    return wording(task.item_of(unit.record)), unit.record.get(ITEM)
