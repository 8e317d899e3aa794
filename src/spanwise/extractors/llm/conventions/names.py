"""Learn which names the labelled texts mark, and with which label."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache

from spanwise.core.document import Document
from spanwise.core.mention import Mention
from spanwise.core.record import Record, mentions_in
from spanwise.core.task import Task
from spanwise.extractors.llm.conventions.tokens import FieldPath, TokenizedText, clearly_outnumbers

_ONE_IN = 100
"""The cut-off for unlikely mentions: it would reject one in this many labelled ones.

A field with fewer labelled mentions than that has no cut-off.
"""
_MAX_RARE_COUNT = 2
_MIN_CASES, _MAX_EXCEPTION_RATE = 20, 0.1
"""The evidence that names decide a label: enough labelled cases, and few exceptions."""
_REPEATED_CHARACTER = re.compile(r"(.)\1+")

_Word = tuple[str, str]
"""A word without its case, and the word's shape."""


class _MentionWordCounts:
    """How often each word occurs in labelled texts, overall and within each field's mentions."""

    def __init__(self, texts: Iterable[TokenizedText]) -> None:
        self.anywhere = Counter[_Word]()
        self.inside: dict[FieldPath, Counter[_Word]] = defaultdict(Counter)
        for text in texts:
            self.anywhere.update(map(_casefold_with_word_shape, text.words))
            marked = {
                (path, index) for path, span in text.mentions for index in text.find_words(span)
            }
            for path, index in marked:
                self.inside[path][_casefold_with_word_shape(text.words[index])] += 1


class MentionLikelihoodModel:
    """A word-count model that flags predicted mentions unlike a field's gold mentions.

    Its threshold comes from the gold mentions themselves, each scored with its own text held out.
    """

    def __init__(self, texts: Sequence[TokenizedText]) -> None:
        self._all = _MentionWordCounts(texts)
        self._rare = Counter[str]()
        self._rare_inside = Counter[tuple[FieldPath, str]]()
        for word, count in self._all.anywhere.items():
            if count <= _MAX_RARE_COUNT:
                self._rare[word[1]] += count
                for path, inside in self._all.inside.items():
                    self._rare_inside[path, word[1]] += inside[word]

        probabilities = defaultdict(list)
        for text in texts:
            held_out = _MentionWordCounts([text])
            for path, span in text.mentions:
                words = text.find_words(span)
                probabilities[path].append(self._score(text, path, words, held_out))
        self._thresholds = {
            path: sorted(scores)[len(scores) // _ONE_IN - 1]
            for path, scores in probabilities.items()
            if len(scores) >= _ONE_IN
        }

    def is_unlikely(self, text: TokenizedText, path: FieldPath, mention: Mention) -> bool:
        if path not in self._thresholds or not (words := text.find_mention_words(mention)):
            return False
        return self._score(text, path, words, _MentionWordCounts([])) < self._thresholds[path]

    def _score(
        self, text: TokenizedText, path: FieldPath, words: range, without: _MentionWordCounts
    ) -> float:
        """Score a span by the highest probability of any of its words being in a gold mention.

        The probabilities are for one field. An unseen word is treated like the rare words of the
        same shape.
        """

        def score_word(word: _Word) -> float:
            as_rare = (self._rare_inside[path, word[1]] + 0.5) / (self._rare[word[1]] + 1)
            inside = self._all.inside[path][word] - without.inside[path][word]
            return (inside + as_rare) / (self._all.anywhere[word] - without.anywhere[word] + 1)

        return max(score_word(_casefold_with_word_shape(text.words[index])) for index in words)


@lru_cache(maxsize=1 << 16)
def _casefold_with_word_shape(word: str) -> _Word:
    """Return a word case-folded, and its shape: `Xx` for Oslo, `X` for NATO, `0` for 12."""
    kinds = (
        "X" if char.isupper() else "x" if char.isalpha() else "0" if char.isdigit() else char
        for char in word
    )
    return word.casefold(), _REPEATED_CHARACTER.sub(r"\1", "".join(kinds))


class LabelCorrector:
    """A corrector of predicted labels that, in the gold data, a mention's words alone decide.

    A label that depends on the sentence is left alone: most mentions of a symptom are affirmed, but
    that is no reason to change one that is negated.
    """

    def __init__(self, task: Task, pool: Sequence[Document]) -> None:
        fields = {} if task.given else task.fields
        self._fields = [name for name, field in fields.items() if field.kind == "label"]
        self._counts: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
        for document in pool:
            labelled = {entry for record in document.records for entry in self._list_labels(record)}
            for name, words, label in labelled:
                self._counts[name, words][label] += 1

        cases = Counter[tuple[str, str]]()
        exceptions = Counter[tuple[str, str]]()
        for (name, _), counts in self._counts.items():
            if not clearly_outnumbers(counts.total() - 1, 0):
                continue
            for label, count in counts.items():
                cases[name, label] += count
                if _find_dominant_gold_label(counts - Counter([label]), label):
                    exceptions[name, label] += count
        self._fixed_by_name = {
            key
            for key, count in cases.items()
            if count >= _MIN_CASES and exceptions[key] <= _MAX_EXCEPTION_RATE * count
        }

    def find_corrections(self, record: Record) -> Record:
        """Return, by field name, the gold-preferred labels to replace a predicted record's own."""
        corrections = {}
        for name, words, label in self._list_labels(record):
            if (name, label) in self._fixed_by_name:
                counts = self._counts.get((name, words), Counter())
                if preferred := _find_dominant_gold_label(counts, label):
                    corrections[name] = preferred
        return corrections

    def _list_labels(self, record: Record) -> Iterator[tuple[str, str, str]]:
        """Yield (field name, mention text, label) for each label of a single-mention record."""
        mentions = mentions_in(record)
        if len(mentions) != 1:
            return
        for name in self._fields:
            if isinstance(label := record.get(name), str):
                yield name, mentions[0].words.casefold(), label


def _find_dominant_gold_label(counts: Counter[str], label: str) -> str | None:
    """Return a mention's commonest gold label if it clearly outnumbers `label`, or else None."""
    commonest = max(sorted(counts), key=counts.__getitem__, default=label)
    return commonest if clearly_outnumbers(counts[commonest], counts[label]) else None
