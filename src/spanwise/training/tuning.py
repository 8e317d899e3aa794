"""Score a model on the held-out documents, and tune its thresholds and confidence by them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from spanwise.core.document import Document
from spanwise.core.grounding.stored import strip_answers
from spanwise.core.record import CONFIDENCE
from spanwise.core.task import Score, Task
from spanwise.extractors.encoder.heads import select_learnable_fields
from spanwise.extractors.encoder.model import EncoderModel, PredictionsByItem
from spanwise.extractors.encoder.profile import MIN_THRESHOLD, Calibration, Thresholds
from spanwise.extractors.encoder.queries import Encode, EncodedBatch
from spanwise.extractors.encoder.windows import TokenWindow
from spanwise.scoring.align import Aligner, Alignment
from spanwise.scoring.answers import predict_majority_baseline
from spanwise.scoring.result import Result, compute_evaluation_result, compute_per_document_counts
from spanwise.training.calibration import fit_calibration

_THRESHOLDS = np.array([MIN_THRESHOLD, *np.arange(0.1, 0.91, 0.1)])
_TRUSTED_RECORDS = 150
"""The number of held-out records at which a threshold moves half-way to the best one."""


class Fold(NamedTuple):
    """A model, and labelled documents that it did not learn from."""

    model: EncoderModel
    documents: Sequence[Document]


@dataclass(frozen=True)
class HeldOutScore:
    """A model's score on held-out documents, with the thresholds and calibration that they gave."""

    result: Result
    thresholds: Thresholds
    calibration: Calibration
    folds: int
    majority_score: float | None
    """The score of always giving the commonest answer, on the same documents."""

    @property
    def score(self) -> float:
        return self.result.score or 0

    @property
    def standard_error(self) -> float:
        """The standard error of a held-out score: a quarter of its 95% interval's width."""
        low, high = self.result.interval or (0, 100)
        return (high - low) / 4


class _Answer(NamedTuple):
    """A held-out document, with the model that was asked about it and that model's predictions."""

    gold: Document
    bare: Document
    model: EncoderModel
    by_item: PredictionsByItem

    def apply_threshold(self, threshold: float) -> Document:
        return self.model.add_records(self.bare, self.by_item, threshold)


class DevSetScorer:
    """A scorer of models in training on held-out documents, by the task's main metric."""

    def __init__(self, task: Task, documents: Sequence[Document]) -> None:
        """Choose the metric. `documents` show whether the labels have entities."""
        self._task = task
        self._aligner = Aligner(*_choose_validation_metric(task, documents))

    def evaluate(self, folds: Sequence[Fold], thresholds: Thresholds | None = None) -> HeldOutScore:
        """Score the pooled predictions of some folds, tuning the thresholds if none are given."""
        documents = [document for fold in folds for document in fold.documents]
        record_count = sum(len(document.records) for document in documents)
        member = thresholds.member if thresholds else self._tune_member(folds, record_count)
        answers = self._predict(folds, Thresholds(record=MIN_THRESHOLD, member=member))
        if not thresholds:
            scores = [self._score(answers, threshold) for threshold in _THRESHOLDS]
            record = choose_confidence_threshold(scores, record_count)
            thresholds = Thresholds(record=record, member=member)
        commonest = predict_majority_baseline(self._aligner.task, documents)
        return HeldOutScore(
            self._measure(self._align(answers, thresholds.record)),
            thresholds,
            self._calibrate(answers),
            len(folds),
            self._measure(list(map(self._aligner.align, documents, commonest))).score,
        )

    def _predict(self, folds: Sequence[Fold], thresholds: Thresholds) -> list[_Answer]:
        answers = []
        for model, documents in folds:
            inputs = [strip_answers(self._task, document) for document in documents]
            rows = zip(documents, inputs, model.predict(inputs, thresholds), strict=True)
            answers += [_Answer(gold, bare, model, by_item) for gold, bare, by_item in rows]
        return answers

    def _measure(self, alignments: Sequence[Alignment]) -> Result:
        return compute_evaluation_result(self._aligner.task.name, self._aligner, alignments, "")

    def _tune_member(self, folds: Sequence[Fold], record_count: int) -> float:
        """Choose the threshold for the members of lists, if the task's records have any."""
        default = Thresholds()
        if not folds[0].model.heads.root.scopes:
            return default.member
        cached = [
            Fold(replace(model, encode=_cache_encoder_outputs(model.encode)), documents)
            for model, documents in folds
        ]
        scores = [
            self._score(self._predict(cached, Thresholds(member=member)), default.record)
            for member in _THRESHOLDS
        ]
        return choose_confidence_threshold(scores, record_count)

    def _calibrate(self, answers: Sequence[_Answer]) -> Calibration:
        """Fit the confidence to whether whole records are right. An estimated number never is."""
        task, score = self._aligner.task, self._aligner.score
        if task.has_confidence_field or score.metric == "pearson":
            return Calibration()
        aligner = Aligner(task, Score(match=score.match, repeats=score.repeats))
        right, wrong = [], []
        for answer in answers:
            alignment = aligner.align(answer.gold, answer.apply_threshold(MIN_THRESHOLD))
            right += [unit.record[CONFIDENCE] for unit in alignment.hits]
            wrong += [unit.record[CONFIDENCE] for unit in alignment.false]
        return fit_calibration(right, wrong)

    def _score(self, answers: Sequence[_Answer], threshold: float) -> float:
        alignments = self._align(answers, threshold)
        counts, formula = compute_per_document_counts(self._aligner, alignments)
        return float(np.nan_to_num(formula(counts.sum(axis=0))))

    def _align(self, answers: Sequence[_Answer], threshold: float) -> list[Alignment]:
        return [
            self._aligner.align(answer.gold, answer.apply_threshold(threshold))
            for answer in answers
        ]


