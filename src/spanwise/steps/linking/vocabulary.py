"""Find the concepts that a mention's words may name, among the vocabulary's and learned names."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import chain, islice

from rapidfuzz import fuzz

from spanwise.io.vocabularies.entry import Scope
from spanwise.steps.linking.comparison import NameComparer
from spanwise.steps.linking.evidence import (
    DIFFERENT,
    OUTDONE,
    SURE,
    Match,
    compute_probability,
    rank_matches,
)
from spanwise.steps.linking.index import Concept, ConceptGroup, ConceptIndex, ConceptName
from spanwise.steps.linking.names import make_name_lookup_key, split_words
from spanwise.steps.linking.phrases import drop_article_and_grade
from spanwise.steps.linking.rivals import weigh_against_rivals
from spanwise.steps.linking.spelling import is_misspelling, list_slips
from spanwise.steps.linking.synonyms import LearnedSynonyms, Synonym

_CONJUNCTION = re.compile(r",? (?:and ?/ ?or|and|or|nor) |, |(?<=\w{3}) ?/ ?(?=\w{3})")
_IS_LIST = re.compile(r" (?:and|or|nor)\b|/")

_NAMES_TO_COMPARE, _LEARNED_TO_COMPARE, _SUBSTITUTES_TO_TRY = 30, 10, 10
_MAX_MATCHES = 10
_MAX_SEARCH_RESULTS = 9
_MIN_TO_OFFER = -3
"""The log odds from which a match comes before the names that merely look like a search."""
_MAX_WORDS = 30


class Vocabulary:
    """A vocabulary and its learned synonyms, in which each distinct mention is looked up once."""

    def __init__(self, index: ConceptIndex, synonyms: Iterable[Synonym], language: str) -> None:
        self.index = index
        self.learned = LearnedSynonyms(index, synonyms)
        self._is_english = language == "en"
        self._substitutes = lru_cache(maxsize=20_000)(self._find_substitutes)
        self._corrections = lru_cache(maxsize=20_000)(self._list_corrections)
        self.find_equal = lru_cache(maxsize=10_000)(self._find_equal)
        self.find_matches = lru_cache(maxsize=10_000)(self._find_matches)

    def search(self, text: str, type_: str | None) -> list[Concept]:
        """Search for concepts to offer a person, by a name, the start of one, or an id."""
        words = split_words(text)[:_MAX_WORDS]
        similar = self.index.find_similar_names(words, type_, _NAMES_TO_COMPARE)
        similar.sort(key=lambda name: -fuzz.WRatio(text.casefold(), name.text.casefold()))
        concepts = chain(
            self.index.find_concepts(text),
            *(
                match.concepts
                for match in self.find_matches(text, type_)
                if match.log_odds > _MIN_TO_OFFER
            ),
            (name.concept for name in similar),
        )
        current = [concept for concept in dict.fromkeys(concepts) if not concept.is_obsolete]
        return current[:_MAX_SEARCH_RESULTS]

    def _find_matches(self, text: str, type_: str | None) -> list[Match]:
        """Rank a mention's concepts. Near names are sought only if no equal one is sure."""
        equal = self.find_equal(text, type_)
        if compute_probability(equal) >= SURE:
            return equal
        near, listed = self._match_near_names(text, type_), self._match_list(text, type_)
        if listed and DIFFERENT not in listed[0].evidence:
            near = (
                each.supported_by(OUTDONE) if DIFFERENT in each.evidence else each for each in near
            )
        return rank_matches([*equal, *near, *listed])[:_MAX_MATCHES]

    def _compare_with(self, text: str) -> NameComparer:
        return NameComparer(self.index, self._substitutes, text, is_english=self._is_english)

    def _find_substitutes(self, word: str) -> dict[str, float]:
        """Return the vocabulary's own substitutes for a word, and then any that labels add."""
        own, learned = (each.find_substitutes(word) for each in (self.index, self.learned.index))
        return own | {other: learned[other] for other in learned if other not in own}

    def _list_corrections(self, word: str) -> list[str]:
        """Return the vocabulary's words of which a word that it lacks may be a misspelling."""
        if not 4 < len(word) < 30 or self.index.count_concepts_with(word):
            return []
        known = self.index.select_known_words(list_slips(word))
        return [each for each in known if is_misspelling(word, each)]

    def _find_equal(self, text: str, type_: str | None) -> list[Match]:
        """Rank the concepts that have a name with the mention's very words."""
        if not (key := make_name_lookup_key(split_words(text))):
            return []
        comparer = self._compare_with(text)
        own = {match.concepts: match for match in self._match_own_names(comparer, key, type_)}
        names = self.learned.index.find_names(key, type_)
        votes = Counter[ConceptGroup]()
        for name in names:
            votes[self.learned.resolve(name)] += self.learned.count_votes(name)
        learned = []
        for name in names:
            concepts = self.learned.resolve(name)
            evidence = comparer.compare_equal(name) | {
                "learned name": 1,
                "votes": math.log(votes[concepts]),
                "also its own name": concepts in own,
            }
            learned.append(Match(concepts, "synonym", evidence))
        is_overruled = any(match.log_odds > 0 for match in learned)
        others = (
            match.supported_by("overruled name") if is_overruled else match
            for match in own.values()
            if not (is_overruled and match.concepts in votes)
        )
        return rank_matches([*learned, *others])[:_MAX_MATCHES]

    def _match_own_names(self, comparer: NameComparer, key: str, type_: str | None) -> list[Match]:
        """Match equal names. The very spelling wins, then an earlier file, then a closer scope."""
        names = self.index.find_names(key, type_)
        names = [name for name in names if not name.concept.is_obsolete] or names
        compared = [(name, comparer.compare_equal(name)) for name in names]
        ranks = [
            (DIFFERENT in evidence, not evidence.get("same spelling"), name.file, name.scope)
            for name, evidence in compared
        ]
        best = min(ranks, default=None)
        return rank_matches(
            Match(
                (name.concept,),
                "exact" if name.scope <= Scope.EXACT else "related",
                evidence | {"outranked name": rank != best},
            )
            for (name, evidence), rank in zip(compared, ranks, strict=True)
        )

    def _match_near_names(self, text: str, type_: str | None) -> Iterator[Match]:
        bare = drop_article_and_grade(text)
        if not 0 < len(words := split_words(bare)) <= _MAX_WORDS:
            return
        comparer = self._compare_with(bare)
        equal = {match.concepts for match in self.find_equal(text, type_)}
        own = self._retrieve_names(self.index, words, type_, _NAMES_TO_COMPARE)
        learned = self._retrieve_names(self.learned.index, words, type_, _LEARNED_TO_COMPARE)
        names: dict[ConceptGroup, set[ConceptName]] = defaultdict(set)
        for name in own:
            names[(name.concept,)].add(name)
        for name in learned:
            names[self.learned.resolve(name)].add(name)
        compared = {
            concepts: list(map(comparer.compare_near, its_names))
            for concepts, its_names in names.items()
            if not (concepts[0].is_obsolete or concepts in equal)
        }
        for match in weigh_against_rivals(compared):
            labels = math.log1p(self.learned.count_labels(match.concepts))
            yield match.supported_by("often labelled", amount=labels) if labels else match

    def _retrieve_names(
        self, index: ConceptIndex, words: list[str], type_: str | None, count: int
    ) -> Iterator[ConceptName]:
        """Yield names that look like a mention, or equal it once a word is dropped or swapped."""
        swapped = [next(filter(None, self._substitutes(word)), word) for word in words]
        for query in [words] if swapped == words else [words, swapped]:
            yield from index.find_similar_names(query, type_, count)
        for position, word in enumerate(words):
            before, after = words[:position], words[position + 1 :]
            substitutes = islice(self._substitutes(word), _SUBSTITUTES_TO_TRY)
            others = ["", *self._corrections(word), *substitutes]
            for variant in [after, *([*before, *other.split(), *after] for other in others)]:
                yield from index.find_names(make_name_lookup_key(variant), type_)

    def _match_list(self, text: str, type_: str | None) -> list[Match]:
        """Match "cleft lip and palate" part by part."""
        parts = [
            max((self.find_matches(each, type_) for each in readings), key=compute_probability)
            for readings in _split_coordinated_mention(text)
        ]
        if not (parts and all(parts)):
            return []
        concepts = tuple(dict.fromkeys(concept for part in parts for concept in part[0].concepts))
        probabilities = list(map(compute_probability, parts))
        evidence = {"list": 1, "doubt of its parts": 1 - math.prod(probabilities)}
        if min(probabilities) < SURE:
            evidence[DIFFERENT] = 0  # This keeps it from being sure, and adds no weight.
        return [Match(concepts, "nearest", evidence)]


def _split_coordinated_mention(text: str) -> list[list[str]]:
    """Split a mention such as "cleft lip and palate" into each conjunct's possible full names.

    The likeliest name comes first. Conjuncts may share their last words, their first, or none. A
    mention that is no coordination gives an empty list.
    """
    *firsts, last = _CONJUNCTION.split(text)
    if not (firsts and _IS_LIST.search(text)) or len(text.split()) + len(firsts) > _MAX_WORDS:
        return []
    tail, front = last.partition(" ")[2], firsts[0].rpartition(" ")[0]
    parts = [[f"{first} {tail}".strip(), first] for first in firsts]
    return [*parts, [f"{front} {last}".strip(), last]]
