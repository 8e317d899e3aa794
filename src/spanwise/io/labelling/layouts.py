"""Read the JSON layouts in which corpora circulate. A file's keys tell which one it has."""

import unicodedata
from collections.abc import Callable, Iterable, Iterator
from itertools import accumulate, chain
from pathlib import Path
from string import digits
from typing import Any, NamedTuple

from spanwise.core.document import Document
from spanwise.core.errors import UsageError
from spanwise.core.mention import Mention
from spanwise.core.record import Record
from spanwise.io.labelling.records import (
    NO_RELATION,
    assign_ids,
    make_entity_record,
    make_event_record,
    make_relation,
    merge_by_text,
    sort_by_position,
)
from spanwise.io.located import Located
from spanwise.io.standoff.annotations import Annotation, group_entities
from spanwise.io.standoff.offsets import repair_mention
from spanwise.io.standoff.tokens import Tokens
from spanwise.io.syntax.json import read_json_objects
from spanwise.io.syntax.rows import expecting_data_layout


def read_json_corpus(files: list[Path], split: str) -> list[Document]:
    return json_corpus_to_documents(
        [row for file in files for row in read_json_objects(file, split)], split
    )


def json_corpus_to_documents(objects: list[Located[Any]], split: str) -> list[Document]:
    """Convert a corpus's JSON objects to documents, detecting a layout like SpERT's by its keys."""
    if not objects:
        return []
    if (layout := find_layout(objects[0].value)) is None:
        names = ", ".join(layout.name for layout in _LAYOUTS)
        raise UsageError(f"{objects[0].location}: an unknown layout; convert it to one of {names}")
    documents: list[Document] = []
    for row in objects:
        with expecting_data_layout(
            row.location, f"the {layout.name} layout, with offsets within its tokens"
        ):
            documents += layout.convert(row.value)
    return assign_ids(layout.merge(documents), split)


def find_layout(row: Any) -> "_JsonCorpusFormat | None":
    keys = row.keys() if isinstance(row, dict) else ()
    return next((layout for layout in _LAYOUTS if layout.keys.issubset(keys)), None)


def _parse_spert_json(row: Any) -> Iterator[Document]:
    """Convert a sentence in SpERT's JSON format to a document with entities and relations.

    End offsets are exclusive, and relations refer to entities by position.
    """
    tokens = Tokens(row["tokens"])
    terms = [
        Annotation(span["type"], tokens.mention(span["start"], span["end"]))
        for span in row["entities"]
    ]
    entities = sort_by_position(make_entity_record(term.mention, term.type) for term in terms)
    relations = [
        make_relation(terms[link["head"]].mention, link["type"], terms[link["tail"]].mention)
        for link in row.get("relations") or ()
    ]
    name, records = str(row.get("orig_id", "")), entities + relations
    yield Document(id=name, text=tokens.text, records=records, entities=group_entities(terms))


def _parse_mrc_ner_query(row: Any) -> Iterator[Document]:
    """Convert an MRC-NER query, which covers one entity type in one sentence, to a document.

    End offsets are inclusive.
    """
    tokens = Tokens(row["context"].split(" "))
    if "span_position" in row:
        spans = [tuple(map(int, span.split(";"))) for span in row["span_position"]]
    else:
        spans = list(zip(row["start_position"], row["end_position"], strict=True))
    kind = row["entity_label"]
    records = [make_entity_record(tokens.mention(first, last + 1), kind) for first, last in spans]
    yield Document(id="", text=tokens.text, records=records, meta={"type": kind})


def _merge_ner_queries_by_sentence(queries: list[Document]) -> list[Document]:
    """Merge MRC-NER's queries, one for each entity type, into one document per sentence.

    A type that comes again starts a new sentence.
    """
    groups: list[list[Document]] = []
    for query in queries:
        last = groups[-1] if groups else []
        if last and all(other.text == query.text and other.meta != query.meta for other in last):
            last.append(query)
        else:
            groups.append([query])
    documents = []
    for group in groups:
        records = sort_by_position(record for query in group for record in query.records)
        documents.append(Document(id="", text=group[0].text, records=records))
    return documents


