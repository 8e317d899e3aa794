"""Read JSON objects that list their tokens, as Hugging Face data sets, GLiNER and spaCy do."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from spanwise.core.errors import UsageError
from spanwise.io.labelling.tags import TAG, add_entities_from_iob_tags
from spanwise.io.located import Located
from spanwise.io.standoff.annotations import (
    UNLABELLED,
    AnnotatedText,
    Annotation,
    InputFileIssue,
    warn_of_input_issues,
)
from spanwise.io.standoff.offsets import MalformedAnnotationError, parse_integer_offset
from spanwise.io.standoff.tokens import Tokens
from spanwise.io.syntax.rows import expecting_data_layout
from spanwise.io.tables.columns import NamedRow, has_text_column

_TOKENS = ("tokens", "tokenized_text", "words")
_TAGS = ("ner_tags", "ner", "tags", "labels", "bio_tags", "ner_labels")

TagNames = Mapping[str, Sequence[str]]
"""The names of the tags in each column, for a data set that stores its tags as numbers."""


def find_ner_tags_key(objects: Sequence[NamedRow], names: TagNames) -> str | None:
    """Guess which key of a tokenised JSON data set holds the entity tags, from its values."""

    def rate_key(key: str) -> int:
        """Rate whether a JSON key holds entity tags: 2 if surely, 1 if maybe, or else 0."""
        rows = [
            (row.value, row.value[key]) for row in objects if isinstance(row.value.get(key), list)
        ]
        members = [
            member
            for values, listed in rows
            if (tokens := _find_key_holding_tokens(values)) and len(values[tokens]) == len(listed)
            for member in listed
        ]
        has_lists = any(isinstance(member, list) for _, listed in rows for member in listed)
        is_gliner = key == "ner" and has_lists
        is_tagged = any(isinstance(member, str) and TAG.fullmatch(member) for member in members)
        if is_gliner or is_tagged or (members and key in names):
            return 2
        may_hold_tags = key.startswith("ner") or "text" not in objects[0].value
        return int(may_hold_tags and any(str(member).isdigit() for member in members))

    if "records" in objects[0].value or not _find_key_holding_tokens(objects[0].value):
        return None
    return max(filter(rate_key, _TAGS), key=rate_key, default=None)


def has_tokens_but_no_text(values: dict[str, Any], column: str | None) -> bool:
    """Tell whether a JSON object has a list of tokens, and no string that could be its text."""
    if (key := _find_key_holding_tokens(values)) is None or column:
        return column is not None and column == key
    texts = {name: value for name, value in values.items() if isinstance(value, str)}
    return not (any(" " in text for text in texts.values()) or has_text_column(texts, None))


def read_tokenised_texts(
    objects: Iterable[NamedRow], name: str, key: str | None, names: TagNames
) -> Iterator[AnnotatedText]:
    """Read JSON objects that list tokens as annotated texts, with any entity tags under `key`."""
    left_out = []
    for number, row in enumerate(objects, start=1):
        meta = dict(row.value)
        with expecting_data_layout(row.location, "a list of tokens"):
            words = meta.pop(_find_key_holding_tokens(meta) or _TOKENS[0])
            tokens = Tokens.unescape([word or "" for word in words], meta.get("text"))
        if (text := meta.pop("text", None)) not in (None, tokens.text):
            meta["original_text"] = text
        article_id = str(meta.pop("id", f"{name}#{number}"))
        article = AnnotatedText(article_id, tokens.text, meta=meta, location=row.location)
        if key and _has_only_placeholder_tags(meta.get(key), key):
            left_out.append(InputFileIssue(UNLABELLED, row.location))
            continue
        if key:
            _add_entities_from_token_spans_or_tags(
                article, tokens, meta.pop(key), names.get(key), key
            )
        yield article
    warn_of_input_issues(left_out)


def _has_only_placeholder_tags(tags: Any, key: str) -> bool:
    """Tell whether a row's entity tags are missing, or hidden as -1 as in many test sets.

    An empty list counts as labelled only under `ner`, where it is a list of spans.
    """
    if not isinstance(tags, list):
        return tags is None
    return all(tag in (None, -1, -100, "", "-", "_") for tag in tags) and bool(tags or key != "ner")


def flatten_spacy_training_data(value: Located[Any]) -> Iterator[Located[Any]]:
    """Turn spaCy's training data into a plain JSON object per text, and pass other values on."""
    match value.value:
        case [str(text), dict(annotations)]:
            yield Located(value.location, {"text": text} | annotations)
        case {"classes": list(), "annotations": list(pairs)}:
            for number, pair in enumerate(filter(None, pairs), start=1):
                yield from flatten_spacy_training_data(
                    Located(f"{value.location}, text {number}", pair)
                )
        case {"paragraphs": [{"sentences": list()}, *_] as paragraphs} if "text" not in value.value:
            for number, paragraph in enumerate(paragraphs, start=1):
                with expecting_data_layout(
                    location := f"{value.location}, paragraph {number}", "tokens"
                ):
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


def _add_entities_from_token_spans_or_tags(
    article: AnnotatedText, tokens: Tokens, listed: list[Any], names: Sequence[str] | None, key: str
) -> None:
    location = article.location
    if not listed or any(isinstance(item, list) for item in listed):
        for number, span in enumerate(listed, start=1):
            at = f"{location}, span {number}"
            with article.skipping_malformed(at, "two tokens and a label"):
                first, last, label = span  # This is GLiNER's form.
                mention = tokens.mention(
                    parse_integer_offset(first), parse_integer_offset(last) + 1
                )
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
            raise MalformedAnnotationError(f"there are {len(tags)} tags for {len(tokens)} tokens")
        add_entities_from_iob_tags(
            article, tokens, [tag or "O" for tag in tags], [location] * len(tags)
        )


def _find_key_holding_tokens(values: dict[str, Any]) -> str | None:
    for key in _TOKENS:
        words = values.get(key)
        if isinstance(words, list) and all(isinstance(word, str | None) for word in words):
            return key
    return None
