"""Pair one document's predictions with its gold, one to one."""

from collections import defaultdict
from collections.abc import Container, Hashable, Iterable
from dataclasses import dataclass, replace

from spanwise.core.document import Document
from spanwise.core.fields import leaf_fields
from spanwise.core.grounding.stored import drop_items_and_answers, find_unanswered_items
from spanwise.core.record_key import Matcher
from spanwise.core.task import Score, Task
from spanwise.core.unlabelled import drop_fields, is_within_fields, list_unlabelled_fields
from spanwise.scoring.matchers import (
    borrow_concept_ids,
    choose_mention_matcher,
    has_unlinked_mention,
)
from spanwise.scoring.soft import SoftMentionMatcher
from spanwise.scoring.units import ScoringUnit, ScoringUnitBuilder
from spanwise.scoring.words import split_records_into_words


@dataclass(slots=True)
class Alignment:
    """One document's predictions matched with its gold: true and false positives, and misses."""

    gold: Document
    predicted: Document
    hits: list[ScoringUnit]
    false: list[ScoringUnit]
    missed: list[ScoringUnit]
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
    """A one-to-one matcher of predicted records with gold records, for one evaluation score.

    It compares hashable keys, so the order of the records cannot matter.
    """

    def __init__(self, task: Task, score: Score) -> None:
        self.task = task
        self.score = score
        self.scored = ScoringUnitBuilder(task, score)
        self._fields = task.all_fields

    def align(self, gold: Document, predicted: Document) -> Alignment:
        if self.task.given and (unlabelled := find_unanswered_items(self.task, gold)):
            gold = drop_items_and_answers(self.task, gold, unlabelled)
            predicted = drop_items_and_answers(self.task, predicted, unlabelled)
        if paths := list_unlabelled_fields(gold):
            gold, predicted = self._leave_out(gold, paths), self._leave_out(predicted, paths)
        if self.score.unit != "record":
            gold, predicted = split_records_into_words(self.task, self.score, gold, predicted)
        if self.score.match == "ids":
            gold = borrow_concept_ids(self.task, gold, gold)
        matcher = choose_mention_matcher(self.score.match, gold, self._fields)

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
            soft = SoftMentionMatcher(self.task, gold, self.score.threshold)
            snapped = soft.snap_to_gold([unit.record for unit in said])
            said = [
                replace(unit, keys=self.scored.keys(record, matcher))
                for unit, record in zip(said, snapped, strict=True)
            ]

        hits, false = _split_matched_and_unmatched(said, unclaimed)
        missed, _ = _split_matched_and_unmatched(reversed(wanted), unclaimed)
        return Alignment(gold, predicted, hits, false, missed, matcher)

    def _leave_out(self, document: Document, paths: list[str]) -> Document:
        """Drop unlabelled fields from a document's records, or all if nothing else is scored."""
        scored = (path for path, _ in leaf_fields(self.scored.answered_fields))
        is_blank = all(is_within_fields(path, paths) for path in scored)
        records = [] if is_blank else [drop_fields(record, paths) for record in document.records]
        return document.model_copy(update={"records": records})

    def _spoil_if_unlinked(self, unit: ScoringUnit) -> ScoringUnit:
        """Force a prediction to be a false positive if a scored mention has no concept id."""
        if not has_unlinked_mention(self.task, self.scored.fields, unit.record):
            return unit
        return replace(unit, keys=[("unlinked", key) for key in unit.keys])

    def _resolve_ambiguity(
        self, units: list[ScoringUnit], right: Container[Hashable] | None
    ) -> list[ScoringUnit]:
        """Split scored records with ambiguous mentions into copies with one matching key each.

        An ambiguous prediction gets a copy for each of its keys that is in `right`, the gold's
        keys, or else for its first key. Gold passes None, and gets a copy for every key.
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


def _split_matched_and_unmatched(
    units: Iterable[ScoringUnit], unclaimed: dict[Hashable, int]
) -> tuple[list[ScoringUnit], list[ScoringUnit]]:
    """Split scored records into matched and unmatched ones, one to one, by counts of their keys."""
    claimed, left_over = [], []
    for unit in units:
        if unclaimed[unit.keys[0]]:
            unclaimed[unit.keys[0]] -= 1
            claimed.append(unit)
        else:
            left_over.append(unit)
    return claimed, left_over


def sum_confusion_counts(alignments: Iterable[Alignment]) -> tuple[int, int, int]:
    """Return the true positives, false positives and false negatives of one or more documents."""
    tp, fp, fn = map(sum, zip(*(alignment.counts for alignment in alignments), strict=True))
    return tp, fp, fn
