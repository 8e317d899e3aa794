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
    AnnotatedText,
    Annotation,
    RelationFrame,
    group_entities,
    warn_of_input_issues,
)
from spanwise.io.tables.columns import normalise_name
from spanwise.io.text import repair_non_utf8_filename

_UNNAMED = ("", "arg")
_TRIGGER = "trigger"


def annotated_texts_to_documents(
    articles: Sequence[AnnotatedText], task: Task | None
) -> list[Located[Document]]:
    """Convert texts from annotation files to documents, and warn of anything mended or skipped.

    Without a task, a document's records are the relations and events, or the entities if no text
    has any.
    """
    related = any(article.frames or article.links for article in articles)
    types = {
        normalise_name(annotation.type)
        for article in articles
        for annotation in article.annotations
    }
    documents = []
    for article in articles:
        triggers = {frame.trigger for frame in article.frames}
        marked = [annotation for annotation in article.annotations if annotation not in triggers]
        entities = group_entities(marked)
        frames = [*article.frames, *article.links_as_frames(entities)]
        if task:
            placed = list(
                _annotations_to_task_records(task.all_fields, article.annotations, frames, types)
            )
        elif related:
            placed = [(frame.location, _relation_or_event_to_record(frame)) for frame in frames]
        else:
            placed = [
                (
                    annotation.location,
                    _add_attributes_to_record(
                        {"text": annotation.mention, "type": annotation.type}, annotation.attributes
                    ),
                )
                for annotation in marked
            ]
        document = Document(
            id=repair_non_utf8_filename(article.id),
            text=article.text,
            context=article.context,
            meta=article.meta,
            records=[record for _, record in placed],
            entities=entities if related or any(entity.ids for entity in entities) else [],
        )
        if article.is_incomplete:
            document = mark_partial(document, "some of its annotations could not be read")
        locations = [location or article.location for location, _ in placed]
        documents.append(Located(article.location, document, locations, article.is_predicted))
        _report_dropped_annotations(article, frames, documents[-1])
    warn_of_input_issues(doubt for article in articles for doubt in article.doubts)
    return documents


def _relation_or_event_to_record(frame: RelationFrame) -> Record:
    record: Record
    if frame.trigger:
        arguments = [
            {"text": argument.mention, "role": _strip_role_number(role)}
            for role, argument in frame.slots
        ]
        record = {_TRIGGER: frame.trigger.mention, "type": frame.label, "arguments": arguments}
    elif len(frame.slots) == 2 and all(
        normalise_name(_strip_role_number(role)) in _UNNAMED for role, _ in frame.slots
    ):
        (_, first), (_, second) = frame.slots
        record = {"subject": first.mention, "relation": frame.label, "object": second.mention}
    else:
        roles = [role or "members" for role, _ in frame.slots]
        record = {}
        for role, (_, argument) in zip(roles, frame.slots, strict=True):
            if roles.count(role) > 1:
                record.setdefault(role, []).append(argument.mention)
            else:
                record[role] = argument.mention
        record |= {"relation" if frame.slots else "label": frame.label}
    return _add_attributes_to_record(record, frame.attributes)


def _add_attributes_to_record(record: Record, attributes: Mapping[str, str]) -> Record:
    """Copy an annotation's attributes into a record, prefixing any name that is already taken."""
    named = {
        f"attribute_{name}" if name in record else name: value for name, value in attributes.items()
    }
    return record | named | _read_confidence_attribute(attributes)


