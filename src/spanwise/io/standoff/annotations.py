"""The model that all annotation formats share: typed mentions, and relations between them."""

import logging
import re
from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from spanwise.core.document import Entity
from spanwise.core.mention import Mention
from spanwise.io.standoff.offsets import CheckedOffsets, MalformedAnnotation
from spanwise.io.syntax.rows import LAYOUT_ERRORS

log = logging.getLogger(__name__)

Losses = Counter[str]
"""The counts of what an output format could not hold, under a description of each kind."""

RELATED = "related"
"""The label of a relation whose file or task gives it none."""
UNLABELLED = "texts that nobody has labelled are left out"

_NO_CONCEPT = ("", "-", "-1")
_PLAIN_ID = re.compile(r"-?[\w:]*\d")


@dataclass(frozen=True)
class Annotation:
    """A mention with its entity type."""

    type: str
    mention: Mention
    attributes: Mapping[str, str] = field(default_factory=dict, compare=False)
    location: str = field(default="", compare=False)


@dataclass(frozen=True)
class ConceptRelation:
    """A relation between two concepts, which it names by their ids."""

    label: str
    first: str
    second: str
    attributes: Mapping[str, str] = field(default_factory=dict, compare=False)
    location: str = field(default="", compare=False)
    types: tuple[str, str] = ("", "")
    """The concepts' types, which tell apart two with one id, such as a gene and a species."""


@dataclass(frozen=True)
class Frame:
    """A relation or an event between mentions or, if it has none, a label of the whole document."""

    label: str
    slots: Sequence[tuple[str, Annotation]] = ()
    """The arguments, each with its role."""
    trigger: Annotation | None = None
    attributes: Mapping[str, str] = field(default_factory=dict)
    location: str = ""

    def pairs(self) -> Iterator[tuple[Annotation, str, Annotation]]:
        """Yield binary relations, from the frame's trigger or first mention to each other one."""
        if self.trigger:
            yield from ((self.trigger, role, argument) for role, argument in self.slots)
        else:
            yield from ((self.slots[0][1], self.label, other) for _, other in self.slots[1:])

    def count_losses_as_pairs(self, losses: Losses) -> None:
        """Count what is lost when this frame is written as binary relations."""
        losses["labels of whole documents"] += not (self.slots or self.trigger)
        losses["records of several mentions as one"] += not self.trigger and len(self.slots) > 2


class Doubt(NamedTuple):
    """Something in an input file that was skipped or repaired, kept for a warning to the user."""

    kind: str
    """What was done, in the plural. Doubts of one kind share a warning."""
    location: str
    detail: str = ""
    is_loss: bool = False


