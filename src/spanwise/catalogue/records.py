"""The records and documents that the general-domain readers make."""

from collections.abc import Iterable

from spanwise.core.document import Document, Mention, Record, mentions_in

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


def joined_by_text(documents: Iterable[Document]) -> list[Document]:
    """For files that repeat a text for each thing that is annotated in it."""
    joined: dict[str, Document] = {}
    for document in documents:
        if (first := joined.setdefault(document.text, document)) is not document:
            first.records.extend(document.records)
    return list(joined.values())


def identified(documents: Iterable[Document], split: str) -> list[Document]:
    """With the corpus's own ids if every document has a different one, else `SPLIT-INDEX`."""
    listed = list(documents)
    own = [str(document.id) for document in listed]
    if len(set(own) - {""}) < len(listed):
        own = [f"{split}-{index}" for index in range(len(listed))]
    return [each.model_copy(update={"id": name}) for each, name in zip(listed, own, strict=True)]