def _parse_oneie_json(row: Any) -> Iterator[Document]:
    """Convert a sentence in OneIE's JSON format to a document with entities and events.

    End offsets are exclusive, and an argument may refer to an entity by its id.
    """
    tokens = Tokens(row["tokens"])
    by_id = {span.get("id"): span for span in row["entity_mentions"]}

    def locate(span: Any) -> Mention:
        span = span if "start" in span else by_id[span["entity_id"]]
        return tokens.mention(span["start"], span["end"])

    records = [
        make_entity_record(locate(span), span["entity_type"]) for span in row["entity_mentions"]
    ]
    for event in row.get("event_mentions", ()):
        arguments = ((locate(span), span["role"]) for span in event["arguments"])
        records.append(make_event_record(locate(event["trigger"]), event["event_type"], arguments))
    name = row.get("wnd_id") or row.get("sent_id") or row.get("doc_id", "")
    yield Document(id=str(name), text=tokens.text, records=sort_by_position(records))


def _parse_dygie_json(row: Any) -> Iterator[Document]:
    """Convert an article in DyGIE++'s JSON format to a document for each sentence.

    Token offsets count from the article's start, and ends are inclusive.
    """
    offset = 0
    for index, sentence in enumerate(row["sentences"]):
        layers = (row[key][index] if key in row else () for key in ("ner", "relations", "events"))
        yield _dygie_sentence_to_document(
            f"{row['doc_key']}-{index}", Tokens(sentence), offset, *layers
        )
        offset += len(sentence)


def _dygie_sentence_to_document(name: str, tokens: Tokens, offset: int, *layers: Any) -> Document:
    def locate(first: int, last: int) -> Mention:
        return tokens.mention(first - offset, last - offset + 1)

    ner, relations, events = layers
    terms = [Annotation(kind, locate(first, last)) for first, last, kind in ner]
    records = [make_entity_record(term.mention, term.type) for term in terms]
    for *edges, label in relations:
        records.append(make_relation(locate(*edges[:2]), label, locate(*edges[2:])))
    for (trigger, kind), *spans in events:
        arguments = ((locate(first, last), role) for first, last, role in spans)
        records.append(
            make_event_record(locate(trigger, trigger), kind.replace(".", ":"), arguments)
        )
    records = sort_by_position(records)
    return Document(id=name, text=tokens.text, records=records, entities=group_entities(terms))


def _parse_eeqa_event_json(row: Any) -> Iterator[Document]:
    """Convert a sentence in EEQA's JSON format to a document with its events.

    Token offsets count from the article's start, and ends are inclusive.
    """
    tokens = Tokens(row["sentence"])
    offset = row["s_start"]

    def parse(span: Any) -> tuple[Mention, str]:
        *edges, label = span  # A trigger may have only one offset.
        return tokens.mention(edges[0] - offset, edges[-1] - offset + 1), label.replace(".", ":")

    events = [
        make_event_record(*parse(trigger), map(parse, rest)) for trigger, *rest in row["event"]
    ]
    yield Document(id=str(row.get("id", "")), text=tokens.text, records=sort_by_position(events))


def _parse_ace_event_json(row: Any) -> Iterator[Document]:
    """Convert a sentence of the ACE corpus, preprocessed as JSON, to a document with its events.

    End offsets are exclusive, and a role that occurs twice may be numbered.
    """
    tokens = Tokens(row["words"])

    def locate(span: Any) -> Mention:
        if span["start"] == span["end"]:  # Its offsets are missing, so search for its words.
            return repair_mention(tokens.text, span["text"], (0, 0))
        return tokens.mention(span["start"], span["end"])

    events = []
    for event in row["golden-event-mentions"]:
        arguments = ((locate(span), span["role"].rstrip(digits)) for span in event["arguments"])
        events.append(make_event_record(locate(event["trigger"]), event["event_type"], arguments))
    name = str(row.get("sentence_id", ""))
    yield Document(id=name, text=tokens.text, records=sort_by_position(events))


def _parse_tacred_json(row: Any) -> Iterator[Document]:
    """Convert a TACRED example, one entity pair in one sentence, to a document.

    End offsets are inclusive.
    """
    tokens = Tokens(row["token"])
    subject = tokens.mention(row["subj_start"], row["subj_end"] + 1)
    object_ = tokens.mention(row["obj_start"], row["obj_end"] + 1)
    label = str(row["relation"])
    label = NO_RELATION if label in ("no_relation", "False") else label
    records = [make_relation(subject, label, object_)]
    yield Document(id=str(row.get("id", "")), text=tokens.text, records=records)