def choose_confidence_threshold(scores: Sequence[float], record_count: int) -> float:
    """Choose a confidence threshold, given the held-out score at each of `_THRESHOLDS`.

    The scores are smoothed, and the fewer the records, the nearer the choice stays to the default.
    It never stays where the score is clearly worse. That matters for a model that has had few
    steps, since all its confidences may be below the default.
    """
    default = Thresholds().record
    smoothed = np.convolve(np.pad(scores, 1, mode="edge"), [0.25, 0.5, 0.25], mode="valid")
    best = _THRESHOLDS[np.argmax(smoothed - 1e-6 * abs(_THRESHOLDS - default))]
    trust = record_count / (record_count + _TRUSTED_RECORDS)
    chance = abs(smoothed.max()) / math.sqrt(max(record_count, 1))
    good = _THRESHOLDS[smoothed >= smoothed.max() - chance]
    return round(float(np.clip(default + trust * (best - default), good[0], good[-1])), 2)


def _cache_encoder_outputs(encode: Encode) -> Encode:
    """Wrap an encoder with a cache, so that a batch is encoded once however often it is decoded."""
    encoded: dict[tuple[bytes, ...], EncodedBatch] = {}

    def encode_once(windows: Sequence[TokenWindow]) -> EncodedBatch:
        key = tuple(window.tokens.tobytes() for window in windows)
        if key not in encoded:
            encoded[key] = encode(windows)
        return encoded[key]

    return encode_once


def _choose_validation_metric(task: Task, documents: Sequence[Document]) -> tuple[Task, Score]:
    """Choose the metric for validation during training, as near to the task's main one as can be.

    Also return the task without its free-text fields, which a trained model cannot fill.
    """
    learnable = task.model_copy(update={"fields": select_learnable_fields(task)})
    score = task.scores[0].model_copy(update={"where": {}})
    if score.metric == "false_positive_rate":  # A model that says nothing would be the best.
        score = score.model_copy(update={"metric": "f1"})
    if score.match in ("ids", "value"):  # Training neither links mentions nor parses them.
        score = score.model_copy(update={"match": "entity" if score.match == "ids" else "hard"})
    if score.match == "entity" and not any(document.entities for document in documents):
        score = score.model_copy(update={"match": "hard", "repeats": "once"})
    return learnable, score
