"""What annotation formats have in common: typed mentions, and links between their concepts."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from spanwise.core.document import Entity, Mention, Span

_NO_CONCEPT = ("", "-", "-1")


@dataclass(frozen=True)
class Annotation:
    type: str
    mention: Mention


@dataclass(frozen=True)
class Link:
    """A relation between two concepts, by their ids."""

    label: str
    first: str
    second: str


@dataclass
class Article:
    id: str
    text: str
    annotations: list[Annotation] = field(default_factory=list)
    links: list[Link] = field(default_factory=list)


def anchored(text: str, said: str, *spans: Span, ids: tuple[str, ...] = ()) -> Mention:
    """An annotation's mention, in the document's own words.

    If the offsets do not hold `said`, they move to its nearest occurrence as whole words, in any
    spacing. If it has none, `said` is what is wrong, and the offsets are believed.
    """
    mention = Mention.at(text, *spans, ids=ids)
    if said.strip() and mention.words.casefold() != said.casefold():
        letters = r"\s*".join(map(re.escape, "".join(said.split())))
        if found := [each.span() for each in re.finditer(rf"(?<!\w){letters}(?!\w)", text)]:
            return Mention.at(text, min(found, key=lambda s: abs(s[0] - spans[0][0])), ids=ids)
    if not all(0 <= start < end <= len(text) for start, end in spans):
        return Mention(text=said, ids=ids)
    return mention


def concept_ids(stated: str, joiner: str) -> tuple[str, ...]:
    """A composite mention has several. CDR joins them with bars, which BioRED has within ids."""
    ids = (each.strip() for each in stated.split(joiner))
    return tuple(dict.fromkeys(each for each in ids if each not in _NO_CONCEPT))


def entities_of(annotations: Iterable[Annotation]) -> list[Entity]:
    """An entity for each concept. Mentions without one are grouped by their words."""
    grouped: dict[tuple[str, tuple[str, ...], str], dict[Mention, None]] = defaultdict(dict)
    for annotation in sorted(annotations, key=lambda each: each.mention.span or (0, 0)):
        mention = annotation.mention
        bare = mention.model_copy(update={"ids": ()}) if mention.ids else mention
        for concept in mention.ids:
            grouped[annotation.type, (concept,), ""][bare] = None
        if not mention.ids:
            grouped[annotation.type, (), mention.words.casefold()][bare] = None
    return [
        Entity(type=kind, ids=ids, mentions=tuple(mentions))
        for (kind, ids, _), mentions in grouped.items()
    ]
