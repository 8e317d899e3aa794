"""These helpers build the records and documents that the corpus readers return."""

from collections.abc import Iterable

from spanwise.core.document import Document
from spanwise.core.mention import Mention
from spanwise.core.record import Record, mentions_in

NO_RELATION = "no relation"


def entity(mention: Mention, kind: str) -> Record:
    return {"text": mention, "type": kind}


def relation(subject: Mention, label: str, object_: Mention) -> Record:
    return {"subject": subject, "relation": label, "object": object_}


def event(trigger: Mention, kind: str, arguments: Iterable[tuple[Mention, str]]) -> Record:
    listed = [{"text": mention, "role": role} for mention, role in arguments]
    return {"trigger": trigger, "type": kind, "arguments": in_text_order(listed)}


def in_text_order(records: Iterable[Record]) -> list[Record]:
    return sorted(records, key=lambda one: [m.span or (0, 0) for m in mentions_in(one)])


def merge_by_text(documents: Iterable[Document]) -> list[Document]:
    """Merge documents that have the same text, for files that repeat it for each annotation."""
    joined: dict[str, Document] = {}
    for document in documents:
        if (first := joined.setdefault(document.text, document)) is not document:
            first.records.extend(document.records)
    return list(joined.values())


def assign_ids(documents: Iterable[Document], split: str) -> list[Document]:
    """Keep the corpus's ids if they are all different. Otherwise number them `SPLIT-INDEX`."""
    listed = list(documents)
    own = [str(document.id) for document in listed]
    if len(set(own) - {""}) < len(listed):
        own = [f"{split}-{index}" for index in range(len(listed))]
    return [each.model_copy(update={"id": name}) for each, name in zip(listed, own, strict=True)]
