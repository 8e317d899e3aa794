"""Choose the matcher for a score. Two mentions match if it gives them a key in common."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence

from spanwise.core.concepts import ConceptIdNormaliser
from spanwise.core.document import Document
from spanwise.core.fields import Field, Fields, mentions_by_field
from spanwise.core.mention import Mention
from spanwise.core.record import Record, mentions_in
from spanwise.core.record_key import (
    Matcher,
    by_position,
    get_entity_type,
    key_by_words,
    mention_key_by_value,
)
from spanwise.core.task import Match, Task
from spanwise.core.text.words import casefold_text


def choose_mention_matcher(match: Match, gold: Document, fields: Fields) -> Matcher:
    """Return the function that compares a document's mentions by span, text, value or concept.

    Soft matching first snaps mentions to the gold with `SoftMentionMatcher`, and then compares
    their text.
    """
    if match == "entity":
        return _GoldEntityMatcher(gold, fields)
    if match == "ids":
        return _ConceptIdMatcher(gold)
    return {"span": _mention_key_by_offsets_or_text, "value": mention_key_by_value}.get(
        match, key_by_words
    )


def borrow_concept_ids(task: Task, document: Document, gold: Document) -> Document:
    """Give a document's unlinked mentions the ids that the gold has for the same words and type."""
    matcher = _GoldEntityMatcher(gold, task.all_fields)

    def complete(_: str, field: Field, mention: Mention, record: Record) -> Mention:
        known = matcher.find_ids(mention, get_entity_type(field, record))
        ids = tuple(concept for concept in known if isinstance(concept, str))
        is_decided = mention.ids or (mention.link and mention.link.method == "no_concept")
        if is_decided or not ids:
            return mention
        return mention.model_copy(update={"ids": ids, "link": None})

    return task.replace_mentions(document, complete)


def has_unlinked_mention(task: Task, scored: Fields, record: Record) -> bool:
    """Tell whether a record has a mention that lacks the concept ids of entity linking.

    If some fields have a vocabulary, only those need ids.
    """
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
    of_records = list_mentions_with_entity_types(gold.records, fields)
    return of_entities + [(mention, kind, mention.ids) for mention, kind in of_records]


def list_mentions_with_entity_types(
    records: list[Record], fields: Fields
) -> Iterator[tuple[Mention, str | None]]:
    """Yield each mention in some extracted records, together with its entity type."""
    for _, field, mention, record in mentions_by_field(records, fields):
        yield mention, get_entity_type(field, record)


class _ConceptIdMatcher:
    """A matcher that compares mentions by their own concept ids, with or without a prefix."""

    def __init__(self, gold: Document) -> None:
        self._spellings = ConceptIdNormaliser()
        for mention in mentions_in(gold.records):
            self(mention, None)

    def __call__(self, mention: Mention, _: str | None) -> Sequence[Hashable]:
        ids = dict.fromkeys(map(self._spellings.unify, mention.ids))
        return [("concept", concept) for concept in ids] or mention_key_by_value(mention)


def _mention_key_by_offsets_or_text(mention: Mention, _: str | None = None) -> Sequence[Hashable]:
    return by_position(mention) if mention.span else key_by_words(mention)


class _GoldEntityMatcher:
    """A matcher that compares mentions by concept id, borrowing missing ids from gold mentions."""

    def __init__(self, gold: Document, fields: Fields) -> None:
        self._ids: dict[tuple[str, str | None], dict[Hashable, None]] = defaultdict(dict)
        self._spellings = ConceptIdNormaliser()
        for mention, kind, ids in list_gold_mentions(gold, fields):
            for sought in {kind, None}:
                self._ids[casefold_text(mention.words), sought] |= dict.fromkeys(ids)

    def __call__(self, mention: Mention, kind: str | None) -> Sequence[Hashable]:
        ids = (
            self._spellings.unify(concept) if isinstance(concept, str) else concept
            for concept in self.find_ids(mention, kind)
        )
        return [("concept", concept) for concept in ids] or key_by_words(mention)

    def find_ids(self, mention: Mention, kind: str | None) -> Iterable[Hashable]:
        return mention.ids or self._ids.get((casefold_text(mention.words), kind), ())
