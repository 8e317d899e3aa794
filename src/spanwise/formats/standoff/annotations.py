"""What annotation formats have in common: typed mentions, and what joins them."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from spanwise.core.document import Entity, Mention
from spanwise.core.errors import UsageError

Losses = Counter[str]
"""What a format could not hold, and how many of each."""

_NO_CONCEPT = ("", "-", "-1")
_PLAIN_ID = re.compile(r"-?[\w:]*\d")


@dataclass(frozen=True)
class Annotation:
    type: str
    mention: Mention
    attributes: Mapping[str, str] = field(default_factory=dict, compare=False)
    place: str = field(default="", compare=False)


@dataclass(frozen=True)
class Link:
    """A relation between two concepts, by their ids."""

    label: str
    first: str
    second: str
    attributes: Mapping[str, str] = field(default_factory=dict, compare=False)
    place: str = field(default="", compare=False)


@dataclass(frozen=True)
class Frame:
    """A relation or an event, with a role for each mention; or with none, a document's label."""

    label: str
    slots: Sequence[tuple[str, Annotation]] = ()
    trigger: Annotation | None = None
    attributes: Mapping[str, str] = field(default_factory=dict)
    place: str = ""

    def pairs(self) -> Iterator[tuple[Annotation, str, Annotation]]:
        """For formats that join two at a time: the trigger, or else the first, with each other."""
        for role, each in self.slots if self.trigger else self.slots[1:]:
            yield (
                (self.trigger, role, each) if self.trigger else (self.slots[0][1], self.label, each)
            )

    def count_as_pairs(self, losses: Losses) -> None:
        losses["labels of whole documents"] += not (self.slots or self.trigger)
        losses["records of several mentions as one"] += not self.trigger and len(self.slots) > 2


@dataclass
class Article:
    id: str
    text: str
    annotations: list[Annotation] = field(default_factory=list)
    links: list[Link] = field(default_factory=list)
    frames: list[Frame] = field(default_factory=list)
    meta: dict[str, Any] = field(default_factory=dict)
    place: str = ""

    def resolved(self, entities: Sequence[Entity]) -> Iterator[Frame]:
        """Each link as a frame, with a mention to stand for each of its concepts."""
        by_id = {entity.ids[0]: entity for entity in reversed(entities) if entity.ids}
        for link in dict.fromkeys(self.links):
            for concept in {link.first, link.second} - by_id.keys():
                raise UsageError(
                    f"{link.place}: a relation of document {self.id} has the concept {concept}, "
                    "which no mention has; check that the file is whole"
                )
            slots = [("", standing_for(by_id[each])) for each in (link.first, link.second)]
            yield Frame(link.label, slots, attributes=link.attributes, place=link.place)


def standing_for(entity: Entity) -> Annotation:
    """Its first mention that is in one piece."""

    def awkward(mention: Mention) -> bool:
        return mention.span is None or bool(mention.fragments)

    chosen = min(entity.mentions, key=awkward)
    return Annotation(entity.type, chosen.model_copy(update={"ids": entity.ids}))


def split_ids(stated: str, links: Iterable[Link] = ()) -> list[str]:
    """A composite mention has several. CDR parts them with bars, which BioRED has within ids."""
    if any(stated in (link.first, link.second) for link in links):
        return [stated]
    return stated.split("|" if all(map(_PLAIN_ID.fullmatch, stated.strip().split("|"))) else ",")


def joined_ids(ids: Sequence[str]) -> str:
    """As `split_ids` will read them."""
    return ("|" if all(map(_PLAIN_ID.fullmatch, ids)) else ",").join(ids)


def concept_ids(stated: Iterable[str]) -> tuple[str, ...]:
    ids = (each.strip() for each in stated)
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
