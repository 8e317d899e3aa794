"""Score how near a name is to a mention, from 0 to 1.

The weights were chosen on the train and dev mentions of NCBI-disease and CDR.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import lru_cache
from itertools import combinations

import regex
from rapidfuzz.distance import DamerauLevenshtein, Prefix

from spanwise.steps.linking.index import ConceptIndex
from spanwise.steps.linking.names import make_character_trigrams

_Names = list[list[str]]
"""The words of each name of one concept."""

NOTHING = ""
"""The substitute of a word that can be left out, as "hydrochloride" often can."""

_MIN_CONCEPTS = 2
_MIN_WEIGHT = 0.3
_MAX_IN_ONE_GAP = 12
_MAX_WORDS_IN_NAME = 5


def learn_interchangeable_words(
    read: Callable[[], Iterable[_Names]],
) -> Iterator[tuple[str, str, float]]:
    """Learn from a vocabulary's synonyms which pairs of words are interchangeable in names.

    Yield each pair with the share of its swaps that keep the concept the same. `read` runs twice.
    """
    keeping = Counter[tuple[str, str]]()
    for names in read():
        fillers = (
            sorted(words)[:_MAX_IN_ONE_GAP] for words in _map_name_contexts_to_words(names).values()
        )
        keeping.update({pair for words in fillers for pair in combinations(words, 2)})
    keeping = Counter({pair: count for pair, count in keeping.items() if count >= _MIN_CONCEPTS})

    concepts_by_gap: dict[str, dict[str, int]] = {word: {} for pair in keeping for word in pair}
    for concept, names in enumerate(read()):
        for gap, words in _map_name_contexts_to_words(names, concepts_by_gap).items():
            for word in words:
                concepts_by_gap[word][gap] = concept
    for (first, second), kept in keeping.items():
        left, right = concepts_by_gap[first], concepts_by_gap[second]
        changed = len({left[gap] for gap in left.keys() & right.keys() if left[gap] != right[gap]})
        if (weight := kept / (kept + changed + 1)) > _MIN_WEIGHT:
            yield second, first, weight
            yield from [(first, second, weight)] if first != NOTHING else []


def _map_name_contexts_to_words(
    names: _Names, wanted: Collection[str] | None = None
) -> dict[str, set[str]]:
    """Map each of a concept's names, with one word blanked out, to the words that fill the gap."""
    gaps = defaultdict(set)
    for words in (sorted(name) for name in names if len(name) <= _MAX_WORDS_IN_NAME):
        if wanted is None or NOTHING in wanted:
            gaps[" ".join(words)].add(NOTHING)
        for position, word in enumerate(words):
            if len(word) > 3 and word.isalpha() and (wanted is None or word in wanted):
                gaps[" ".join(words[:position] + words[position + 1 :])].add(word)
    return gaps


_SHARE_OF_TRIGRAMS = 0.3
_POWER_OF_MENTION, _POWER_OF_NAME = 0.5, 1.6
"""The exponents of the matched share of a mention's words, and of a name's.

A name that says less than the mention is often right. One that says more seldom is.
"""

_IGNORED = {"of", "the", "and", "or", "in", "with", "to", "type"}
_NEGATIONS = {"non", "no", "not", "anti", "without", "free", "negative"}
_WEIGHTS = dict.fromkeys(["disease", "disorder", "syndrome"], 0.1) | dict.fromkeys(
    ["injury", "damage", "toxicity", "dysfunction", "impairment", "lesion", "complication"], 0.5
)
"""Lower weights for words that say only that something is wrong."""

_MARK = regex.compile(r"\p{Latin}|[+#]|alpha|beta|gamma|delta|epsilon|kappa")
"""Words that tell the members of a family apart, as in "hepatitis B"."""
_GRADE = regex.compile(r"\b(?:grade|stage)(?: (?:\d|or|and|to))+\b")
_PREFIX = regex.compile(r"hyper|hypo|m[ai]cro|brady|tachy|int(?:ra|er)|endo|exo|post|pre|non|un")
"""Prefixes that make two words opposites, however alike they look."""
_SUFFIXES = (
    "a al ance ant ar ate atic ation e ed ence ency ent ia ial ian ic ical ing ion is ism ity ive "
    "ness osis otic ous sis tic um us y"
)
_OTHER_THINGS = regex.compile(r"(\w+)ic \1ous|(\w+) \2i?a")
"""Pairs of words that share a stem, and yet differ: "ferric ferrous" and "niger nigeria"."""


def drop_severity_grade(words: list[str]) -> list[str]:
    """Remove a severity such as "grade 3" or "stage 2" from a mention's words before linking."""
    return _GRADE.sub("", " ".join(words)).split() or words


