"""Turn a document's records into the annotations and frames of an article."""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from typing import Any

from spanwise.core.document import LAYOUT, SECTION, Document
from spanwise.core.mention import Mention
from spanwise.core.record import Record, as_list, mentions_in
from spanwise.core.task import Task
from spanwise.io.standoff.annotations import Annotation, Article, Frame, Losses

RELATED = "related"
"""A relation gets this label if its task has no label field."""
_LIKELY_LABELS = ("relation", "type", "label")


def article_of(document: Document, task: Task | None, losses: Losses) -> Article:
    builder = _ArticleBuilder(document, task, losses)
    for record in document.records:
        if any(mention.span is None for mention in mentions_in(record)):
            losses["records with words that are not in the text"] += 1
        else:
            losses["values"] += sum(each.value is not None for each in mentions_in(record))
            groups = (each for value in record.values() for each in as_list(value))
            crowded = (isinstance(each, dict) and mentions_in(each)[1:] for each in groups)
            losses["which mentions of a record form a group"] += any(crowded)
            builder.add(record)
    annotations = sorted(builder.annotations.values(), key=lambda each: each.mention.span or ())
    meta = {name: value for name, value in document.meta.items() if name not in LAYOUT}
    if document.status != "ok":
        meta |= {"status": document.status, "reason": document.reason}
    return Article(str(document.id), document.text, annotations, frames=builder.frames, meta=meta)


class _ArticleBuilder:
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
                self._known[_fragment_spans(mention)].append(self._annotate(mention, kind, its))

    def add(self, record: Record) -> None:
        typing = {field.type_from for field in self._fields.values()}
        values = {n: v for n, v in record.items() if not any(mentions_in(v)) and v != []}
        label, attributes = self._split_off_label(values)
        slots = list(self._mentions_of(record))
        listed = [name for name, value in record.items() if isinstance(value, list)]
        single = [path for path in slots if path[0] not in listed]
        if (
            len(single) == 1
            and listed
            and all(isinstance(m, dict) for n in listed for m in record[n])
        ):
            name, _, mention, _ = single[0]
            trigger = self._annotate(mention, label or name)
            members = [
                (role or n, self._argument(m, None, role or n))
                for n, role, m, _ in slots
                if n in listed
            ]
            self.frames.append(Frame(trigger.type, members, trigger, attributes))
        elif len(slots) == len(single) == 1:
            name, inner, mention, declared = slots[0]
            kind = label or inner or declared or name
            marked = self._annotate(mention, kind)
            self.annotations[marked] = Annotation(kind, marked.mention, attributes)
        else:
            label, attributes = self._split_off_label(
                {n: v for n, v in values.items() if n not in typing}
            )
            members = [
                (n, self._argument(m, inner, declared or n)) for n, inner, m, declared in slots
            ]
            self.frames.append(Frame(label or RELATED, members, attributes=attributes))

    def _mentions_of(self, record: Record) -> Iterator[tuple[str, str | None, Mention, str | None]]:
        """Yield each mention's field name, its label, the mention itself and its declared type."""
        for name, value in record.items():
            field = self._fields.get(name)
            for member in as_list(value):
                beside = member.values() if isinstance(member, dict) else ()
                label = next((each for each in beside if isinstance(each, str)), None)
                label = label or (
                    record.get(field.type_from) if field and field.type_from else None
                )
                yield from (
                    (name, label, m, field.type if field else None) for m in mentions_in(member)
                )

    def _split_off_label(self, values: dict[str, Any]) -> tuple[str | None, dict[str, str]]:
        """Return the record's main label, and its other values as attributes."""
        words = [name for name, value in values.items() if isinstance(value, str)]
        if self._fields:
            words = [n for n in words if n in self._fields and self._fields[n].kind == "label"]
        else:
            words = [name for name in words if name != SECTION]
        name = min(words, key=lambda each: each not in _LIKELY_LABELS, default=None)
        others = {n: ", ".join(map(str, as_list(v))) for n, v in values.items() if n != name}
        return values[name] if name else None, others

    def _argument(self, mention: Mention, kind: str | None, otherwise: str) -> Annotation:
        """Return the annotation that the document's entities have at this span, or a new one."""
        known = [
            each for each in self._known[_fragment_spans(mention)] if kind in (None, each.type)
        ]
        if not known:
            return self._annotate(mention, kind or otherwise)
        best = max(known, key=lambda each: len({*each.mention.ids} & {*mention.ids}))
        return self._annotate(mention, best.type, mention.ids or best.mention.ids)

    def _annotate(self, mention: Mention, kind: str, ids: tuple[str, ...] = ()) -> Annotation:
        unheld = dict.fromkeys(["said", "match", "link", "value", "unit"])
        bare = mention.model_copy(update=unheld | {"ids": ids or mention.ids})
        return self.annotations.setdefault(made := Annotation(kind, bare), made)


def _fragment_spans(mention: Mention) -> Hashable:
    return tuple(piece.span for piece in mention.fragments or [mention])
