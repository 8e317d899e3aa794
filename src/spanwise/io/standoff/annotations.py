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
from spanwise.io.standoff.offsets import MalformedAnnotationError, OffsetCheckResult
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
    """A mention in a text, labelled with its entity type and any attributes."""

    type: str
    mention: Mention
    attributes: Mapping[str, str] = field(default_factory=dict, compare=False)
    location: str = field(default="", compare=False)


@dataclass(frozen=True)
class ConceptRelation:
    """A document-level relation between two concepts, which it names by their vocabulary ids."""

    label: str
    first: str
    second: str
    attributes: Mapping[str, str] = field(default_factory=dict, compare=False)
    location: str = field(default="", compare=False)
    types: tuple[str, str] = ("", "")
    """The concepts' types, which tell apart two with one id, such as a gene and a species."""


@dataclass(frozen=True)
class RelationFrame:
    """An annotated relation or event between mentions or, with no mentions, a document label."""

    label: str
    slots: Sequence[tuple[str, Annotation]] = ()
    """The arguments, each with its role."""
    trigger: Annotation | None = None
    attributes: Mapping[str, str] = field(default_factory=dict)
    location: str = ""

    def pairs(self) -> Iterator[tuple[Annotation, str, Annotation]]:
        """Split a relation or event into binary relations from its trigger or first mention."""
        if self.trigger:
            yield from ((self.trigger, role, argument) for role, argument in self.slots)
        else:
            yield from ((self.slots[0][1], self.label, other) for _, other in self.slots[1:])

    def count_losses_as_pairs(self, losses: Losses) -> None:
        """Count what is lost when a relation or event is exported as binary relations."""
        losses["labels of whole documents"] += not (self.slots or self.trigger)
        losses["records of several mentions as one"] += not self.trigger and len(self.slots) > 2


class InputFileIssue(NamedTuple):
    """Something in an input file that was skipped or repaired, kept for a warning to the user."""

    kind: str
    """What was done, in the plural. Issues of one kind share a warning."""
    location: str
    detail: str = ""
    is_loss: bool = False


@dataclass
class AnnotatedText:
    """A text with its entities and relations, as read from or written to an annotation file."""

    id: str
    text: str
    annotations: list[Annotation] = field(default_factory=list)
    links: list[ConceptRelation] = field(default_factory=list)
    frames: list[RelationFrame] = field(default_factory=list)
    meta: dict[str, Any] = field(default_factory=dict)
    location: str = ""
    context: str | None = None
    doubts: list[InputFileIssue] = field(default_factory=list)
    is_predicted: bool = False
    """Whether the file says that only a model has labelled the text."""
    is_incomplete: bool = False
    """Whether some of the annotations could not be read."""
    counts_utf16: bool | None = None
    """Whether its file's offsets count UTF-16 units, as browsers do. None if nothing shows it."""

    def name_annotations(self) -> dict[Annotation, str]:
        """Give a text's entity annotations the ids T1, T2 and so on, for relations to cite."""
        return {marked: f"T{number}" for number, marked in enumerate(self.annotations, start=1)}

    def pass_over(self, what: str, location: str, detail: str = "") -> None:
        """Record a warning that part of an annotation file is skipped. `what` is a plural."""
        self.doubts.append(
            InputFileIssue(f"{what} are passed over", location, detail, is_loss=True)
        )

    @contextmanager
    def skipping_malformed(self, location: str, layout: str) -> Iterator[None]:
        """Catch an error in parsing one annotation, record a warning, and carry on.

        `layout` describes the expected form, for the warning.
        """
        try:
            yield
        except LAYOUT_ERRORS as error:
            fault = (
                str(error) if isinstance(error, MalformedAnnotationError) else f"expected {layout}"
            )
            self.pass_over("annotations that cannot be read", location, fault)
            self.is_incomplete = True

    def accept(self, checked: OffsetCheckResult, location: str) -> Mention:
        """Return the mention from an offset check, and record a warning for any fault."""
        if checked.fault:
            self.doubts.append(InputFileIssue(checked.outcome, location, checked.fault))
        return checked.mention

    def links_as_frames(self, entities: Sequence[Entity]) -> Iterator[RelationFrame]:
        """Turn relations between concept ids into relations between one mention of each."""
        by_id = {entity.ids[0]: entity for entity in reversed(entities) if entity.ids}
        by_type = {(entity.type, entity.ids[0]): entity for entity in entities if entity.ids}
        for link in dict.fromkeys(self.links):
            if unknown := [end for end in (link.first, link.second) if end not in by_id]:
                detail = f"a relation has {unknown[0]}, which no mention has"
                self.pass_over("relations of unknown concepts", link.location, detail)
                continue
            ends = zip(link.types, (link.first, link.second), strict=True)
            slots = [
                ("", choose_representative_mention(by_type.get(end, by_id[end[1]]))) for end in ends
            ]
            yield RelationFrame(
                link.label, slots, attributes=link.attributes, location=link.location
            )


def warn_of_input_issues(doubts: Iterable[InputFileIssue]) -> None:
    """Log one warning for each kind of issue in input files, with its count and first location."""
    by_kind = defaultdict[str, list[InputFileIssue]](list)
    for doubt in doubts:
        by_kind[doubt.kind].append(doubt)
    for kind, (first, *others) in by_kind.items():
        detail = f"; here, {first.detail}" if first.detail else ""
        log.warning("%s: %s (%s)%s", first.location, kind, f"{1 + len(others):,}", detail)


def choose_representative_mention(entity: Entity) -> Annotation:
    """Choose a mention to stand for an entity: its first one that is continuous."""

    def is_awkward(mention: Mention) -> bool:
        return mention.span is None or bool(mention.fragments)

    chosen = min(entity.mentions, key=is_awkward)
    return Annotation(entity.type, chosen.model_copy(update={"ids": entity.ids}))


def to_string_attributes(values: Mapping[str, Any], besides: Container[str]) -> dict[str, str]:
    """Turn a mapping into an annotation's string attributes, less nulls and the keys `besides`."""
    kept = (key for key, value in values.items() if key not in besides and value is not None)
    return {key: str(values[key]) for key in kept}


def split_concept_ids(joined: str, links: Iterable[ConceptRelation] = ()) -> list[str]:
    """Split a composite mention's concept ids, which CDR separates by bars and BioRED by commas."""
    if not {*joined} & {*"|,"} or any(joined in (link.first, link.second) for link in links):
        return [joined]
    return joined.split("|" if all(map(_PLAIN_ID.fullmatch, joined.strip().split("|"))) else ",")


def join_concept_ids(ids: Sequence[str]) -> str:
    """Join a mention's concept ids with bars or commas, so that they can be split again."""
    return ("|" if all(map(_PLAIN_ID.fullmatch, ids)) else ",").join(ids)


def clean_concept_ids(raw_ids: Iterable[str]) -> tuple[str, ...]:
    """Deduplicate concept ids, and drop placeholders such as "-1" that mean "no concept"."""
    ids = (raw.strip() for raw in raw_ids)
    return tuple(dict.fromkeys(concept for concept in ids if concept not in _NO_CONCEPT))


def group_entities(annotations: Iterable[Annotation]) -> list[Entity]:
    """Group annotated mentions into entities by concept id or, without an id, by wording."""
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
