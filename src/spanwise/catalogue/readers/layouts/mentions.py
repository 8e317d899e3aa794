"""Layouts that are made for entities."""

from collections.abc import Iterator
from typing import Any

from spanwise.catalogue.records import entity, in_text_order, relation
from spanwise.core.document import Document
from spanwise.formats.standoff.annotations import Annotation, entities_of
from spanwise.formats.standoff.tokens import Tokens


def spert(row: Any) -> Iterator[Document]:
    """Ends are exclusive, and relations name entities by position."""
    tokens = Tokens(row["tokens"])
    marked = [Annotation(e["type"], tokens.mention(e["start"], e["end"])) for e in row["entities"]]
    links = [
        relation(marked[link["head"]].mention, link["type"], marked[link["tail"]].mention)
        for link in row.get("relations") or ()
    ]
    yield Document(
        id=str(row.get("orig_id", "")),
        text=tokens.text,
        records=in_text_order(entity(each.mention, each.type) for each in marked) + links,
        entities=entities_of(marked),
    )


def mrc(row: Any) -> Iterator[Document]:
    """One sentence and one type of entity. Ends are inclusive."""
    tokens = Tokens(row["context"].split(" "))
    if "span_position" in row:
        spans = [tuple(map(int, span.split(";"))) for span in row["span_position"]]
    else:
        spans = list(zip(row["start_position"], row["end_position"], strict=True))
    kind = row["entity_label"]
    records = [entity(tokens.mention(first, last + 1), kind) for first, last in spans]
    yield Document(id="", text=tokens.text, records=records, meta={"type": kind})


def joined_queries(queries: list[Document]) -> list[Document]:
    """A sentence ends where a type comes round again, since its text may be the next one's too."""
    sentences: list[list[Document]] = []
    for query in queries:
        last = sentences[-1] if sentences else []
        if last and all(each.text == query.text and each.meta != query.meta for each in last):
            last.append(query)
        else:
            sentences.append([query])
    return [
        Document(
            id="", text=asked[0].text, records=in_text_order(r for q in asked for r in q.records)
        )
        for asked in sentences
    ]
