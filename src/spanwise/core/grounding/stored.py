"""Fit stored documents to a task, as input, as gold or as predictions."""

from collections import Counter
from collections.abc import Container, Hashable, Sequence

from spanwise.core.confidence import parse_confidence
from spanwise.core.document import LABELLED_BY, PICKED_BY, REVIEW, UNLABELLED_FIELDS, Document
from spanwise.core.errors import UsageError
from spanwise.core.fields import Fields
from spanwise.core.grounding.items import AnswerToItemMatcher, read_document_input_items
from spanwise.core.grounding.place import fill_missing_mention_offsets
from spanwise.core.grounding.validate import (
    InvalidRecordError,
    Validator,
    check_mention_offsets,
    quote_briefly,
)
from spanwise.core.identity import REVIEWED
from spanwise.core.mention import Mention
from spanwise.core.record import CONFIDENCE, Record, as_list, mentions_in
from spanwise.core.record_key import item_key
from spanwise.core.task import Task
from spanwise.core.unlabelled import (
    drop_fields,
    list_unlabelled_fields,
    make_fields_optional,
    mark_unlabelled_fields,
)


class InvalidStoredRecordError(UsageError):
    """An error for a stored document's record, at `index`, that does not fit the task's schema."""

    def __init__(self, reason: str, index: int) -> None:
        super().__init__(f"record {index + 1}: {reason}")
        self.reason = reason
        self.index = index


class InvalidTaskExampleError(UsageError):
    """An error for a task's few-shot example, at `index`, that does not fit its schema or text."""

    def __init__(self, reason: str, index: int) -> None:
        super().__init__(f"example {index + 1}: {reason}")
        self.index = index


def strip_answers(task: Task, document: Document) -> Document:
    """Strip a document of all human annotations, leaving only what an extractor may see."""
    bare = Document(id=document.id, text=document.text, context=document.context)
    items = {"given": read_document_input_items(task, document)} if task.given else {}
    of_labels = REVIEWED, LABELLED_BY, PICKED_BY, UNLABELLED_FIELDS
    meta = {name: value for name, value in document.meta.items() if name not in of_labels}
    if isinstance(notes := meta.get(REVIEW), dict) and "confirmed" in notes:
        del meta[REVIEW]  # A review's notes list some of the answers.
    return bare.model_copy(update={"meta": meta, **items})


def validate_gold(task: Task, document: Document) -> Document:
    """Validate a gold document's records against a task's schema, and fill in missing offsets.

    Keys that the task does not declare are left out, so one annotation can serve several tasks.
    """
    return _validate_document_records(task, document, Validator(keep_offsets=True, keep_lists=True))


def validate_prediction(task: Task, document: Document) -> Document:
    """Validate a model's stored predictions, and fill in missing offsets.

    Unknown labels are kept, and score as errors.
    """
    return _validate_document_records(task, document, Validator(keep_offsets=True, as_written=True))


def task_examples_to_documents(task: Task) -> list[Document]:
    """Convert a task's few-shot examples to validated gold documents."""
    documents = []
    for index, example in enumerate(task.examples):
        keys = example.model_dump(mode="json", exclude_unset=True)  # `explanation` joins `meta`.
        try:
            document = validate_gold(task, Document(id=f"{task.name}:example-{index}", **keys))
        except UsageError as error:
            raise InvalidTaskExampleError(str(error), index) from None
        if missing := unplaced_mentions(document):
            reason = f"{quote_briefly(missing[0].text)} is not in its text; copy it exactly"
            raise InvalidTaskExampleError(reason, index)
        documents.append(document)
    return documents


def unplaced_mentions(document: Document) -> list[Mention]:
    """List a document's mentions that have no offsets, because they were not found in its text."""
    return [mention for mention in mentions_in(document.records) if mention.start is None]


