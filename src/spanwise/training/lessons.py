"""What a model learns from one window of text, whether people labelled it or a teacher did."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from spanwise.core.document import Document
from spanwise.extractors.encoder.decoder import BeamSearchDecoder, sigmoid, softmax
from spanwise.extractors.encoder.heads import ClassifierHead, TaskHeads
from spanwise.extractors.encoder.profile import Thresholds
from spanwise.extractors.encoder.queries import Choices, ClassifierQuery, EncodedBatch, Logits
from spanwise.extractors.encoder.windows import TokenWindow, WordSpan
from spanwise.training.targets import (
    TrainingExample,
    TrainingExampleBuilder,
    make_classifier_targets,
)

_MIN_SPAN_PROBABILITY = 0.005
"""A teacher's lower probabilities are taught as zero, which saves storing those of every span."""
_TEACHER_THRESHOLDS = Thresholds(record=0.1, member=0.1)
"""Low thresholds, so that a student also learns what its teacher thinks of unlikely records."""


class Question(NamedTuple):
    """A query to one classifier head, with the probabilities that the head should give."""

    head: ClassifierHead
    choices: Choices
    targets: Logits
    weights: Logits
    """1 for each target that is known, and 0 for one that partial labels leave open."""
    bag: Hashable = None
    """A key that questions about the same concepts share. Any one of them may carry the answer."""


@dataclass(frozen=True, eq=False)
class Lesson:
    """A window of text, with target probabilities for its spans and its classifier queries."""

    window: TokenWindow
    is_complete: bool
    """Whether any other span is known to be no mention."""
    spans: dict[tuple[WordSpan, int], float]
    """The probability that a span is a mention of the field with some channel."""
    questions: list[Question]
    answer: frozenset[Hashable] = frozenset()
    """The values in the window's labelled records, without the mentions that are in no record."""
    unlabelled_channels: tuple[int, ...] = ()
    """The channels of the fields that nobody labelled here, in which any span may be a mention."""


class LessonCache:
    """A converter of labelled documents into lessons, which converts each only once."""

    def __init__(self, builder: TrainingExampleBuilder) -> None:
        self._builder = builder
        self._by_document: dict[int, list[Lesson]] = {}

    def make_lessons(self, documents: Iterable[Document]) -> list[Lesson]:
        lessons = []
        for document in documents:
            if id(document) not in self._by_document:
                examples = self._builder.make_examples(document)
                self._by_document[id(document)] = list(map(_make_lesson, examples))
            lessons += self._by_document[id(document)]
        return lessons


def _make_lesson(example: TrainingExample) -> Lesson:
    """Turn a labelled window into a lesson, in which the other mentions are wrong answers."""
    spans = {(span, channel): 1.0 for channel, found in example.spans.items() for span in found}
    known = (key for key in example.decisions if key[0] not in example.unlabelled)
    answer = frozenset().union(*(example.decisions[key] for key in known))
    channels = tuple(head.channel for head in example.unlabelled if head.field.kind == "mention")
    questions = [each for each in _list_questions(example) if each.head not in example.unlabelled]
    for head, choices, value in example.refuted:
        if head.field.kind != "mention":
            weights = make_classifier_targets(head, {value})
            questions.append(Question(head, choices, np.zeros_like(weights), weights))
        elif head.needs_classifier:
            no, sure = np.zeros(1, np.float32), np.ones(1, np.float32)
            questions.append(Question(head, (*choices, (head, value)), no, sure))
        else:
            spans.setdefault((value, head.channel), 0.0)
    return Lesson(example.window, example.is_complete, spans, questions, answer, channels)


def record_lessons(
    heads: TaskHeads, windows: Sequence[TokenWindow], encoded: EncodedBatch
) -> list[Lesson]:
    """Decode a teacher's output, and keep its probabilities on the way as soft targets."""
    questions: list[list[Question]] = [[] for _ in windows]

    def classify(queries: Sequence[ClassifierQuery]) -> Logits:
        logits = encoded.classify(queries)
        for (index, head, choices), row in zip(queries, logits, strict=True):
            targets = (softmax if head.is_exclusive else sigmoid)(row[head.outputs])
            questions[index].append(Question(head, choices, targets, np.ones_like(targets)))
        return logits

    watched = EncodedBatch(encoded.span_logits, classify)
    BeamSearchDecoder(heads, _TEACHER_THRESHOLDS, windows, watched).decode()
    lessons = []
    probabilities = sigmoid(encoded.span_logits[..., : len(heads.mention_fields)])
    for window, by_span, asked in zip(windows, probabilities, questions, strict=True):
        spans = {
            ((first, first + extra), channel): float(by_span[first, extra, channel])
            for first, extra, channel in np.argwhere(by_span > _MIN_SPAN_PROBABILITY).tolist()
        }
        lessons.append(Lesson(window, True, spans, asked))
    return lessons


def _list_questions(example: TrainingExample) -> Iterator[Question]:
    for (head, choices), values in example.decisions.items():
        if head.field.kind != "mention":
            targets = make_classifier_targets(head, values)
            if values or example.is_complete:
                weights = np.ones_like(targets) if example.is_complete else targets
                yield Question(head, choices, targets, weights)
        elif head.needs_classifier:
            for span in _list_candidate_spans(head, choices, example):
                if (is_right := span in values) or example.is_complete:
                    asked: Choices = (*choices, (head, span))
                    bag = is_right, *(example.concepts.get(value, value) for _, value in asked)
                    targets = np.array([is_right], np.float32)
                    yield Question(head, asked, targets, np.ones_like(targets), bag)


def _list_candidate_spans(
    head: ClassifierHead, choices: Choices, example: TrainingExample
) -> Iterator[WordSpan | None]:
    """Yield the spans that a classifier head must choose among in one training example.

    They are the labelled mentions of its field, from any record, and None if the field is optional.
    """
    spans = sorted(example.spans[head.channel])
    yield from (span for span in spans if head.may_follow(choices, span))
    if head.is_optional:
        yield None
