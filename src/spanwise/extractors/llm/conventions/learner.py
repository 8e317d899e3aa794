"""Learn all the conventions from a pool of labelled texts, and apply them to documents."""

import zlib
from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from functools import cached_property, partial

from spanwise.core.document import Document, Rejection
from spanwise.core.leakage import LeakageGuard, OverlapKey
from spanwise.core.mention import Mention
from spanwise.core.record import Record, map_mentions_with_paths
from spanwise.core.record_key import record_key
from spanwise.core.task import Task
from spanwise.extractors.llm.conventions import abbreviations, edges
from spanwise.extractors.llm.conventions.counts import Counts, FieldPath, TokenizedText
from spanwise.extractors.llm.conventions.names import KnownNames, NameLabels

_MAX_CHARACTERS = 1_500_000
"""This much labelled text is learned from. More would take seconds, and teach little."""
_FOLDS = 10


class Conventions:
    """This adjusts a document's records to the conventions of the labelled texts.

    A text that is itself labelled is handled by ten-fold cross-validation, so that it never
    benefits from its own labels.
    """

    def __init__(self, task: Task, labelled: Sequence[Document], guard: LeakageGuard) -> None:
        self._task = task
        self._guard = guard
        self._labelled = []
        size = 0
        for document in labelled:
            if size >= _MAX_CHARACTERS:
                break
            self._labelled.append(document)
            size += len(document.text)
        self._rules: dict[frozenset[int], _Rules] = {}

    def prepare(self) -> None:
        """Learn now the rules for texts that are not among the labelled ones."""
        self._rules_for(set())

    def apply(self, document: Document) -> Document:
        if not document.records:
            return document
        return self._rules_for(self._guard.keys(document)).apply(document)

    def _rules_for(self, keys: set[OverlapKey]) -> "_Rules":
        """Return the rules that were learned without the folds that overlap these keys."""
        folds_of_key = self._folds_of_key
        held_out = frozenset(fold for key in keys for fold in folds_of_key.get(key, ()))
        if held_out not in self._rules:
            others = [each for each in self._labelled if self._fold_of(each) not in held_out]
            self._rules[held_out] = _Rules(self._task, others)
        return self._rules[held_out]

    def _fold_of(self, document: Document) -> int:
        return zlib.crc32(repr(min(self._guard.keys(document))).encode()) % _FOLDS

    @cached_property
    def _folds_of_key(self) -> dict[OverlapKey, set[int]]:
        folds = defaultdict(set)
        for document in self._labelled:
            for key in self._guard.keys(document):
                folds[key].add(self._fold_of(document))
        return folds


class _Rules:
    """These are the conventions of one set of labelled texts."""

    def __init__(self, task: Task, labelled: Sequence[Document]) -> None:
        texts = [TokenizedText.of(task, document) for document in labelled]
        self._task = task
        self._edges: Counts = Counter(seen for text in texts for seen in edges.observations(text))
        self._abbreviations: Counts = Counter(
            seen for text in texts for seen in abbreviations.observations(text)
        )
        self._vocabulary = KnownNames(texts)
        self._labels = NameLabels(task, labelled)

    def apply(self, document: Document) -> Document:
        text = TokenizedText(document.text)
        rejected = list(document.rejected)
        records: dict[Hashable, Record] = {}
        for record in document.records:
            if reason := self._reason_to_reject(text, record):
                rejected.append(Rejection.of(record, "unconventional", reason))
                continue
            adjusted = map_mentions_with_paths(record, partial(self._adjust_mention, text))
            for name, label in self._labels.corrections(adjusted).items():
                adjusted[name] = label
                reason = f"its {name} is changed to {label}, as in the labelled texts"
                rejected.append(Rejection.of(record, "unconventional", reason))
            if records.setdefault(record_key(self._task, adjusted), adjusted) is not adjusted:
                rejected.append(Rejection.of(record, "repeat", "it comes to repeat a record"))
        return document.model_copy(update={"records": list(records.values()), "rejected": rejected})

    def _reason_to_reject(self, text: TokenizedText, record: Record) -> str | None:
        """Name a top-level mention that is unlike the labelled ones. A needed answer is spared."""
        if self._task.needs_answers:
            return None
        for name in self._task.fields:
            value = record.get(name)
            if isinstance(value, Mention) and self._vocabulary.is_unlikely(text, (name,), value):
                return f'{name} "{value}" is unlike those of the labelled texts'
        return None

    def _adjust_mention(self, text: TokenizedText, path: FieldPath, mention: Mention) -> Mention:
        if path[0] in self._task.given or not text.words_of(mention):
            return mention
        assert mention.span
        span = abbreviations.adjust(self._abbreviations, text, path, mention.span)
        span = edges.adjust(self._edges, text, path, span)
        if span == mention.span:
            return mention
        said = mention.said or mention.text
        update = {"said": said, "match": "conventional", "other_places": mention.other_places}
        return Mention.at(text.text, span).model_copy(update=update)
