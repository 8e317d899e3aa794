"""Choose the order in which documents are reviewed, and those that are kept apart for measuring."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from typing import Literal

from spanwise.core.confidence import parse_confidence
from spanwise.core.document import Document
from spanwise.core.record import CONFIDENCE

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
