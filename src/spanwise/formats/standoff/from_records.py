"""A document's records as the annotations and frames of an article."""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from typing import Any

from spanwise.core.document import PAGE_STARTS, Document, Mention, Record, members_of, mentions_in
from spanwise.core.task import Task
from spanwise.formats.standoff.annotations import Annotation, Article, Frame, Losses

RELATED = "related"
"""The label of a relation whose task has none."""
_LIKELY_LABELS = ("relation", "type", "label")


def article_of(document: Document, task: Task | None, losses: Losses) -> Article:
    unfolding = _Unfolding(document, task, losses)
    for record in document.records:
        if any(mention.span is None for mention in mentions_in(record)):
            losses["records with words that are not in the text"] += 1
        else:
            unfolding.add(record)
    annotations = sorted(unfolding.annotations.values(), key=lambda each: each.mention.span or ())
    meta = {name: value for name, value in document.meta.items() if name != PAGE_STARTS}
    if document.status != "ok":
        meta |= {"status": document.status, "reason": document.reason}
    return Article(str(document.id), document.text, annotations, frames=unfolding.frames, meta=meta)


class _Unfolding:
    def __init__(self, document: Document, task: Task | None, losses: Losses) -> None:
        self._fields = task.all_fields if task else {}
        self.frames: list[Frame] = []
        self.annotations: dict[Annotation, Annotation] = {}
        self._known: dict[Hashable, list[Annotation]] = defaultdict(list)
        ids: dict[tuple[str, Mention], tuple[str, ...]] = defaultdict(tuple)
        for entity in document.entities:
            for mention in entity.mentions:
                ids[entity.type, mention] += entity.ids
        for (kind, mention), its in ids.items():
            if mention.span is None:
                losses["mentions that are not in the text"] += 1
            else:
                self._known[_place(mention)].append(self._marked(mention, kind, its))

    def add(self, record: Record) -> None:
        typing = {field.type_from for field in self._fields.values()}
        values = {n: v for n, v in record.items() if not any(mentions_in(v)) and v != []}
        label, attributes = self._split(values)
        slots = list(self._slots(record))
        listed = [name for name, value in record.items() if isinstance(value, list)]
        single = [slot for slot in slots if slot[0] not in listed]
        if (
            len(single) == 1
            and listed
            and all(isinstance(m, dict) for n in listed for m in record[n])
        ):
            name, _, mention, _ = single[0]
            trigger = self._marked(mention, label or name)
            members = [
                (role or n, self._member(m, None, role or n))
                for n, role, m, _ in slots
                if n in listed
            ]
            self.frames.append(Frame(trigger.type, members, trigger, attributes))
        elif len(slots) == len(single) == 1:
            name, inner, mention, declared = slots[0]
            kind = label or inner or declared or name
            marked = self._marked(mention, kind)
            self.annotations[marked] = Annotation(kind, marked.mention, attributes)
        else:
            label, attributes = self._split({n: v for n, v in values.items() if n not in typing})
            members = [
                (n, self._member(m, inner, declared or n)) for n, inner, m, declared in slots
            ]
            self.frames.append(Frame(label or RELATED, members, attributes=attributes))

    def _slots(self, record: Record) -> Iterator[tuple[str, str | None, Mention, str | None]]:
        """For each mention: its field, the label that goes with it, and its declared type."""
        for name, value in record.items():
            field = self._fields.get(name)
            for member in members_of(value):
                beside = member.values() if isinstance(member, dict) else ()
                label = next((each for each in beside if isinstance(each, str)), None)
                label = label or (
                    record.get(field.type_from) if field and field.type_from else None
                )
                yield from (
                    (name, label, m, field.type if field else None) for m in mentions_in(member)
                )

    def _split(self, values: dict[str, Any]) -> tuple[str | None, dict[str, str]]:
        """The record's label, and its other values."""
        words = [name for name, value in values.items() if isinstance(value, str)]
        if self._fields:
            words = [n for n in words if n in self._fields and self._fields[n].kind == "label"]
        name = min(words, key=lambda each: each not in _LIKELY_LABELS, default=None)
        others = {n: ", ".join(map(str, members_of(v))) for n, v in values.items() if n != name}
        return values[name] if name else None, others

    def _member(self, mention: Mention, kind: str | None, otherwise: str) -> Annotation:
        """The annotation that the entities have at this place, or else a new one."""
        known = [each for each in self._known[_place(mention)] if kind in (None, each.type)]
        if not known:
            return self._marked(mention, kind or otherwise)
        best = max(known, key=lambda each: len({*each.mention.ids} & {*mention.ids}))
        return self._marked(mention, best.type, mention.ids or best.mention.ids)

    def _marked(self, mention: Mention, kind: str, ids: tuple[str, ...] = ()) -> Annotation:
        bare = mention.model_copy(update={"said": None, "match": None, "ids": ids or mention.ids})
        return self.annotations.setdefault(made := Annotation(kind, bare), made)


def _place(mention: Mention) -> Hashable:
    return tuple(piece.span for piece in mention.fragments or [mention])
