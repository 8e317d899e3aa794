"""Turn a tag for each token, such as B-PER or O, into entities."""

import re
from collections.abc import Iterator, Sequence
from itertools import zip_longest

from spanwise.io.standoff.annotations import AnnotatedText, Annotation
from spanwise.io.standoff.tokens import Tokens

TAG = re.compile(r"O|[BIESLU]|[BIMESLU][-_]\S.*|\S+-[BI]")
"""The pattern of a tag in any of the usual schemes, such as O, B-PER or LOC-I."""

_PREFIXES = ("B-", "I-", "E-", "S-", "L-", "U-")
_OUTSIDE = ("", "_", "-", "o", "0")


def decode_iob_tags(tags: Sequence[str]) -> Iterator[tuple[int, int, str]]:
    """Decode a sequence of IOB tags into entities, as (first token, exclusive end token, type).

    The tags may be IOB1, IOB2, BIOES or BILOU. Without prefixes, a run of one tag is one entity.
    """
    first = 0
    current = None
    for index, tag in enumerate([*tags, "O"]):
        prefix, kind = (tag[0], tag[2:]) if f"{tag}-".startswith(_PREFIXES) else ("I", tag)
        if current is not None and (kind != current or prefix in "BSU"):
            yield first, index, current
            current = None
        if current is None and tag != "O":
            first = index
            current = kind
        if current is not None and prefix in "ESLU":
            yield first, index + 1, current
            current = None


def add_entities_from_iob_tags(
    article: AnnotatedText, tokens: Tokens, tags: Sequence[str], locations: Sequence[str]
) -> None:
    """Add to a text the entities that its IOB tags mark, even nested ones like B-ORG|B-LOC."""
    for layer in zip_longest(*map(_split_nested_entity_tag, tags), fillvalue="O"):
        for first, stop, kind in decode_iob_tags(list(map(normalise_iob_tag, layer))):
            annotation = Annotation(kind, tokens.mention(first, stop), location=locations[first])
            article.annotations.append(annotation)


def normalise_iob_tag(tag: str) -> str:
    """Normalise the rarer spellings of an IOB tag, such as B_LOC, LOC-B, M-LOC, and 0 for O."""
    if prefixed := re.fullmatch(r"([BIMESLU])[-_](.+)", tag):
        return f"{prefixed[1].replace('M', 'I')}-{prefixed[2]}"
    return "O" if tag in _OUTSIDE else re.sub(r"^(.+)-([BI])$", r"\2-\1", tag)


def _split_nested_entity_tag(tag: str) -> list[str]:
    parts = tag.split("|")
    return parts if all(map(TAG.fullmatch, parts)) else [tag]
