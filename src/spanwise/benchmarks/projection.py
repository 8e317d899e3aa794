"""Project a corpus's annotation onto one of its tasks, to get that task's gold."""

import logging
from collections import Counter
from collections.abc import Callable, Hashable, Iterable
from functools import partial
from typing import Any

from spanwise.core.document import Document
from spanwise.core.errors import UsageError, suggest_spelling
from spanwise.core.fields import Fields, leaf_fields
from spanwise.core.grounding.place import fill_missing_mention_offsets
from spanwise.core.record import Record
from spanwise.core.record_key import by_position, item_key, key_by_words, record_key
from spanwise.core.task import Task
from spanwise.io.labelling.records import NO_RELATION, sort_by_position

log = logging.getLogger(__name__)


def derive_task_gold(task: Task, documents: Iterable[Document]) -> list[Document]:
    """Derive one task's gold from a corpus, keeping only the records and fields that it uses.

    Fields that the task supplies as input, such as an entity pair to classify, become the
    document's `given` items. They are listed in the text's order, which reveals nothing about the
    answers. If the task has no negative label, negative records are left out, and so are their
    documents if the task needs an answer.
    """
    projector = _TaskGoldBuilder(task)
    projected = [projector.project_document(document) for document in documents]
    if left_out := projector.left_out:
        message = "%s: %d arguments are left out, as the task does not allow their roles: %s"
        log.warning(message, task.name, left_out.total(), ", ".join(left_out))
    unanswerable = task.needs_answers and not task.given
    return [document for document in projected if document.records or not unanswerable]


class _TaskGoldBuilder:
    def __init__(self, task: Task) -> None:
        self._task = task
        self._fields = task.all_fields
        self._required = {name for name, field in self._fields.items() if not field.optional}
        self._spellings = {id(field): field.spellings for _, field in leaf_fields(self._fields)}
        self._takes_negatives = any(NO_RELATION in known for known in self._spellings.values())
        self.left_out = Counter[str]()

    def project_document(self, document: Document) -> Document:
        task = self._task
        fitting = [record for record in document.records if self._required <= record.keys()]
        if not self._takes_negatives:
            fitting = [record for record in fitting if NO_RELATION not in record.values()]
        try:
            records = [self._project_record(record, self._fields) for record in fitting]
        except UsageError as error:
            raise UsageError(f"{task.name}, document {document.id}: {error}") from None
        records = fill_missing_mention_offsets(records, document.text)
        if not task.given:
            narrowed = any(record.keys() - self._fields.keys() for record in fitting)
            kept = _deduplicate_records(records, partial(record_key, task)) if narrowed else records
            return document.model_copy(update={"records": kept})

        # An item is asked once for each position or, if repeats count once, for each wording.
        matcher = key_by_words if task.scores[0].counts_once else by_position
        key_of_item = partial(item_key, task, matcher=matcher)
        implied = map(task.item_of, records)
        items = sort_by_position(_deduplicate_records([*document.given, *implied], key_of_item))
        by_key = {key_of_item(item): item for item in items}
        answers = [record | by_key[key_of_item(record)] for record in records]
        answers = _deduplicate_records(answers, partial(record_key, task, matcher=matcher))
        return document.model_copy(update={"given": items, "records": answers})

    def _project_record(self, record: Record, fields: Fields) -> Record:
        """Cut a gold record down to a task's fields, with labels in the task's spelling."""
        kept: Record = {}
        for name, field in fields.items():
            if (value := record.get(name)) is None:
                continue
            if field.kind == "label":
                spellings = self._spellings[id(field)]
                if value.casefold() not in spellings:
                    raise UsageError(
                        f"unknown {name} '{value}'; {suggest_spelling(value, spellings)}"
                    )
                value = spellings[value.casefold()]
            elif field.kind == "group" and field.is_list:
                allowed = (member for member in value if self._is_allowed(kept, member))
                value = [self._project_record(member, field.fields) for member in allowed]
            kept[name] = value
        return kept

    def _is_allowed(self, record: Record, member: Record) -> bool:
        """Tell whether an event's type allows an argument's role, and count those refused."""
        for name, value in record.items():
            label = self._fields[name].labels.get(value) if isinstance(value, str) else None
            if label and label.allows is not None:
                roles = (part for part in member.values() if isinstance(part, str))
                forbidden = [role for role in roles if role not in label.allows]
                self.left_out.update(forbidden)
                return not forbidden
        return True


def _deduplicate_records(records: Iterable[Record], key: Callable[[Any], Hashable]) -> list[Record]:
    first: dict[Hashable, Record] = {}
    for record in records:
        first.setdefault(key(record), record)
    return list(first.values())
