"""Stable hashes that identify values and documents, and sample them alike on every machine."""

import hashlib
import json
from collections.abc import Iterable
from typing import Any

from spanwise.core.confidence import drop_document_confidences
from spanwise.core.document import Document
from spanwise.core.task import Task


def shuffle_documents(documents: Iterable[Document], seed: int, purpose: str) -> list[Document]:
    """Shuffle documents reproducibly, by hashing their ids with `seed` and `purpose`."""

    def rank(document: Document) -> bytes:
        return hashlib.sha256(f"{purpose}:{seed}:{document.id}".encode()).digest()

    return sorted(documents, key=rank)


def sample_documents(documents: list[Document], size: int, seed: int) -> list[Document]:
    """Draw a seeded sample of documents, in their order. Larger samples contain smaller ones."""
    chosen = {document.id for document in shuffle_documents(documents, seed, "sample")[:size]}
    return [document for document in documents if document.id in chosen]


def fingerprint_json(value: Any) -> str:
    """Return a short hash of a JSON value."""
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:8]


def fingerprint_documents(documents: Iterable[Document]) -> str:
    """Hash a set of documents by their content, regardless of file format and order.

    Results' signatures (which identify the data that was scored) and review logs store these
    hashes. So a new field of `Document` must be left out of its dump while it is empty, as the
    optional fields of `Mention` are.
    """
    return fingerprint_json(sorted(document.model_dump_json() for document in documents))


def fingerprint_labels(task: Task, documents: Iterable[Document]) -> str:
    """Hash a set of labelled documents, ignoring the confidence scores of their records."""
    return fingerprint_documents(
        drop_document_confidences(task, document) for document in documents
    )
