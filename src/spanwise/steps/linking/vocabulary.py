"""Look up a mention's words: among the learned names, the vocabulary's own, and the nearest."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice

from rapidfuzz import fuzz

from spanwise.core.concepts import UNLINKED, LinkMethod
from spanwise.steps.linking import index
from spanwise.steps.linking.index import Concept, Index, Name
from spanwise.steps.linking.names import join_words, split_words
from spanwise.steps.linking.similarity import Scorer, without_grade
from spanwise.steps.linking.synonyms import LearnedNames, Synonym

_CONJUNCTION = re.compile(r",? (?:and ?/ ?or|and|or|nor) |, |(?<=\w{3}) ?/ ?(?=\w{3})")
_IS_LIST = re.compile(r" (?:and|or|nor)\b|/")


def split_coordination(text: str) -> list[list[str]]:
    """Return each thing's possible names, the likeliest first, or nothing if the text is no list.

    The things may share their last words, or their first as in "cleft lip and palate", or none.
    """
    *firsts, last = _CONJUNCTION.split(text)
    if not (firsts and _IS_LIST.search(text)):
        return []
    tail, front = last.partition(" ")[2], firsts[0].rpartition(" ")[0]
    parts = [[f"{each} {tail}".strip(), each] for each in firsts]
    return [*parts, [f"{front} {last}".strip(), last]]


_RELATED_SCORE = 0.9
"""A name gets this score if it equals the mention, but is only related to its concept."""
_LEAST_SCORE = 0.3
"""A name with a lower score is not even a candidate."""
_HIGHEST_NEAR_SCORE = 0.99
_BONUS_OF_PREFERRED = 0.01
_TIE = 0.001
_MARGIN_OF_PARTS = 0.1
"""A list is linked part by part only if each part scores this much better than the whole."""
_NAMES_TO_SCORE, _LEARNED_NAMES_TO_SCORE, _SUBSTITUTES_TO_TRY = 30, 10, 10
MOST_CANDIDATES, _MOST_FOUND = 5, 9
_MOST_WORDS = 30
_CODE = re.compile(r".{1,3}|(?=.*\d)[A-Z\d]{1,6}")
"""A code such as T2DM is too short for any other name to be near it."""

Meaning = tuple[Concept, ...]
"""A mention means one concept, or several if it is like "breast and ovarian cancer"."""


@dataclass(frozen=True)
class Lookup:
    """This is what some words may mean, the best first. No threshold has been applied to it."""

    method: LinkMethod
    score: float = 0
    meanings: Sequence[Meaning] = ()

    @property
    def is_sure(self) -> bool:
        return self.method in ("exact", "synonym", "abbreviation")


class Vocabulary:
    """A vocabulary remembers its recent answers, since most mentions are common ones."""

    def __init__(self, own: Index, synonyms: Iterable[Synonym]) -> None:
        self.index = own
        self.learned = LearnedNames(own, synonyms)
        self.find_exact = lru_cache(maxsize=50_000)(self._find_exact)
        self.look_up = lru_cache(maxsize=50_000)(self._look_up)

    def search(self, text: str, kind: str | None) -> list[Concept]:
        """List concepts for a person to choose from, so even those that a link would never get."""
        words = split_words(text)[:_MOST_WORDS]
        similar = self.index.find_similar_names(words, kind, _NAMES_TO_SCORE)
        similar.sort(key=lambda name: -fuzz.WRatio(" ".join(words), " ".join(name.words)))
        found = [
            *self.index.find_concepts(text),
            *(concept for each in self.look_up(text, kind).meanings for concept in each),
            *(each.concept for each in similar),
        ]
        return [each for each in dict.fromkeys(found) if not each.is_obsolete][:_MOST_FOUND]

    def _look_up(self, text: str, kind: str | None) -> Lookup:
        if exact := self.find_exact(text, kind):
            return exact
        if not 0 < len(split_words(text)) <= _MOST_WORDS:
            return Lookup("none")
        whole = self._find_nearest(text, kind)
        parts = [self._look_up_part(names, kind) for names in split_coordination(text)]
        score = min((0 if each.method in UNLINKED else each.score for each in parts), default=0)
        if score < min(whole.score + _MARGIN_OF_PARTS, 1):
            return whole
        concepts = dict.fromkeys(concept for each in parts for concept in each.meanings[0])
        return Lookup("nearest", min(score, _HIGHEST_NEAR_SCORE), [tuple(concepts)])

    def _look_up_part(self, names: list[str], kind: str | None) -> Lookup:
        found = (self.find_exact(each, kind) or self._find_nearest(each, kind) for each in names)
        return max(found, key=lambda each: each.score)

    def _find_exact(self, text: str, kind: str | None) -> Lookup | None:
        key = join_words(split_words(text))
        if names := _prefer_spelling(self.learned.index.find_names(key, kind), text):
            return _choose("synonym", 1, [self.learned.meaning_of(each.concept) for each in names])
        if not (names := _prefer_spelling(self.index.find_names(key, kind), text)):
            return None
        best = min(map(_priority, names))
        names = [each for each in names if _priority(each) == best]
        meanings = [(each.concept,) for each in names]
        if names[0].concept.is_obsolete:
            return Lookup("obsolete", 1, meanings)
        return _choose("exact", _RELATED_SCORE if names[0].rank == index.RELATED else 1, meanings)

    def _find_nearest(self, text: str, kind: str | None) -> Lookup:
        if _CODE.fullmatch(text) or not (words := split_words(text.removeprefix("a "))):
            return Lookup("none")
        scorer = Scorer(self.index, words)
        scores: dict[Concept, float] = {}
        for concept, name in self._find_candidates(without_grade(words), kind):
            if not concept.is_obsolete and (score := scorer.score(name.words)) >= _LEAST_SCORE:
                score += _BONUS_OF_PREFERRED * (name.rank == index.PREFERRED)
                scores[concept] = max(scores.get(concept, 0), score)
        if not (ranked := sorted(scores, key=lambda each: (-scores[each], each))):
            return Lookup("none")
        best = scores[ranked[0]]
        tied = [each for each in ranked if best - scores[each] < _TIE]
        meanings = [(each,) for each in (tied if tied[1:] else ranked)[:MOST_CANDIDATES]]
        return Lookup(
            "ambiguous" if tied[1:] else "nearest", min(best, _HIGHEST_NEAR_SCORE), meanings
        )

    def _find_candidates(
        self, words: list[str], kind: str | None
    ) -> Iterator[tuple[Concept, Name]]:
        """Yield the names that are like the words, or like the words that stand for those."""
        swapped = [next(filter(None, self.index.find_substitutes(word)), word) for word in words]
        for query in [words] if swapped == words else [words, swapped]:
            for name in self.index.find_similar_names(query, kind, _NAMES_TO_SCORE):
                yield name.concept, name
            for name in self.learned.index.find_similar_names(query, kind, _LEARNED_NAMES_TO_SCORE):
                concept, *others = self.learned.meaning_of(name.concept)
                yield from [] if others else [(concept, name)]
        for variant in self._vary(words):
            yield from ((n.concept, n) for n in self.index.find_names(join_words(variant), kind))

    def _vary(self, words: list[str]) -> Iterator[list[str]]:
        """Yield the words without their first ones, and with each one replaced by a substitute."""
        for position, word in enumerate(words):
            yield words[position + 1 :]
            for other in islice(self.index.find_substitutes(word), _SUBSTITUTES_TO_TRY):
                yield [*words[:position], *other.split(), *words[position + 1 :]]


def _priority(name: Name) -> tuple[int, int]:
    return name.file, name.rank


def _prefer_spelling(names: list[Name], text: str) -> list[Name]:
    """Keep the names that are spelled most like the text. Pb is lead, and PB is something else."""
    names = [each for each in names if not each.concept.is_obsolete] or names
    if len(text) <= 4 and (same := [each for each in names if each.text == text]):
        return same
    if len(text) < 3 and text.isascii() and text.isalpha():
        return []
    if len(text) == 3 and text.isalpha() and text.islower():  # "all" is not ALL.
        names = [each for each in names if not each.text.isupper()]
    return [each for each in names if each.text.casefold() == text.casefold()] or names


def _choose(method: LinkMethod, score: float, meanings: Iterable[Meaning]) -> Lookup:
    distinct = list(dict.fromkeys(meanings))
    return Lookup("ambiguous" if distinct[1:] else method, score, distinct)
