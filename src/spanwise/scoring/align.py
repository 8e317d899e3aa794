"""Pair one document's predictions with its gold, one to one."""

from collections import defaultdict
from collections.abc import Container, Hashable
from dataclasses import dataclass, replace

from spanwise.core.document import Document
from spanwise.core.grounding.stored import find_open_items, without_items
from spanwise.core.record_key import Matcher
from spanwise.core.task import Score, Task
from spanwise.scoring import units
from spanwise.scoring.matchers import complete_ids, has_unlinked_mention, matcher_for
from spanwise.scoring.soft import SoftMatcher
from spanwise.scoring.units import Unit, UnitExtractor


@dataclass(slots=True)
class Alignment:
    """An alignment sorts a document's units into true positives, false positives and misses."""

    gold: Document
    predicted: Document
    hits: list[Unit]
    false: list[Unit]
    missed: list[Unit]
    matcher: Matcher

    @property
    def counts(self) -> tuple[int, int, int]:
        return len(self.hits), len(self.false), len(self.missed)


class Aligner:
    """This matches units by equal keys, so the order of the records cannot matter."""

    def __init__(self, task: Task, score: Score) -> None:
        self.task = task
        self.score = score
        self.scored = UnitExtractor(task, score)
        self._fields = task.all_fields
        self._once = score.counts_once

    def align(self, gold: Document, predicted: Document) -> Alignment:
        if self.task.given and (unlabelled := find_open_items(self.task, gold)):
            gold, predicted = (without_items(self.task, d, unlabelled) for d in (gold, predicted))
        if self.score.unit != "record":
            gold, predicted = self._split_into_words(gold, predicted)
        by_ids = self.score.match == "ids"
        if by_ids:
            gold = complete_ids(self.task, gold)
        matcher = matcher_for(self.score.match, gold, self._fields)
        wanted = self._resolve_ambiguity(self.scored.units(gold, matcher), None)
        unclaimed: dict[Hashable, int] = defaultdict(int)
        for unit in wanted:
            unclaimed[unit.keys[0]] += 1
        said = self.scored.units(predicted, matcher)
        if by_ids:  # Each id that a mention carries is a claim, and not one of several guesses.
            said = self._resolve_ambiguity(list(map(self._spoil_if_unlinked, said)), None)
        else:
            said = self._resolve_ambiguity(said, unclaimed)
        if self.score.match == "soft":
            soft = SoftMatcher(self.task, gold, self.score.threshold)
            snapped = soft.snap_to_gold([unit.record for unit in said])
            said = [
                replace(unit, keys=self.scored.keys(record, matcher))
                for unit, record in zip(said, snapped, strict=True)
            ]
        hits = []
        false = []
        for unit in said:
            if unclaimed[unit.keys[0]]:
                unclaimed[unit.keys[0]] -= 1
                hits.append(unit)
            else:
                false.append(unit)
        missed = []
        for unit in reversed(wanted):
            if unclaimed[unit.keys[0]]:
                unclaimed[unit.keys[0]] -= 1
                missed.append(unit)
        return Alignment(gold, predicted, hits, false, missed, matcher)

    def _spoil_if_unlinked(self, unit: Unit) -> Unit:
        """Give a unit keys that no gold has, if a mention that is scored has no id."""
        if not has_unlinked_mention(self.task, self.scored.fields, unit.record):
            return unit
        return replace(unit, keys=[("unlinked", key) for key in unit.keys])

    def _split_into_words(self, gold: Document, predicted: Document) -> tuple[Document, Document]:
        scored = self.task.scored_fields(self.score)
        name = next(name for name, field in scored.items() if field.kind == "mention")
        kept = self.task.given | scored
        gold, predicted = (units.split_into_words(each, name, kept) for each in (gold, predicted))
        if self.score.unit == "word":
            return gold, predicted
        predicted = units.spread_to_all_occurrences(predicted, name)
        return units.without_punctuation(gold, name), units.without_punctuation(predicted, name)

    def _resolve_ambiguity(
        self, units: list[Unit], right: Container[Hashable] | None
    ) -> list[Unit]:
        """Return units that have exactly one key each.

        An ambiguous prediction becomes a unit for each of its keys that is in `right`, or else for
        its first key. Gold passes None, and becomes a unit for every key.
        """
        resolved = []
        for unit in units:
            if len(unit.keys) == 1:
                resolved.append(unit)
            else:
                meant = [each for each in unit.keys if right is None or each in right]
                resolved += [replace(unit, keys=[each]) for each in meant or unit.keys[:1]]
        return list({unit.keys[0]: unit for unit in resolved}.values()) if self._once else resolved
