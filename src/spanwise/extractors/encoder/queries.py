"""What the decoder asks a network about partly built records, and how queries become arrays."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from spanwise.extractors.encoder.heads import ClassifierHead, TaskHeads
from spanwise.extractors.encoder.windows import TokenWindow, WordSpan

Logits = NDArray[np.float32]

IMPOSSIBLE = -1e4
"""The logit of a span that leaves the text."""

Choices = tuple[tuple[ClassifierHead, Any], ...]
"""The decisions made so far for a record: a word span, a label, a number or None for each head."""

SPANS_IN_QUERY = 5
"""The spans that a head sees: the window, the first, previous and last mentions, and a gap.

The gap is the words between the first mention and the last.
"""

_NO_SPAN = (0, 0)
"""The span of word 0, which stands for the whole window, and for any span that a query lacks."""
_DISTANCES = (0, 1, 2, 3, 4, 6, 8, 12, 16, 24, 40, 80)
_SENTENCE_DISTANCES = (0, 1, 2, 4)
_BUCKETS = 2 * len(_DISTANCES) + 5
_FIXED_FEATURES = 1 + 2 * _BUCKETS + len(_SENTENCE_DISTANCES) + 1


class ClassifierQuery(NamedTuple):
    """A request for one classifier head to score the next field of a partly decoded record."""

    window: int
    """The window's index in its batch."""
    head: ClassifierHead
    choices: Choices
    """The decisions so far. For a mention's head, the last is the candidate in question."""


class EncodedBatch(NamedTuple):
    """An encoder's output for a batch of texts: span logits, and a function to classify spans."""

    span_logits: Logits
    """A logit for each window, first word, width and mention field."""
    classify: Callable[[Sequence[ClassifierQuery]], Logits]
    """A function that returns the outputs of all heads for each query."""


Encode = Callable[[Sequence[TokenWindow]], EncodedBatch]
"""A network as the decoder sees it, whether it runs in ONNX Runtime or in PyTorch."""


def count_classifier_features(heads: TaskHeads) -> int:
    """Return the size of the classifier's feature embedding table, in which id 0 is padding."""
    return _FIXED_FEATURES + len(heads.all) + heads.output_count


def build_classifier_inputs(
    heads: TaskHeads, windows: Sequence[TokenWindow], queries: Sequence[ClassifierQuery]
) -> tuple[NDArray[np.int64], NDArray[np.int64], NDArray[np.int64]]:
    """Convert classifier queries to input arrays of text window indexes, spans and feature ids."""
    first_choice = _FIXED_FEATURES + len(heads.all)
    spans, features = [], []
    for index, head, choices in queries:
        window = windows[index]
        mentions = list(window.given)
        ids = [_FIXED_FEATURES + head.index]
        for chooser, value in choices:
            if chooser.has_labels:
                ids.append(first_choice + chooser.outputs.start + chooser.values.index(value))
            elif chooser.field.kind == "mention":
                if value is None:
                    ids.append(first_choice + chooser.outputs.start)
                else:
                    mentions.append(value)
        if choices and choices[-1] == (head, None):
            mentions.append(_NO_SPAN)
        first, last = (mentions[0], mentions[-1]) if mentions else (_NO_SPAN, _NO_SPAN)
        between = previous = _NO_SPAN
        if len(mentions) > 1 and last != _NO_SPAN:
            previous = mentions[-2]
            gap = min(first[1], last[1]) + 1, max(first[0], last[0]) - 1
            between = gap if gap[0] <= gap[1] else _NO_SPAN
            ids += _make_span_distance_features(window, first, previous, last)
        spans.append((_NO_SPAN, first, previous, last, between))
        features.append(ids)
    width = max(map(len, features))
    return (
        np.array([query.window for query in queries], np.int64),
        np.array(spans, np.int64),
        np.array([ids + [0] * (width - len(ids)) for ids in features], np.int64),
    )


def _make_span_distance_features(
    window: TokenWindow, first: WordSpan, previous: WordSpan, last: WordSpan
) -> list[int]:
    starts = window.sentence_starts
    sentences = abs(bisect_right(starts, first[0]) - bisect_right(starts, last[0]))
    return [
        1 + _bucket_span_distance(first, last),
        1 + _BUCKETS + _bucket_span_distance(previous, last),
        1 + 2 * _BUCKETS + bisect_left(_SENTENCE_DISTANCES, sentences),
    ]


def _bucket_span_distance(span: WordSpan, other: WordSpan) -> int:
    """Return a feature id for two spans' relative position: equal, overlapping or how far apart."""
    if other[0] > span[1]:
        return 3 + 2 * bisect_left(_DISTANCES, other[0] - span[1] - 1)
    if span[0] > other[1]:
        return 4 + 2 * bisect_left(_DISTANCES, span[0] - other[1] - 1)
    if span == other:
        return 0
    return 1 if span[0] <= other[0] and other[1] <= span[1] else 2
