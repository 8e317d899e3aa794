"""Learn from a vocabulary's own synonyms which words stand for others, as "renal" for "kidney"."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from itertools import combinations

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
