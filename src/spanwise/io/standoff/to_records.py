"""Turn articles into documents, whose records have the task's shape if there is a task."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from spanwise.core.confidence import parse_confidence
from spanwise.core.document import Document, mark_partial
from spanwise.core.errors import UsageError
from spanwise.core.fields import Field, Fields, leaf_fields
from spanwise.core.record import CONFIDENCE, Record, as_list, mentions_in
from spanwise.core.task import Task
from spanwise.io.located import Located
from spanwise.io.standoff.annotations import (
    Annotation,
    Article,
    Frame,
    entities_of,
    warn_of_doubts,
)
from spanwise.io.tables.columns import key
from spanwise.io.text import readable_name


def note_what_is_unused(article: Article, frames: Sequence[Frame], read: Located[Document]) -> None:
    """Count the annotations, frames and attributes that found no place in the document."""
    keys: dict[object, set[str]] = defaultdict(set)
    for location, record in zip(read.record_locations, read.value.records, strict=True):
        for holder in (location, *(mention.span for mention in mentions_in(record))):
            keys[holder] |= set(_keys_in(record))
    kept = {mention.span for entity in read.value.entities for mention in entity.mentions}

    def note_attributes(each: Annotation | Frame, holder: object) -> None:
        for name in each.attributes:
            if key(name) not in keys.get(holder, ()):
                article.pass_over(f"values of '{name}' that fit in no record", each.location)

    for each in article.annotations:
        if (span := each.mention.span) in keys or span in kept:
            note_attributes(each, span)
        else:
            article.pass_over(
                "annotations that fit in no record",
                each.location,
                f"the type is '{each.type}'",
            )
    for frame in frames:
        if frame.location in keys:
            note_attributes(frame, frame.location)
        elif not _is_in_one_record(frame, read.value.records):
            article.pass_over(
                "relations and labels that fit in no record",
                frame.location,
                f"the label is '{frame.label}'",
            )


def _is_in_one_record(frame: Frame, records: Sequence[Record]) -> bool:
    spans = {each.mention.span for each in (frame.trigger, *(e for _, e in frame.slots)) if each}
    return bool(spans) and any(spans <= {m.span for m in mentions_in(each)} for each in records)


def _keys_in(value: Any) -> Iterator[str]:
    for member in as_list(value):
        for name, inner in member.items() if isinstance(member, dict) else ():
            yield key(name)
            yield from _keys_in(inner)


_UNNAMED = ("", "arg")
_TRIGGER = "trigger"


def documents_of(articles: Sequence[Article], task: Task | None) -> list[Located[Document]]:
    """Return a document for each article, and warn of whatever was mended or passed over.

    Without a task, its records are the relations and events, or the entities if no article has any.
    """
    related = any(article.frames or article.links for article in articles)
    types = {key(each.type) for article in articles for each in article.annotations}
    documents = []
    for article in articles:
        triggers = {frame.trigger for frame in article.frames}
        marked = [each for each in article.annotations if each not in triggers]
        entities = entities_of(marked)
        frames = [*article.frames, *article.links_as_frames(entities)]
        if task:
            found = list(_records_for_task(task.all_fields, article.annotations, frames, types))
        elif related:
            found = [(frame.location, _record_without_task(frame)) for frame in frames]
        else:
            found = [
                (a.location, _with_attributes({"text": a.mention, "type": a.type}, a.attributes))
                for a in marked
            ]
        document = Document(
            id=readable_name(article.id),
            text=article.text,
            context=article.context,
            meta=article.meta,
            records=[record for _, record in found],
            entities=entities if related or any(each.ids for each in entities) else [],
        )
        if article.is_incomplete:
            document = mark_partial(document, "some of its annotations could not be read")
        locations = [location or article.location for location, _ in found]
        documents.append(Located(article.location, document, locations, article.is_predicted))
        note_what_is_unused(article, frames, documents[-1])
    warn_of_doubts(doubt for article in articles for doubt in article.doubts)
    return documents


def _record_without_task(frame: Frame) -> Record:
    if frame.trigger:
        arguments = [
            {"text": each.mention, "role": _without_number(role)} for role, each in frame.slots
        ]
        record = {_TRIGGER: frame.trigger.mention, "type": frame.label, "arguments": arguments}
    elif len(frame.slots) == 2 and all(
        key(_without_number(role)) in _UNNAMED for role, _ in frame.slots
    ):
        (_, first), (_, second) = frame.slots
        record = {"subject": first.mention, "relation": frame.label, "object": second.mention}
    else:
        roles = [role or "members" for role, _ in frame.slots]
        record = {}
        for role, (_, each) in zip(roles, frame.slots, strict=True):
            several = roles.count(role) > 1
            record[role] = [*record.get(role, []), each.mention] if several else each.mention  # type: ignore[misc]
        record |= {"relation" if frame.slots else "label": frame.label}
    return _with_attributes(record, frame.attributes)


def _with_attributes(record: Record, attributes: Mapping[str, str]) -> Record:
    """Add the attributes to a record. One that has a field's name gets a prefix."""
    named = {f"attribute_{k}" if k in record else k: value for k, value in attributes.items()}
    return record | named | _confidence_in(attributes)


