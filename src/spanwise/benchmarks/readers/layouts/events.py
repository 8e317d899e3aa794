"""These layouts hold events, most of them together with entities and relations."""

from collections.abc import Iterator
from typing import Any

from spanwise.benchmarks.records import entity, event, in_text_order, relation
from spanwise.core.document import Document
from spanwise.core.mention import Mention
from spanwise.io.standoff.annotations import Annotation, entities_of
from spanwise.io.standoff.offsets import repaired_mention
from spanwise.io.standoff.tokens import Tokens


def oneie(row: Any) -> Iterator[Document]:
    """Read OneIE's layout. Ends are exclusive, and an argument may refer to an entity by its id."""
    tokens = Tokens(row["tokens"])
    by_id = {each.get("id"): each for each in row["entity_mentions"]}

    def at(span: Any) -> Mention:
        span = span if "start" in span else by_id[span["entity_id"]]
        return tokens.mention(span["start"], span["end"])

    entities = [entity(at(each), each["entity_type"]) for each in row["entity_mentions"]]
    events = [
        event(at(e["trigger"]), e["event_type"], ((at(a), a["role"]) for a in e["arguments"]))
        for e in row.get("event_mentions", ())
    ]
    name = row.get("wnd_id") or row.get("sent_id") or row.get("doc_id", "")
    yield Document(id=str(name), text=tokens.text, records=in_text_order(entities + events))


def dygie(row: Any) -> Iterator[Document]:
    """Read DyGIE++'s layout by sentence. Offsets count from the article's start, ends inclusive."""
    before = 0
    for index, sentence in enumerate(row["sentences"]):
        layers = (row[key][index] if key in row else () for key in ("ner", "relations", "events"))
        yield _dygie_sentence(f"{row['doc_key']}-{index}", Tokens(sentence), before, *layers)
        before += len(sentence)


def _dygie_sentence(name: str, tokens: Tokens, before: int, *layers: Any) -> Document:
    def at(first: int, last: int) -> Mention:
        return tokens.mention(first - before, last - before + 1)

    ner, relations, events = layers
    marked = [Annotation(kind, at(first, last)) for first, last, kind in ner]
    records = [entity(each.mention, each.type) for each in marked]
    records += [relation(at(a, b), label, at(c, d)) for a, b, c, d, label in relations]
    records += [
        event(at(token, token), kind.replace(".", ":"), ((at(a, b), r) for a, b, r in arguments))
        for (token, kind), *arguments in events
    ]
    entities = entities_of(marked)
    return Document(id=name, text=tokens.text, records=in_text_order(records), entities=entities)


def eeqa(row: Any) -> Iterator[Document]:
    """Read a sentence in EEQA's layout. Offsets count from the article's start, ends inclusive."""
    tokens = Tokens(row["sentence"])
    before = row["s_start"]

    def marked(span: Any) -> tuple[Mention, str]:
        *edges, label = span  # A trigger may have only one offset.
        return tokens.mention(edges[0] - before, edges[-1] - before + 1), label.replace(".", ":")

    events = [event(*marked(trigger), map(marked, rest)) for trigger, *rest in row["event"]]
    yield Document(id=str(row.get("id", "")), text=tokens.text, records=in_text_order(events))


def golden(row: Any) -> Iterator[Document]:
    """Read ACE as JSON. Ends are exclusive, and a role that occurs twice may be numbered."""
    tokens = Tokens(row["words"])

    def at(span: Any) -> Mention:
        if (
            span["start"] == span["end"]
        ):  # This span's offsets are missing, so search for its words.
            return repaired_mention(tokens.text, span["text"], (0, 0))
        return tokens.mention(span["start"], span["end"])

    events = [
        event(
            at(each["trigger"]),
            each["event_type"],
            ((at(one), one["role"].rstrip("0123456789")) for one in each["arguments"]),
        )
        for each in row["golden-event-mentions"]
    ]
    yield Document(
        id=str(row.get("sentence_id", "")), text=tokens.text, records=in_text_order(events)
    )
