"""Why a prediction is a false positive."""

from collections.abc import Hashable, Sequence
from functools import cached_property
from typing import Literal

from spanwise.core.document import Mention, members_of, mentions_in
from spanwise.core.fields import Fields
from spanwise.core.text.search import caseless
from spanwise.scoring.align import Alignment
from spanwise.scoring.matchers import annotated, entity_type, typed_mentions
from spanwise.scoring.units import Projection, Unit

Cause = Literal[
    "not_in_text",
    "repeat",
    "wrong_predicate",
    "wrong_direction",
    "wrong_entity_type",
    "partial_mention",
    "missing_member",
    "wrong_link",
    "other",
]
"""In the order in which they are tried. Each false positive gets the first that fits."""


def predicates_of(fields: Fields) -> list[str]:
    """The record's own label fields, but for those that give a mention its type."""
    types = {field.type_from for field in fields.values()}
    return [name for name, field in fields.items() if field.kind == "label" and name not in types]


class Examiner:
    """Holds one document's false positives against its gold."""

    def __init__(self, projection: Projection, alignment: Alignment) -> None:
        self._projection, self._fields = projection, projection.fields
        self._gold, self._namer = alignment.gold, alignment.namer
        self._wanted = projection.units(self._gold, self._namer)
        self._right = {reading for unit in self._wanted for reading in unit.readings}

    def cause(self, unit: Unit) -> Cause:
        scored = [unit.record.get(name) for name in self._fields]
        if any(mention.span is None for mention in mentions_in(scored)):
            return "not_in_text"
        if self._right.intersection(unit.readings):
            return "repeat"
        if self._right_arguments.intersection(self.arguments(unit)):
            return "wrong_predicate"
        if self._is_reversed(unit):
            return "wrong_direction"
        if any(self._mistyped(*pair) for pair in typed_mentions([unit.record], self._fields)):
            return "wrong_entity_type"
        if self._right.intersection(self._projection.readings(unit.record, self._stretched)):
            return "partial_mention"
        if self._lacks_a_member(unit):
            return "missing_member"
        return "wrong_link" if self._is_mislinked(unit) else "other"

    def arguments(self, unit: Unit) -> list[Hashable]:
        """The unit's readings without its predicate."""
        return self._projection.readings(unit.record, self._namer, predicates_of(self._fields))

    @cached_property
    def _right_arguments(self) -> set[Hashable]:
        if len(predicates_of(self._fields)) in (0, len(self._fields)):
            return set()
        return {reading for unit in self._wanted for reading in self.arguments(unit)}

    @cached_property
    def _annotated(self) -> dict[str, dict[str | None, list[Mention]]]:
        """The gold's mentions by their words, then by their type."""
        found: dict[str, dict[str | None, list[Mention]]] = {}
        for mention, kind, _ in annotated(self._gold, self._fields):
            found.setdefault(caseless(mention.words), {}).setdefault(kind, []).append(mention)
        return found

    def _mistyped(self, mention: Mention, kind: str | None) -> bool:
        """The gold has these very words, but only as another type."""
        known = self._annotated.get(caseless(mention.words))
        return bool(kind and known and kind not in known and None not in known)

    def _stretched(self, mention: Mention, kind: str | None) -> Sequence[Hashable]:
        """Its names, and those of the gold mentions that contain it or lie within it."""
        said = caseless(mention.words)
        near = (
            other
            for words, by_type in self._annotated.items()
            if said in words or words in said
            for others in by_type.values()
            for other in others
        )
        names = (name for each in (mention, *near) for name in self._namer(each, kind))
        return list(dict.fromkeys(names))

    def _is_reversed(self, unit: Unit) -> bool:
        pair = [name for name in self._projection.task.arguments if name in self._fields]
        shapes = {(self._fields[name].kind, *self._fields[name].fields) for name in pair}
        if len(pair) != 2 or len(shapes) > 1:
            return False
        swapped = {
            name: unit.record.get(other) for name, other in zip(pair, pair[::-1], strict=True)
        }
        readings = self._projection.readings(unit.record | swapped, self._namer)
        return not self._right.isdisjoint(readings)

    def _is_mislinked(self, unit: Unit) -> bool:
        """It joins a mention to another, or to an event, and the gold has each of them."""
        answered = {n: f for n, f in self._fields.items() if n not in self._projection.task.given}
        said = [mention for mention, _ in typed_mentions([unit.record], answered)]
        links = len(said) > 1 or any(field.kind == "group" for field in answered.values())
        return links and bool(said) and all(caseless(m.words) in self._annotated for m in said)

    def _lacks_a_member(self, unit: Unit) -> bool:
        """One of its mention lists is a part of a gold record's."""

        def members(of: Unit, name: str) -> set[Hashable]:
            kind = entity_type(self._fields[name], of.record)
            return {self._namer(each, kind)[0] for each in members_of(of.record.get(name))}

        return any(
            members(unit, name) < members(right, name)
            for name, field in self._fields.items()
            if field.is_list and field.kind == "mention"
            for right in self._wanted
        )
