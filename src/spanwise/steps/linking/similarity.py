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

from spanwise.steps.linking.index import Index
from spanwise.steps.linking.names import split_trigrams

_Names = list[list[str]]
"""These are the words of each name of one concept."""

NOTHING = ""
"""A word that this stands for can be left out, as "hydrochloride" often can."""

_LEAST_CONCEPTS = 2
_LEAST_WEIGHT = 0.3
_MOST_IN_ONE_GAP = 12
_LONGEST_NAME = 5


def learn_substitutes(read: Callable[[], Iterable[_Names]]) -> Iterator[tuple[str, str, float]]:
    """Yield two words, and the share of their swaps that keep the concept. This reads twice."""
    keeping = Counter[tuple[str, str]]()
    for names in read():
        gaps = (sorted(words) for words in _find_gaps(names).values())
        keeping.update({pair for each in gaps for pair in combinations(each[:_MOST_IN_ONE_GAP], 2)})
    keeping = Counter({pair: count for pair, count in keeping.items() if count >= _LEAST_CONCEPTS})

    concepts_by_gap: dict[str, dict[str, int]] = {word: {} for pair in keeping for word in pair}
    for concept, names in enumerate(read()):
        for gap, words in _find_gaps(names, concepts_by_gap).items():
            for word in words:
                concepts_by_gap[word][gap] = concept
    for (first, second), kept in keeping.items():
        ours, theirs = concepts_by_gap[first], concepts_by_gap[second]
        changed = len(
            {ours[gap] for gap in ours.keys() & theirs.keys() if ours[gap] != theirs[gap]}
        )
        if (weight := kept / (kept + changed + 1)) > _LEAST_WEIGHT:
            yield second, first, weight
            yield from [(first, second, weight)] if first != NOTHING else []


def _find_gaps(names: _Names, wanted: Collection[str] | None = None) -> dict[str, set[str]]:
    """Take each word out of each name in turn. Map what is left to the words that fill the gap."""
    gaps = defaultdict(set)
    for words in (sorted(each) for each in names if len(each) <= _LONGEST_NAME):
        if wanted is None or NOTHING in wanted:
            gaps[" ".join(words)].add(NOTHING)
        for position, word in enumerate(words):
            if len(word) > 3 and word.isalpha() and (wanted is None or word in wanted):
                gaps[" ".join(words[:position] + words[position + 1 :])].add(word)
    return gaps


_SHARE_OF_TRIGRAMS = 0.3
_POWER_OF_MENTION, _POWER_OF_NAME = 0.5, 1.6
"""A name that says less than the mention is often right. One that says more seldom is."""

_IGNORED = {"of", "the", "and", "or", "in", "with", "to", "type"}
_NEGATIONS = {"non", "no", "not", "anti", "without", "free", "negative"}
_WEIGHTS = dict.fromkeys(["disease", "disorder", "syndrome"], 0.1) | dict.fromkeys(
    ["injury", "damage", "toxicity", "dysfunction", "impairment", "lesion", "complication"], 0.5
)
"""These words say only that something is wrong, so they count for less."""

_MARK = regex.compile(r"\p{Latin}|[+#]|alpha|beta|gamma|delta|epsilon|kappa")
"""Such a word tells the members of a family apart, as in "hepatitis B"."""
_GRADE = regex.compile(r"\b(?:grade|stage)(?: (?:\d|or|and|to))+\b")
_PREFIX = regex.compile(r"hyper|hypo|m[ai]cro|brady|tachy|int(?:ra|er)|endo|exo|post|pre|non|un")
"""Two words that differ in one of these are opposites, however alike they look."""
_SUFFIXES = (
    "a al ance ant ar ate atic ation e ed ence ency ent ia ial ian ic ical ing ion is ism ity ive "
    "ness osis otic ous sis tic um us y"
)
_OTHER_THINGS = regex.compile(r"(\w+)ic \1ous|(\w+) \2i?a")
"""These pairs share a stem, and yet differ: "ferric ferrous" and "niger nigeria"."""


def without_grade(words: list[str]) -> list[str]:
    """Drop "grade 3" and the like, which says how severe something is and not what it is."""
    return _GRADE.sub("", " ".join(words)).split() or words


