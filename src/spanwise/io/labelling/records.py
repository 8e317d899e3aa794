"""Build the records and documents that the corpus readers return."""

from collections.abc import Iterable

from spanwise.core.document import Document
from spanwise.core.mention import Mention
from spanwise.core.record import Record, mentions_in

NO_RELATION = "no relation"
"""The label that readers give to a pair of mentions which are not related."""


def make_entity_record(mention: Mention, kind: str) -> Record:
    return {"text": mention, "type": kind}


def make_relation(subject: Mention, label: str, object_: Mention) -> Record:
    return {"subject": subject, "relation": label, "object": object_}


def make_event_record(
    trigger: Mention, kind: str, arguments: Iterable[tuple[Mention, str]]
) -> Record:
    listed = [{"text": mention, "role": role} for mention, role in arguments]
    return {"trigger": trigger, "type": kind, "arguments": sort_by_position(listed)}


def sort_by_position(records: Iterable[Record]) -> list[Record]:
    return sorted(
        records, key=lambda record: [mention.span or (0, 0) for mention in mentions_in(record)]
    )


def merge_by_text(documents: Iterable[Document]) -> list[Document]:
    """Merge documents that have the same text, for files that repeat it for each annotation."""
    joined: dict[str, Document] = {}
    for document in documents:
        if (first := joined.setdefault(document.text, document)) is not document:
            first.records.extend(document.records)
    return list(joined.values())


def assign_ids(documents: Iterable[Document], split: str) -> list[Document]:
    """Keep a corpus's document ids if they are unique, or else renumber all as `SPLIT-INDEX`."""
    listed = list(documents)
    ids = [str(document.id) for document in listed]
    if len(set(ids) - {""}) < len(listed):
        ids = [f"{split}-{index}" for index in range(len(listed))]
    return [
        document.model_copy(update={"id": name}) for document, name in zip(listed, ids, strict=True)
    ]
