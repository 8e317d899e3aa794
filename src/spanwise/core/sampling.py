"""Seeded orders that are the same on every Python, and whatever order the documents come in."""

import hashlib
from collections.abc import Iterable

from spanwise.core.document import Document


def shuffled(documents: Iterable[Document], seed: int, purpose: str) -> list[Document]:
    def rank(document: Document) -> bytes:
        return hashlib.sha256(f"{purpose}:{seed}:{document.id}".encode()).digest()

    return sorted(documents, key=rank)


def sample(documents: list[Document], size: int, seed: int) -> list[Document]:
    """`size` of the documents, in their own order. A larger sample holds every smaller one."""
    chosen = {document.id for document in shuffled(documents, seed, "sample")[:size]}
    return [document for document in documents if document.id in chosen]
