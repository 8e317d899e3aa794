"""Shuffle and sample documents by a hash, so that a seed gives the same result everywhere."""

import hashlib
from collections.abc import Iterable

from spanwise.core.document import Document


def shuffled(documents: Iterable[Document], seed: int, purpose: str) -> list[Document]:
    """Return the documents in an order that depends only on their ids, `seed` and `purpose`."""

    def rank(document: Document) -> bytes:
        return hashlib.sha256(f"{purpose}:{seed}:{document.id}".encode()).digest()

    return sorted(documents, key=rank)


def sample(documents: list[Document], size: int, seed: int) -> list[Document]:
    """Return `size` of the documents, in their order. A larger sample holds every smaller one."""
    chosen = {document.id for document in shuffled(documents, seed, "sample")[:size]}
    return [document for document in documents if document.id in chosen]
