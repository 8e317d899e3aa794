"""Find the cause of each false positive, such as a wrong label or a reversed relation."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from functools import cached_property
from itertools import starmap
from typing import Literal

from spanwise.core.mention import Mention
from spanwise.core.record import as_list, mentions_in
from spanwise.core.record_key import get_entity_type
from spanwise.core.text.words import casefold_text
from spanwise.scoring.align import Alignment
from spanwise.scoring.analysis.indexes import SubstringIndex
from spanwise.scoring.matchers import list_gold_mentions, list_mentions_with_entity_types
from spanwise.scoring.units import ScoringUnit, ScoringUnitBuilder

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
"""Why a prediction is a false positive. It gets the first cause that fits, in this order."""


class FalsePositiveDiagnoser:
    """A comparison of one document's false positives with its gold, to find their causes."""

    def __init__(self, scored: ScoringUnitBuilder, alignment: Alignment) -> None:
        self._scored = scored
        self._fields = scored.fields
        self._gold = alignment.gold
        self._matcher = alignment.matcher
        self._wanted = scored.list_units(self._gold, self._matcher)
        self._right = {key for unit in self._wanted for key in unit.keys}

    def find_cause(self, unit: ScoringUnit) -> Cause:
        scored = [unit.record.get(name) for name in self._fields]
        if any(mention.span is None for mention in mentions_in(scored)):
            return "not_in_text"
        if self._right.intersection(unit.keys):
            return "repeat"
        if self._right_arguments.intersection(self._key_arguments(unit)):
            return "wrong_predicate"
        if self._is_reversed(unit):
            return "wrong_direction"
        if any(
            starmap(
                self._has_wrong_type, list_mentions_with_entity_types([unit.record], self._fields)
            )
        ):
            return "wrong_entity_type"
        if self._right.intersection(self._scored.keys(unit.record, self._keys_with_overlaps)):
            return "partial_mention"
        if self._lacks_a_member(unit):
            return "missing_member"
        return "wrong_link" if self._is_mislinked(unit) else "other"

    def _key_arguments(self, unit: ScoringUnit) -> list[Hashable]:
        """Return the keys that compare a relation by its arguments, ignoring its predicate."""
        return self._scored.keys(unit.record, self._matcher, without=self._scored.predicates)

    @cached_property
    def _right_arguments(self) -> set[Hashable]:
        if not self._scored.predicates:
            return set()
        return {key for unit in self._wanted for key in self._key_arguments(unit)}

    @cached_property
    def _gold_mentions(self) -> dict[str, dict[str | None, list[Mention]]]:
        """Index a document's gold mentions by their text, and then by their entity type."""
        index: dict[str, dict[str | None, list[Mention]]] = {}
        for mention, kind, _ in list_gold_mentions(self._gold, self._fields):
            index.setdefault(casefold_text(mention.words), {}).setdefault(kind, []).append(mention)
        return index

    @cached_property
    def _gold_words(self) -> SubstringIndex:
        return SubstringIndex(self._gold_mentions)

    def _has_wrong_type(self, mention: Mention, kind: str | None) -> bool:
        """Tell whether a predicted mention is in the gold, but only with another entity type."""
        known = self._gold_mentions.get(casefold_text(mention.words))
        return bool(kind and known and kind not in known and None not in known)

    def _keys_with_overlaps(self, mention: Mention, kind: str | None) -> Sequence[Hashable]:
        """Return a mention's matching keys, plus those of gold mentions it contains or lies in."""
        near = (
            other
            for words in self._gold_words.find(casefold_text(mention.words))
            for others in self._gold_mentions[words].values()
            for other in others
        )
        keys = (key for option in (mention, *near) for key in self._matcher(option, kind))
        return list(dict.fromkeys(keys))

    def _is_reversed(self, unit: ScoringUnit) -> bool:
        pair = [name for name in self._scored.task.arguments if name in self._fields]
        shapes = {(self._fields[name].kind, *self._fields[name].fields) for name in pair}
        if len(pair) != 2 or len(shapes) > 1:
            return False
        first, second = pair
        swapped = {first: unit.record.get(second), second: unit.record.get(first)}
        keys = self._scored.keys(unit.record | swapped, self._matcher)
        return not self._right.isdisjoint(keys)

    def _is_mislinked(self, unit: ScoringUnit) -> bool:
        """Tell whether a false positive relates mentions that the gold has, but does not relate."""
        answered = self._scored.answered_fields
        said = [
            casefold_text(mention.words)
            for mention, _ in list_mentions_with_entity_types([unit.record], answered)
        ]
        links = len(said) > 1 or any(field.kind == "group" for field in answered.values())
        return links and bool(said) and all(words in self._gold_mentions for words in said)

    def _lacks_a_member(self, unit: ScoringUnit) -> bool:
        """Tell whether a predicted list of mentions is a proper subset of a gold record's list."""
        return any(
            members < right
            for name, members in self._key_lists(unit)
            for right in min((self._gold_lists[name, key] for key in (None, *members)), key=len)
        )

    @cached_property
    def _gold_lists(self) -> dict[Hashable, list[set[Hashable]]]:
        """Index gold lists of mentions by field and member. The member None finds all lists."""
        index: dict[Hashable, list[set[Hashable]]] = defaultdict(list)
        for unit in self._wanted:
            for name, members in self._key_lists(unit):
                for member in (None, *members):
                    index[name, member].append(members)
        return index

    def _key_lists(self, unit: ScoringUnit) -> Iterator[tuple[str, set[Hashable]]]:
        for name, field in self._fields.items():
            if field.is_list and field.kind == "mention":
                kind = get_entity_type(field, unit.record)
                mentions = as_list(unit.record.get(name))
                yield name, {self._matcher(mention, kind)[0] for mention in mentions}
