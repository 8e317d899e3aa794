"""Fit stored documents to a task, as input, as gold or as predictions."""

from collections import Counter
from collections.abc import Container, Hashable, Sequence

from spanwise.core.confidence import parse_confidence
from spanwise.core.document import REVIEW, Document
from spanwise.core.errors import UsageError
from spanwise.core.fields import Fields
from spanwise.core.grounding.items import ItemMatcher, read_items
from spanwise.core.grounding.place import place_remaining
from spanwise.core.grounding.validate import InvalidRecord, Validator, check_stated_offsets, quote
from spanwise.core.identity import REVIEWED
from spanwise.core.mention import Mention
from spanwise.core.record import CONFIDENCE, Record, as_list, mentions_in
from spanwise.core.record_key import item_key
from spanwise.core.task import Task


class RecordError(UsageError):
    """A document's record, the one at `index`, does not fit the task."""

    def __init__(self, reason: str, index: int) -> None:
        super().__init__(f"record {index + 1}: {reason}")
        self.reason = reason
        self.index = index


class ExampleError(UsageError):
    """A task's example, the one at `index`, does not fit the task."""

    def __init__(self, reason: str, index: int) -> None:
        super().__init__(f"example {index + 1}: {reason}")
        self.index = index


def as_input(task: Task, document: Document) -> Document:
    """Return what an extractor may see of a document, which excludes all that people labelled."""
    bare = Document(id=document.id, text=document.text, context=document.context)
    items = {"given": read_items(task, document)} if task.given else {}
    meta = {name: value for name, value in document.meta.items() if name != REVIEWED}
    if isinstance(notes := meta.get(REVIEW), dict) and "confirmed" in notes:
        del meta[REVIEW]  # A review's notes list some of the answers.
    return bare.model_copy(update={"meta": meta, **items})


def as_gold(task: Task, document: Document) -> Document:
    """Check a labelled document's records against the task, and place those without offsets.

    Keys that the task does not declare are left out, so one annotation can serve several tasks.
    """
    return _fit_to_task(task, document, Validator(keep_offsets=True, keep_lists=True))


def as_prediction(task: Task, document: Document) -> Document:
    """Check and place a model's stored records. Unknown labels are kept, and score as errors."""
    return _fit_to_task(task, document, Validator(keep_offsets=True, as_written=True))


def examples_of(task: Task) -> list[Document]:
    """Return the task's own examples as gold documents."""
    documents = []
    for index, example in enumerate(task.examples):
        keys = example.model_dump(mode="json", exclude_unset=True)  # `explanation` joins `meta`.
        try:
            document = as_gold(task, Document(id=f"{task.name}:example-{index}", **keys))
        except UsageError as error:
            raise ExampleError(str(error), index) from None
        if missing := unplaced_mentions(document):
            reason = f"{quote(missing[0].text)} is not in its text; copy it exactly"
            raise ExampleError(reason, index)
        documents.append(document)
    return documents


def unplaced_mentions(document: Document) -> list[Mention]:
    """Return the mentions whose words were not found in the text."""
    return [mention for mention in mentions_in(document.records) if mention.start is None]


def describe_wrong_answers(
    task: Task, given: Sequence[Record], records: Sequence[Record]
) -> str | None:
    """Describe the first item or text with no answer or too many, if the task needs answers."""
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
    """Return the keys of the items that lack the answer which the task needs, or have too many.

    If the task has no given items, the text itself is the one item.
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


def without_items(task: Task, document: Document, keys: Container[Hashable]) -> Document:
    """Return the document without these given items, and without their answers."""
    kept = {
        name: [part for part in getattr(document, name) if item_key(task, part) not in keys]
        for name in ("given", "records")
    }
    return document.model_copy(update=kept)


def drop_unanswered_items(task: Task, document: Document) -> Document:
    """Return the document without the given items that lack an answer, or have too many."""
    keys = find_unanswered_items(task, document) if task.given else ()
    return without_items(task, document, keys) if keys else document


def find_short_list(fields: Fields, record: Record) -> str | None:
    """Say which list of a record has fewer than `min_items` members, as gold from a file may."""
    for name, field in fields.items():
        members = as_list(record.get(name))
        if name in record and len(members) < field.min_items:
            return f'"{name}" needs at least {field.min_items} members'
        for group in members if field.kind == "group" else ():
            if fault := find_short_list(field.fields, group):
                return fault
    return None


def _fit_to_task(task: Task, document: Document, validator: Validator) -> Document:
    items = read_items(task, _add_implied_items(task, document)) if task.given else []
    matcher = ItemMatcher(task, items, validator)
    fields = task.all_fields
    records = []
    for index, raw in enumerate(document.records):
        try:
            record = validator.validate(raw, fields, matcher.find(raw))
            check_stated_offsets(record, document.text)
        except InvalidRecord as error:
            raise RecordError(str(error), index) from None
        confidence = parse_confidence(raw.get(CONFIDENCE))
        if confidence is not None and not task.has_confidence_field:
            record[CONFIDENCE] = confidence
        records.append(record)
    update = {
        "records": place_remaining(records, document.text, everywhere=task.marks_all_occurrences)
    }
    if task.given or document.given:
        update["given"] = items
    return document.model_copy(update=update)


def _add_implied_items(task: Task, document: Document) -> Document:
    """If a document lists no given items, give it the items that its records repeat."""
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
        except InvalidRecord as error:
            raise UsageError(f"given item {number}: {error}") from None
    return document.model_copy(update={"given": list(distinct.values())})
