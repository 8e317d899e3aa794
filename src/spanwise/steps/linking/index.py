"""Search a vocabulary's index: a SQLite database of concepts and names, read only as needed."""

import math
import sqlite3
from collections.abc import Collection, Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from spanwise.core.concepts import is_same_concept_id, split_id
from spanwise.steps.linking.names import make_character_trigrams

VERSION = 2
"""The version in each cached index's file name, so that one of another version is never read."""

SCHEMA = """
CREATE TABLE concepts (number INTEGER PRIMARY KEY, id, name, types, is_obsolete, replaced_by);
CREATE TABLE ids (local, id, concept, is_main);
CREATE TABLE names (number INTEGER PRIMARY KEY, key, words, text, concept, scope, file);
CREATE TABLE words (word PRIMARY KEY, concepts) WITHOUT ROWID;
CREATE TABLE substitutes (word, other, weight, PRIMARY KEY (word, other)) WITHOUT ROWID;
CREATE TABLE trigrams (trigram PRIMARY KEY, count, names);
CREATE TABLE arrays (name PRIMARY KEY, content);
CREATE TABLE files_in_capitals (file);
CREATE TABLE type_sets (number INTEGER PRIMARY KEY, types);
"""

_NAMES = (
    "SELECT id, name, types, is_obsolete, text, scope, file "
    "FROM names JOIN concepts ON concepts.number = concept WHERE "
)
_MAX_POSTINGS = 30_000
"""The names after which a search stops. It reads those of the rarest trigrams first."""


class Concept(NamedTuple):
    """A concept of an entity linking vocabulary, with its main id and its preferred name."""

    id: str
    name: str
    types: str
    """The concept's types, case-folded, with a bar between them."""
    is_obsolete: bool


ConceptGroup = tuple[Concept, ...]
"""The concepts that one mention names: usually one, but two for "breast and ovarian cancer"."""


class ConceptName(NamedTuple):
    """A name or synonym of a vocabulary's concept."""

    concept: Concept
    text: str
    scope: int
    file: int
    """The position, among the vocabulary's files, of the one that gave the name."""


