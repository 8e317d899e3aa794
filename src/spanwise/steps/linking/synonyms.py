"""Learn further names of a vocabulary's concepts from labelled texts."""

import sqlite3
import weakref
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from spanwise.core.document import Document
from spanwise.core.mention import Mention, Span
from spanwise.core.text.abbreviations import expand_abbreviations, find_abbreviations
from spanwise.io.vocabularies.entry import Scope, VocabularyEntry
from spanwise.steps.linking.build import build_vocabulary_index
from spanwise.steps.linking.index import ConceptGroup, ConceptIndex, ConceptName


class Synonym(NamedTuple):
    """A name with the ids of the concepts that a person linked it to, for entity linking."""

    words: str
    ids: tuple[str, ...]


def find_labelled_synonyms(document: Document) -> Iterator[Synonym]:
    """Yield each distinct mention text in a labelled document with its concept ids.

    An abbreviation is also yielded in the long form that the document defines.
    """
    ids_by_mention: dict[tuple[str, Span | None], set[str]] = defaultdict(set)
    for entity in document.entities:
        for mention in entity.mentions:
            ids_by_mention[mention.words, mention.span].update(entity.ids)
    listed = {words for words, _ in ids_by_mention}
    labelled = {
        pair for pair in _find_mentions_with_concept_ids(document.records) if pair[0] not in listed
    }
    labelled |= {(words, tuple(sorted(ids))) for (words, _), ids in ids_by_mention.items() if ids}
    defined = find_abbreviations(document.text)
    expanded = {(expand_abbreviations(words, defined), ids) for words, ids in labelled}
    return (Synonym(*pair) for pair in sorted(labelled | expanded))


def _find_mentions_with_concept_ids(value: Any) -> Iterator[tuple[str, tuple[str, ...]]]:
    """Yield the text and concept ids of each linked mention in nested records, offsets or not."""
    if isinstance(value, Mention):
        yield from [(value.words, value.ids)] if value.ids else []
    elif isinstance(value, dict) and isinstance(value.get("text"), str) and value.get("ids"):
        ids = value["ids"]
        yield value["text"], tuple(map(str, ids if isinstance(ids, list | tuple) else [ids]))
    elif isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _find_mentions_with_concept_ids(inner)


class LearnedSynonyms:
    """A search index of the names that people have linked, with how often each had each meaning."""

    def __init__(self, vocabulary: ConceptIndex, synonyms: Iterable[Synonym]) -> None:
        self.known_ids: set[str] = set()
        """The synonyms' ids that belong to a current concept of the vocabulary."""
        self._vocabulary = vocabulary
        self._votes: dict[ConceptGroup, Counter[str]] = defaultdict(Counter)
        for (words, ids), count in Counter(synonyms).items():
            if concepts := self.find_concepts(ids):
                self._votes[concepts][words] += count
        self._groups = list(self._votes)
        entries = (
            VocabularyEntry(
                str(number),
                synonyms=[(words, Scope.EXACT) for words in votes],
                types=concepts[0].types.split("|"),
            )
            for number, (concepts, votes) in enumerate(self._votes.items())
        )
        database = sqlite3.connect(":memory:", check_same_thread=False)
        build_vocabulary_index(database, [("the synonyms", entries)])
        self.index = ConceptIndex(database)
        weakref.finalize(self.index, database.close)

    def find_concepts(self, ids: Sequence[str]) -> ConceptGroup:
        """Return the current concepts that have these ids, or none if an id has none."""
        current = {}
        for id_ in ids:
            if (concepts := self._vocabulary.find_concepts(id_)) and not concepts[0].is_obsolete:
                current[id_] = concepts[0]
        self.known_ids.update(current)
        return tuple(dict.fromkeys(current.values())) if current.keys() == {*ids} else ()

    def resolve(self, name: ConceptName) -> ConceptGroup:
        """Return the concepts that a learned name stands for. "Nausea/vomiting" has two."""
        return self._groups[int(name.concept.id)]

    def count_votes(self, name: ConceptName) -> int:
        return self._votes[self.resolve(name)][name.text]

    def count_labels(self, concepts: ConceptGroup) -> int:
        """Return how often people chose a concept, under any name."""
        return self._votes[concepts].total() if concepts in self._votes else 0
