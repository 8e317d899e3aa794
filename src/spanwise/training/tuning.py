"""Score a model on the held-out documents, and choose its thresholds by them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from spanwise.core.document import Document
from spanwise.core.grounding.stored import strip_answers
from spanwise.core.task import Score, Task
from spanwise.extractors.encoder.heads import select_learnable_fields
from spanwise.extractors.encoder.model import EncoderModel, PredictionsByItem
from spanwise.extractors.encoder.profile import MIN_THRESHOLD, Thresholds
from spanwise.extractors.encoder.queries import Encode, EncodedBatch
from spanwise.extractors.encoder.windows import TokenWindow
from spanwise.scoring.align import Aligner, Alignment
from spanwise.scoring.answers import predict_majority_baseline
from spanwise.scoring.result import Result, compute_evaluation_result, compute_per_document_counts

_THRESHOLDS = np.array([MIN_THRESHOLD, *np.arange(0.1, 0.91, 0.1)])
_TRUSTED_RECORDS = 150
"""The number of held-out records at which a threshold moves half-way to the best one."""


@dataclass(frozen=True)
class HeldOutScore:
    """A model's score on the held-out documents, with the confidence thresholds tuned on them."""

    result: Result
    thresholds: Thresholds

    @property
    def score(self) -> float:
        return self.result.score or 0

    @property
    def standard_error(self) -> float:
        """The standard error of a held-out score: a quarter of its 95% interval's width."""
        low, high = self.result.interval or (0, 100)
        return (high - low) / 4


class DevSetScorer:
    """A scorer of models in training on the held-out documents, by the task's main metric."""

    def __init__(self, task: Task, documents: Sequence[Document]) -> None:
        self._documents = documents
        self._inputs = [strip_answers(task, document) for document in documents]
        self._aligner = Aligner(*_choose_validation_metric(task, documents))
        self._record_count = sum(len(document.records) for document in documents)

    def evaluate(self, model: EncoderModel, thresholds: Thresholds | None = None) -> HeldOutScore:
        """Score a model on the held-out set, tuning confidence thresholds if none are given."""
        if thresholds:
            predicted = model.predict(self._inputs, thresholds)
        else:
            member = self._tune_member_threshold(model)
            predicted = model.predict(self._inputs, Thresholds(record=MIN_THRESHOLD, member=member))
            scores = [self._score(model, predicted, threshold) for threshold in _THRESHOLDS]
            record = choose_confidence_threshold(scores, self._record_count)
            thresholds = Thresholds(record=record, member=member)
        alignments = self._align(model, predicted, thresholds.record)
        return HeldOutScore(self._measure(alignments), thresholds)

    def score_baseline(self) -> float | None:
        """Return the held-out score of a majority baseline, which gives the commonest answer."""
        commonest = predict_majority_baseline(self._aligner.task, self._documents)
        return self._measure(list(map(self._aligner.align, self._documents, commonest))).score

    def _measure(self, alignments: Sequence[Alignment]) -> Result:
        return compute_evaluation_result(self._aligner.task.name, self._aligner, alignments, "")

    def _tune_member_threshold(self, model: EncoderModel) -> float:
        default = Thresholds()
        if not model.heads.root.scopes:
            return default.member
        model = replace(model, encode=_cache_encoder_outputs(model.encode))
        scores = []
        for member in _THRESHOLDS:
            predicted = model.predict(self._inputs, Thresholds(member=member))
            scores.append(self._score(model, predicted, default.record))
        return choose_confidence_threshold(scores, self._record_count)

    def _score(
        self, model: EncoderModel, predicted: Sequence[PredictionsByItem], threshold: float
    ) -> float:
        counts, formula = compute_per_document_counts(
            self._aligner, self._align(model, predicted, threshold)
        )
        return float(np.nan_to_num(formula(counts.sum(axis=0))))

    def _align(
        self, model: EncoderModel, predicted: Sequence[PredictionsByItem], threshold: float
    ) -> list[Alignment]:
        return [
            self._aligner.align(gold, model.add_records(bare, by_item, threshold))
            for gold, bare, by_item in zip(self._documents, self._inputs, predicted, strict=True)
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