def _parse_docred_json(row: Any) -> Iterator[Document]:
    """Convert an article in DocRED's JSON format to a document with entities and relations.

    An entity has several mentions, and its earliest stands for it in relations.
    """
    tokens = Tokens(list(chain.from_iterable(row["sents"])))
    offsets = [0, *accumulate(map(len, row["sents"]))]
    terms: list[Annotation] = []
    earliest = []
    for number, vertex in enumerate(row["vertexSet"]):
        mentions = []
        for span in vertex:
            first, stop = (offsets[span["sent_id"]] + position for position in span["pos"])
            mentions.append(tokens.mention(first, stop, ids=(str(number),)))
            terms.append(Annotation(span["type"], mentions[-1]))
        earliest.append(min(mentions, key=lambda mention: mention.start or 0))
    records = sort_by_position(
        make_relation(earliest[link["h"]], link["r"], earliest[link["t"]]) for link in row["labels"]
    )
    name = row.get("title", "")
    yield Document(id=name, text=tokens.text, records=records, entities=group_entities(terms))


def _parse_relation_triple_json(row: Any) -> Iterator[Document]:
    """Convert a text with (subject, relation, object) triples and no offsets to a document.

    An entity's name may have accents that the text has lost.
    """
    text = row["text"]

    def to_mention(name: str) -> Mention:
        plain = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
        return Mention(text=plain if name not in text and plain in text else name)

    links = [
        make_relation(to_mention(subject), label, to_mention(object_))
        for subject, label, object_ in row["triple_list"]
    ]
    terms = (Annotation("entity", link[side]) for link in links for side in ("subject", "object"))
    yield Document(id="", text=text, records=links, entities=group_entities(terms))


def _parse_aspect_sentiment_json(row: Any) -> Iterator[Document]:
    """Convert a sentence in BARTABSA's format for aspect-based sentiment to a document.

    Its `task` key says how aspects pair with opinions.
    """
    tokens = Tokens(row["words"])

    def list_terms(name: str) -> list[Record]:
        return [
            {name: tokens.mention(span["from"], span["to"])}
            | ({"polarity": span["polarity"]} if "polarity" in span else {})
            for span in row[f"{name}s"]
            if span["term"]
        ]

    aspects, opinions = list_terms("aspect"), list_terms("opinion")
    match row.get("task"):
        case "AE-OE":
            records = aspects + opinions
        case "AOE":
            records = [aspect | opinion for aspect in aspects for opinion in opinions]
        case _:
            records = [aspect | opinion for aspect, opinion in zip(aspects, opinions, strict=True)]
    yield Document(id="", text=tokens.text, records=records)


def _merge_aspects_by_sentence(documents: list[Document]) -> list[Document]:
    """Merge the repeated sentences of an aspect sentiment corpus, unless it has polarities.

    Files without polarities repeat a sentence for each of its aspects.
    """
    polar = any("polarity" in record for document in documents for record in document.records)
    return documents if polar else merge_by_text(documents)


class _JsonCorpusFormat(NamedTuple):
    name: str
    keys: set[str]
    """The keys by which an object of this layout is recognised."""
    convert: Callable[[Any], Iterable[Document]]
    merge: Callable[[list[Document]], list[Document]] = list
    """The function that joins the documents which are parts of one."""


_LAYOUTS = (
    _JsonCorpusFormat("SpERT", {"tokens", "entities"}, _parse_spert_json),
    _JsonCorpusFormat(
        "MRC-NER", {"context", "entity_label"}, _parse_mrc_ner_query, _merge_ner_queries_by_sentence
    ),
    _JsonCorpusFormat("OneIE or TextEE", {"tokens", "entity_mentions"}, _parse_oneie_json),
    _JsonCorpusFormat("DyGIE++", {"doc_key", "sentences"}, _parse_dygie_json),
    _JsonCorpusFormat("EEQA", {"sentence", "s_start", "event"}, _parse_eeqa_event_json),
    _JsonCorpusFormat("ACE as JSON", {"words", "golden-event-mentions"}, _parse_ace_event_json),
    _JsonCorpusFormat("TACRED", {"token", "subj_start"}, _parse_tacred_json, merge_by_text),
    _JsonCorpusFormat("DocRED", {"sents", "vertexSet"}, _parse_docred_json),
    _JsonCorpusFormat("triple list", {"text", "triple_list"}, _parse_relation_triple_json),
    _JsonCorpusFormat(
        "BARTABSA",
        {"words", "aspects", "opinions"},
        _parse_aspect_sentiment_json,
        _merge_aspects_by_sentence,
    ),
)
