"""Carry what a reader could not read into the status of the extracted document."""

from collections.abc import Mapping
from typing import Any

from spanwise.core.document import Document, describe_unread, mark_partial
from spanwise.core.identity import is_deleted


class UnreadCheck:
    """A step that makes a document `partial` if its text lacks a part of its file."""

    @property
    def settings(self) -> Mapping[str, Any]:
        return {}

    def apply(self, document: Document) -> Document:
        if is_deleted(document):  # Its text is empty, and yet no answer is missing.
            return document.model_copy(update={"status": "ok", "reason": None, "records": []})
        reason = describe_unread(document)
        return mark_partial(document, reason) if reason else document
