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


def find_entities(tags: Sequence[str]) -> Iterator[tuple[int, int, str]]:
    """Yield each entity as its first token, the token after its last, and its type.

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


def annotate_by_tags(
    article: AnnotatedText, tokens: Tokens, tags: Sequence[str], locations: Sequence[str]
) -> None:
    """Add an annotation for each entity. Nested ones may share a tag, as in B-ORG|B-LOC."""
    for layer in zip_longest(*map(_split_nested, tags), fillvalue="O"):
        for first, stop, kind in find_entities(list(map(to_usual_tag, layer))):
            annotation = Annotation(kind, tokens.mention(first, stop), location=locations[first])
            article.annotations.append(annotation)


def to_usual_tag(tag: str) -> str:
    """Respell the rarer forms of a tag, such as B_LOC, LOC-B, M-LOC, and 0 for O."""
    if prefixed := re.fullmatch(r"([BIMESLU])[-_](.+)", tag):
        return f"{prefixed[1].replace('M', 'I')}-{prefixed[2]}"
    return "O" if tag in _OUTSIDE else re.sub(r"^(.+)-([BI])$", r"\2-\1", tag)


def _split_nested(tag: str) -> list[str]:
    parts = tag.split("|")
    return parts if all(map(TAG.fullmatch, parts)) else [tag]