class ConceptIndex:
    """A SQLite index of a vocabulary's concept names, for exact and character trigram search."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        self.count_concepts_with = lru_cache(maxsize=50_000)(self._count_concepts_with)
        self.find_substitutes = lru_cache(maxsize=50_000)(self._find_substitutes)
        self._postings = lru_cache(maxsize=1000)(self._read_postings)
        self._allowed = lru_cache(maxsize=100)(self._allow_type_sets)

    @cached_property
    def types(self) -> set[str]:
        return {name for types in self._type_sets for name in types.split("|") if name}

    @cached_property
    def files_in_capitals(self) -> set[int]:
        """The files that write most words in capitals, so that capitals do not mark a symbol."""
        return {file for (file,) in self._database.execute("SELECT file FROM files_in_capitals")}

    def find_concepts(self, concept_id: str) -> list[Concept]:
        """Look up a vocabulary's concepts by a current or former id, with or without its prefix."""
        rows = self._database.execute(
            "SELECT ids.id, is_main, concepts.id, name, types, is_obsolete "
            "FROM ids JOIN concepts ON number = concept WHERE local = ?",
            [split_id(concept_id)[1]],
        )
        ranked = [
            ((concept[-1], not is_main, spelled != concept_id), Concept(*concept))
            for spelled, is_main, *concept in rows
            if is_same_concept_id(spelled, concept_id)
        ]
        best = min((rank for rank, _ in ranked), default=None)
        return list(dict.fromkeys(concept for rank, concept in ranked if rank == best))

    def find_names(self, key: str, type_: str | None) -> list[ConceptName]:
        names = self._read_names("key = ?", [key])
        return [name for name in names if matches_entity_type(name.concept.types, type_)]

    def find_similar_names(
        self, words: list[str], type_: str | None, count: int
    ) -> list[ConceptName]:
        """Return about `count` concept names that are nearest to a mention by trigram TF-IDF."""
        counts = self._trigram_counts
        postings, weights, size = [], [], 0
        known = make_character_trigrams(words) & counts.keys()
        for trigram in sorted(known, key=lambda trigram: (counts[trigram], trigram)):
            if size and (size + counts[trigram]) > _MAX_POSTINGS:
                break
            size += counts[trigram]
            postings.append(self._postings(trigram))
            weights.append(self.weigh_trigram(trigram) ** 2)
        if not postings:
            return []
        listed = np.concatenate(postings)
        order = np.argsort(listed, kind="stable")  # This sort merges the lists, which are in order.
        starts = np.flatnonzero(np.diff(listed[order], prepend=-1))
        numbers = listed[order[starts]]
        shared = np.add.reduceat(np.repeat(weights, list(map(len, postings)))[order], starts)
        is_allowed = self._allowed(type_)[self._type_set_of_name[numbers]]
        scores = shared / self._norms[numbers] * is_allowed
        least = np.partition(scores, -count)[-count] if len(scores) > count else 0
        best = numbers[(scores >= least) & (scores > 0)][: 2 * count].tolist()
        return self._read_names(f"names.number IN ({','.join('?' * len(best))})", best)

    def select_known_words(self, words: Collection[str]) -> list[str]:
        query = f"SELECT word FROM words WHERE word IN ({','.join('?' * len(words))})"
        return [word for (word,) in self._database.execute(query, list(words))]

    def weigh_trigram(self, trigram: str) -> float:
        return compute_idf(self._trigram_counts.get(trigram, 0), len(self._norms))

    def _count_concepts_with(self, word: str) -> int:
        query = "SELECT concepts FROM words WHERE word = ?"
        return int((self._database.execute(query, [word]).fetchone() or [0])[0])

    def _find_substitutes(self, word: str) -> dict[str, float]:
        """Return the words that can replace a word in concept names, each with its reliability."""
        query = "SELECT other, weight FROM substitutes WHERE word = ? ORDER BY weight DESC, other"
        return dict(self._database.execute(query, [word]))

    def _read_names(self, condition: str, values: Sequence[object]) -> list[ConceptName]:
        rows = self._database.execute(_NAMES + condition, values)
        return [ConceptName(Concept(*row[:4]), *row[4:]) for row in rows]

    def _read_postings(self, trigram: str) -> NDArray[np.int32]:
        query = "SELECT names FROM trigrams WHERE trigram = ?"
        return np.frombuffer(self._database.execute(query, [trigram]).fetchone()[0], np.int32)

    def _allow_type_sets(self, type_: str | None) -> NDArray[np.bool_]:
        return np.array([matches_entity_type(types, type_) for types in self._type_sets])

    @cached_property
    def _trigram_counts(self) -> dict[str, int]:
        return dict(self._database.execute("SELECT trigram, count FROM trigrams"))

    @cached_property
    def _type_sets(self) -> list[str]:
        rows = self._database.execute("SELECT types FROM type_sets ORDER BY number")
        return [types for (types,) in rows]

    @cached_property
    def _norms(self) -> NDArray[np.float32]:
        return np.frombuffer(self._read_array("norms"), np.float32)

    @cached_property
    def _type_set_of_name(self) -> NDArray[np.int32]:
        return np.frombuffer(self._read_array("type_sets"), np.int32)

    def _read_array(self, name: str) -> bytes:
        query = "SELECT content FROM arrays WHERE name = ?"
        return bytes(self._database.execute(query, [name]).fetchone()[0])


def compute_idf(count: int, total: int) -> float:
    """Return the inverse document frequency of a term that is in `count` of `total` names."""
    return math.log((total + 1) / (count + 1)) + 1


def matches_entity_type(types: str, wanted: str | None) -> bool:
    """Tell whether a concept has a mention's entity type. An untyped concept matches any type."""
    return not (types and wanted) or wanted in types.split("|")
