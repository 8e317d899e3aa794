"""Learn further names of a vocabulary's concepts from labelled texts."""

import sqlite3
import weakref
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from spanwise.core.document import Document
from spanwise.core.mention import Mention, Span
from spanwise.core.text.abbreviations import expand_abbreviations, find_abbreviations
from spanwise.io.vocabularies.entry import Entry
from spanwise.steps.linking.build import build_index
from spanwise.steps.linking.index import Concept, Index
from spanwise.steps.linking.names import join_words, split_words


class Synonym(NamedTuple):
    """Someone said once that these words name these concepts."""

    words: str
    ids: tuple[str, ...]


def find_synonyms(document: Document) -> Iterator[Synonym]:
    """Yield each labelled wording once. An abbreviation is also yielded as the text defines it."""
    labelled = set(_find_labelled(document.records))
    ids_by_mention: dict[tuple[str, Span | None], set[str]] = defaultdict(set)
    for entity in document.entities:
        for mention in entity.mentions:
            ids_by_mention[mention.words, mention.span].update(entity.ids)
    listed = {words for words, _ in ids_by_mention}
    labelled = {each for each in labelled if each[0] not in listed}
    labelled |= {(words, tuple(sorted(ids))) for (words, _), ids in ids_by_mention.items() if ids}
    defined = find_abbreviations(document.text)
    expanded = {(expand_abbreviations(words, defined), ids) for words, ids in labelled}
    return (Synonym(*each) for each in sorted(labelled | expanded))


def _find_labelled(value: Any) -> Iterator[tuple[str, tuple[str, ...]]]:
    """Yield the words and the ids of each mention, which a file may give without offsets."""
    if isinstance(value, Mention):
        yield from [(value.words, value.ids)] if value.ids else []
    elif isinstance(value, dict) and isinstance(value.get("text"), str) and value.get("ids"):
        ids = value["ids"]
        yield value["text"], tuple(map(str, ids if isinstance(ids, list | tuple) else [ids]))
    elif isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _find_labelled(inner)


class LearnedNames:
    """These names come before the vocabulary's own. Each has the meaning that was commonest."""

    def __init__(self, vocabulary: Index, synonyms: Iterable[Synonym]) -> None:
        self.known_ids: set[str] = set()
        self._meanings: dict[str, tuple[Concept, ...]] = {}
        votes: dict[str, Counter[tuple[Concept, ...]]] = defaultdict(Counter)
        spellings: dict[str, dict[str, None]] = defaultdict(dict)
        for (words, ids), count in Counter(synonyms).items():
            found = {each: vocabulary.find_concepts(each) for each in ids}
            current = {id_: its[0] for id_, its in found.items() if its and not its[0].is_obsolete}
            self.known_ids.update(current)
            if len(current) == len(ids):
                key = words if len(words) < 3 else join_words(split_words(words))
                votes[key][tuple(dict.fromkeys(current.values()))] += count
                spellings[key][words] = None
        entries = [
            self._to_entry(concepts, list(spellings[key]))
            for key, meanings in votes.items()
            for concepts in _commonest(meanings)
        ]
        database = sqlite3.connect(":memory:", check_same_thread=False)
        build_index(database, [("the synonyms", entries)])
        self.index = Index(database)
        weakref.finalize(self.index, database.close)

    def meaning_of(self, stand_in: Concept) -> tuple[Concept, ...]:
        """Return the concepts for which one of this index stands. "Nausea/vomiting" has two."""
        return self._meanings[stand_in.id]

    def _to_entry(self, concepts: tuple[Concept, ...], names: Sequence[str]) -> Entry:
        """One id stands in for the meaning. It is in hex, so that no part looks like a prefix."""
        stand_in = "|".join(each.id for each in concepts).encode().hex()
        self._meanings[stand_in] = concepts
        return Entry(stand_in, synonyms=names, types=concepts[0].types.split("|"))


def _commonest(votes: Counter[tuple[Concept, ...]]) -> list[tuple[Concept, ...]]:
    """Return the commonest meaning, or all that tie, among the meanings of each type."""
    most = Counter[str]()
    for concepts, count in votes.items():
        most[concepts[0].types] = max(most[concepts[0].types], count)
    return [concepts for concepts, count in votes.items() if count == most[concepts[0].types]]
