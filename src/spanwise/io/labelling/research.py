"""Read users' files in the layouts of research corpora, such as TACRED's, for any task."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from spanwise.core.document import Document
from spanwise.core.fields import leaf_fields
from spanwise.core.mention import Mention
from spanwise.core.task import Task
from spanwise.io.labelling.layouts import find_layout, json_corpus_to_documents
from spanwise.io.labelling.records import NO_RELATION
from spanwise.io.located import Located
from spanwise.io.standoff.annotations import RELATED, AnnotatedText, Annotation, RelationFrame
from spanwise.io.standoff.tokens import undo_treebank_escapes
from spanwise.io.tables.columns import NamedRow, normalise_name

_TOKEN_KEYS = ("token", "tokens", "words", "sentence", "sentences", "sents")
_OF_OTHER_FORMATS = ("records", "ner_tags", "tags")
_UNTYPED = "entity"


def has_research_layout(row: dict[str, Any]) -> bool:
    """Tell whether a JSON object is in such a layout. One with its own text counts characters."""
    layout = find_layout(row)
    return layout is not None and row.keys().isdisjoint({"text", *_OF_OTHER_FORMATS} - layout.keys)


def read_research_layout(
    rows: Sequence[NamedRow], name: str, task: Task | None
) -> Iterator[AnnotatedText]:
    unescaped = [
        Located(row.location, row.value | {key: _unescape(row.value[key]) for key in keys})
        for row in rows
        for keys in [row.value.keys() & {*_TOKEN_KEYS}]
    ]
    for document in json_corpus_to_documents(unescaped, Path(name).name):
        yield _to_article(document, f"{name}, text {document.id}", _find_negative_label(task))


def _unescape(tokens: Any) -> Any:
    if isinstance(tokens, list):
        return list(map(_unescape, tokens))
    return undo_treebank_escapes(tokens) if isinstance(tokens, str) else tokens


def _find_negative_label(task: Task | None) -> str | None:
    """Return the task's label for a pair that is not related. Without one, no record says so."""
    fields = leaf_fields(task.fields) if task else ()
    spellings = (pair for _, field in fields for pair in field.spellings.items())
    wanted = normalise_name(NO_RELATION)
    return next((label for said, label in spellings if normalise_name(said) == wanted), None)


def _to_article(document: Document, location: str, negative: str | None) -> AnnotatedText:
    article = AnnotatedText(str(document.id), document.text, location=location)
    typed = [(each, entity.type) for entity in document.entities for each in entity.mentions]
    typed += [(each["text"], each["type"]) for each in document.records if "text" in each]
    marked = {(mention.span, kind): Annotation(kind, mention) for mention, kind in typed}
    article.annotations = list(marked.values())
    types = {mention.span: kind for mention, kind in typed}

    def annotate(mention: Mention) -> Annotation:
        return Annotation(types.get(mention.span, _UNTYPED), mention)

    for number, record in enumerate(document.records, start=1):
        at = f"{location}, record {number}"
        if "trigger" in record:
            slots = [(each["role"], annotate(each["text"])) for each in record["arguments"]]
            trigger = Annotation(record["type"], record["trigger"])
            article.frames.append(RelationFrame(record["type"], slots, trigger, location=at))
        elif "relation" in record:
            slots = [("", annotate(record[side])) for side in ("subject", "object")]
            if label := negative if record["relation"] == NO_RELATION else record["relation"]:
                article.frames.append(RelationFrame(label, slots, location=at))
        elif "text" not in record:
            slots = [(role, annotate(each)) for role, each in record.items() if role != "polarity"]
            article.frames.append(
                RelationFrame(record.get("polarity", RELATED), slots, location=at)
            )
    return article
