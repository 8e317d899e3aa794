"""Read a document's given items, and find the item that a record answers."""

from collections.abc import Sequence
from typing import Any

from spanwise.core.document import Document
from spanwise.core.errors import UsageError
from spanwise.core.grounding.place import fill_missing_mention_offsets
from spanwise.core.grounding.validate import (
    InvalidRecordError,
    Validator,
    check_mention_offsets,
    quote_briefly,
)
from spanwise.core.record import Record, mentions_in
from spanwise.core.record_key import item_key, key_by_words
from spanwise.core.task import ITEM, Task


def read_document_input_items(task: Task, document: Document) -> list[Record]:
    """Validate a document's given items (such as questions), and find their mentions' offsets."""
    raw_items: Sequence[Record] = document.given
    if not raw_items and task.given.keys() <= document.meta.keys():
        raw_items = [document.meta]  # This is a flat row, such as {"text": ..., "question": ...}.
    if not raw_items and "given" not in document.model_fields_set:
        shape = quote_briefly([dict.fromkeys(task.given, "...")])
        raise UsageError(f'the task asks about given items; add "given": {shape}')
    validator = Validator(keep_offsets=True, keep_lists=True)
    items = []
    for number, raw in enumerate(raw_items, start=1):
        try:
            items.append(validator.validate(raw, task.given))
            check_mention_offsets(items[-1], document.text)
        except InvalidRecordError as error:
            raise UsageError(f"given item {number}: {error}") from None
    return fill_missing_mention_offsets(items, document.text)


def find_answered_item_by_number(task: Task, items: Sequence[Record], raw: Any) -> Record:
    """Return the given item (such as a question) that a model's answer refers to by number.

    If the document has only one item, the answer need not state a number.
    """
    if not task.given:
        return {}
    pairs = raw.items() if isinstance(raw, dict) else ()
    number = next((value for key, value in pairs if key.casefold() == ITEM), None)
    count = len(items)
    if number is None and count == 1:
        number = 1
    if str(number) not in map(str, range(1, count + 1)):
        raise InvalidRecordError(
            f'"{ITEM}" must be a number from 1 to {count}, not {quote_briefly(number)}'
        )
    return dict.fromkeys(task.given) | items[int(str(number)) - 1]


class AnswerToItemMatcher:
    """A lookup of the given item (such as a question) that a stored record answers.

    The record is matched by the item's fields, which it repeats. A lone item need not be repeated.
    """

    def __init__(self, task: Task, items: Sequence[Record], validator: Validator) -> None:
        self._task = task
        self._items = list(items)
        self._validator = validator

    def find(self, raw: Record) -> Record:
        task = self._task
        if not task.given:
            return {}
        absent = dict.fromkeys(task.given)
        if len(self._items) == 1 and not task.given.keys() & raw.keys():
            return absent | self._items[0]
        repeated = self._validator.validate(raw, task.given)
        key = item_key(task, repeated, key_by_words)
        for item in self._items:
            if item_key(task, item, key_by_words) == key and _have_same_mention_offsets(
                repeated, item
            ):
                if not task.many:  # If items have the same words, the next record answers the next.
                    self._items.remove(item)
                    self._items.append(item)
                return absent | item
        raise InvalidRecordError(
            f"{quote_briefly(repeated)} is not among the document's given items"
        )


def _have_same_mention_offsets(repeated: Record, item: Record) -> bool:
    pairs = zip(mentions_in(repeated), mentions_in(item), strict=False)
    return all(copy.span in (None, mention.span) for copy, mention in pairs)
