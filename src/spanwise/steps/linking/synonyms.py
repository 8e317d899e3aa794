"""Learn further names of a vocabulary's concepts from labelled texts."""

import sqlite3
import weakref
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from spanwise.core.document import Document
from spanwise.core.mention import Mention, Span
from spanwise.core.text.abbreviations import expand_abbreviations, find_abbreviations
from spanwise.io.vocabularies.entry import VocabularyEntry
from spanwise.steps.linking.build import build_vocabulary_index
from spanwise.steps.linking.index import ConceptGroup, ConceptIndex, ConceptName
from spanwise.steps.linking.names import make_name_lookup_key, split_words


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


class LearnedSynonymIndex:
    """A search index of user-supplied synonyms, each mapped to the concepts it named most often.

    Entity linking tries it before the vocabulary's own names.
    """

    def __init__(self, vocabulary: ConceptIndex, synonyms: Iterable[Synonym]) -> None:
        self.known_ids: set[str] = set()
        """The synonyms' ids that belong to a current concept of the vocabulary."""
        self._concepts: dict[str, ConceptGroup] = {}
        votes: dict[str, Counter[ConceptGroup]] = defaultdict(Counter)
        spellings: dict[str, dict[str, None]] = defaultdict(dict)
        for (words, ids), count in Counter(synonyms).items():
            current = {}
            for id_ in ids:
                if (concepts := vocabulary.find_concepts(id_)) and not concepts[0].is_obsolete:
                    current[id_] = concepts[0]
            self.known_ids.update(current)
            if len(current) == len(ids):
                key = words if len(words) < 3 else make_name_lookup_key(split_words(words))
                votes[key][tuple(dict.fromkeys(current.values()))] += count
                spellings[key][words] = None
        entries = [
            self._to_entry(group, list(spellings[key]))
            for key, counts in votes.items()
            for group in _select_most_voted_concepts(counts)
        ]
        database = sqlite3.connect(":memory:", check_same_thread=False)
        build_vocabulary_index(database, [("the synonyms", entries)])
        self.index = ConceptIndex(database)
        weakref.finalize(self.index, database.close)

    def resolve(self, name: ConceptName) -> ConceptGroup:
        """Return the concepts that a learned synonym stands for. "Nausea/vomiting" has two."""
        return self._concepts[name.concept.id]

    def _to_entry(self, concepts: ConceptGroup, names: Sequence[str]) -> VocabularyEntry:
        """Make one index entry for the synonyms of a group of concepts, under a synthetic id.

        The id is hex, so that no part of it looks like a prefix such as "MESH:".
        """
        stand_in = "|".join(concept.id for concept in concepts).encode().hex()
        self._concepts[stand_in] = concepts
        return VocabularyEntry(stand_in, synonyms=names, types=concepts[0].types.split("|"))


def _select_most_voted_concepts(votes: Counter[ConceptGroup]) -> list[ConceptGroup]:
    """Pick the concepts that a synonym was most often linked to, per entity type, keeping ties."""
    most = Counter[str]()
    for concepts, count in votes.items():
        most[concepts[0].types] = max(most[concepts[0].types], count)
    return [concepts for concepts, count in votes.items() if count == most[concepts[0].types]]
