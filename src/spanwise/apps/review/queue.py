"""Offer documents for review in a chosen order, and keep some apart for measuring."""

import hashlib
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from statistics import median
from typing import Literal

from spanwise.apps.review.store import Store
from spanwise.apps.review.subjects import Disagreements, Subject
from spanwise.core.confidence import parse_confidence
from spanwise.core.document import Document
from spanwise.core.fields import leaf_fields
from spanwise.core.record import CONFIDENCE
from spanwise.display.pages.views import labels_of

Order = Literal["file", "random", "confidence"]


def draw(key: str, purpose: str) -> float:
    """Return a document's own random number from 0 to 1, which no other document changes."""
    return int(hashlib.sha256(f"{purpose} {key}".encode()).hexdigest()[:12], 16) / 16**12


def sort_keys(documents: Mapping[str, Document], order: Order) -> list[str]:
    """Return the documents' keys in this order. Those of equal confidence come at random."""
    if order == "file":
        return list(documents)
    keys = sorted(documents, key=lambda key: draw(key, "order"))
    return keys if order == "random" else sorted(keys, key=lambda k: _confidence(documents[k]))


def _confidence(document: Document) -> float:
    """A document is as confident as its least confident record. One without any comes last."""
    stated = (parse_confidence(record.get(CONFIDENCE)) for record in document.records)
    return min((each for each in stated if each is not None), default=2)


def is_held_out(key: str, share: float) -> bool:
    """Draw once for all the documents that have the same text, and so the same start of a key."""
    return draw(key.partition("-")[0], "held out") < share


def interleave(chosen: Sequence[str], held_out: Sequence[str], share: float) -> Iterator[str]:
    """Yield the chosen keys, with as many held-out ones among them as make up their share."""
    others = iter(held_out)
    owed = 0.0
    for key in chosen:
        yield key
        owed += share / (1 - share)
        while owed >= 0.999 and (other := next(others, None)):
            yield other
            owed -= 1


DEFAULT_HOLD_OUT = 0.2
_RECENT = 20
_LONGEST_PAUSE = 600
"""A longer time between two documents was a break, and does not count in the pace."""


@dataclass(frozen=True)
class Choice:
    """This is a person's choice of which documents to see, and in which order."""

    order: Order
    label: str | None = None


class Queue:
    def __init__(self, subject: Subject, store: Store, hold_out: float | None) -> None:
        self._subject = subject
        self._store = store
        self._hold_out = hold_out
        fields = [
            (path, field) for path, field in leaf_fields(subject.task.all_fields) if field.labels
        ]
        self._label_fields = [path.rpartition(".")[2] for path, _ in fields]
        self.labels = list(dict.fromkeys(label for _, field in fields for label in field.labels))
        self.list_keys = cache(self._list_keys)

    def share_held_out(self, choice: Choice) -> float:
        """Unless a share is stated, one is kept apart only from a biased choice."""
        if isinstance(self._subject, Disagreements):
            return 0
        is_biased = choice.order == "confidence" or choice.label is not None
        return DEFAULT_HOLD_OUT * is_biased if self._hold_out is None else self._hold_out

    def find_next(self, choice: Choice, after: str | None) -> str | None:
        """Return the first open document after this one, going round, or None if there is none."""
        keys = self.list_keys(choice)
        start = keys.index(after) + 1 if after in keys else 0
        return next((k for k in keys[start:] + keys[:start] if self.status_of(k) == "open"), None)

    def find_neighbour(self, choice: Choice, key: str, step: int) -> str | None:
        keys = self.list_keys(choice)
        position = keys.index(key) + step if key in keys else -1
        return keys[position] if 0 <= position < len(keys) else None

    def status_of(self, key: str) -> str:
        labels = self._store.log.labels.get(key)
        return "open" if not labels else labels.status

    def search(self, choice: Choice, words: str, status: str | None) -> Iterator[str]:
        """Yield the chosen documents, and then any others that were worked on."""
        wanted, documents = words.casefold().split(), self._subject.documents
        decided = (k for k in self._store.log.labels if k in documents and choice.label is None)
        for key in dict.fromkeys([*self.list_keys(choice), *decided]):
            labels = self._store.labels_of(key)
            if status in (None, labels.status) or (status == "flagged" and labels.note is not None):
                text = (
                    f"{documents[key].id} {documents[key].text} {labels.note or ''}"
                    if wanted
                    else ""
                )
                if all(each in text.casefold() for each in wanted):
                    yield key

    def count(self, choice: Choice) -> Counter[str]:
        return Counter(map(self.status_of, self.list_keys(choice)))

    def seconds_each(self) -> float | None:
        """Return the usual time for a document lately, once there are a few to go by."""
        times: dict[str, float] = {}
        for step in reversed(self._store.log.history):
            if step.before.status != "confirmed" and self.status_of(step.key) == "confirmed":
                times.setdefault(step.key, step.time)
            if len(times) > _RECENT:
                break
        gaps = [a - b for a, b in pairwise(times.values()) if 0 < a - b < _LONGEST_PAUSE]
        return median(gaps) if len(gaps) > 1 else None

    def _list_keys(self, choice: Choice) -> list[str]:
        subject, share = self._subject, self.share_held_out(choice)
        documents = {k: each for k, each in subject.documents.items() if subject.needs_review(k)}
        apart = [key for key in sort_keys(documents, "random") if is_held_out(key, share)]
        chosen = [
            key
            for key in sort_keys(documents, choice.order)
            if not is_held_out(key, share)
            and (choice.label is None or self._has(key, choice.label))
        ]
        keys = list(interleave(chosen, apart, share))
        return keys if choice.label else list(dict.fromkeys([*keys, *apart]))

    def _has(self, key: str, label: str) -> bool:
        subject = self._subject
        records = subject.documents[key].records + self._store.labels_of(key).records
        records += subject.gold[key].records if isinstance(subject, Disagreements) else []
        return label in labels_of(records, self._label_fields)
