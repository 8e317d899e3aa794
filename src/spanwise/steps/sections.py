"""Tell each record of an article which section it comes from."""

from bisect import bisect
from collections.abc import Mapping
from typing import Any

from spanwise.core.document import SECTION, Document, sections_of
from spanwise.core.record import Record, mentions_in


class SectionNamer:
    """This step gives a record the section of its earliest mention. It changes no score."""

    @property
    def settings(self) -> Mapping[str, Any]:
        return {}

    def apply(self, document: Document) -> Document:
        if not (sections := sections_of(document)):
            return document

        def with_section(record: Record) -> Record:
            starts = [each.start for each in mentions_in(record) if each.start is not None]
            index = bisect(sections, min(starts, default=-1), key=lambda section: section[0])
            name = sections[index - 1][1] if index else ""
            return record | {SECTION: name} if name else record

        return document.model_copy(update={"records": list(map(with_section, document.records))})
