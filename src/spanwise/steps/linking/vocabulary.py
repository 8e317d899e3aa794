"""Look up a mention's words: among the learned names, the vocabulary's own, and the nearest."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, islice

from rapidfuzz import fuzz

from spanwise.core.concepts import UNLINKED, LinkMethod
from spanwise.steps.linking import index
from spanwise.steps.linking.index import Concept, ConceptGroup, ConceptIndex, ConceptName
from spanwise.steps.linking.names import make_name_lookup_key, split_words
from spanwise.steps.linking.similarity import NameSimilarityScorer, drop_severity_grade
from spanwise.steps.linking.synonyms import LearnedSynonymIndex, Synonym

_CONJUNCTION = re.compile(r",? (?:and ?/ ?or|and|or|nor) |, |(?<=\w{3}) ?/ ?(?=\w{3})")
_IS_LIST = re.compile(r" (?:and|or|nor)\b|/")


_RELATED_SCORE = 0.9
"""The score of a name that equals the mention, but is only related to its concept."""
_MIN_SCORE = 0.3
"""The score below which a name is not even a candidate."""
_HIGHEST_NEAR_SCORE = 0.99
_BONUS_OF_PREFERRED = 0.01
_TIE = 0.001
_MARGIN_OF_PARTS = 0.1
"""How much better than the whole each part of a list must score, to be linked part by part."""
_NAMES_TO_SCORE, _LEARNED_TO_SCORE, _SUBSTITUTES_TO_TRY = 30, 10, 10
MAX_CANDIDATES, _MAX_SEARCH_RESULTS = 5, 9
_MAX_WORDS = 30
_CODE = re.compile(r".{1,3}|(?=.*\d)[A-Z\d]{1,6}")
"""A code such as T2DM, which is too short for any other name to be near it."""


@dataclass(frozen=True)
class ConceptLookup:
    """A mention's candidate concepts in entity linking, best first, before any score threshold."""

    method: LinkMethod
    score: float = 0
    candidates: Sequence[ConceptGroup] = ()

    @property
    def is_certain(self) -> bool:
        return self.method in ("exact", "synonym", "abbreviation")