class NameSimilarityScorer:
    """A scorer of how similar concept names are to one mention, by words and character trigrams."""

    def __init__(self, index: ConceptIndex, words: list[str]) -> None:
        self._index = index
        self._numbers = (
            _select_numeric_tokens(words),
            _select_numeric_tokens(drop_severity_grade(words)),
        )
        self._words = _select_content_words(words)
        self._weights = list(map(self._weigh, self._words))
        self._trigrams = self._weigh_trigrams(self._words)
        self._unknown = {word for word in self._words if not index.count_concepts_with(word)}

    def score(self, name: list[str]) -> float:
        name = _select_content_words(name)
        if self._contradicts(name):
            return 0
        table = [[self._compare(word, other) for other in name] for word in self._words]
        of_mention = _weighted_average(map(max, table), self._weights)
        of_name = _weighted_average(
            map(max, zip(*table, strict=True)), list(map(self._weigh, name))
        )
        by_words = math.pow(of_mention, _POWER_OF_MENTION) * math.pow(of_name, _POWER_OF_NAME)
        return (1 - _SHARE_OF_TRIGRAMS) * by_words + _SHARE_OF_TRIGRAMS * self._compute_cosine(name)

    def _contradicts(self, name: list[str]) -> bool:
        """Tell whether a concept name and a mention differ in a number, subtype or negation."""
        return (
            _select_numeric_tokens(name) not in self._numbers
            or any(_MARK.fullmatch(word) for word in {*name} ^ {*self._words})
            or _NEGATIONS.intersection(name) != _NEGATIONS.intersection(self._words)
        )

    def _compare(self, word: str, name_word: str) -> float:
        if word == name_word:
            return 1
        substitute = 0.95 * math.pow(self._index.find_substitutes(word).get(name_word, 0), 0.7)
        return max(substitute, _score_spelling_similarity(word, name_word, word in self._unknown))

    def _weigh(self, word: str) -> float:
        dispensable = self._index.find_substitutes(word).get(NOTHING, 0)
        return self._index.weigh_word(word) * _WEIGHTS.get(word, 1 - 0.8 * dispensable)

    def _weigh_trigrams(self, words: list[str]) -> dict[str, float]:
        return {
            trigram: self._index.weigh_trigram(trigram) ** 2
            for trigram in make_character_trigrams(words)
        }

    def _compute_cosine(self, name: list[str]) -> float:
        of_mention, of_name = self._trigrams, self._weigh_trigrams(name)
        shared = math.fsum(of_mention[trigram] for trigram in of_mention.keys() & of_name.keys())
        return shared / math.sqrt(math.fsum(of_mention.values()) * math.fsum(of_name.values()))


@lru_cache(maxsize=100_000)
def _score_spelling_similarity(first: str, second: str, may_be_misspelled: bool) -> float:
    if min(len(first), len(second)) < 4 or first[0] != second[0]:
        return 0
    if _find_antonym_prefix(first) != _find_antonym_prefix(second):
        return 0
    pair = " ".join(sorted([first, second]))
    if _list_word_stems(first) & _list_word_stems(second) and not _OTHER_THINGS.fullmatch(pair):
        return 0.95
    if may_be_misspelled and _is_misspelling(first, second):
        return 0.9
    shared = Prefix.similarity(first, second)
    return 0.7 * shared / max(len(first), len(second)) if shared >= 5 else 0


def _is_misspelling(first: str, second: str) -> bool:
    """Tell whether two long words differ by one typo, but not in the ending (nitrate, nitrite)."""
    is_swap = sorted(first) == sorted(second)
    is_safe = is_swap or first[-3:] == second[-3:]
    # Another letter more often makes another word, such as Iceland of Ireland.
    is_long = len(second) > (7 if len(first) == len(second) and not is_swap else 5)
    return is_long and is_safe and DamerauLevenshtein.distance(first, second) == 1


@lru_cache(maxsize=100_000)
def _list_word_stems(word: str) -> set[str]:
    """Return a word and its possible stems, so that "hypertensive" can match "hypertension"."""
    return {
        stem for suffix in ("", *_SUFFIXES.split()) if len(stem := word.removesuffix(suffix)) > 3
    }


def _find_antonym_prefix(word: str) -> str:
    return match[0] if (match := _PREFIX.match(word)) else ""


def _select_content_words(words: list[str]) -> list[str]:
    return [word for word in words if word not in _IGNORED] or words


def _select_numeric_tokens(words: list[str]) -> list[str]:
    return [word for word in words if word.isdigit()]


def _weighted_average(values: Iterable[float], weights: list[float]) -> float:
    return sum(value * weight for value, weight in zip(values, weights, strict=True)) / sum(weights)
