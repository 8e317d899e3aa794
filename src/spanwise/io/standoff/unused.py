"""Find what an article holds that its document's records and entities do not."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from spanwise.core.document import Document
from spanwise.core.record import Record, as_list, mentions_in
from spanwise.io.located import Located
from spanwise.io.standoff.annotations import Annotation, Article, Frame
from spanwise.io.tables.columns import key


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
