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


def matcher_for(match: Match, gold: Document, fields: Fields) -> Matcher:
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
        return mention.model_copy(update={"ids": tuple(e for e in known if isinstance(e, str))})

    return task.map_mentions(gold, complete)


def has_unlinked_mention(task: Task, scored: Fields, record: Record) -> bool:
    """Tell whether a mention lacks ids. If some fields have a vocabulary, only those need them."""
    linked = task.linked_fields
    return any(
        not mention.ids and (path in linked if linked else not field.value)
        for path, field, mention, _ in mentions_by_field([record], scored)
    )


class _IdMatcher:
    """This matches a mention by the ids that it carries, in whichever way they are spelled."""

    def __init__(self, gold: Document) -> None:
        self._spellings = IdSpellings()
        for mention in mentions_in(gold.records):
            self(mention, None)

    def __call__(self, mention: Mention, _: str | None) -> Sequence[Hashable]:
        ids = dict.fromkeys(map(self._spellings.unify, mention.ids))
        return [("concept", each) for each in ids] or by_value(mention)


def _by_position_or_words(mention: Mention, _: str | None = None) -> Sequence[Hashable]:
    return by_position(mention) if mention.span else by_words(mention)


def gold_mentions(
    gold: Document, fields: Fields
) -> list[tuple[Mention, str | None, Sequence[Hashable]]]:
    """Return every gold mention with its entity type and concept ids, those of entities first."""
    found: list[tuple[Mention, str | None, Sequence[Hashable]]] = [
        (mention, entity.type.casefold(), entity.ids or [index])
        for index, entity in enumerate(gold.entities)
        for mention in entity.mentions
    ]
    found.sort(key=lambda entry: entry[0].start or 0)
    return found + [(m, kind, m.ids) for m, kind in typed_mentions(gold.records, fields)]


class _ConceptMatcher:
    """This matches a mention by its ids, or by those that its words have in the gold document."""

    def __init__(self, gold: Document, fields: Fields) -> None:
        self._ids: dict[tuple[str, str | None], dict[Hashable, None]] = defaultdict(dict)
        self._spellings = IdSpellings()
        for mention, kind, ids in gold_mentions(gold, fields):
            for sought in {kind, None}:
                self._ids[caseless(mention.words), sought] |= dict.fromkeys(ids)

    def __call__(self, mention: Mention, kind: str | None) -> Sequence[Hashable]:
        ids = (
            self._spellings.unify(e) if isinstance(e, str) else e
            for e in self.find_ids(mention, kind)
        )
        return [("concept", each) for each in ids] or by_words(mention)

    def find_ids(self, mention: Mention, kind: str | None) -> Iterable[Hashable]:
        return mention.ids or self._ids.get((caseless(mention.words), kind), ())


def typed_mentions(records: list[Record], fields: Fields) -> Iterator[tuple[Mention, str | None]]:
    for _, field, mention, record in mentions_by_field(records, fields):
        yield mention, entity_type(field, record)
