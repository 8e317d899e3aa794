"""The baseline is what a system would answer if it never read the text."""

from collections import Counter
from collections.abc import Sequence

from spanwise.core.document import Document
from spanwise.core.record import Record, mentions_in
from spanwise.core.task import Task


def commonest_answers(task: Task, gold: Sequence[Document]) -> list[Document]:
    """Give each item the gold's commonest answer that quotes no text, or else no answer."""
    answers = (_answer(task, each, item) for each in gold for item in _items(task, each))
    constant = [answer for answer in answers if not any(mentions_in(answer))]
    counted = Counter(map(repr, constant))
    commonest = max(constant, key=lambda answer: counted[repr(answer)], default=[])
    return [
        each.model_copy(update={"records": [i | r for i in _items(task, each) for r in commonest]})
        for each in gold
    ]


def _items(task: Task, document: Document) -> list[Record]:
    return document.given if task.given else [{}]


def _answer(task: Task, document: Document, item: Record) -> list[Record]:
    records = (record for record in document.records if task.item_of(record) == item)
    return sorted(({name: r[name] for name in task.fields if name in r} for r in records), key=repr)