class Scorer:
    """A scorer compares one mention with names, word by word and by their trigrams."""

    def __init__(self, index: Index, words: list[str]) -> None:
        self._index = index
        self._numbers = _numbers(words), _numbers(without_grade(words))
        self._words = _content_words(words)
        self._weights = list(map(self._weigh, self._words))
        self._trigrams = self._weigh_trigrams(self._words)
        self._unknown = {word for word in self._words if not index.count_concepts_with(word)}

    def score(self, name: list[str]) -> float:
        name = _content_words(name)
        if self._contradicts(name):
            return 0
        table = [[self._compare(ours, theirs) for theirs in name] for ours in self._words]
        of_mention = _average(map(max, table), self._weights)
        of_name = _average(map(max, zip(*table, strict=True)), list(map(self._weigh, name)))
        by_words = math.pow(of_mention, _POWER_OF_MENTION) * math.pow(of_name, _POWER_OF_NAME)
        return (1 - _SHARE_OF_TRIGRAMS) * by_words + _SHARE_OF_TRIGRAMS * self._cosine(name)

    def _contradicts(self, name: list[str]) -> bool:
        """Tell whether the name differs in a number, a mark or a negation."""
        return (
            _numbers(name) not in self._numbers
            or any(_MARK.fullmatch(word) for word in {*name} ^ {*self._words})
            or _NEGATIONS.intersection(name) != _NEGATIONS.intersection(self._words)
        )

    def _compare(self, ours: str, theirs: str) -> float:
        if ours == theirs:
            return 1
        substitute = 0.95 * math.pow(self._index.find_substitutes(ours).get(theirs, 0), 0.7)
        return max(substitute, _compare_spellings(ours, theirs, ours in self._unknown))

    def _weigh(self, word: str) -> float:
        dispensable = self._index.find_substitutes(word).get(NOTHING, 0)
        return self._index.weigh_word(word) * _WEIGHTS.get(word, 1 - 0.8 * dispensable)

    def _weigh_trigrams(self, words: list[str]) -> dict[str, float]:
        return {each: self._index.weigh_trigram(each) ** 2 for each in split_trigrams(words)}

    def _cosine(self, name: list[str]) -> float:
        ours, theirs = self._trigrams, self._weigh_trigrams(name)
        shared = math.fsum(ours[each] for each in ours.keys() & theirs.keys())
        return shared / math.sqrt(math.fsum(ours.values()) * math.fsum(theirs.values()))


@lru_cache(maxsize=100_000)
def _compare_spellings(first: str, second: str, may_be_misspelled: bool) -> float:
    if min(len(first), len(second)) < 4 or first[0] != second[0]:
        return 0
    if _prefix(first) != _prefix(second):
        return 0
    pair = " ".join(sorted([first, second]))
    if _stems(first) & _stems(second) and not _OTHER_THINGS.fullmatch(pair):
        return 0.95
    if may_be_misspelled and _is_misspelling(first, second):
        return 0.9
    shared = Prefix.similarity(first, second)
    return 0.7 * shared / max(len(first), len(second)) if shared >= 5 else 0


def _is_misspelling(first: str, second: str) -> bool:
    """Allow one slip in a long word, but not in its ending: a nitrate is no nitrite."""
    is_swap = sorted(first) == sorted(second)
    is_safe = is_swap or first[-3:] == second[-3:]
    # Another letter more often makes another word, such as Iceland of Ireland.
    is_long = len(second) > (7 if len(first) == len(second) and not is_swap else 5)
    return is_long and is_safe and DamerauLevenshtein.distance(first, second) == 1


@lru_cache(maxsize=100_000)
def _stems(word: str) -> set[str]:
    """Return the word and its stems, which "hypertensive" shares with "hypertension"."""
    return {stem for each in ("", *_SUFFIXES.split()) if len(stem := word.removesuffix(each)) > 3}


def _prefix(word: str) -> str:
    return found[0] if (found := _PREFIX.match(word)) else ""


def _content_words(words: list[str]) -> list[str]:
    return [word for word in words if word not in _IGNORED] or words


def _numbers(words: list[str]) -> list[str]:
    return [word for word in words if word.isdigit()]


def _average(values: Iterable[float], weights: list[float]) -> float:
    return sum(value * weight for value, weight in zip(values, weights, strict=True)) / sum(weights)