def _annotations_to_task_records(
    fields: Fields,
    annotations: Sequence[Annotation],
    frames: Sequence[RelationFrame],
    types: set[str],
) -> Iterator[tuple[str, Record]]:
    slots = {name: field for name, field in fields.items() if _field_holds_mentions(field)}
    single = [name for name, field in slots.items() if not field.is_list]
    group_lists = [name for name, field in slots.items() if field.is_list and field.kind == "group"]
    if len(slots) == len(single) == 1:
        ((name, field),) = slots.items()
        triggers = [frame.trigger for frame in frames if frame.trigger]
        wanted = normalise_name(field.type or name)
        for annotation in triggers if name == _TRIGGER and triggers else annotations:
            if normalise_name(annotation.type) == wanted or (
                wanted not in types and (name == _TRIGGER or annotation not in triggers)
            ):
                record = _fill_field_from_annotation(name, field, annotation)
                record = _fill_label_and_attribute_fields(
                    record, fields, annotation.type, annotation.attributes
                )
                yield annotation.location, record
    elif len(single) == len(group_lists) == 1:
        for frame in _find_annotated_events(fields, annotations, frames):
            assert frame.trigger
            members = [
                _annotation_to_nested_record(
                    slots[group_lists[0]].fields, argument, _strip_role_number(role)
                )
                for role, argument in frame.slots
            ]
            record = _fill_field_from_annotation(single[0], slots[single[0]], frame.trigger) | {
                group_lists[0]: members
            }
            yield (
                frame.location,
                _fill_label_and_attribute_fields(record, fields, frame.label, frame.attributes),
            )
    else:
        for frame in frames:
            if bool(frame.slots) == bool(slots):
                record = _assign_arguments_to_fields(slots, frame)
                yield (
                    frame.location,
                    _fill_label_and_attribute_fields(record, fields, frame.label, frame.attributes),
                )


def _find_annotated_events(
    fields: Fields, annotations: Sequence[Annotation], frames: Sequence[RelationFrame]
) -> Iterator[RelationFrame]:
    """Yield a text's annotated events or, with none, rebuild them from trigger-argument pairs."""
    if any(frame.trigger for frame in frames):
        yield from (frame for frame in frames if frame.trigger)
        return
    kinds = {normalise_name(spelling) for field in fields.values() for spelling in field.spellings}
    pairs = [pair for frame in frames for pair in frame.pairs()]
    for annotation in annotations:
        if normalise_name(annotation.type) in kinds:
            slots = [(role, other) for first, role, other in pairs if first == annotation]
            attributes, location = annotation.attributes, annotation.location
            yield RelationFrame(annotation.type, slots, annotation, attributes, location)


def _assign_arguments_to_fields(slots: Fields, frame: RelationFrame) -> Record:
    """Put each argument of a relation in the record field that its role or entity type names.

    An argument that matches no field goes in the next free one.
    """
    members: dict[str, list[Annotation]] = {name: [] for name in slots}
    waiting = list(frame.slots)
    tests = (
        lambda name, role, _: (
            normalise_name(name) in (normalise_name(role), normalise_name(_strip_role_number(role)))
        ),
        lambda name, _, annotation: (
            normalise_name(slots[name].type or name) == normalise_name(annotation.type)
        ),
        lambda *_: True,
    )
    for fits in tests:
        for role, annotation in list(waiting):
            free = (name for name in slots if slots[name].is_list or not members[name])
            if name := next((name for name in free if fits(name, role, annotation)), None):
                members[name].append(annotation)
                waiting.remove((role, annotation))
    if waiting:
        raise UsageError(
            f"{frame.location}: it joins more mentions than the task has fields for; check the task"
        )
    record: Record = {}
    for name, chosen in members.items():
        filled = [
            _fill_field_from_annotation(name, slots[name], annotation) for annotation in chosen
        ]
        if slots[name].is_list:
            record[name] = [member[name] for member in filled]
        elif filled:
            record |= filled[0]
    return record


def _fill_field_from_annotation(name: str, field: Field, annotation: Annotation) -> Record:
    if field.kind == "group":
        return {name: _annotation_to_nested_record(field.fields, annotation, annotation.type)}
    typed = {field.type_from: annotation.type} if field.type_from else {}
    return {name: annotation.mention} | typed


