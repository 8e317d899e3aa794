"""What labelled texts show about how mentions are marked, applied to a model's records.

Nothing here asks a model, so it works with any. Each module counts one thing in the labelled
texts, and overrules the model only where the counts are one-sided.
"""

import zlib
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import accumulate, takewhile

from spanwise.core.document import (
    Document,
    Mention,
    Record,
    Rejection,
    identity,
    map_mentions_with_paths,
)
from spanwise.core.task import Task
from spanwise.extraction.leakage import Kinship, Mark
from spanwise.llm.conventions import abbreviations, edges, labels, vocabulary
from spanwise.llm.conventions.counts import Counts, FieldPath, TokenizedText

_MOST_CHARACTERS = 1_500_000
"""Of labelled text. More would take seconds, and teach little."""
_FOLDS = 10


class Conventions:
    """A text that is itself among the labelled ones is judged without the tenth that holds it."""

    def __init__(self, task: Task, pool: Sequence[Document], kinship: Kinship) -> None:
        sizes = accumulate((len(each.text) for each in pool), initial=0)
        room = takewhile(lambda size: size < _MOST_CHARACTERS, sizes)
        self._task = task
        self._kinship = kinship
        self._pool = [each for each, _ in zip(pool, room, strict=False)]
        self._learned: dict[frozenset[int], _Learned] = {}

    def applied(self, document: Document) -> Document:
        if not document.records:
            return document
        marks = self._kinship.marks(document)
        barred = frozenset(fold for mark in marks for fold in self._folds.get(mark, ()))
        return self.learned(barred).applied(document)

    def learned(self, barred: frozenset[int] = frozenset()) -> "_Learned":
        if barred not in self._learned:
            others = [each for each in self._pool if self._fold(each) not in barred]
            self._learned[barred] = _Learned(self._task, others)
        return self._learned[barred]

    def _fold(self, document: Document) -> int:
        return zlib.crc32(repr(min(self._kinship.marks(document))).encode()) % _FOLDS

    @cached_property
    def _folds(self) -> dict[Mark, set[int]]:
        folds = defaultdict(set)
        for document in self._pool:
            for mark in self._kinship.marks(document):
                folds[mark].add(self._fold(document))
        return folds


class _Learned:
    def __init__(self, task: Task, pool: Sequence[Document]) -> None:
        self._task = task
        marked = [TokenizedText.of(task, each) for each in pool]
        self._edges: Counts = Counter(seen for each in marked for seen in edges.observations(each))
        self._forms: Counts = Counter(
            s for each in marked for s in abbreviations.observations(each)
        )
        self._vocabulary = vocabulary.Vocabulary(marked)
        self._labels = labels.Labels(task, pool)

    def applied(self, document: Document) -> Document:
        text = TokenizedText(document.text)
        rejected = list(document.rejected)
        records: dict[object, Record] = {}
        for record in document.records:
            if reason := next(self._objections(text, record), None):
                rejected.append(Rejection.of(record, "unconventional", reason))
                continue
            moved = map_mentions_with_paths(
                record, lambda path, mention: self._moved(text, path, mention)
            )
            usual = self._labels.corrections(moved)
            for name, label in usual.items():
                reason = f"its {name} is changed to {label}, as in the labelled texts"
                rejected.append(Rejection.of(record, "unconventional", reason))
            kept = moved | usual
            if records.setdefault(identity(kept), kept) is not kept:
                rejected.append(Rejection.of(record, "repeat", "it comes to repeat a record"))
        return document.model_copy(update={"records": list(records.values()), "rejected": rejected})

    def _objections(self, text: TokenizedText, record: Record) -> Iterator[str]:
        """Only the record's own mentions count, and an answer that is needed is never taken."""
        for name in () if self._task.needs_answers else self._task.fields:
            found = record.get(name)
            if isinstance(found, Mention) and self._vocabulary.is_unlikely(text, (name,), found):
                yield f'{name} "{found}" is unlike those of the labelled texts'

    def _moved(self, text: TokenizedText, path: FieldPath, mention: Mention) -> Mention:
        if path[0] in self._task.given or not text.words_of(mention):
            return mention
        assert mention.span
        span = abbreviations.adjust(self._forms, text, path, mention.span)
        span = edges.adjust(self._edges, text, path, span)
        if span == mention.span:
            return mention
        said = {"said": mention.said or mention.text, "match": "conventional"}
        return Mention.at(text.text, span).model_copy(update=said)
