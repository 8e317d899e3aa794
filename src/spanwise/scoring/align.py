"""Pair one document's predictions with its gold, one to one."""

from collections import defaultdict
from collections.abc import Container, Hashable, Iterable
from dataclasses import dataclass, replace

from spanwise.core.document import Document
from spanwise.core.grounding.stored import find_unanswered_items, without_items
from spanwise.core.record_key import Matcher
from spanwise.core.task import Score, Task
from spanwise.scoring.matchers import choose_matcher, complete_ids, has_unlinked_mention
from spanwise.scoring.soft import SoftMatcher
from spanwise.scoring.units import Unit, UnitExtractor
from spanwise.scoring.words import split_into_words


@dataclass(slots=True)
class Alignment:
    """One document's scored units, sorted into true positives, false positives and misses."""

    gold: Document
    predicted: Document
    hits: list[Unit]
    false: list[Unit]
    missed: list[Unit]
    matcher: Matcher

    @property
    def counts(self) -> tuple[int, int, int]:
        """Return the numbers of true positives, false positives and false negatives."""
        return len(self.hits), len(self.false), len(self.missed)

    @property
    def gold_count(self) -> int:
        return len(self.hits) + len(self.missed)

    @property
    def predicted_count(self) -> int:
        return len(self.hits) + len(self.false)


class Aligner:
    """A pairing of predictions with gold for one score.

    It compares keys, so order cannot matter.
    """

    def __init__(self, task: Task, score: Score) -> None:
        self.task = task
        self.score = score
        self.scored = UnitExtractor(task, score)
        self._fields = task.all_fields

    def align(self, gold: Document, predicted: Document) -> Alignment:
        if self.task.given and (unlabelled := find_unanswered_items(self.task, gold)):
            gold = without_items(self.task, gold, unlabelled)
            predicted = without_items(self.task, predicted, unlabelled)
        if self.score.unit != "record":
            gold, predicted = split_into_words(self.task, self.score, gold, predicted)
        if self.score.match == "ids":
            gold = complete_ids(self.task, gold)
        matcher = choose_matcher(self.score.match, gold, self._fields)

        wanted = self._resolve_ambiguity(self.scored.list_units(gold, matcher), None)
        unclaimed: dict[Hashable, int] = defaultdict(int)
        for unit in wanted:
            unclaimed[unit.keys[0]] += 1
        said = self.scored.list_units(predicted, matcher)
        # Each id that a mention carries is a claim, and not one of several guesses.
        if self.score.match == "ids":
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

        hits, false = _claim_keys(said, unclaimed)
        missed, _ = _claim_keys(reversed(wanted), unclaimed)
        return Alignment(gold, predicted, hits, false, missed, matcher)

    def _spoil_if_unlinked(self, unit: Unit) -> Unit:
        """Give a unit keys that no gold has, if a mention that is scored has no id."""
        if not has_unlinked_mention(self.task, self.scored.fields, unit.record):
            return unit
        return replace(unit, keys=[("unlinked", key) for key in unit.keys])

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
                meant = [key for key in unit.keys if right is None or key in right]
                resolved += [replace(unit, keys=[key]) for key in meant or unit.keys[:1]]
        if self.score.counts_once:
            return list({unit.keys[0]: unit for unit in resolved}.values())
        return resolved


def _claim_keys(
    units: Iterable[Unit], unclaimed: dict[Hashable, int]
) -> tuple[list[Unit], list[Unit]]:
    """Let each unit use up one count of its key. Return those that could, and the others."""
    claimed, left_over = [], []
    for unit in units:
        if unclaimed[unit.keys[0]]:
            unclaimed[unit.keys[0]] -= 1
            claimed.append(unit)
        else:
            left_over.append(unit)
    return claimed, left_over


def sum_counts(alignments: Iterable[Alignment]) -> tuple[int, int, int]:
    """Return the true positives, false positives and false negatives of one or more documents."""
    tp, fp, fn = map(sum, zip(*(alignment.counts for alignment in alignments), strict=True))
    return tp, fp, fn
