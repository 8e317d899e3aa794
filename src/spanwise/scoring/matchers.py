"""Choose the matcher for a score. Two mentions match if it gives them a key in common."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence

from spanwise.core.document import Document, Mention, Record, as_list
from spanwise.core.fields import Fields
from spanwise.core.record_key import Matcher, by_position, by_words, entity_type
from spanwise.core.task import Match
from spanwise.core.text.search import caseless


def matcher_for(match: Match, gold: Document, fields: Fields) -> Matcher:
    """Return the matcher for one document. Soft matching uses `SoftMatcher`, then the words."""
    if match == "entity":
        return _ConceptMatcher(gold, fields)
    return _by_position_or_words if match == "span" else by_words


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
        for mention, kind, ids in gold_mentions(gold, fields):
            for sought in {kind, None}:
                self._ids[caseless(mention.words), sought] |= dict.fromkeys(ids)

    def __call__(self, mention: Mention, kind: str | None) -> Sequence[Hashable]:
        ids = mention.ids or self._ids.get((caseless(mention.words), kind), ())
        return [("concept", each) for each in ids] or by_words(mention)


def typed_mentions(records: list[Record], fields: Fields) -> Iterator[tuple[Mention, str | None]]:
    for record in records:
        for name, field in fields.items():
            members = as_list(record.get(name))
            if field.kind == "group":
                yield from typed_mentions(members, field.fields)
            elif field.kind == "mention":
                yield from ((mention, entity_type(field, record)) for mention in members)
