"""Read JSON objects that list their tokens, as Hugging Face data sets, GLiNER and spaCy do."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from spanwise.core.errors import UsageError
from spanwise.io.labelling.tags import TAG, annotate_by_tags
from spanwise.io.located import Located
from spanwise.io.standoff.annotations import (
    UNLABELLED,
    AnnotatedText,
    Annotation,
    Doubt,
    warn_of_doubts,
)
from spanwise.io.standoff.offsets import MalformedAnnotation, to_offset
from spanwise.io.standoff.tokens import Tokens
from spanwise.io.syntax.rows import expecting
from spanwise.io.tables.columns import NamedRow, has_text_column

_TOKENS = ("tokens", "tokenized_text", "words")
_TAGS = ("ner_tags", "ner", "tags", "labels", "bio_tags", "ner_labels")

TagNames = Mapping[str, Sequence[str]]
"""The names of the tags in each column, for a data set that stores its tags as numbers."""


def find_tags_key(objects: Sequence[NamedRow], names: TagNames) -> str | None:
    """Return the key under which the objects tag their tokens, going by what its lists hold."""

    def rate_key(key: str) -> int:
        """Rate a key: 2 for tags that are certain, 1 for numbers that may be tags, or else 0."""
        rows = [
            (row.value, row.value[key]) for row in objects if isinstance(row.value.get(key), list)
        ]
        members = [
            member
            for values, listed in rows
            if (tokens := _find_tokens_key(values)) and len(values[tokens]) == len(listed)
            for member in listed
        ]
        has_lists = any(isinstance(member, list) for _, listed in rows for member in listed)
        is_gliner = key == "ner" and has_lists
        is_tagged = any(isinstance(member, str) and TAG.fullmatch(member) for member in members)
        if is_gliner or is_tagged or (members and key in names):
            return 2
        may_hold_tags = key.startswith("ner") or "text" not in objects[0].value
        return int(may_hold_tags and any(str(member).isdigit() for member in members))

    if "records" in objects[0].value or not _find_tokens_key(objects[0].value):
        return None
    return max(filter(rate_key, _TAGS), key=rate_key, default=None)


def has_only_tokens(values: dict[str, Any], column: str | None) -> bool:
    """Tell whether an object has tokens, and nothing else that could be its text."""
    if (key := _find_tokens_key(values)) is None or column:
        return column is not None and column == key
    texts = {name: value for name, value in values.items() if isinstance(value, str)}
    return not (any(" " in text for text in texts.values()) or has_text_column(texts, None))


def read_tokenised(
    objects: Iterable[NamedRow], name: str, key: str | None, names: TagNames
) -> Iterator[AnnotatedText]:
    """Read an article from each object, with the tags under `key` if there is one."""
    left_out = []
    for number, row in enumerate(objects, start=1):
        meta = dict(row.value)
        with expecting(row.location, "a list of tokens"):
            words = meta.pop(_find_tokens_key(meta) or _TOKENS[0])
            tokens = Tokens([word or "" for word in words], meta.get("text"))
        if (text := meta.pop("text", None)) not in (None, tokens.text):
            meta["original_text"] = text
        article_id = str(meta.pop("id", f"{name}#{number}"))
        article = AnnotatedText(article_id, tokens.text, meta=meta, location=row.location)
        if key and _is_unlabelled(meta.get(key), key):
            left_out.append(Doubt(UNLABELLED, row.location))
            continue
        if key:
            _annotate(article, tokens, meta.pop(key), names.get(key), key)
        yield article
    warn_of_doubts(left_out)


def _is_unlabelled(tags: Any, key: str) -> bool:
    """Data sets hide their test labels as -1. Only a list of spans, under `ner`, may be empty."""
    if not isinstance(tags, list):
        return tags is None
    return all(tag in (None, -1, -100, "", "-", "_") for tag in tags) and bool(tags or key != "ner")


def from_spacy(value: Located[Any]) -> Iterator[Located[Any]]:
    """Turn spaCy's two forms of training data into plain objects, and leave any other value."""
    match value.value:
        case [str(text), dict(annotations)]:
            yield Located(value.location, {"text": text} | annotations)
        case {"classes": list(), "annotations": list(pairs)}:
            for number, pair in enumerate(filter(None, pairs), start=1):
                yield from from_spacy(Located(f"{value.location}, text {number}", pair))
        case {"paragraphs": [{"sentences": list()}, *_] as paragraphs} if "text" not in value.value:
            for number, paragraph in enumerate(paragraphs, start=1):
                with expecting(location := f"{value.location}, paragraph {number}", "tokens"):
                    sentences = paragraph["sentences"]
                    tokens = [token for sentence in sentences for token in sentence["tokens"]]
                    words = [token["orth"] for token in tokens]
                    tags = [token.get("ner", "-") for token in tokens]
                keys = {"tokens": words, "ner_tags": tags, "text": paragraph.get("raw")}
                if paragraph.get("cats"):
                    keys["cats"] = paragraph["cats"]
                yield Located(location, keys)
        case _:
            yield value


def _annotate(
    article: AnnotatedText, tokens: Tokens, listed: list[Any], names: Sequence[str] | None, key: str
) -> None:
    location = article.location
    if not listed or any(isinstance(item, list) for item in listed):
        for number, span in enumerate(listed, start=1):
            at = f"{location}, span {number}"
            with article.skipping_malformed(at, "two tokens and a label"):
                first, last, label = span  # This is GLiNER's form.
                mention = tokens.mention(to_offset(first), to_offset(last) + 1)
                article.annotations.append(Annotation(str(label), mention, location=at))
        return
    if names is None and any(str(item).isdigit() and item != "0" for item in listed):
        raise UsageError(
            f'{location}: "{key}" holds numbers, and the file does not name them; write the tags '
            "themselves, such as B-PER, or save the data set with to_parquet, which keeps the names"
        )
    named = dict(enumerate(names or ()))
    tags = [item if isinstance(item, str) else named.get(item) for item in listed]
    for _ in range(tags.count(None)):
        article.pass_over("tags that have no name", location)
    with article.skipping_malformed(location, "a tag for each token"):
        if len(tags) != len(tokens):
            raise MalformedAnnotation(f"there are {len(tags)} tags for {len(tokens)} tokens")
        annotate_by_tags(article, tokens, [tag or "O" for tag in tags], [location] * len(tags))


def _find_tokens_key(values: dict[str, Any]) -> str | None:
    for key in _TOKENS:
        words = values.get(key)
        if isinstance(words, list) and all(isinstance(word, str | None) for word in words):
            return key
    return None