def _annotation_to_nested_record(fields: Fields, annotation: Annotation, label: str) -> Record:
    name = next(name for name, field in fields.items() if _field_holds_mentions(field))
    member = _fill_field_from_annotation(name, fields[name], annotation)
    return _fill_label_and_attribute_fields(member, fields, label, annotation.attributes)


def _fill_label_and_attribute_fields(
    record: Record, fields: Fields, label: str, attributes: Mapping[str, str]
) -> Record:
    """Fill a record's empty fields from an annotation's attributes, by name, and from its label."""
    by_key = {normalise_name(name): value for name, value in attributes.items()}
    empty = [
        name for name in fields if name not in record and not _field_holds_mentions(fields[name])
    ]
    record = record | {
        name: by_key[normalise_name(name)] for name in empty if normalise_name(name) in by_key
    }
    if CONFIDENCE not in fields:
        record |= _read_confidence_attribute(attributes)
    unfilled = {name: fields[name] for name in empty if name not in record}
    candidates = _find_fields_for_label(label, unfilled)
    return record | {candidates[0]: label} if candidates else record


def _read_confidence_attribute(attributes: Mapping[str, str]) -> Record:
    """Parse an annotation's confidence attribute into a numeric record field, if it has one."""
    confidence = parse_confidence(attributes.get(CONFIDENCE))
    return {} if confidence is None else {CONFIDENCE: confidence}


def _find_fields_for_label(label: str, fields: Fields) -> list[str]:
    """Return the task's fields that allow a label or, if none does, the required fields."""
    knowing = [
        name
        for name, field in fields.items()
        if normalise_name(label) in map(normalise_name, field.spellings)
    ]
    return knowing or [name for name, field in fields.items() if not field.optional]


def _field_holds_mentions(field: Field) -> bool:
    return any(leaf.kind == "mention" for _, leaf in leaf_fields({"": field}))


def _strip_role_number(role: str) -> str:
    """Strip the number from a repeated argument role, so that "Theme2" becomes "Theme"."""
    return role.rstrip("0123456789") or role


def _report_dropped_annotations(
    article: AnnotatedText, frames: Sequence[RelationFrame], read: Located[Document]
) -> None:
    """Record a warning for each imported annotation or attribute that fits in no output record."""
    keys: dict[object, set[str]] = defaultdict(set)
    for location, record in zip(read.record_locations, read.value.records, strict=True):
        for holder in (location, *(mention.span for mention in mentions_in(record))):
            keys[holder] |= set(_list_nested_field_names(record))
    kept = {mention.span for entity in read.value.entities for mention in entity.mentions}

    def note_attributes(marked: Annotation | RelationFrame, holder: object) -> None:
        for name in marked.attributes:
            if normalise_name(name) not in keys.get(holder, ()):
                article.pass_over(f"values of '{name}' that fit in no record", marked.location)

    for annotation in article.annotations:
        if (span := annotation.mention.span) in keys or span in kept:
            note_attributes(annotation, span)
        else:
            detail = f"the type is '{annotation.type}'"
            article.pass_over("annotations that fit in no record", annotation.location, detail)
    for frame in frames:
        if frame.location in keys:
            note_attributes(frame, frame.location)
        elif not _are_arguments_in_one_record(frame, read.value.records):
            detail = f"the label is '{frame.label}'"
            article.pass_over("relations and labels that fit in no record", frame.location, detail)


def _are_arguments_in_one_record(frame: RelationFrame, records: Sequence[Record]) -> bool:
    members = (frame.trigger, *(argument for _, argument in frame.slots))
    spans = {member.mention.span for member in members if member}
    held = ({mention.span for mention in mentions_in(record)} for record in records)
    return bool(spans) and any(spans <= record_spans for record_spans in held)


def _list_nested_field_names(value: Any) -> Iterator[str]:
    for member in as_list(value):
        for name, inner in member.items() if isinstance(member, dict) else ():
            yield normalise_name(name)
            yield from _list_nested_field_names(inner)
