"""Fit a stored document to a task: check its records, and place the mentions that lack offsets."""

from collections.abc import Sequence

from spanwise.core.document import (
    CONFIDENCE,
    Document,
    Mention,
    Record,
    identity,
    mentions_in,
    wording,
)
from spanwise.core.errors import UsageError
from spanwise.core.fields import Fields
from spanwise.core.task import Task
from spanwise.grounding.locate import Locator
from spanwise.grounding.place import Placer
from spanwise.grounding.validate import Invalid, Validator, quote


def bind_input(task: Task, document: Document) -> Document:
    """All that extraction may see of a document: no records and no entities."""
    asked = Document(id=document.id, text=document.text, context=document.context)
    given = {"given": _given(task, document)} if task.given else {}
    return asked.model_copy(update={"meta": document.meta, **given})


def bind(task: Task, document: Document, *, verbatim: bool = False) -> Document:
    """Gold, a demonstration, or with `verbatim` a prediction, whose labels may be unknown.

    Keys that the task does not declare are left out, so one annotation serves many tasks.
    Only a prediction's confidence stays.
    """
    given = _given(task, _with_items(task, document)) if task.given else []
    validator = Validator(verbatim=verbatim, stored=True)
    fields = task.all_fields
    records = []
    waiting = list(given)
    for number, raw in enumerate(document.records, start=1):
        try:
            item = _item(task, raw, waiting, validator)
            record = _checked(validator.record(raw, fields, item), document.text)
        except Invalid as invalid:
            raise RecordError(str(invalid), number - 1) from None
        if verbatim and isinstance(confidence := raw.get(CONFIDENCE), int | float):
            record.setdefault(CONFIDENCE, confidence)
        records.append(record)
    found = placed(records, document.text, everywhere=task.marks_everywhere)
    items = {"given": given} if task.given or document.given else {}
    return document.model_copy(update={"records": found, **items})


def examples_of(task: Task) -> list[Document]:
    """The task's own examples as demonstrations."""
    documents = []
    for index, example in enumerate(task.examples):
        stated = example.model_dump(mode="json", exclude_unset=True)  # `explanation` joins `meta`.
        try:
            document = bind(task, Document(id=f"{task.name}:example-{index}", **stated))
            for mention in unplaced(document):
                raise UsageError(f"{quote(mention.text)} is not in its text; copy it exactly")
        except UsageError as error:
            raise ExampleError(str(error), index) from None
        documents.append(document)
    return documents


class RecordError(UsageError):
    def __init__(self, reason: str, index: int) -> None:
        super().__init__(f"record {index + 1}: {reason}")
        self.reason = reason
        self.index = index


class ExampleError(UsageError):
    def __init__(self, reason: str, index: int) -> None:
        super().__init__(f"example {index + 1}: {reason}")
        self.index = index


def unplaced(document: Document) -> list[Mention]:
    return [mention for mention in mentions_in(document.records) if mention.start is None]


def _given(task: Task, document: Document) -> list[Record]:
    items: Sequence[Record] = document.given
    if not items and task.given.keys() <= document.meta.keys():
        items = [document.meta]  # A flat row such as {"text": ..., "question": ...}.
    if not items and "given" not in document.model_fields_set:
        shape = quote([dict.fromkeys(task.given, "...")])
        raise UsageError(f'the task asks about given items; add "given": {shape}')
    read = [_given_item(task.given, item, document.text, n) for n, item in enumerate(items, 1)]
    return placed(read, document.text)


def _with_items(task: Task, document: Document) -> Document:
    """If it states no items, those that its records repeat."""
    items = [item for record in document.records if (item := task.item_of(record))]
    if "given" in document.model_fields_set:
        return document
    if not items and (document.records or task.given.keys() <= document.meta.keys()):
        return document
    return document.model_copy(update={"given": list({identity(i): i for i in items}.values())})


def _given_item(fields: Fields, item: Record, text: str, number: int) -> Record:
    try:
        return _checked(Validator(stored=True).record(item, fields), text)
    except Invalid as invalid:
        raise UsageError(f"given item {number}: {invalid}") from None


def _item(task: Task, raw: Record, given: list[Record], validator: Validator) -> Record | None:
    """The given item that a stored record repeats. With a single item it need not."""
    if not task.given:
        return None
    absent = dict.fromkeys(task.given)
    if len(given) == 1 and not task.given.keys() & raw.keys():
        return absent | given[0]
    named = validator.record(raw, task.given)
    spans = [mention.span for mention in mentions_in(named)]
    for item in given:
        if wording(item) == wording(named) and all(
            span in (None, mention.span)
            for span, mention in zip(spans, mentions_in(item), strict=True)
        ):
            if not task.many:  # Of items in the same words, the next record answers the next.
                given.append(given.pop(given.index(item)))
            return absent | item
    raise Invalid(f"{quote(named)} is not among the document's given items")


def _checked(record: Record, text: str) -> Record:
    for whole in mentions_in(record):
        for mention in (whole, *whole.fragments):
            start, end = mention.start, mention.end
            if start is None and end is None:
                continue
            inside = start is not None and end is not None and 0 <= start <= end <= len(text)
            if not inside or text[start:end] != mention.text:
                raise Invalid(
                    f"text[{start}:{end}] is {quote(text[start:end])}, not {quote(mention.text)}; "
                    "count code points with the end left out, or give the words alone"
                )
    return record


def placed(records: list[Record], text: str, *, everywhere: bool = False) -> list[Record]:
    if None not in [mention.start for mention in mentions_in(records)]:
        return records
    placer = Placer(Locator(text), same_words_only=True)
    return [copy for copies in placer.place(records, everywhere=everywhere) for copy in copies]
