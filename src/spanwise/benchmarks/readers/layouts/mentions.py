"""These layouts were made for entities."""

from collections.abc import Iterator
from typing import Any

from spanwise.benchmarks.records import entity, in_text_order, relation
from spanwise.core.document import Document
from spanwise.io.standoff.annotations import Annotation, entities_of
from spanwise.io.standoff.tokens import Tokens


def spert(row: Any) -> Iterator[Document]:
    """Read SpERT's layout. Ends are exclusive, and relations refer to entities by position."""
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
    """Read one query of MRC-NER, which covers one type in one sentence. Ends are inclusive."""
    tokens = Tokens(row["context"].split(" "))
    if "span_position" in row:
        spans = [tuple(map(int, span.split(";"))) for span in row["span_position"]]
    else:
        spans = list(zip(row["start_position"], row["end_position"], strict=True))
    kind = row["entity_label"]
    records = [entity(tokens.mention(first, last + 1), kind) for first, last in spans]
    yield Document(id="", text=tokens.text, records=records, meta={"type": kind})


def merge_queries(queries: list[Document]) -> list[Document]:
    """Merge each sentence's queries. A type that comes round again starts a new sentence."""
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
