"""Stable hashes that identify values and documents, and sample them alike on every machine."""

import hashlib
import json
from collections.abc import Iterable
from typing import Any

from spanwise.core.confidence import drop_confidence
from spanwise.core.document import Document
from spanwise.core.task import Task


def shuffled(documents: Iterable[Document], seed: int, purpose: str) -> list[Document]:
    """Return the documents in an order that depends only on their ids, `seed` and `purpose`."""

    def rank(document: Document) -> bytes:
        return hashlib.sha256(f"{purpose}:{seed}:{document.id}".encode()).digest()

    return sorted(documents, key=rank)


def sample(documents: list[Document], size: int, seed: int) -> list[Document]:
    """Return `size` of the documents, in their order. A larger sample holds every smaller one."""
    chosen = {document.id for document in shuffled(documents, seed, "sample")[:size]}
    return [document for document in documents if document.id in chosen]


def fingerprint(value: Any) -> str:
    """Return a short hash of a JSON value."""
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:8]


def fingerprint_documents(documents: Iterable[Document]) -> str:
    """Hash the documents' content, whichever file format or order they came in.

    Signatures and review logs hold these hashes. So a new field of `Document` must be left out of
    its dump while it is empty, as the optional fields of `Mention` are.
    """
    return fingerprint(sorted(document.model_dump_json() for document in documents))


def fingerprint_labels(task: Task, documents: Iterable[Document]) -> str:
    """Hash labelled documents. A record's confidence is not a part of its label."""
    return fingerprint_documents(drop_confidence(task, document) for document in documents)
