"""Find the cause of each false positive, such as a wrong label or a reversed relation."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from functools import cached_property
from typing import Literal

from spanwise.core.fields import Fields
from spanwise.core.mention import Mention
from spanwise.core.record import as_list, mentions_in
from spanwise.core.record_key import entity_type
from spanwise.core.text.words import caseless
from spanwise.scoring.align import Alignment
from spanwise.scoring.analysis.indexes import SubstringIndex
from spanwise.scoring.matchers import gold_mentions, typed_mentions
from spanwise.scoring.units import Unit, UnitExtractor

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
"""The causes are tried in this order, and each false positive gets the first that fits."""


def predicates_of(fields: Fields) -> list[str]:
    """Return the record's label fields, except those that give a mention its entity type."""
    types = {field.type_from for field in fields.values()}
    return [name for name, field in fields.items() if field.kind == "label" and name not in types]


class CauseFinder:
    """This compares one document's false positives with its gold."""

    def __init__(self, scored: UnitExtractor, alignment: Alignment) -> None:
        self._scored = scored
        self._fields = scored.fields
        self._gold = alignment.gold
        self._matcher = alignment.matcher
        self._wanted = scored.units(self._gold, self._matcher)
        self._right = {reading for unit in self._wanted for reading in unit.keys}

    def cause(self, unit: Unit) -> Cause:
        scored = [unit.record.get(name) for name in self._fields]
        if any(mention.span is None for mention in mentions_in(scored)):
            return "not_in_text"
        if self._right.intersection(unit.keys):
            return "repeat"
        if self._right_arguments.intersection(self.arguments(unit)):
            return "wrong_predicate"
        if self._is_reversed(unit):
            return "wrong_direction"
        if any(self._has_wrong_type(*pair) for pair in typed_mentions([unit.record], self._fields)):
            return "wrong_entity_type"
        if self._right.intersection(self._scored.keys(unit.record, self._keys_with_overlaps)):
            return "partial_mention"
        if self._lacks_a_member(unit):
            return "missing_member"
        return "wrong_link" if self._is_mislinked(unit) else "other"

    def arguments(self, unit: Unit) -> list[Hashable]:
        """Return the unit's keys with its predicate left out."""
        return self._scored.keys(unit.record, self._matcher, predicates_of(self._fields))

    @cached_property
    def _right_arguments(self) -> set[Hashable]:
        if len(predicates_of(self._fields)) in (0, len(self._fields)):
            return set()
        return {reading for unit in self._wanted for reading in self.arguments(unit)}

    @cached_property
    def _gold_mentions(self) -> dict[str, dict[str | None, list[Mention]]]:
        """Index the gold's mentions by their words, and then by their entity type."""
        found: dict[str, dict[str | None, list[Mention]]] = {}
        for mention, kind, _ in gold_mentions(self._gold, self._fields):
            found.setdefault(caseless(mention.words), {}).setdefault(kind, []).append(mention)
        return found

    @cached_property
    def _gold_words(self) -> SubstringIndex:
        return SubstringIndex(self._gold_mentions)

    def _has_wrong_type(self, mention: Mention, kind: str | None) -> bool:
        """Tell whether the gold has these very words, but only with another entity type."""
        known = self._gold_mentions.get(caseless(mention.words))
        return bool(kind and known and kind not in known and None not in known)

    def _keys_with_overlaps(self, mention: Mention, kind: str | None) -> Sequence[Hashable]:
        """Return the mention's keys, and those of gold mentions that contain it or lie in it."""
        near = (
            other
            for words in self._gold_words.find(caseless(mention.words))
            for others in self._gold_mentions[words].values()
            for other in others
        )
        names = (name for each in (mention, *near) for name in self._matcher(each, kind))
        return list(dict.fromkeys(names))

    def _is_reversed(self, unit: Unit) -> bool:
        pair = [name for name in self._scored.task.arguments if name in self._fields]
        shapes = {(self._fields[name].kind, *self._fields[name].fields) for name in pair}
        if len(pair) != 2 or len(shapes) > 1:
            return False
        swapped = {
            name: unit.record.get(other) for name, other in zip(pair, pair[::-1], strict=True)
        }
        keys = self._scored.keys(unit.record | swapped, self._matcher)
        return not self._right.isdisjoint(keys)

    def _is_mislinked(self, unit: Unit) -> bool:
        """Tell whether the unit joins mentions that are all in the gold, but not to each other."""
        answered = {n: f for n, f in self._fields.items() if n not in self._scored.task.given}
        said = [mention for mention, _ in typed_mentions([unit.record], answered)]
        links = len(said) > 1 or any(field.kind == "group" for field in answered.values())
        return links and bool(said) and all(caseless(m.words) in self._gold_mentions for m in said)

    def _lacks_a_member(self, unit: Unit) -> bool:
        """Tell whether a list of mentions in the unit is only a part of a gold record's list."""
        return any(
            members < right
            for name, members in self._lists_of(unit)
            for right in min((self._gold_lists[name, each] for each in (None, *members)), key=len)
        )

    @cached_property
    def _gold_lists(self) -> dict[Hashable, list[set[Hashable]]]:
        """Index the gold's lists by their field and each member. The member None finds them all."""
        found: dict[Hashable, list[set[Hashable]]] = defaultdict(list)
        for unit in self._wanted:
            for name, members in self._lists_of(unit):
                for each in (None, *members):
                    found[name, each].append(members)
        return found

    def _lists_of(self, unit: Unit) -> Iterator[tuple[str, set[Hashable]]]:
        for name, field in self._fields.items():
            if field.is_list and field.kind == "mention":
                kind = entity_type(field, unit.record)
                yield name, {self._matcher(m, kind)[0] for m in as_list(unit.record.get(name))}