class Vocabulary:
    """A vocabulary and its learned synonyms, with cached exact and fuzzy lookup of mentions."""

    def __init__(self, concepts: ConceptIndex, synonyms: Iterable[Synonym]) -> None:
        self.index = concepts
        self.learned = LearnedSynonymIndex(concepts, synonyms)
        self.find_exact = lru_cache(maxsize=50_000)(self._find_exact)
        self.look_up = lru_cache(maxsize=50_000)(self._look_up)

    def search(self, text: str, type_: str | None) -> list[Concept]:
        """Search a vocabulary for concepts to offer a person, even matches too weak to link."""
        words = split_words(text)[:_MAX_WORDS]
        similar = self.index.find_similar_names(words, type_, _NAMES_TO_SCORE)
        similar.sort(key=lambda name: -fuzz.WRatio(" ".join(words), " ".join(name.words)))
        concepts = chain(
            self.index.find_concepts(text),
            *self.look_up(text, type_).candidates,
            (name.concept for name in similar),
        )
        current = [concept for concept in dict.fromkeys(concepts) if not concept.is_obsolete]
        return current[:_MAX_SEARCH_RESULTS]

    def _look_up(self, text: str, type_: str | None) -> ConceptLookup:
        if exact := self.find_exact(text, type_):
            return exact
        if not 0 < len(split_words(text)) <= _MAX_WORDS:
            return ConceptLookup("none")
        whole = self._find_nearest(text, type_)
        parts = [self._look_up_part(names, type_) for names in _split_coordinated_mention(text)]
        score = min((0 if part.method in UNLINKED else part.score for part in parts), default=0)
        if score < min(whole.score + _MARGIN_OF_PARTS, 1):
            return whole
        concepts = dict.fromkeys(concept for part in parts for concept in part.candidates[0])
        return ConceptLookup("nearest", min(score, _HIGHEST_NEAR_SCORE), [tuple(concepts)])

    def _look_up_part(self, names: list[str], type_: str | None) -> ConceptLookup:
        lookups = (
            self.find_exact(name, type_) or self._find_nearest(name, type_) for name in names
        )
        return max(lookups, key=lambda lookup: lookup.score)

    def _find_exact(self, text: str, type_: str | None) -> ConceptLookup | None:
        key = make_name_lookup_key(split_words(text))
        if names := _filter_names_by_letter_case(self.learned.index.find_names(key, type_), text):
            return _make_concept_lookup_result("synonym", 1, map(self.learned.resolve, names))
        if not (names := _filter_names_by_letter_case(self.index.find_names(key, type_), text)):
            return None
        best = min(map(_rank_concept_name, names))
        names = [name for name in names if _rank_concept_name(name) == best]
        candidates = [(name.concept,) for name in names]
        if names[0].concept.is_obsolete:
            return ConceptLookup("obsolete", 1, candidates)
        score = _RELATED_SCORE if names[0].rank == index.RELATED else 1
        return _make_concept_lookup_result("exact", score, candidates)

    def _find_nearest(self, text: str, type_: str | None) -> ConceptLookup:
        if _CODE.fullmatch(text) or not (words := split_words(text.removeprefix("a "))):
            return ConceptLookup("none")
        scorer = NameSimilarityScorer(self.index, words)
        scores: dict[Concept, float] = {}
        for concept, name in self._retrieve_names(drop_severity_grade(words), type_):
            if not concept.is_obsolete and (score := scorer.score(name.words)) >= _MIN_SCORE:
                score += _BONUS_OF_PREFERRED * (name.rank == index.PREFERRED)
                scores[concept] = max(scores.get(concept, 0), score)
        if not (ranked := sorted(scores, key=lambda concept: (-scores[concept], concept))):
            return ConceptLookup("none")
        best = scores[ranked[0]]
        tied = [concept for concept in ranked if best - scores[concept] < _TIE]
        is_tie = len(tied) > 1
        candidates = [(concept,) for concept in (tied if is_tie else ranked)[:MAX_CANDIDATES]]
        method: LinkMethod = "ambiguous" if is_tie else "nearest"
        return ConceptLookup(method, min(best, _HIGHEST_NEAR_SCORE), candidates)

    def _retrieve_names(
        self, words: list[str], type_: str | None
    ) -> Iterator[tuple[Concept, ConceptName]]:
        """Yield candidate concept names for a mention, by trigram search and word substitution."""
        swapped = [next(filter(None, self.index.find_substitutes(word)), word) for word in words]
        for query in [words] if swapped == words else [words, swapped]:
            for name in self.index.find_similar_names(query, type_, _NAMES_TO_SCORE):
                yield name.concept, name
            for name in self.learned.index.find_similar_names(query, type_, _LEARNED_TO_SCORE):
                concept, *others = self.learned.resolve(name)
                if not others:
                    yield concept, name
        for variant in self._list_variants(words):
            for name in self.index.find_names(make_name_lookup_key(variant), type_):
                yield name.concept, name

    def _list_variants(self, words: list[str]) -> Iterator[list[str]]:
        """Yield a mention's variants, with leading words dropped or a word swapped for another."""
        for position, word in enumerate(words):
            yield words[position + 1 :]
            for other in islice(self.index.find_substitutes(word), _SUBSTITUTES_TO_TRY):
                yield [*words[:position], *other.split(), *words[position + 1 :]]


def _rank_concept_name(name: ConceptName) -> tuple[int, int]:
    return name.file, name.rank


def _filter_names_by_letter_case(names: list[ConceptName], text: str) -> list[ConceptName]:
    """Keep the concept names that best match a mention's letter case: Pb is lead, but PB is not."""
    names = [name for name in names if not name.concept.is_obsolete] or names
    if len(text) <= 4 and (same := [name for name in names if name.text == text]):
        return same
    if len(text) < 3 and text.isascii() and text.isalpha():
        return []
    if len(text) == 3 and text.isalpha() and text.islower():  # "all" is not ALL.
        names = [name for name in names if not name.text.isupper()]
    return [name for name in names if name.text.casefold() == text.casefold()] or names


def _make_concept_lookup_result(
    method: LinkMethod, score: float, candidates: Iterable[ConceptGroup]
) -> ConceptLookup:
    distinct = list(dict.fromkeys(candidates))
    return ConceptLookup("ambiguous" if len(distinct) > 1 else method, score, distinct)


def _split_coordinated_mention(text: str) -> list[list[str]]:
    """Split a mention such as "cleft lip and palate" into each conjunct's possible full names.

    The likeliest name comes first. Conjuncts may share their last words, their first, or none. A
    mention that is no coordination gives an empty list.
    """
    *firsts, last = _CONJUNCTION.split(text)
    if not (firsts and _IS_LIST.search(text)):
        return []
    tail, front = last.partition(" ")[2], firsts[0].rpartition(" ")[0]
    parts = [[f"{first} {tail}".strip(), first] for first in firsts]
    return [*parts, [f"{front} {last}".strip(), last]]
