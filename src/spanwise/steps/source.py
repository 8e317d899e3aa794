"""Steps that carry what was known about a source file into the extracted document."""

from bisect import bisect

from spanwise.core.document import SECTION, Document, describe_unread, mark_partial, sections_of
from spanwise.core.identity import is_deleted
from spanwise.core.record import Record, mentions_in
from spanwise.steps.base import Step


class SectionNamer(Step):
    """A step that gives a record the section of its earliest mention. It changes no score."""

    def apply(self, document: Document) -> Document:
        if not (sections := sections_of(document)):
            return document

        def add_section(record: Record) -> Record:
            starts = [mention.start for mention in mentions_in(record) if mention.start is not None]
            index = bisect(sections, min(starts, default=-1), key=lambda section: section[0])
            name = sections[index - 1][1] if index else ""
            return record | {SECTION: name} if name else record

        return document.model_copy(update={"records": list(map(add_section, document.records))})


class UnreadCheck(Step):
    """A step that makes a document `partial` if its text lacks a part of its file."""

    def apply(self, document: Document) -> Document:
        reason = describe_unread(document)
        return mark_partial(document, reason) if reason else document


class DeletedCitationReset(Step):
    """A step that makes a citation which PubMed has deleted `ok`, with no records.

    Its text is empty, and yet no answer is missing.
    """

    def apply(self, document: Document) -> Document:
        if not is_deleted(document):
            return document
        return document.model_copy(update={"status": "ok", "reason": None, "records": []})
