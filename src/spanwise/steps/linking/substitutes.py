"""Learn from a vocabulary's own synonyms which words stand for each other.

"Renal failure" and "kidney failure" name one concept, so "renal" may stand for "kidney". "Acute"
and "chronic" do so now and then too, but far more often they tell two concepts apart.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from itertools import combinations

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
