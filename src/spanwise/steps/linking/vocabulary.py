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
from spanwise.steps.linking.names import join_words, split_words
from spanwise.steps.linking.similarity import NameScorer, drop_grade
from spanwise.steps.linking.synonyms import LearnedNames, Synonym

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
class Lookup:
    """The candidate concepts for a mention's words, best first, before any threshold is applied."""

    method: LinkMethod
    score: float = 0
    candidates: Sequence[ConceptGroup] = ()

    @property
    def is_certain(self) -> bool:
        return self.method in ("exact", "synonym", "abbreviation")


class Vocabulary:
    """A vocabulary with its learned names. It caches lookups, since most mentions are common."""

    def __init__(self, concepts: ConceptIndex, synonyms: Iterable[Synonym]) -> None:
        self.index = concepts
        self.learned = LearnedNames(concepts, synonyms)
        self.find_exact = lru_cache(maxsize=50_000)(self._find_exact)
        self.look_up = lru_cache(maxsize=50_000)(self._look_up)

    def search(self, text: str, type_: str | None) -> list[Concept]:
        """List concepts for a person to choose from, so even those that a link would never get."""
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

    def _look_up(self, text: str, type_: str | None) -> Lookup:
        if exact := self.find_exact(text, type_):
            return exact
        if not 0 < len(split_words(text)) <= _MAX_WORDS:
            return Lookup("none")
        whole = self._find_nearest(text, type_)
        parts = [self._look_up_part(names, type_) for names in _split_coordination(text)]
        score = min((0 if part.method in UNLINKED else part.score for part in parts), default=0)
        if score < min(whole.score + _MARGIN_OF_PARTS, 1):
            return whole
        concepts = dict.fromkeys(concept for part in parts for concept in part.candidates[0])
        return Lookup("nearest", min(score, _HIGHEST_NEAR_SCORE), [tuple(concepts)])

    def _look_up_part(self, names: list[str], type_: str | None) -> Lookup:
        lookups = (
            self.find_exact(name, type_) or self._find_nearest(name, type_) for name in names
        )
        return max(lookups, key=lambda lookup: lookup.score)

    def _find_exact(self, text: str, type_: str | None) -> Lookup | None:
        key = join_words(split_words(text))
        if names := _prefer_spelling(self.learned.index.find_names(key, type_), text):
            return _make_lookup("synonym", 1, map(self.learned.resolve, names))
        if not (names := _prefer_spelling(self.index.find_names(key, type_), text)):
            return None
        best = min(map(_rank_name, names))
        names = [name for name in names if _rank_name(name) == best]
        candidates = [(name.concept,) for name in names]
        if names[0].concept.is_obsolete:
            return Lookup("obsolete", 1, candidates)
        score = _RELATED_SCORE if names[0].rank == index.RELATED else 1
        return _make_lookup("exact", score, candidates)

    def _find_nearest(self, text: str, type_: str | None) -> Lookup:
        if _CODE.fullmatch(text) or not (words := split_words(text.removeprefix("a "))):
            return Lookup("none")
        scorer = NameScorer(self.index, words)
        scores: dict[Concept, float] = {}
        for concept, name in self._retrieve_names(drop_grade(words), type_):
            if not concept.is_obsolete and (score := scorer.score(name.words)) >= _MIN_SCORE:
                score += _BONUS_OF_PREFERRED * (name.rank == index.PREFERRED)
                scores[concept] = max(scores.get(concept, 0), score)
        if not (ranked := sorted(scores, key=lambda concept: (-scores[concept], concept))):
            return Lookup("none")
        best = scores[ranked[0]]
        tied = [concept for concept in ranked if best - scores[concept] < _TIE]
        is_tie = len(tied) > 1
        candidates = [(concept,) for concept in (tied if is_tie else ranked)[:MAX_CANDIDATES]]
        method: LinkMethod = "ambiguous" if is_tie else "nearest"
        return Lookup(method, min(best, _HIGHEST_NEAR_SCORE), candidates)

    def _retrieve_names(
        self, words: list[str], type_: str | None
    ) -> Iterator[tuple[Concept, ConceptName]]:
        """Yield the names that are like the words, or like the words that stand for those."""
        swapped = [next(filter(None, self.index.find_substitutes(word)), word) for word in words]
        for query in [words] if swapped == words else [words, swapped]:
            for name in self.index.find_similar_names(query, type_, _NAMES_TO_SCORE):
                yield name.concept, name
            for name in self.learned.index.find_similar_names(query, type_, _LEARNED_TO_SCORE):
                concept, *others = self.learned.resolve(name)
                if not others:
                    yield concept, name
        for variant in self._list_variants(words):
            for name in self.index.find_names(join_words(variant), type_):
                yield name.concept, name

    def _list_variants(self, words: list[str]) -> Iterator[list[str]]:
        """Yield the words without their first ones, and with each one replaced by a substitute."""
        for position, word in enumerate(words):
            yield words[position + 1 :]
            for other in islice(self.index.find_substitutes(word), _SUBSTITUTES_TO_TRY):
                yield [*words[:position], *other.split(), *words[position + 1 :]]


def _rank_name(name: ConceptName) -> tuple[int, int]:
    return name.file, name.rank


def _prefer_spelling(names: list[ConceptName], text: str) -> list[ConceptName]:
    """Keep the names that are spelled most like the text. Pb is lead, and PB is something else."""
    names = [name for name in names if not name.concept.is_obsolete] or names
    if len(text) <= 4 and (same := [name for name in names if name.text == text]):
        return same
    if len(text) < 3 and text.isascii() and text.isalpha():
        return []
    if len(text) == 3 and text.isalpha() and text.islower():  # "all" is not ALL.
        names = [name for name in names if not name.text.isupper()]
    return [name for name in names if name.text.casefold() == text.casefold()] or names


def _make_lookup(method: LinkMethod, score: float, candidates: Iterable[ConceptGroup]) -> Lookup:
    distinct = list(dict.fromkeys(candidates))
    return Lookup("ambiguous" if len(distinct) > 1 else method, score, distinct)


def _split_coordination(text: str) -> list[list[str]]:
    """Split a list into each item's possible names, the likeliest first. Other texts give none.

    The items may share their last words, or their first as in "cleft lip and palate", or none.
    """
    *firsts, last = _CONJUNCTION.split(text)
    if not (firsts and _IS_LIST.search(text)):
        return []
    tail, front = last.partition(" ")[2], firsts[0].rpartition(" ")[0]
    parts = [[f"{first} {tail}".strip(), first] for first in firsts]
    return [*parts, [f"{front} {last}".strip(), last]]
