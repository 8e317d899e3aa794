"""Learn all the conventions from a pool of labelled texts, and apply them to documents."""

import zlib
from collections import defaultdict
from collections.abc import Hashable, Sequence
from functools import cached_property, partial

from spanwise.core.document import Document, Rejection
from spanwise.core.leakage import LeakageGuard, OverlapKey
from spanwise.core.mention import Mention
from spanwise.core.record import Record, replace_mentions_with_paths
from spanwise.core.record_key import record_key
from spanwise.core.task import Task
from spanwise.extractors.llm.conventions.boundaries import MentionBoundaryRules
from spanwise.extractors.llm.conventions.names import LabelCorrector, MentionLikelihoodModel
from spanwise.extractors.llm.conventions.tokens import FieldPath, TokenizedText

_MAX_CHARACTERS = 1_500_000
"""The most labelled text that is learned from. More would take seconds, and teach little."""
_FOLDS = 10


class AnnotationConventions:
    """Annotation conventions, learned from labelled texts, to which predictions are adjusted.

    A text that is itself among the labelled ones is handled by ten-fold cross-validation, so that
    it never benefits from its own labels.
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
        self._rules: dict[frozenset[int], _LearnedAnnotationRules] = {}

    def prepare(self) -> None:
        """Learn annotation conventions from all the labelled texts now, not on first use."""
        self._learn_rules(set())

    def apply(self, document: Document) -> Document:
        if not document.records:
            return document
        return self._learn_rules(self._guard.keys(document)).apply(document)

    def _learn_rules(self, keys: set[OverlapKey]) -> "_LearnedAnnotationRules":
        """Learn and cache annotation rules from the folds that do not overlap an input text.

        `keys` are that text's overlap keys, by which leakage is detected.
        """
        held_out = frozenset(fold for key in keys for fold in self._folds_by_key.get(key, ()))
        if held_out not in self._rules:
            others = [demo for demo in self._labelled if self._assign_fold(demo) not in held_out]
            self._rules[held_out] = _LearnedAnnotationRules(self._task, others)
        return self._rules[held_out]

    def _assign_fold(self, document: Document) -> int:
        return zlib.crc32(repr(min(self._guard.keys(document))).encode()) % _FOLDS

    @cached_property
    def _folds_by_key(self) -> dict[OverlapKey, set[int]]:
        folds = defaultdict(set)
        for document in self._labelled:
            for key in self._guard.keys(document):
                folds[key].add(self._assign_fold(document))
        return folds


class _LearnedAnnotationRules:
    """Rules, learned from labelled texts, that correct predicted mentions and labels."""

    def __init__(self, task: Task, labelled: Sequence[Document]) -> None:
        texts = [TokenizedText.from_document(task, document) for document in labelled]
        self._task = task
        self._boundaries = MentionBoundaryRules(texts)
        self._likelihood = MentionLikelihoodModel(texts)
        self._labels = LabelCorrector(task, labelled)

    def apply(self, document: Document) -> Document:
        text = TokenizedText(document.text)
        rejected = list(document.rejected)
        records: dict[Hashable, Record] = {}
        for record in document.records:
            if reason := self._explain_rejection(text, record):
                rejected.append(Rejection.of(record, "unconventional", reason))
                continue
            adjusted = replace_mentions_with_paths(record, partial(self._adjust_mention, text))
            for name, label in self._labels.find_corrections(adjusted).items():
                adjusted[name] = label
                reason = f"its {name} is changed to {label}, as in the labelled texts"
                rejected.append(Rejection.of(record, "unconventional", reason))
            if records.setdefault(record_key(self._task, adjusted), adjusted) is not adjusted:
                rejected.append(Rejection.of(record, "repeat", "it comes to repeat a record"))
        return document.model_copy(update={"records": list(records.values()), "rejected": rejected})

    def _explain_rejection(self, text: TokenizedText, record: Record) -> str | None:
        """Return a reason to reject a record whose top-level mention is unlike any gold one.

        Return None if there is no such mention, or if the task requires an answer.
        """
        if self._task.needs_answers:
            return None
        for name in self._task.fields:
            value = record.get(name)
            if isinstance(value, Mention) and self._likelihood.is_unlikely(text, (name,), value):
                return f'{name} "{value}" is unlike those of the labelled texts'
        return None

    def _adjust_mention(self, text: TokenizedText, path: FieldPath, mention: Mention) -> Mention:
        if path[0] in self._task.given or not text.find_mention_words(mention):
            return mention
        assert mention.span
        span = self._boundaries.adjust(text, path, mention.span)
        if span == mention.span:
            return mention
        said = mention.said or mention.text
        update = {"said": said, "match": "conventional", "other_places": mention.other_places}
        return Mention.at(text.text, span).model_copy(update=update)
