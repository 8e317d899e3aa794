"""Which words are ever a part of a mention. A model's mention without such a word is alien."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache

from spanwise.core.document import Mention
from spanwise.llm.conventions.counts import Marked, Slot

_RISK = 100
"""One right mention in this many may be taken for alien. So it takes as many to learn from."""
_RARE = 2
_RUN = re.compile(r"(.)\1+")

_Word = tuple[str, str]


class _Tally:
    """How often each word occurs, and how often within each slot's mentions."""

    def __init__(self, texts: Iterable[Marked]) -> None:
        self.anywhere = Counter[_Word]()
        self.inside: dict[Slot, Counter[_Word]] = defaultdict(Counter)
        for text in texts:
            self.anywhere.update(map(_word, text.words))
            for slot, index in {
                (slot, i) for slot, span in text.mentions for i in text.within(span)
            }:
                self.inside[slot][_word(text.words[index])] += 1


class Vocabulary:
    """The bar is set by the labelled mentions themselves, each judged without its own text."""

    def __init__(self, texts: Sequence[Marked]) -> None:
        self._all = _Tally(texts)
        self._rare, self._rare_inside = Counter[str](), Counter[tuple[Slot, str]]()
        for word, count in self._all.anywhere.items():
            if count <= _RARE:
                self._rare[word[1]] += count
                for slot, inside in self._all.inside.items():
                    self._rare_inside[slot, word[1]] += inside[word]

        chances = defaultdict(list)
        for text in texts:
            own = _Tally([text])
            for slot, span in text.mentions:
                chances[slot].append(self._chance(text, slot, text.within(span), own))
        self._bar = {
            slot: sorted(each)[len(each) // _RISK - 1]
            for slot, each in chances.items()
            if len(each) >= _RISK
        }

    def is_alien(self, text: Marked, slot: Slot, mention: Mention) -> bool:
        if slot not in self._bar or not (words := text.covered(mention)):
            return False
        return self._chance(text, slot, words, _Tally([])) < self._bar[slot]

    def _chance(self, text: Marked, slot: Slot, words: range, without: _Tally) -> float:
        """That of the likeliest word. A new word counts as the rare ones of its shape do."""

        def of(word: _Word) -> float:
            as_rare = (self._rare_inside[slot, word[1]] + 0.5) / (self._rare[word[1]] + 1)
            inside = self._all.inside[slot][word] - without.inside[slot][word]
            return (inside + as_rare) / (self._all.anywhere[word] - without.anywhere[word] + 1)

        return max(of(_word(text.words[index])) for index in words)


@lru_cache(maxsize=1 << 16)
def _word(word: str) -> _Word:
    """Without case, and its shape: `Xx` for Oslo, `X` for NATO, `0` for 12."""
    kinds = (
        "X" if c.isupper() else "x" if c.isalpha() else "0" if c.isdigit() else c for c in word
    )
    return word.casefold(), _RUN.sub(r"\1", "".join(kinds))
