"""Pair one document's predictions with its gold, one to one."""

from collections import defaultdict
from collections.abc import Container, Hashable
from dataclasses import dataclass, replace

from spanwise.core.document import Document
from spanwise.core.task import Score, Task
from spanwise.scoring import words
from spanwise.scoring.matchers import Namer, namer_for
from spanwise.scoring.soft import Softener
from spanwise.scoring.units import Projection, Unit


@dataclass(slots=True)
class Alignment:
    gold: Document
    predicted: Document
    hits: list[Unit]
    false: list[Unit]
    missed: list[Unit]
    namer: Namer

    @property
    def counts(self) -> tuple[int, int, int]:
        return len(self.hits), len(self.false), len(self.missed)


class Aligner:
    """Units match when their readings are equal, so the order of records cannot matter."""

    def __init__(self, task: Task, score: Score) -> None:
        self.task, self.score, self.projection = task, score, Projection(task, score)
        self._fields, self._once = task.all_fields, score.counts_once

    def align(self, gold: Document, predicted: Document) -> Alignment:
        if self.score.unit != "record":
            gold, predicted = self._in_words(gold, predicted)
        namer = namer_for(self.score.match, gold, self._fields)
        wanted = self._settled(self.projection.units(gold, namer), None)
        unclaimed: dict[Hashable, int] = defaultdict(int)
        for unit in wanted:
            unclaimed[unit.readings[0]] += 1
        said = self._settled(self.projection.units(predicted, namer), unclaimed)
        if self.score.match == "soft":
            soften = Softener(self.task, gold, self.score.threshold).softened
            said = [
                replace(unit, readings=self.projection.readings(soften(unit.record), namer))
                for unit in said
            ]
        hits, false = [], []
        for unit in said:
            if unclaimed[unit.readings[0]]:
                unclaimed[unit.readings[0]] -= 1
                hits.append(unit)
            else:
                false.append(unit)
        missed = []
        for unit in reversed(wanted):
            if unclaimed[unit.readings[0]]:
                unclaimed[unit.readings[0]] -= 1
                missed.append(unit)
        return Alignment(gold, predicted, hits, false, missed, namer)

    def _in_words(self, gold: Document, predicted: Document) -> tuple[Document, Document]:
        scored = self.task.scored_fields(self.score)
        name = next(name for name, field in scored.items() if field.kind == "mention")
        kept = [*self.task.given, *scored]
        gold, predicted = (words.by_word(each, name, kept) for each in (gold, predicted))
        if self.score.unit == "word":
            return gold, predicted
        predicted = words.at_every_occurrence(predicted, name)
        return words.without_punctuation(gold, name), words.without_punctuation(predicted, name)

    def _settled(self, units: list[Unit], right: Container[Hashable] | None) -> list[Unit]:
        """Units of one reading each.

        An ambiguous prediction says every one of its readings that is `right`, or else its first.
        Gold says all of its own.
        """
        settled = []
        for unit in units:
            if len(unit.readings) == 1:
                settled.append(unit)
            else:
                meant = [each for each in unit.readings if right is None or each in right]
                settled += [replace(unit, readings=[each]) for each in meant or unit.readings[:1]]
        return (
            list({unit.readings[0]: unit for unit in settled}.values()) if self._once else settled
        )
