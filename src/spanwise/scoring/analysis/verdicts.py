"""Say of each record whether it is right, and group those that the gold and the model dispute."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal

from spanwise.core.document import Document
from spanwise.core.mention import Mention
from spanwise.core.record import Record, mentions_in
from spanwise.core.record_key import item_key
from spanwise.core.task import Task
from spanwise.scoring.align import Aligner, Alignment
from spanwise.scoring.analysis.errors import find_mistakes
from spanwise.scoring.units import Unit

_POSITION = "."
"""No field can have this name. Under it, a unit tells which record it came from."""


@dataclass(eq=False)
class Judged:
    """This is a record of the gold or of the model, with what the score makes of it."""

    record: Record
    side: Literal["gold", "model"]
    verdict: Literal["right", "false", "missed"] | None = None
    """It is None if the score does not count the record as such, like one with a negative label."""
    errors: list[str] = field(default_factory=list)
    """These are the types of its errors."""
    dispute: int | None = None
    """The records of one disagreement share this number."""


def judge_records(aligner: Aligner, gold: Document, said: Document) -> list[Judged]:
    """Return the gold's records and then the model's. One is wrong if any of its units is."""
    judged = [Judged(each, "gold") for each in gold.records]
    judged += [Judged(each, "model") for each in said.records]
    if aligner.score.unit != "record" or aligner.score.metric == "pearson":
        return judged
    alignment = aligner.align(_numbered(gold, 0), _numbered(said, len(gold.records)))
    rivals = list(_give_verdicts(aligner, alignment, judged))
    for mistake in find_mistakes(aligner, alignment):
        both = [judged[each[_POSITION]] for each in (mistake.missed, mistake.predicted) if each]
        both[-1].errors.append(mistake.type)
        rivals.append(both)
    wrong = [each for each in judged if each.verdict in ("false", "missed")]
    paired = {each for group in rivals if len({e.side for e in group}) > 1 for each in group}
    rivals += _pair_by_place(aligner.task, [each for each in wrong if each not in paired])
    _number_disputes(wrong, rivals)
    return judged


def _numbered(document: Document, first: int) -> Document:
    records = [each | {_POSITION: number} for number, each in enumerate(document.records, first)]
    return document.model_copy(update={"records": records})


def _give_verdicts(
    aligner: Aligner, alignment: Alignment, judged: Sequence[Judged]
) -> Iterator[list[Judged]]:
    """Set each verdict, and yield the groups of wrong records that the score counts as one."""
    hit = {unit.keys[0] for unit in alignment.hits}
    if aligner.score.match == "soft":  # Those keys are of the gold's words, and not the model's.
        hit |= {aligner.scored.keys(unit.record, alignment.matcher)[0] for unit in alignment.hits}
    sides: list[tuple[Document, list[Unit], Literal["false", "missed"]]] = [
        (alignment.gold, alignment.missed, "missed"),
        (alignment.predicted, alignment.false, "false"),
    ]
    for document, wrong, fault in sides:
        faulty = {unit.record[_POSITION] for unit in wrong}
        equals: dict[Hashable, list[Judged]] = defaultdict(list)
        for unit in aligner.scored.units(document, alignment.matcher):
            position = unit.record[_POSITION]
            # Of equal units that count once, the alignment has only one.
            if position in faulty or (aligner.score.counts_once and hit.isdisjoint(unit.keys)):
                judged[position].verdict = fault
                equals[unit.keys[0]].append(judged[position])
            else:
                judged[position].verdict = judged[position].verdict or "right"
        if aligner.score.counts_once:
            yield from equals.values()


def _pair_by_place(task: Task, wrong: Sequence[Judged]) -> Iterator[list[Judged]]:
    """Pair the answers to one item, and events that have their trigger in common."""

    def place(record: Record) -> Hashable:
        singles = [record.get(name) for name in task.arguments] if task.many else []
        spans = tuple(m.span if isinstance(m, Mention) else None for m in mentions_in(singles))
        return (item_key(task, record), spans) if spans or task.needs_answers else id(record)

    waiting: dict[Hashable, list[Judged]] = defaultdict(list)
    for each in wrong:
        if each.side == "gold":
            waiting[place(each.record)].append(each)
        elif rivals := waiting[place(each.record)]:
            yield [rivals.pop(0), each]


def _number_disputes(wrong: Sequence[Judged], rivals: Sequence[Sequence[Judged]]) -> None:
    """Give one number to all the records that a chain of rivals connects."""
    group_of = {each: [each] for each in wrong}
    for first, *others in rivals:
        for other in others:
            ours, theirs = group_of.get(first), group_of.get(other)
            if ours and theirs and ours is not theirs:
                ours += theirs
                group_of |= dict.fromkeys(theirs, ours)
    numbers: dict[int, int] = {}
    for each in wrong:
        each.dispute = numbers.setdefault(id(group_of[each]), len(numbers))
