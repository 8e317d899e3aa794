"""Choose the matcher for a score. Two mentions match if it gives them a key in common."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence

from spanwise.core.concepts import IdSpellings
from spanwise.core.document import Document
from spanwise.core.fields import Field, Fields, mentions_by_field
from spanwise.core.mention import Mention
from spanwise.core.record import Record, mentions_in
from spanwise.core.record_key import Matcher, by_position, by_value, by_words, entity_type
from spanwise.core.task import Match, Task
from spanwise.core.text.words import caseless


def choose_matcher(match: Match, gold: Document, fields: Fields) -> Matcher:
    """Return the matcher for one document. Soft matching uses `SoftMatcher`, then the words."""
    if match == "entity":
        return _ConceptMatcher(gold, fields)
    if match == "ids":
        return _IdMatcher(gold)
    return {"span": _by_position_or_words, "value": by_value}.get(match, by_words)


def complete_ids(task: Task, gold: Document) -> Document:
    """Give the gold's own mentions the ids that its entities list for their words."""
    matcher = _ConceptMatcher(gold, task.all_fields)

    def complete(_: str, field: Field, mention: Mention, record: Record) -> Mention:
        known = matcher.find_ids(mention, entity_type(field, record))
        ids = tuple(concept for concept in known if isinstance(concept, str))
        return mention.model_copy(update={"ids": ids})

    return task.map_mentions(gold, complete)


def has_unlinked_mention(task: Task, scored: Fields, record: Record) -> bool:
    """Tell whether a mention lacks ids. If some fields have a vocabulary, only those need them."""
    linked = task.linked_fields
    return any(
        not mention.ids and (path in linked if linked else not field.value)
        for path, field, mention, _ in mentions_by_field([record], scored)
    )


def list_gold_mentions(
    gold: Document, fields: Fields
) -> list[tuple[Mention, str | None, Sequence[Hashable]]]:
    """Return every gold mention with its entity type and concept ids, those of entities first.

    An entity that has no ids is identified by its position.
    """
    of_entities: list[tuple[Mention, str | None, Sequence[Hashable]]] = [
        (mention, entity.type.casefold(), entity.ids or [index])
        for index, entity in enumerate(gold.entities)
        for mention in entity.mentions
    ]
    of_entities.sort(key=lambda entry: entry[0].start or 0)
    of_records = list_typed_mentions(gold.records, fields)
    return of_entities + [(mention, kind, mention.ids) for mention, kind in of_records]


def list_typed_mentions(
    records: list[Record], fields: Fields
) -> Iterator[tuple[Mention, str | None]]:
    """Yield each mention of the records with its entity type."""
    for _, field, mention, record in mentions_by_field(records, fields):
        yield mention, entity_type(field, record)


class _IdMatcher:
    """A matcher by the concept ids that a mention carries, in whichever way they are spelled."""

    def __init__(self, gold: Document) -> None:
        self._spellings = IdSpellings()
        for mention in mentions_in(gold.records):
            self(mention, None)

    def __call__(self, mention: Mention, _: str | None) -> Sequence[Hashable]:
        ids = dict.fromkeys(map(self._spellings.unify, mention.ids))
        return [("concept", concept) for concept in ids] or by_value(mention)


def _by_position_or_words(mention: Mention, _: str | None = None) -> Sequence[Hashable]:
    return by_position(mention) if mention.span else by_words(mention)


class _ConceptMatcher:
    """A matcher by a mention's concept ids, or by those that its words have in the gold."""

    def __init__(self, gold: Document, fields: Fields) -> None:
        self._ids: dict[tuple[str, str | None], dict[Hashable, None]] = defaultdict(dict)
        self._spellings = IdSpellings()
        for mention, kind, ids in list_gold_mentions(gold, fields):
            for sought in {kind, None}:
                self._ids[caseless(mention.words), sought] |= dict.fromkeys(ids)

    def __call__(self, mention: Mention, kind: str | None) -> Sequence[Hashable]:
        ids = (
            self._spellings.unify(concept) if isinstance(concept, str) else concept
            for concept in self.find_ids(mention, kind)
        )
        return [("concept", concept) for concept in ids] or by_words(mention)

    def find_ids(self, mention: Mention, kind: str | None) -> Iterable[Hashable]:
        return mention.ids or self._ids.get((caseless(mention.words), kind), ())
