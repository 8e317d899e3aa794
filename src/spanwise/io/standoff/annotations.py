"""All annotation formats share this model of typed mentions and the relations between them."""

import logging
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from spanwise.core.document import Entity
from spanwise.core.mention import Mention
from spanwise.io.standoff.offsets import CheckedOffsets, OddAnnotation

log = logging.getLogger(__name__)

Losses = Counter[str]
"""Losses count what a format could not hold, under a description of each kind."""

UNLABELLED = "texts that nobody has labelled are left out"

_NO_CONCEPT = ("", "-", "-1")
_PLAIN_ID = re.compile(r"-?[\w:]*\d")


@dataclass(frozen=True)
class Annotation:
    """An annotation is a mention with its entity type."""

    type: str
    mention: Mention
    attributes: Mapping[str, str] = field(default_factory=dict, compare=False)
    location: str = field(default="", compare=False)


@dataclass(frozen=True)
class Link:
    """A link is a relation between two concepts, which it names by their ids."""

    label: str
    first: str
    second: str
    attributes: Mapping[str, str] = field(default_factory=dict, compare=False)
    location: str = field(default="", compare=False)
    types: tuple[str, str] = ("", "")
    """These tell two concepts apart if they share an id, as a gene and a species may."""


@dataclass(frozen=True)
class Frame:
    """A frame is a relation or an event between mentions. One without any is a document label."""

    label: str
    slots: Sequence[tuple[str, Annotation]] = ()
    trigger: Annotation | None = None
    attributes: Mapping[str, str] = field(default_factory=dict)
    location: str = ""

    def pairs(self) -> Iterator[tuple[Annotation, str, Annotation]]:
        """Yield binary relations, from the frame's trigger or first mention to each other one."""
        for role, each in self.slots if self.trigger else self.slots[1:]:
            yield (
                (self.trigger, role, each) if self.trigger else (self.slots[0][1], self.label, each)
            )

    def count_losses_as_pairs(self, losses: Losses) -> None:
        """Count what is lost when this frame is written as binary relations."""
        losses["labels of whole documents"] += not (self.slots or self.trigger)
        losses["records of several mentions as one"] += not self.trigger and len(self.slots) > 2


class Doubt(NamedTuple):
    """A doubt is something in a file that was passed over or mended, for the user to hear of."""

    kind: str
    """This says what was done, in the plural. Doubts of one kind share a warning."""
    location: str
    detail: str = ""
    is_loss: bool = False


@dataclass
class Article:
    """An article is a text with its annotations, as an annotation format holds it."""

    id: str
    text: str
    annotations: list[Annotation] = field(default_factory=list)
    links: list[Link] = field(default_factory=list)
    frames: list[Frame] = field(default_factory=list)
    meta: dict[str, Any] = field(default_factory=dict)
    location: str = ""
    context: str | None = None
    doubts: list[Doubt] = field(default_factory=list)
    is_predicted: bool = False
    """If true, the file says that only a model has labelled it."""
    is_incomplete: bool = False
    """If true, some of its annotations could not be read."""

    def pass_over(self, what: str, location: str, detail: str = "") -> None:
        self.doubts.append(Doubt(f"{what} are passed over", location, detail, is_loss=True))

    @contextmanager
    def passing_over_odd(self, location: str, layout: str) -> Iterator[None]:
        """Read one annotation. If it does not have this `layout`, count it and go on."""
        try:
            yield
        except (ValueError, LookupError, TypeError, AttributeError, OverflowError) as error:
            fault = str(error) if isinstance(error, OddAnnotation) else f"expected {layout}"
            self.pass_over("annotations that cannot be read", location, fault)
            self.is_incomplete = True

    def accept(self, found: CheckedOffsets, location: str) -> Mention:
        """Return the mention that was found, and note any fault in its stated offsets."""
        if found.fault:
            self.doubts.append(Doubt(found.outcome, location, found.fault))
        return found.mention

    def links_as_frames(self, entities: Sequence[Entity]) -> Iterator[Frame]:
        """Yield each link as a frame, in which one mention stands for each concept."""
        by_id = {entity.ids[0]: entity for entity in reversed(entities) if entity.ids}
        by_type = {(entity.type, entity.ids[0]): entity for entity in entities if entity.ids}
        for link in dict.fromkeys(self.links):
            if unknown := [each for each in (link.first, link.second) if each not in by_id]:
                what = "relations of unknown concepts"
                self.pass_over(
                    what, link.location, f"a relation has {unknown[0]}, which no mention has"
                )
                continue
            ends = zip(link.types, (link.first, link.second), strict=True)
            slots = [("", representative_of(by_type.get(each, by_id[each[1]]))) for each in ends]
            yield Frame(link.label, slots, attributes=link.attributes, location=link.location)


def warn_of_doubts(doubts: Iterable[Doubt]) -> None:
    """Warn once of each kind of doubt, with its count and the place of the first."""
    by_kind = defaultdict[str, list[Doubt]](list)
    for doubt in doubts:
        by_kind[doubt.kind].append(doubt)
    for kind, (first, *others) in by_kind.items():
        detail = f"; here, {first.detail}" if first.detail else ""
        log.warning("%s: %s (%s)%s", first.location, kind, f"{1 + len(others):,}", detail)


def representative_of(entity: Entity) -> Annotation:
    """Choose a mention to stand for an entity: its first one that is continuous."""

    def awkward(mention: Mention) -> bool:
        return mention.span is None or bool(mention.fragments)

    chosen = min(entity.mentions, key=awkward)
    return Annotation(entity.type, chosen.model_copy(update={"ids": entity.ids}))


def split_ids(stated: str, links: Iterable[Link] = ()) -> list[str]:
    """Split the ids of a composite mention.

    CDR separates them with bars, and BioRED with commas.
    """
    if not {*stated} & {*"|,"} or any(stated in (link.first, link.second) for link in links):
        return [stated]
    return stated.split("|" if all(map(_PLAIN_ID.fullmatch, stated.strip().split("|"))) else ",")


def join_ids(ids: Sequence[str]) -> str:
    """Join ids so that `split_ids` reads them back."""
    return ("|" if all(map(_PLAIN_ID.fullmatch, ids)) else ",").join(ids)


def concept_ids(stated: Iterable[str]) -> tuple[str, ...]:
    """Return the distinct ids, without the placeholders that mean that there is no concept."""
    ids = (each.strip() for each in stated)
    return tuple(dict.fromkeys(each for each in ids if each not in _NO_CONCEPT))


def entities_of(annotations: Iterable[Annotation]) -> list[Entity]:
    """Group annotations into an entity for each concept id, or without ids, for each wording."""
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