def describe_answer_count_error(
    task: Task, given: Sequence[Record], records: Sequence[Record]
) -> str | None:
    """Describe the first text or given item (such as a question) with no answer, or too many.

    Return None if there is no such fault, or if the task does not require answers.
    """
    if not task.needs_answers:
        return None
    counts = Counter(item_key(task, record) for record in records)
    for number, item in enumerate(given if task.given else [{}], start=1):
        name = f"item {number}" if task.given else "the text"
        if not (count := counts[item_key(task, item)]):
            return f"{name} has no answer"
        if count > max(given.count(item), 1) and not task.many:
            return f"{name} has {count} answers, where the task allows one"
    return None


def find_unanswered_items(task: Task, document: Document) -> set[Hashable]:
    """Return the keys of a document's given items (e.g. questions) with no answer, or too many.

    The result is empty unless the task requires answers. If the task has no given items, the text
    itself is the one item.
    """
    if not task.needs_answers:
        return set()
    asked = Counter(item_key(task, item) for item in task.list_items(document))
    answered = Counter(item_key(task, record) for record in document.records)
    return {
        key
        for key, times in asked.items()
        if not answered[key] or (answered[key] > times and not task.many)
    }


def drop_items_and_answers(task: Task, document: Document, keys: Container[Hashable]) -> Document:
    """Copy a document without some of its given items (such as questions) and their answers."""
    kept = {
        name: [part for part in getattr(document, name) if item_key(task, part) not in keys]
        for name in ("given", "records")
    }
    return document.model_copy(update=kept)


def drop_unanswered_items(task: Task, document: Document) -> Document:
    """Remove a document's given items (such as questions) that have no answer, or too many."""
    keys = find_unanswered_items(task, document) if task.given else ()
    return drop_items_and_answers(task, document, keys) if keys else document


def describe_too_short_list_field(fields: Fields, record: Record) -> str | None:
    """Describe a record's first list field with fewer than `min_items` members, if any.

    Gold that was read from a file may have such a list.
    """
    for name, field in fields.items():
        members = as_list(record.get(name))
        if name in record and len(members) < field.min_items:
            return f'"{name}" needs at least {field.min_items} members'
        for group in members if field.kind == "group" else ():
            if fault := describe_too_short_list_field(field.fields, group):
                return fault
    return None


def _validate_document_records(task: Task, document: Document, validator: Validator) -> Document:
    items = (
        read_document_input_items(task, _infer_input_items_from_records(task, document))
        if task.given
        else []
    )
    matcher = AnswerToItemMatcher(task, items, validator)
    unlabelled = list_unlabelled_fields(document)
    fields = make_fields_optional(task.all_fields, unlabelled) if unlabelled else task.all_fields
    records = []
    for index, raw in enumerate(document.records):
        try:
            record = validator.validate(raw, fields, matcher.find(raw))
            check_mention_offsets(record, document.text)
        except InvalidRecordError as error:
            raise InvalidStoredRecordError(str(error), index) from None
        confidence = parse_confidence(raw.get(CONFIDENCE))
        if confidence is not None and not task.has_confidence_field:
            record[CONFIDENCE] = confidence
        # A table cannot tell an empty list from one that nobody has filled in.
        records.append(drop_fields(record, unlabelled, only_empty=True) if unlabelled else record)
    update = {
        "records": fill_missing_mention_offsets(
            records, document.text, everywhere=task.marks_all_occurrences
        )
    }
    if task.given or document.given:
        update["given"] = items
    fitted = document.model_copy(update=update)
    return mark_unlabelled_fields(task.fields, fitted) if unlabelled else fitted


def _infer_input_items_from_records(task: Task, document: Document) -> Document:
    """Infer a document's given items (such as questions) from its answers, if it lists none."""
    if "given" in document.model_fields_set:
        return document
    items = [item for record in document.records if (item := task.item_of(record))]
    if not items and (document.records or task.given.keys() <= document.meta.keys()):
        return document
    validator = Validator(keep_offsets=True, keep_lists=True)
    distinct = {}
    for number, item in enumerate(items, start=1):
        try:
            distinct[item_key(task, validator.validate(item, task.given))] = item
        except InvalidRecordError as error:
            raise UsageError(f"given item {number}: {error}") from None
    return document.model_copy(update={"given": list(distinct.values())})