def _records_for_task(
    fields: Fields, annotations: Sequence[Annotation], frames: Sequence[Frame], types: set[str]
) -> Iterator[tuple[str, Record]]:
    slots = {name: field for name, field in fields.items() if _holds_mentions(field)}
    single = [name for name, field in slots.items() if not field.is_list]
    roled = [name for name, field in slots.items() if field.is_list and field.kind == "group"]
    if len(slots) == len(single) == 1:
        ((name, field),) = slots.items()
        triggers = [frame.trigger for frame in frames if frame.trigger]
        wanted = key(field.type or name)
        for each in triggers if name == _TRIGGER and triggers else annotations:
            if key(each.type) == wanted or (
                wanted not in types and (name == _TRIGGER or each not in triggers)
            ):
                record = _fill_field(name, field, each)
                yield each.location, _add_labels(record, fields, each.type, each.attributes)
    elif len(single) == len(roled) == 1:
        for frame in _events(fields, annotations, frames):
            assert frame.trigger
            members = [
                _group_member(slots[roled[0]].fields, each, _without_number(role))
                for role, each in frame.slots
            ]
            record = _fill_field(single[0], slots[single[0]], frame.trigger) | {roled[0]: members}
            yield frame.location, _add_labels(record, fields, frame.label, frame.attributes)
    else:
        for frame in frames:
            if bool(frame.slots) == bool(slots):
                yield (
                    frame.location,
                    _add_labels(
                        _assign_to_fields(slots, frame), fields, frame.label, frame.attributes
                    ),
                )


def _events(
    fields: Fields, annotations: Sequence[Annotation], frames: Sequence[Frame]
) -> Iterator[Frame]:
    """Yield the events. A format without events has a relation from a trigger to each argument."""
    if any(frame.trigger for frame in frames):
        yield from (frame for frame in frames if frame.trigger)
        return
    kinds = {key(spelling) for field in fields.values() for spelling in field.spellings}
    pairs = [pair for frame in frames for pair in frame.pairs()]
    for each in annotations:
        if key(each.type) in kinds:
            slots = [(role, other) for first, role, other in pairs if first == each]
            yield Frame(each.type, slots, each, each.attributes, each.location)


def _assign_to_fields(slots: Fields, frame: Frame) -> Record:
    """Put each mention in the field that its role or type names, or else in the next free one."""
    members: dict[str, list[Annotation]] = {name: [] for name in slots}
    waiting = list(frame.slots)
    tests = (
        lambda name, role, _: key(name) in (key(role), key(_without_number(role))),
        lambda name, _, each: key(slots[name].type or name) == key(each.type),
        lambda *_: True,
    )
    for fits in tests:
        for role, each in list(waiting):
            free = (name for name in slots if slots[name].is_list or not members[name])
            if name := next((name for name in free if fits(name, role, each)), None):
                members[name].append(each)
                waiting.remove((role, each))
    if waiting:
        raise UsageError(
            f"{frame.location}: it joins more mentions than the task has fields for; check the task"
        )
    record: Record = {}
    for name, chosen in members.items():
        filled = [_fill_field(name, slots[name], each) for each in chosen]
        record |= (
            {name: [each[name] for each in filled]}
            if slots[name].is_list
            else next(iter(filled), {})
        )
    return record


def _fill_field(name: str, field: Field, annotation: Annotation) -> Record:
    if field.kind == "group":
        return {name: _group_member(field.fields, annotation, annotation.type)}
    return {name: annotation.mention} | (
        {field.type_from: annotation.type} if field.type_from else {}
    )


def _group_member(fields: Fields, annotation: Annotation, label: str) -> Record:
    name = next(name for name, field in fields.items() if _holds_mentions(field))
    return _add_labels(
        _fill_field(name, fields[name], annotation), fields, label, annotation.attributes
    )


def _add_labels(
    record: Record, fields: Fields, label: str, attributes: Mapping[str, str]
) -> Record:
    """Fill fields from the attributes of the same name, and put `label` in a field that is left."""
    stated = {key(name): value for name, value in attributes.items()}
    empty = {
        name: field
        for name, field in fields.items()
        if name not in record and not _holds_mentions(field)
    }
    record = record | {name: stated[key(name)] for name in empty if key(name) in stated}
    if CONFIDENCE not in fields:
        record |= _confidence_in(attributes)
    unfilled = {name: field for name, field in empty.items() if name not in record}
    candidates = _fields_for_label(label, unfilled)
    return record | {candidates[0]: label} if candidates else record


def _confidence_in(attributes: Mapping[str, str]) -> Record:
    """Return the confidence, which annotation formats hold as text, as a part of a record."""
    confidence = parse_confidence(attributes.get(CONFIDENCE))
    return {} if confidence is None else {CONFIDENCE: confidence}


def _fields_for_label(label: str, fields: Fields) -> list[str]:
    """Return the fields that know this label or, if none does, the required ones."""
    knowing = [name for name, f in fields.items() if key(label) in map(key, f.spellings)]
    return knowing or [name for name, field in fields.items() if not field.optional]


def _holds_mentions(field: Field) -> bool:
    return any(leaf.kind == "mention" for _, leaf in leaf_fields({"": field}))


def _without_number(role: str) -> str:
    """Strip the number from a role, which it has if a record uses that role twice."""
    return role.rstrip("0123456789") or role
