"""Turn a document's records into the annotations and frames of an article."""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from typing import Any, NamedTuple

from spanwise.core.document import OFFSET_KEYS, SECTION, Document
from spanwise.core.mention import Mention
from spanwise.core.record import Record, as_list, mentions_in
from spanwise.core.task import Task
from spanwise.io.standoff.annotations import (
    RELATED,
    AnnotatedText,
    Annotation,
    Losses,
    RelationFrame,
)

_LIKELY_LABELS = ("relation", "type", "label")


def document_to_standoff_annotations(
    document: Document, task: Task | None, losses: Losses
) -> AnnotatedText:
    """Convert a document for export to a format like brat, and count in `losses` what is lost."""
    losses["what was rejected"] += len(document.rejected)
    losses["contexts"] += bool(document.context)
    builder = _RecordToAnnotationConverter(document, task, losses)
    for record in document.records:
        if any(mention.span is None for mention in mentions_in(record)):
            losses["records with words that are not in the text"] += 1
        else:
            losses["values"] += sum(mention.ends is not None for mention in mentions_in(record))
            groups = (member for value in record.values() for member in as_list(value))
            crowded = (isinstance(group, dict) and mentions_in(group)[1:] for group in groups)
            losses["which mentions of a record form a group"] += any(crowded)
            builder.add(record)
    annotations = sorted(builder.annotations.values(), key=lambda marked: marked.mention.span or ())
    meta = {name: value for name, value in document.meta.items() if name not in OFFSET_KEYS}
    if document.status != "ok":
        meta |= {"status": document.status, "reason": document.reason}
    return AnnotatedText(
        str(document.id), document.text, annotations, frames=builder.frames, meta=meta
    )


class _MentionInRecord(NamedTuple):
    """A mention from an extracted record, with its field's name and any known entity type."""

    field: str
    label: str | None
    mention: Mention
    declared_type: str | None


class _RecordToAnnotationConverter:
    """A converter of a document's extracted records into entity, relation and event annotations."""

    def __init__(self, document: Document, task: Task | None, losses: Losses) -> None:
        self._fields = task.all_fields if task else {}
        self.frames: list[RelationFrame] = []
        self.annotations: dict[Annotation, Annotation] = {}
        self._known: dict[Hashable, list[Annotation]] = defaultdict(list)
        ids: dict[tuple[str, Mention], tuple[str, ...]] = defaultdict(tuple)
        for entity in document.entities:
            for mention in entity.mentions:
                ids[entity.type, mention] += entity.ids
        for (kind, mention), concept_ids in ids.items():
            if mention.span is None:
                losses["mentions that are not in the text"] += 1
            else:
                annotation = self._annotate(mention, kind, concept_ids)
                self._known[_list_mention_fragment_spans(mention)].append(annotation)

    def add(self, record: Record) -> None:
        typing = {field.type_from for field in self._fields.values()}
        filled = {name: value for name, value in record.items() if value != []}
        values = {name: value for name, value in filled.items() if not any(mentions_in(value))}
        label, attributes = self._split_off_label(values)
        slots = list(self._list_slots(record))
        listed = [name for name, value in record.items() if isinstance(value, list)]
        single = [slot for slot in slots if slot.field not in listed]
        lists_groups = all(isinstance(member, dict) for name in listed for member in record[name])
        if len(single) == 1 and listed and lists_groups:
            trigger = self._annotate(single[0].mention, label or single[0].field)
            roles = ((slot.label or slot.field, slot) for slot in slots if slot.field in listed)
            members = [
                (role, self._find_argument(slot.mention, None, role)) for role, slot in roles
            ]
            self.frames.append(RelationFrame(trigger.type, members, trigger, attributes))
        elif len(slots) == len(single) == 1:
            (slot,) = slots
            kind = label or slot.label or slot.declared_type or slot.field
            marked = self._annotate(slot.mention, kind)
            self.annotations[marked] = Annotation(kind, marked.mention, attributes)
        else:
            untyped = {name: value for name, value in values.items() if name not in typing}
            label, attributes = self._split_off_label(untyped)
            members = [
                (field, self._find_argument(mention, kind, declared or field))
                for field, kind, mention, declared in slots
            ]
            self.frames.append(RelationFrame(label or RELATED, members, attributes=attributes))

    def _list_slots(self, record: Record) -> Iterator[_MentionInRecord]:
        for name, value in record.items():
            field = self._fields.get(name)
            for member in as_list(value):
                beside = member.values() if isinstance(member, dict) else ()
                label = next((sibling for sibling in beside if isinstance(sibling, str)), None)
                if not label and field and field.type_from:
                    label = record.get(field.type_from)
                for mention in mentions_in(member):
                    yield _MentionInRecord(
                        name, label or None, mention, field.type if field else None
                    )

    def _split_off_label(self, values: dict[str, Any]) -> tuple[str | None, dict[str, str]]:
        """Split an extracted record's values into its main label and its string attributes."""
        words = [name for name, value in values.items() if isinstance(value, str)]
        if self._fields:
            labels = {name for name, field in self._fields.items() if field.kind == "label"}
            words = [name for name in words if name in labels]
        else:
            words = [name for name in words if name != SECTION]
        name = min(words, key=lambda word: word not in _LIKELY_LABELS, default=None)
        others = {key: ", ".join(map(str, as_list(values[key]))) for key in values if key != name}
        return values[name] if name else None, others

    def _find_argument(self, mention: Mention, kind: str | None, default_kind: str) -> Annotation:
        """Return the entity annotation for a relation's argument, creating one if need be."""
        at_span = self._known[_list_mention_fragment_spans(mention)]
        known = [annotation for annotation in at_span if kind in (None, annotation.type)]
        if not known:
            return self._annotate(mention, kind or default_kind)
        best = max(known, key=lambda annotation: len({*annotation.mention.ids} & {*mention.ids}))
        return self._annotate(mention, best.type, mention.ids or best.mention.ids)

    def _annotate(self, mention: Mention, kind: str, ids: tuple[str, ...] = ()) -> Annotation:
        unheld = dict.fromkeys(["said", "match", "link", "value", "unit"])
        bare = mention.model_copy(update=unheld | {"ids": ids or mention.ids})
        return self.annotations.setdefault(made := Annotation(kind, bare), made)


def _list_mention_fragment_spans(mention: Mention) -> Hashable:
    return tuple(piece.span for piece in mention.fragments or [mention])
