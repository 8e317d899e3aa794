"""Learn which names the labelled texts mark, and with which label."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache

from spanwise.core.document import Document
from spanwise.core.mention import Mention
from spanwise.core.record import Record, mentions_in
from spanwise.core.task import Task
from spanwise.extractors.llm.conventions.counts import FieldPath, TokenizedText, outweighs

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


class KnownNames:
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


_MIN_CASES = 20
_MAX_EXCEPTION_RATE = 0.1


class NameLabels:
    """This corrects a label only if the labelled texts show that the name alone decides it.

    A label that depends on the sentence is left alone: most mentions of a symptom are affirmed, but
    that is no reason to change one that is denied.
    """

    def __init__(self, task: Task, pool: Sequence[Document]) -> None:
        self._fields = (
            [] if task.given else [n for n, f in task.fields.items() if f.kind == "label"]
        )
        self._seen: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
        for document in pool:
            for name, words, label in {t for r in document.records for t in self._labelled(r)}:
                self._seen[name, words][label] += 1

        cases = Counter[tuple[str, str]]()
        exceptions = Counter[tuple[str, str]]()
        for (name, _), seen in self._seen.items():
            if not outweighs(seen.total() - 1, 0):
                continue
            for label, count in seen.items():
                cases[name, label] += count
                if _preferred_label(seen - Counter([label]), label):
                    exceptions[name, label] += count
        self._fixed_by_name = {
            key
            for key, count in cases.items()
            if count >= _MIN_CASES and exceptions[key] <= _MAX_EXCEPTION_RATE * count
        }

    def corrections(self, record: Record) -> Record:
        """Return the labels that should replace the record's own, by field name."""
        return {
            name: preferred
            for name, words, label in self._labelled(record)
            if (name, label) in self._fixed_by_name
            and (preferred := _preferred_label(self._seen.get((name, words), Counter()), label))
        }

    def _labelled(self, record: Record) -> Iterator[tuple[str, str, str]]:
        mentions = mentions_in(record)
        if len(mentions) != 1:
            return
        for name in self._fields:
            if isinstance(label := record.get(name), str):
                yield name, mentions[0].words.casefold(), label


def _preferred_label(seen: Counter[str], label: str) -> str | None:
    """Return the name's commonest label if it clearly outweighs `label`, and otherwise None."""
    commonest = max(sorted(seen), key=seen.__getitem__, default=label)
    return commonest if outweighs(seen[commonest], seen[label]) else None
