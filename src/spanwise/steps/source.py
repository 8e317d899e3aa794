"""Steps that carry what was known about a source file into the extracted document."""

from bisect import bisect

from spanwise.core.document import (
    SECTION,
    Document,
    describe_unreadable_content,
    list_document_sections,
    mark_partial,
)
from spanwise.core.identity import is_pubmed_deletion_notice
from spanwise.core.record import Record, mentions_in
from spanwise.steps.base import PipelineStep


class RecordSectionTagger(PipelineStep):
    """A post-processing step that tags each record with its first mention's document section.

    It changes no score.
    """

    def apply(self, document: Document) -> Document:
        if not (sections := list_document_sections(document)):
            return document

        def add_section(record: Record) -> Record:
            starts = [mention.start for mention in mentions_in(record) if mention.start is not None]
            index = bisect(sections, min(starts, default=-1), key=lambda section: section[0])
            name = sections[index - 1][1] if index else ""
            return record | {SECTION: name} if name else record

        return document.model_copy(update={"records": list(map(add_section, document.records))})


class IncompleteTextCheck(PipelineStep):
    """A post-processing step that marks a document `partial` if some of its file was not read."""

    def apply(self, document: Document) -> Document:
        reason = describe_unreadable_content(document)
        return mark_partial(document, reason) if reason else document


class AcceptPubmedDeletionsStep(PipelineStep):
    """A post-processing step that gives a deleted PubMed citation the status `ok` and no records.

    Its text is empty, and yet no answer is missing.
    """

    def apply(self, document: Document) -> Document:
        if not is_pubmed_deletion_notice(document):
            return document
        return document.model_copy(update={"status": "ok", "reason": None, "records": []})
