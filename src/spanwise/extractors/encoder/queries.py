"""A query asks a head about a partly built record. This module turns queries into arrays."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from spanwise.extractors.encoder.heads import Head, Heads
from spanwise.extractors.encoder.windows import Window, WordSpan

Choices = tuple[tuple[Head, Any], ...]
"""These are the decisions so far: a word span, a label, a number or None for each head."""

SPANS_IN_QUERY = 5
"""A head sees the window, the first, previous and last mentions, and the words between two."""

_NO_SPAN = (0, 0)
"""Word 0 stands for the whole window, and so for any span that a query lacks."""
_DISTANCES = (0, 1, 2, 3, 4, 6, 8, 12, 16, 24, 40, 80)
_SENTENCE_DISTANCES = (0, 1, 2, 4)
_BUCKETS = 2 * len(_DISTANCES) + 5
_FIXED_FEATURES = 1 + 2 * _BUCKETS + len(_SENTENCE_DISTANCES) + 1


class Query(NamedTuple):
    """For a mention's head, the last of the choices is the candidate that it is asked about."""

    window: int
    """This is the window's index in its batch."""
    head: Head
    choices: Choices


def feature_count(heads: Heads) -> int:
    """Count the features that a query may have. Feature 0 is padding."""
    return _FIXED_FEATURES + len(heads.all) + heads.output_count


def to_arrays(
    heads: Heads, windows: Sequence[Window], queries: Sequence[Query]
) -> tuple[NDArray[np.int64], NDArray[np.int64], NDArray[np.int64]]:
    """Return each query's window, its spans, and the ids of its other features."""
    first_choice = _FIXED_FEATURES + len(heads.all)
    spans, features = [], []
    for index, head, choices in queries:
        window = windows[index]
        mentions = list(window.given)
        own = [_FIXED_FEATURES + head.index]
        for chooser, value in choices:
            if chooser.has_labels:
                own.append(first_choice + chooser.outputs.start + chooser.values.index(value))
            elif chooser.field.kind == "mention":
                if value is None:
                    own.append(first_choice + chooser.outputs.start)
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
            own += _distance_features(window, first, previous, last)
        spans.append((_NO_SPAN, first, previous, last, between))
        features.append(own)
    width = max(map(len, features))
    return (
        np.array([query.window for query in queries], np.int64),
        np.array(spans, np.int64),
        np.array([each + [0] * (width - len(each)) for each in features], np.int64),
    )


def _distance_features(
    window: Window, first: WordSpan, previous: WordSpan, last: WordSpan
) -> list[int]:
    starts = window.sentence_starts
    sentences = abs(bisect_right(starts, first[0]) - bisect_right(starts, last[0]))
    return [
        1 + _distance_bucket(first, last),
        1 + _BUCKETS + _distance_bucket(previous, last),
        1 + 2 * _BUCKETS + bisect_left(_SENTENCE_DISTANCES, sentences),
    ]


def _distance_bucket(one: WordSpan, other: WordSpan) -> int:
    """Number how two spans lie: the same, one inside the other, or so far before or after."""
    if other[0] > one[1]:
        return 3 + 2 * bisect_left(_DISTANCES, other[0] - one[1] - 1)
    if one[0] > other[1]:
        return 4 + 2 * bisect_left(_DISTANCES, one[0] - other[1] - 1)
    if one == other:
        return 0
    return 1 if one[0] <= other[0] and other[1] <= one[1] else 2
