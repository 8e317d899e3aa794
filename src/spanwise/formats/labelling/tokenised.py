"""Read JSON objects that list their tokens, as Hugging Face data sets, GLiNER and spaCy do."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from spanwise.core.errors import UsageError
from spanwise.formats.labelling.conll import annotate_by_tags
from spanwise.formats.located import Located
from spanwise.formats.standoff.annotations import Annotation, Article
from spanwise.formats.standoff.tokens import Tokens
from spanwise.formats.syntax.rows import expecting
from spanwise.formats.tables.columns import NamedRow, has_text_column

_TOKENS = ("tokens", "tokenized_text", "words")
_TAGS = ("ner_tags", "ner", "tags", "labels", "bio_tags", "ner_labels")

TagNames = Mapping[str, Sequence[str]]
"""A data set that stores its tags as numbers has a list of their names for each column."""


def has_tokens(values: dict[str, Any], column: str | None, *, labelled: bool) -> bool:
    """Tell whether an object is in this form. One with a text is, only if its tags are wanted."""
    key = _key_of_list(values, _TOKENS)
    if "records" in values or not key or not all(isinstance(each, str) for each in values[key]):
        return False
    if labelled and column in (None, key, "text") and _key_of_list(values, _TAGS):
        return True
    texts = (name for name, value in values.items() if isinstance(value, str) and " " in value)
    return column == key or not (column or has_text_column(values, None) or any(texts))


def read_tokenised(
    objects: Iterable[NamedRow], name: str, names: TagNames, *, labelled: bool
) -> Iterator[Article]:
    for number, row in enumerate(objects, start=1):
        meta = dict(row.value)
        with expecting(row.location, "a list of tokens"):
            words = meta.pop(_key_of_list(meta, _TOKENS) or "")
            tokens = Tokens(words, meta.pop("text", None))
        own_id = str(meta.pop("id", f"{name}#{number}"))
        article = Article(own_id, tokens.text, meta=meta, location=row.location)
        key = _key_of_list(meta, _TAGS)
        stated = meta.pop(key) if key else None
        if labelled and key:
            _annotate(article, tokens, stated or [], names.get(key), key)
        elif labelled:
            raise UsageError(f"{row.location}: no list of tags; call it one of {', '.join(_TAGS)}")
        yield article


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
                    tokens = [e for sentence in paragraph["sentences"] for e in sentence["tokens"]]
                    words, tags = [e["orth"] for e in tokens], [e.get("ner", "O") for e in tokens]
                yield Located(location, {"tokens": words, "ner_tags": tags})
        case _:
            yield value


def _annotate(
    article: Article, tokens: Tokens, stated: list[Any], names: Sequence[str] | None, key: str
) -> None:
    location = article.location
    if all(isinstance(each, list) for each in stated):  # GLiNER lists the first and last token.
        for number, span in enumerate(stated, start=1):
            with article.passing_over_odd(
                at := f"{location}, span {number}", "two tokens and a label"
            ):
                first, last, label = span
                mention = tokens.mention(first, last + 1)
                article.annotations.append(Annotation(str(label), mention, location=at))
        return
    if names is None and not all(isinstance(each, str) for each in stated):
        raise UsageError(
            f'{location}: "{key}" holds numbers, and the file does not name them; write the tags '
            "themselves, such as B-PER, or save the data set with to_parquet, which keeps the names"
        )
    with article.passing_over_odd(location, f"a tag for each of the {len(tokens)} tokens"):
        named = dict(enumerate(names or ()))
        tags = [
            tag if isinstance(tag, str) else named[tag]
            for tag, _ in zip(stated, range(len(tokens)), strict=True)
        ]
        annotate_by_tags(article, tokens, tags, [location] * len(tags))


def _key_of_list(values: dict[str, Any], keys: Sequence[str]) -> str | None:
    return next((key for key in keys if isinstance(values.get(key), list)), None)
