"""Fit a linear model's weights to lessons: a word list, and a regression for each head."""

import random
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from scipy import sparse
from sklearn.linear_model import LogisticRegression, Ridge

from spanwise.extractors.encoder.heads import ClassifierHead, TaskHeads
from spanwise.extractors.encoder.linear import (
    Embed,
    Hashes,
    LinearWeights,
    Vector,
    count_query_terms,
    hash_spans,
    weigh_by_tf_idf,
)
from spanwise.extractors.encoder.queries import ClassifierQuery, Logits
from spanwise.training.lessons import Lesson, Question

Features = Literal["terms", "terms and embeddings", "cosine"]

_MAX_QUESTIONS = 30_000
_MAX_TERMS = 100_000
_INVERSE_PENALTY = 10
_EMBEDDING_LENGTH = 0.5
"""The length of the standardised embeddings beside the TF-IDF terms, whose length is 1."""
_MIN_VARIANCE = 0.25
"""The narrowest bell curve whose mean over the points is still close to its middle."""
_CERTAIN = 8.0
"""The logit of an output that was the same in all the lessons."""


@dataclass(frozen=True)
class _Row:
    """A question as a regression sees it."""

    lesson: Lesson
    question: Question
    terms: Counter[int]


def fit_linear_weights(
    heads: TaskHeads, lessons: Sequence[Lesson], features: Features, embed: Embed | None
) -> LinearWeights:
    """Fit a linear model on some `features`. All but terms alone need a function to `embed`."""
    rows = _list_rows(heads, lessons)
    terms, idf = _choose_terms([] if features == "cosine" else rows)
    matrix = _make_tf_idf_matrix(rows, terms, idf)
    mean = scale = np.zeros(0, np.float32)
    if embed:
        dense = np.array([embed(row.lesson.window) for row in rows])
        mean, scale = dense.mean(0), 1 / dense.std(0).clip(1e-4)
        scale[:-1] *= 0 if features == "cosine" else _EMBEDDING_LENGTH / np.sqrt(len(scale) / 2)
        matrix = sparse.hstack([matrix, (dense - mean) * scale], format="csr")

    weights = np.zeros((matrix.shape[1] + 1, heads.output_count), np.float32)
    for head in heads.all:
        if own := [number for number, row in enumerate(rows) if row.question.head is head]:
            questions = [rows[number].question for number in own]
            weights[:, head.outputs] = _fit_head(head, matrix[own], questions)
    dense_weights = weights[len(terms) : -1] * scale[:, None]
    bias = weights[-1] - mean @ dense_weights
    names, name_logits = _fit_word_list(heads, lessons)
    return LinearWeights(names, name_logits, terms, idf, weights[: len(terms)], dense_weights, bias)


def _fit_word_list(heads: TaskHeads, lessons: Sequence[Lesson]) -> tuple[Hashes, Logits]:
    """Find the labelled names, and the log odds that an occurrence of each is a mention."""
    channels = len(heads.mention_fields)
    hits: dict[int, Vector] = defaultdict(lambda: np.zeros(channels, np.float32))
    occurrences = [Counter[int]() for _ in range(channels)]
    for lesson in lessons if channels else ():
        names = dict(hash_spans(lesson.window, heads.profile.max_width))
        labelled = [names[span] for span in {span for span, _ in lesson.spans}]
        for channel, seen in enumerate(occurrences):
            is_complete = lesson.is_complete and channel not in lesson.unlabelled_channels
            seen.update(names.values() if is_complete else labelled)
        for (span, channel), probability in lesson.spans.items():
            hits[names[span]][channel] += probability
    odds = [
        (hit + 1e-3) / (np.array([seen[name] for seen in occurrences], np.float32) - hit + 0.5)
        for name, hit in hits.items()
    ]
    return np.fromiter(hits, np.int64), np.log(odds, dtype=np.float32).reshape(len(hits), channels)


def _list_rows(heads: TaskHeads, lessons: Sequence[Lesson]) -> list[_Row]:
    """Count the terms of each question, or of those in a sample of the lessons if they are many."""
    rows: list[_Row] = []
    for lesson in random.Random(0).sample(lessons, len(lessons)):
        if lesson.questions and len(rows) < _MAX_QUESTIONS:
            queries = [ClassifierQuery(0, asked.head, asked.choices) for asked in lesson.questions]
            counts = count_query_terms(heads, [lesson.window], queries)
            rows += (_Row(lesson, *pair) for pair in zip(lesson.questions, counts, strict=True))
    return rows


def _choose_terms(rows: Sequence[_Row]) -> tuple[Hashes, Vector]:
    """Return the commonest terms that occur more than once, with their inverse frequencies."""
    frequencies = Counter(term for row in rows for term in row.terms).most_common(_MAX_TERMS)
    kept = np.array(sorted(pair for pair in frequencies if pair[1] > 1), np.int64).reshape(-1, 2)
    return kept[:, 0].copy(), 1 + np.log((1 + len(rows)) / (1 + kept[:, 1]), dtype=np.float32)


def _make_tf_idf_matrix(rows: Sequence[_Row], terms: Hashes, idf: Vector) -> Any:
    matrix = sparse.lil_matrix((len(rows), len(terms)), dtype=np.float32)
    for number, row in enumerate(rows):
        columns, values = weigh_by_tf_idf(row.terms, terms, idf)
        matrix.rows[number], matrix.data[number] = columns.tolist(), values.tolist()
    return matrix.tocsr()


def _fit_head(head: ClassifierHead, matrix: Any, questions: Sequence[Question]) -> Logits:
    """Return a column of weights for each of a head's outputs. The last row is the bias."""
    targets = np.array([question.targets for question in questions])
    if head.field.kind == "number" and not head.has_labels and None not in head.values:
        return _fit_number(matrix, targets)
    is_known = np.array([question.weights for question in questions]) > 0
    is_known |= head.is_exclusive
    columns = [
        _fit_logistic_regression(
            matrix[known], right[known] > 0.5, is_rare_wanted=not head.is_exclusive
        )
        for right, known in zip(targets.T, is_known.T, strict=True)
    ]
    return np.array(columns).T


def _fit_logistic_regression(matrix: Any, is_right: Any, *, is_rare_wanted: bool) -> Logits:
    if len(set(is_right)) < 2 or not matrix.shape[1]:
        return np.append(np.zeros(matrix.shape[1]), _CERTAIN if is_right.any() else -_CERTAIN)
    regression = LogisticRegression(
        C=_INVERSE_PENALTY,
        class_weight="balanced" if is_rare_wanted else None,
        solver="liblinear",
        random_state=0,
    ).fit(matrix, is_right)
    return np.append(regression.coef_, regression.intercept_)


def _fit_number(matrix: Any, targets: Logits) -> Logits:
    """Fit a ridge regression to a number's position among the points of its scale.

    The logits are those of a bell curve around the estimate. The square of the estimate is the same
    at every point and can be left out, so they are linear.
    """
    points = np.arange(targets.shape[1], dtype=np.float32)
    positions = targets @ points
    if len(points) < 2 or not matrix.shape[1]:
        return np.vstack([np.zeros((matrix.shape[1], len(points))), np.log(targets.mean(0) + 1e-6)])
    regression = Ridge().fit(matrix, positions)
    error = np.mean((regression.predict(matrix) - positions) ** 2)
    weights = np.outer(np.append(regression.coef_, regression.intercept_), points)
    weights[-1] -= points**2 / 2
    return (weights / max(error, _MIN_VARIANCE)).astype(np.float32)
