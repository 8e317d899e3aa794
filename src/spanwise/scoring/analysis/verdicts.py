"""Say of each record whether it is right, and group those that the gold and the model dispute."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal

from spanwise.core.document import Document
from spanwise.core.record import Record, mentions_in
from spanwise.core.record_key import item_key
from spanwise.core.task import Task
from spanwise.scoring.align import Aligner, Alignment
from spanwise.scoring.analysis.errors import classify_prediction_mistakes
from spanwise.scoring.units import ScoringUnit

_POSITION = "."
"""The key under which a unit names the record that it came from. No field can have this name."""


@dataclass(eq=False)
class RecordWithVerdict:
    """A gold or predicted record with its verdict: right, false positive or missed."""

    record: Record
    side: Literal["gold", "model"]
    verdict: Literal["right", "false", "missed"] | None = None
    """None if the score does not count the record as such, like one with a negative label."""
    errors: list[str] = field(default_factory=list)
    """The types of the record's errors."""
    dispute: int | None = None
    """A number that the records of one disagreement between the gold and the model share."""


def judge_records_against_gold(
    aligner: Aligner, gold: Document, said: Document
) -> list[RecordWithVerdict]:
    """Mark a document's gold records, then its predictions, as right, false positive or missed.

    A record is wrong if any of its separately scored parts is.
    """
    judged = [RecordWithVerdict(record, "gold") for record in gold.records]
    judged += [RecordWithVerdict(record, "model") for record in said.records]
    if aligner.score.unit != "record" or aligner.score.metric == "pearson":
        return judged
    alignment = aligner.align(
        _tag_records_with_index(gold, 0), _tag_records_with_index(said, len(gold.records))
    )
    rivals = list(_mark_records_right_or_wrong(aligner, alignment, judged))
    for mistake in classify_prediction_mistakes(aligner, alignment):
        both = [judged[side[_POSITION]] for side in (mistake.missed, mistake.predicted) if side]
        both[-1].errors.append(mistake.type)
        rivals.append(both)
    wrong = [entry for entry in judged if entry.verdict in ("false", "missed")]
    two_sided = (group for group in rivals if len({entry.side for entry in group}) > 1)
    paired = {entry for group in two_sided for entry in group}
    rivals += _pair_misses_with_false_positives(
        aligner.task, [entry for entry in wrong if entry not in paired]
    )
    _assign_disagreement_ids(wrong, rivals)
    return judged


def _tag_records_with_index(document: Document, first: int) -> Document:
    records = [
        record | {_POSITION: number} for number, record in enumerate(document.records, first)
    ]
    return document.model_copy(update={"records": records})


def _mark_records_right_or_wrong(
    aligner: Aligner, alignment: Alignment, judged: Sequence[RecordWithVerdict]
) -> Iterator[list[RecordWithVerdict]]:
    """Mark each gold and predicted record as right, false positive or missed.

    Yield the groups of equal wrong records that the score counts as one error.
    """
    hit = {unit.keys[0] for unit in alignment.hits}
    if aligner.score.match == "soft":  # Those keys are of the gold's words, and not the model's.
        hit |= {aligner.scored.keys(unit.record, alignment.matcher)[0] for unit in alignment.hits}
    sides: list[tuple[Document, list[ScoringUnit], Literal["false", "missed"]]] = [
        (alignment.gold, alignment.missed, "missed"),
        (alignment.predicted, alignment.false, "false"),
    ]
    for document, wrong, fault in sides:
        faulty = {unit.record[_POSITION] for unit in wrong}
        equals: dict[Hashable, list[RecordWithVerdict]] = defaultdict(list)
        for unit in aligner.scored.list_units(document, alignment.matcher):
            position = unit.record[_POSITION]
            # Of equal units that count once, the alignment has only one.
            if position in faulty or (aligner.score.counts_once and hit.isdisjoint(unit.keys)):
                judged[position].verdict = fault
                equals[unit.keys[0]].append(judged[position])
            else:
                judged[position].verdict = judged[position].verdict or "right"
        if aligner.score.counts_once:
            yield from equals.values()


def _pair_misses_with_false_positives(
    task: Task, wrong: Sequence[RecordWithVerdict]
) -> Iterator[list[RecordWithVerdict]]:
    """Pair missed gold records with false positives for the same question or event trigger."""

    def place(record: Record) -> Hashable:
        singles = [record.get(name) for name in task.arguments] if task.many else []
        spans = tuple(mention.span for mention in mentions_in(singles))
        return (item_key(task, record), spans) if spans or task.needs_answers else id(record)

    waiting: dict[Hashable, list[RecordWithVerdict]] = defaultdict(list)
    for entry in wrong:
        if entry.side == "gold":
            waiting[place(entry.record)].append(entry)
        elif rivals := waiting[place(entry.record)]:
            yield [rivals.pop(0), entry]


def _assign_disagreement_ids(
    wrong: Sequence[RecordWithVerdict], rivals: Sequence[Sequence[RecordWithVerdict]]
) -> None:
    """Give one id to each connected group of gold and predicted records that disagree."""
    group_of = {entry: [entry] for entry in wrong}
    for first, *others in rivals:
        for other in others:
            group, joined = group_of.get(first), group_of.get(other)
            if group and joined and group is not joined:
                group += joined
                group_of |= dict.fromkeys(joined, group)
    numbers: dict[int, int] = {}
    for entry in wrong:
        entry.dispute = numbers.setdefault(id(group_of[entry]), len(numbers))
