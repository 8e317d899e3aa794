"""Learn which words occur in mentions, so that a mention without any such word is rejected."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache

from spanwise.core.mention import Mention
from spanwise.extractors.llm.conventions.counts import FieldPath, TokenizedText

_ONE_IN = 100
"""At most one in this many labelled mentions would be rejected, so this many are needed."""
_RARE = 2
_RUN = re.compile(r"(.)\1+")

_Word = tuple[str, str]


class _WordCounts:
    """This counts how often each word occurs, overall and within each field's mentions."""

    def __init__(self, texts: Iterable[TokenizedText]) -> None:
        self.anywhere = Counter[_Word]()
        self.inside: dict[FieldPath, Counter[_Word]] = defaultdict(Counter)
        for text in texts:
            self.anywhere.update(map(_word_and_shape, text.words))
            for path, index in {
                (path, i) for path, span in text.mentions for i in text.word_range(span)
            }:
                self.inside[path][_word_and_shape(text.words[index])] += 1


class Vocabulary:
    """This tells how likely a mention's words are to be in a field's labelled mentions.

    The threshold comes from the labelled mentions themselves, each scored without its own text.
    """

    def __init__(self, texts: Sequence[TokenizedText]) -> None:
        self._all = _WordCounts(texts)
        self._rare = Counter[str]()
        self._rare_inside = Counter[tuple[FieldPath, str]]()
        for word, count in self._all.anywhere.items():
            if count <= _RARE:
                self._rare[word[1]] += count
                for path, inside in self._all.inside.items():
                    self._rare_inside[path, word[1]] += inside[word]

        probabilities = defaultdict(list)
        for text in texts:
            own = _WordCounts([text])
            for path, span in text.mentions:
                probabilities[path].append(
                    self._probability(text, path, text.word_range(span), own)
                )
        self._thresholds = {
            path: sorted(each)[len(each) // _ONE_IN - 1]
            for path, each in probabilities.items()
            if len(each) >= _ONE_IN
        }

    def is_unlikely(self, text: TokenizedText, path: FieldPath, mention: Mention) -> bool:
        if path not in self._thresholds or not (words := text.words_of(mention)):
            return False
        return self._probability(text, path, words, _WordCounts([])) < self._thresholds[path]

    def _probability(
        self, text: TokenizedText, path: FieldPath, words: range, without: _WordCounts
    ) -> float:
        """Return the probability that the likeliest of these words is in a mention of the field.

        A word that was never seen is treated like the rare words of the same shape.
        """

        def of(word: _Word) -> float:
            as_rare = (self._rare_inside[path, word[1]] + 0.5) / (self._rare[word[1]] + 1)
            inside = self._all.inside[path][word] - without.inside[path][word]
            return (inside + as_rare) / (self._all.anywhere[word] - without.anywhere[word] + 1)

        return max(of(_word_and_shape(text.words[index])) for index in words)


@lru_cache(maxsize=1 << 16)
def _word_and_shape(word: str) -> _Word:
    """Return the word without case, and its shape: `Xx` for Oslo, `X` for NATO, `0` for 12."""
    kinds = (
        "X" if c.isupper() else "x" if c.isalpha() else "0" if c.isdigit() else c for c in word
    )
    return word.casefold(), _RUN.sub(r"\1", "".join(kinds))