@dataclass
class AnnotatedText:
    """A text with its annotations, as an annotation format holds it."""

    id: str
    text: str
    annotations: list[Annotation] = field(default_factory=list)
    links: list[ConceptRelation] = field(default_factory=list)
    frames: list[Frame] = field(default_factory=list)
    meta: dict[str, Any] = field(default_factory=dict)
    location: str = ""
    context: str | None = None
    doubts: list[Doubt] = field(default_factory=list)
    is_predicted: bool = False
    """Whether the file says that only a model has labelled the text."""
    is_incomplete: bool = False
    """Whether some of the annotations could not be read."""
    counts_utf16: bool | None = None
    """Whether its file's offsets count UTF-16 units, as browsers do. None if nothing shows it."""

    def name_annotations(self) -> dict[Annotation, str]:
        """Give the annotations the names T1, T2 and so on, by which relations refer to them."""
        return {marked: f"T{number}" for number, marked in enumerate(self.annotations, start=1)}

    def pass_over(self, what: str, location: str, detail: str = "") -> None:
        """Note for a warning that something in the file is skipped. `what` is in the plural."""
        self.doubts.append(Doubt(f"{what} are passed over", location, detail, is_loss=True))

    @contextmanager
    def skipping_malformed(self, location: str, layout: str) -> Iterator[None]:
        """Guard the reading of one annotation. If it lacks the `layout`, note that and go on."""
        try:
            yield
        except LAYOUT_ERRORS as error:
            fault = str(error) if isinstance(error, MalformedAnnotation) else f"expected {layout}"
            self.pass_over("annotations that cannot be read", location, fault)
            self.is_incomplete = True

    def accept(self, checked: CheckedOffsets, location: str) -> Mention:
        """Return the mention that was found, and note any fault in its stated offsets."""
        if checked.fault:
            self.doubts.append(Doubt(checked.outcome, location, checked.fault))
        return checked.mention

    def links_as_frames(self, entities: Sequence[Entity]) -> Iterator[Frame]:
        """Yield each link as a frame, in which one mention stands for each concept."""
        by_id = {entity.ids[0]: entity for entity in reversed(entities) if entity.ids}
        by_type = {(entity.type, entity.ids[0]): entity for entity in entities if entity.ids}
        for link in dict.fromkeys(self.links):
            if unknown := [end for end in (link.first, link.second) if end not in by_id]:
                detail = f"a relation has {unknown[0]}, which no mention has"
                self.pass_over("relations of unknown concepts", link.location, detail)
                continue
            ends = zip(link.types, (link.first, link.second), strict=True)
            slots = [("", choose_representative(by_type.get(end, by_id[end[1]]))) for end in ends]
            yield Frame(link.label, slots, attributes=link.attributes, location=link.location)


def warn_of_doubts(doubts: Iterable[Doubt]) -> None:
    """Warn once of each kind of doubt, with its count and the location of the first."""
    by_kind = defaultdict[str, list[Doubt]](list)
    for doubt in doubts:
        by_kind[doubt.kind].append(doubt)
    for kind, (first, *others) in by_kind.items():
        detail = f"; here, {first.detail}" if first.detail else ""
        log.warning("%s: %s (%s)%s", first.location, kind, f"{1 + len(others):,}", detail)


def choose_representative(entity: Entity) -> Annotation:
    """Choose a mention to stand for an entity: its first one that is continuous."""

    def is_awkward(mention: Mention) -> bool:
        return mention.span is None or bool(mention.fragments)

    chosen = min(entity.mentions, key=is_awkward)
    return Annotation(entity.type, chosen.model_copy(update={"ids": entity.ids}))


def to_attributes(values: Mapping[str, Any], besides: Container[str]) -> dict[str, str]:
    """Return as text the values that are not null, except for those under the keys `besides`."""
    kept = (key for key, value in values.items() if key not in besides and value is not None)
    return {key: str(values[key]) for key in kept}


def split_ids(joined: str, links: Iterable[ConceptRelation] = ()) -> list[str]:
    """Split the ids of a composite mention, which CDR separates by bars and BioRED by commas."""
    if not {*joined} & {*"|,"} or any(joined in (link.first, link.second) for link in links):
        return [joined]
    return joined.split("|" if all(map(_PLAIN_ID.fullmatch, joined.strip().split("|"))) else ",")


def join_ids(ids: Sequence[str]) -> str:
    """Join ids so that `split_ids` reads them back."""
    return ("|" if all(map(_PLAIN_ID.fullmatch, ids)) else ",").join(ids)


def clean_concept_ids(raw_ids: Iterable[str]) -> tuple[str, ...]:
    """Return the distinct ids, without the placeholders that mean that there is no concept."""
    ids = (raw.strip() for raw in raw_ids)
    return tuple(dict.fromkeys(concept for concept in ids if concept not in _NO_CONCEPT))


def group_entities(annotations: Iterable[Annotation]) -> list[Entity]:
    """Group annotations into an entity for each concept id, or without ids, for each wording."""
    grouped: dict[tuple[str, tuple[str, ...], str], dict[Mention, None]] = defaultdict(dict)
    for annotation in sorted(annotations, key=lambda item: item.mention.span or (0, 0)):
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
