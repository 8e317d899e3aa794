"""Short hashes of values and documents, for signatures and stored files."""

import hashlib
import json
from collections.abc import Iterable
from typing import Any

from spanwise.core.confidence import labels_only
from spanwise.core.document import Document
from spanwise.core.task import Task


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
    return fingerprint_documents(labels_only(task, document) for document in documents)
