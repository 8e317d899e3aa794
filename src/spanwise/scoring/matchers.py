"""The matchers. Each gives a mention the names under which it equals another."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence

from spanwise.core.document import Document, Mention, Record, members_of
from spanwise.core.fields import Field, Fields
from spanwise.core.task import Match
from spanwise.core.text.search import caseless

Namer = Callable[[Mention, str | None], Sequence[Hashable]]
"""Takes a mention and its entity type, if it has one. Several names mean it is ambiguous."""


def namer_for(match: Match, gold: Document, fields: Fields) -> Namer:
    """Soft matching is hard matching, once `Softener` has moved the mentions."""
    return _Concepts(gold, fields) if match == "entity" else span if match == "span" else hard


def hard(mention: Mention, _: str | None = None) -> Sequence[Hashable]:
    return [caseless(mention.words)]


def span(mention: Mention, _: str | None = None) -> Sequence[Hashable]:
    if mention.fragments and mention.span:
        return [tuple(piece.span for piece in mention.fragments)]
    return [(place,)] if (place := mention.span) else hard(mention)


def entity_type(field: Field, siblings: Record) -> str | None:
    stated = siblings.get(field.type_from) if field.type_from else field.type
    return None if stated is None else str(stated).casefold()


def annotated(
    gold: Document, fields: Fields
) -> list[tuple[Mention, str | None, Sequence[Hashable]]]:
    """Every mention that the gold has, with its type and its concepts, entities first."""
    found: list[tuple[Mention, str | None, Sequence[Hashable]]] = [
        (mention, entity.type.casefold(), entity.ids or [index])
        for index, entity in enumerate(gold.entities)
        for mention in entity.mentions
    ]
    found.sort(key=lambda entry: entry[0].start or 0)
    return found + [(m, kind, m.ids) for m, kind in typed_mentions(gold.records, fields)]


class _Concepts:
    """Names a mention by the concepts that its words stand for in one gold document."""

    def __init__(self, gold: Document, fields: Fields) -> None:
        self._ids: dict[tuple[str, str | None], dict[Hashable, None]] = defaultdict(dict)
        for mention, kind, ids in annotated(gold, fields):
            for sought in {kind, None}:
                self._ids[caseless(mention.words), sought] |= dict.fromkeys(ids)

    def __call__(self, mention: Mention, kind: str | None) -> Sequence[Hashable]:
        ids = mention.ids or self._ids.get((caseless(mention.words), kind), ())
        return [("concept", each) for each in ids] or hard(mention)


def typed_mentions(records: list[Record], fields: Fields) -> Iterator[tuple[Mention, str | None]]:
    for record in records:
        for name, field in fields.items():
            members = members_of(record.get(name))
            if field.kind == "group":
                yield from typed_mentions(members, field.fields)
            elif field.kind == "mention":
                yield from ((mention, entity_type(field, record)) for mention in members)
