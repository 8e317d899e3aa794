"""What a review asks, and what each answer does to a document's records."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from spanwise.core.document import Document, Record, identity, mentions_in
from spanwise.scoring.align import Aligner
from spanwise.scoring.analysis.errors import Mistake, mistakes_in
from spanwise.scoring.matchers import namer_for

_ASKED = {
    (True, True): "Which is right?",
    (True, False): "Does the gold lack this?",
    (False, True): "Is this rightly in the gold?",
}
"""By whether there is a record of the model's, and one of the gold's."""


@dataclass(frozen=True)
class Question:
    document: int
    """Its position."""
    text: str
    choices: dict[str, str]
    predicted: Record | None = None
    missed: Record | None = None
    type: str | None = None


def disagreements(
    aligner: Aligner, gold: Sequence[Document], said: Sequence[Document]
) -> list[Question]:
    """In a seeded random order, so that however many are decided, they are a random sample."""
    questions = []
    for index, pair in enumerate(zip(gold, said, strict=True)):
        for each in mistakes_in(aligner, aligner.align(*pair)):
            text = _ASKED[bool(each.predicted), bool(each.missed)]
            choices = _choices(each, many=aligner.task.many)
            questions.append(Question(index, text, choices, each.predicted, each.missed, each.type))
    random.Random(0).shuffle(questions)
    return questions


def _choices(mistake: Mistake, *, many: bool) -> dict[str, str]:
    """A record that gold could not hold cannot be right."""
    choices = {"gold": "The gold is right"}
    is_placed = all(mention.span for mention in mentions_in(mistake.predicted))
    if is_placed and mistake.type != "undefined_type":
        choices["model"] = "The model is right"
        if mistake.predicted and mistake.missed and many:
            choices["both"] = "Both are"
    return choices


def confirmations(documents: Sequence[Document]) -> Iterator[Question]:
    for index, document in enumerate(documents):
        for record in document.records:
            yield Question(
                index, "Is this record right?", {"accept": "Accept", "reject": "Reject"}, record
            )
        yield Question(index, "Is anything missing?", {"complete": "Nothing is missing"})


class Amender:
    """Changes gold records by scored tuples, which may be single members of a record's list."""

    def __init__(self, aligner: Aligner) -> None:
        self._aligner, self._task = aligner, aligner.task

    def whole(self, unit: Record) -> Record:
        """As a record of its own."""
        fields = self._task.all_fields
        return {n: [v] if n in self._entered(unit) else v for n, v in unit.items() if n in fields}

    def amended(
        self, gold: Document, said: Document, drop: Record | None, add: Record | None
    ) -> list[Record]:
        records = self._without(gold, drop) if drop else list(gold.records)
        if add:
            records = self._with(records, add)
        if self._task.needs_answers and (unit := add or drop):
            records = self._answered(records, said, self._task.item_of(unit))
        return records

    def _entered(self, unit: Record) -> list[str]:
        return [
            n for n, f in self._task.fields.items() if f.is_list and isinstance(unit.get(n), dict)
        ]

    def _without(self, gold: Document, unit: Record) -> list[Record]:
        """Where repeats count once, every record that says the same goes."""
        score, entered = self._aligner.score, self._entered(unit)
        namer = namer_for(score.match, gold, self._task.all_fields)

        def key(record: Record) -> Any:
            if score.counts_once:
                return self._aligner.projection.readings(record, namer)
            return identity({n: record.get(n) for n in self._aligner.projection.fields})

        if not entered:
            return [record for record in gold.records if key(record) != key(unit)]
        name = entered[0]
        return [
            r | {name: [m for m in r.get(name, ()) if key(r | {name: m}) != key(unit)]}
            for r in gold.records
        ]

    def _with(self, records: list[Record], unit: Record) -> list[Record]:
        """A member joins the record that it belongs to, if the gold has that."""
        record = self.whole(unit)
        lists = {n for n, f in self._task.fields.items() if f.is_list and f.kind == "group"}
        for index, other in enumerate(records if lists else ()):
            if all(
                identity({n: other.get(n)}) == identity({n: record.get(n)})
                for n in self._task.all_fields.keys() - lists
            ):
                members = {
                    n: [
                        *other.get(n, ()),
                        *(m for m in record.get(n, ()) if m not in other.get(n, ())),
                    ]
                    for n in lists
                }
                return [*records[:index], other | members, *records[index + 1 :]]
        return [*records, record]

    def _answered(self, records: list[Record], said: Document, item: Record) -> list[Record]:
        """An item keeps an answer, the model's if it has no other. A negative one stands alone."""

        def answers(among: Sequence[Record]) -> list[Record]:
            return [each for each in among if identity(self._task.item_of(each)) == identity(item)]

        own = answers(records) or answers(said.records)
        positive = [
            r for r in own if not any(label in r.values() for label in self._aligner.score.ignore)
        ]
        kept = (positive or own) if self._task.many else own[-1:]
        return [each for each in records if each not in own] + kept
