"""Offer documents for review in a chosen order, and keep some apart for measuring."""

import hashlib
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from statistics import median
from typing import Literal

from spanwise.apps.review.store import ReviewStore
from spanwise.apps.review.subjects import DocumentsUnderReview, TextsToLabel
from spanwise.core.confidence import parse_confidence
from spanwise.core.document import Document
from spanwise.core.fields import leaf_fields
from spanwise.core.identity import find_paper_ids
from spanwise.core.record import CONFIDENCE
from spanwise.display.pages.views import collect_labels, list_label_fields

Order = Literal["file", "random", "confidence"]


_DEFAULT_HOLD_OUT = 0.2
_RECENT = 20
"""How many of the latest documents give the time that one takes."""
_LONGEST_PAUSE = 600
"""The most seconds between two documents that count as work, and not as a break."""


def _hash_to_unit_interval(key: str, purpose: str) -> float:
    """Hash a document's key and a purpose to a repeatable pseudo-random number in [0, 1)."""
    return int(hashlib.sha256(f"{purpose} {key}".encode()).hexdigest()[:12], 16) / 16**12


def order_documents_for_review(documents: Mapping[str, Document], order: Order) -> list[str]:
    """Return documents' keys in review order: as in the file, random, or least confident first.

    Documents of equal confidence come in random order.
    """
    if order == "file":
        return list(documents)
    keys = sorted(documents, key=lambda key: _hash_to_unit_interval(key, "order"))
    if order == "confidence":
        keys.sort(key=lambda key: _find_lowest_confidence(documents[key]))
    return keys


def _find_lowest_confidence(document: Document) -> float:
    """Return the lowest confidence among a document's records, or 2 (to sort last) if none."""
    confidences = (parse_confidence(record.get(CONFIDENCE)) for record in document.records)
    return min((confidence for confidence in confidences if confidence is not None), default=2)


def _gather_by_paper(keys: Sequence[str], documents: Mapping[str, Document]) -> list[str]:
    """Shuffle papers, and not their texts, so that the first texts are a sample of whole papers."""

    def draw(key: str) -> float:
        paper = next(iter(find_paper_ids(documents[key]).values()), key)
        return _hash_to_unit_interval(paper, "order")

    return sorted(keys, key=draw)


def falls_in_test_set(key: str, share: float) -> bool:
    """Tell by its hash whether a document is in the test set. Duplicate texts go together."""
    return _hash_to_unit_interval(key.partition("-")[0], "held out") < share


def _interleave_test_documents(
    chosen: Sequence[str], held_out: Sequence[str], share: float
) -> Iterator[str]:
    """Yield a review's document keys, with test-set keys mixed in to make up `share` of them."""
    others = iter(held_out)
    owed = 0.0
    for key in chosen:
        yield key
        owed += share / (1 - share)
        while owed >= 0.999 and (other := next(others, None)):
            yield other
            owed -= 1


@dataclass(frozen=True)
class ReviewSelection:
    """A reviewer's choice of document order, and optionally of a label to filter by."""

    order: Order
    label: str | None = None


class ReviewQueue:
    """The queue of documents that await human review, with their order and the progress made."""

    def __init__(
        self, subject: DocumentsUnderReview, store: ReviewStore, hold_out: float | None
    ) -> None:
        self._subject = subject
        self._log = store.log
        self._incomplete = store.incomplete
        self._hold_out = hold_out
        self._label_fields = list_label_fields(subject.task)
        fields = (field for _, field in leaf_fields(subject.task.all_fields))
        self.labels = list(dict.fromkeys(label for field in fields for label in field.labels))
        """Every label of the task, by any of which a person may choose documents."""
        self.list_keys = cache(self._list_keys)

    def choose_held_out_share(self, selection: ReviewSelection) -> float:
        """Return the fraction of reviewed documents to hold out as a test set.

        By default it is 0, unless choosing documents by confidence or by label biases the sample.
        """
        if not isinstance(self._subject, TextsToLabel):
            return 0
        is_biased = selection.order == "confidence" or selection.label is not None
        return _DEFAULT_HOLD_OUT * is_biased if self._hold_out is None else self._hold_out

    def find_next(self, selection: ReviewSelection, after: str | None) -> str | None:
        """Return the key of the next document that awaits review, wrapping round, or None."""
        keys = self.list_keys(selection)
        start = keys.index(after) + 1 if after in keys else 0
        rotated = keys[start:] + keys[:start]
        return next((key for key in rotated if self.get_status(key) == "open"), None)

    def find_neighbour(self, selection: ReviewSelection, key: str, step: int) -> str | None:
        keys = self.list_keys(selection)
        position = keys.index(key) + step if key in keys else -1
        return keys[position] if 0 <= position < len(keys) else None

    def get_status(self, key: str) -> str:
        """Return a document's status. It is open again while it lacks a field that is new."""
        status = annotation.status if (annotation := self._log.annotations.get(key)) else "open"
        return "open" if status == "confirmed" and self._incomplete.get(key) else status

    def search(self, selection: ReviewSelection, words: str, status: str | None) -> Iterator[str]:
        """Yield the keys of queued or annotated documents that match a query and a status."""
        wanted, documents = words.casefold().split(), self._subject.documents
        decided = self._log.annotations if selection.label is None else ()
        for key in dict.fromkeys([*self.list_keys(selection), *decided]):
            annotation = self._log.get_annotation(key)
            has_status = status in (None, self.get_status(key))
            is_flagged = status == "flagged" and annotation.note is not None
            if (document := documents.get(key)) and (has_status or is_flagged):
                text = f"{document.id} {document.text} {annotation.note or ''}" if wanted else ""
                if all(word in text.casefold() for word in wanted):
                    yield key

    def count(self, selection: ReviewSelection) -> Counter[str]:
        return Counter(map(self.get_status, self.list_keys(selection)))

    def measure_seconds_per_document(self) -> float | None:
        """Return a reviewer's median seconds per recent document, or None if there are too few."""
        times: dict[str, float] = {}
        for decision in reversed(self._log.history):
            is_confirmed = self.get_status(decision.key) == "confirmed"
            if is_confirmed and decision.before.status != "confirmed":
                times.setdefault(decision.key, decision.time)
            if len(times) > _RECENT:
                break
        pauses = (later - earlier for later, earlier in pairwise(times.values()))
        gaps = [pause for pause in pauses if 0 < pause < _LONGEST_PAUSE]
        return median(gaps) if len(gaps) > 1 else None

    def _list_keys(self, selection: ReviewSelection) -> list[str]:
        subject, share = self._subject, self.choose_held_out_share(selection)
        documents = {
            key: document
            for key, document in subject.documents.items()
            if subject.needs_review(key) or self._incomplete.get(key)
        }
        held_out = [
            key
            for key in order_documents_for_review(documents, "random")
            if falls_in_test_set(key, share)
        ]
        chosen = [
            key
            for key in order_documents_for_review(documents, selection.order)
            if not falls_in_test_set(key, share)
            and (selection.label is None or self._has_label(key, selection.label))
        ]
        if selection.order == "random" and isinstance(subject, TextsToLabel):
            chosen = _gather_by_paper(chosen, documents)
        keys = list(_interleave_test_documents(chosen, held_out, share))
        return keys if selection.label else list(dict.fromkeys([*keys, *held_out]))

    def _has_label(self, key: str, label: str) -> bool:
        records = self._subject.list_records(key) + self._log.get_annotation(key).records
        return label in collect_labels(records, self._label_fields)
