"""Score a model on the held-out documents, and choose its thresholds by them."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from spanwise.core.document import Document
from spanwise.core.grounding.stored import as_input
from spanwise.core.task import Score, Task
from spanwise.extractors.encoder.decoder import Reading
from spanwise.extractors.encoder.heads import learnable_fields
from spanwise.extractors.encoder.model import Answers, EncoderModel
from spanwise.extractors.encoder.profile import MIN_THRESHOLD, Thresholds
from spanwise.extractors.encoder.windows import Window
from spanwise.scoring.align import Aligner, Alignment
from spanwise.scoring.answers import commonest_answers
from spanwise.scoring.result import Result, count_by_document, measure

_CANDIDATES = np.array([MIN_THRESHOLD, *np.arange(0.1, 0.91, 0.1)])
_TRUSTED_RECORDS = 150
"""With this many held-out records, a threshold moves half-way from its default to the best one."""


@dataclass(frozen=True)
class HeldOutScore:
    """This is how one model did on the held-out documents, with the thresholds chosen for it."""

    result: Result
    thresholds: Thresholds

    @property
    def score(self) -> float:
        return self.result.score or 0

    @property
    def noise(self) -> float:
        """Return about how far two checkpoints' scores differ by chance: a standard error."""
        low, high = self.result.interval or (0, 100)
        return (high - low) / 4


class HeldOut:
    """This scores models on the held-out documents, by the task's own headline score."""

    def __init__(self, task: Task, documents: Sequence[Document]) -> None:
        self._documents = documents
        self._inputs = [as_input(task, each) for each in documents]
        self._aligner = Aligner(*_choose_score(task, documents))
        self.record_count = sum(len(each.records) for each in documents)

    def evaluate(self, model: EncoderModel, thresholds: Thresholds | None = None) -> HeldOutScore:
        """Score a model with these thresholds, or else with thresholds that are tuned here."""
        if thresholds:
            found = model.find(self._inputs, thresholds)
        else:
            member = self._tune_member_threshold(model)
            found = model.find(self._inputs, Thresholds(record=MIN_THRESHOLD, member=member))
            scores = [self._score(model, found, each) for each in _CANDIDATES]
            thresholds = Thresholds(
                record=choose_threshold(scores, self.record_count), member=member
            )
        return HeldOutScore(self._measure(self._align(model, found, thresholds.record)), thresholds)

    def score_baseline(self) -> float | None:
        """Return the score of always giving the commonest answer."""
        commonest = commonest_answers(self._aligner.task, self._documents)
        return self._measure(list(map(self._aligner.align, self._documents, commonest))).score

    def _measure(self, alignments: Sequence[Alignment]) -> Result:
        return measure(self._aligner.task.name, self._aligner, alignments, "")

    def _tune_member_threshold(self, model: EncoderModel) -> float:
        default = Thresholds()
        if not model.heads.root.scopes:
            return default.member
        reading_once = replace(model, read=_remember_readings(model.read))
        scores = [
            self._score(
                model, reading_once.find(self._inputs, Thresholds(member=each)), default.record
            )
            for each in _CANDIDATES
        ]
        return choose_threshold(scores, self.record_count)

    def _score(self, model: EncoderModel, found: Sequence[Answers], threshold: float) -> float:
        counts, formula = count_by_document(self._aligner, self._align(model, found, threshold))
        return float(np.nan_to_num(formula(counts.sum(axis=0))))

    def _align(
        self, model: EncoderModel, found: Sequence[Answers], threshold: float
    ) -> list[Alignment]:
        return [
            self._aligner.align(gold, model.finish(bare, answers, threshold))
            for gold, bare, answers in zip(self._documents, self._inputs, found, strict=True)
        ]


def choose_threshold(scores: Sequence[float], record_count: int) -> float:
    """Choose from the candidates' smoothed scores, and trust that as far as the records allow.

    The threshold never stays where the score is clearly worse. That matters for a model that has
    had few steps, since all its confidences may be below the default.
    """
    default = Thresholds().record
    smoothed = np.convolve(np.pad(scores, 1, mode="edge"), [0.25, 0.5, 0.25], mode="valid")
    best = _CANDIDATES[np.argmax(smoothed - 1e-6 * abs(_CANDIDATES - default))]
    trust = record_count / (record_count + _TRUSTED_RECORDS)
    chance = abs(smoothed.max()) / math.sqrt(max(record_count, 1))
    good = _CANDIDATES[smoothed >= smoothed.max() - chance]
    return round(float(np.clip(default + trust * (best - default), good[0], good[-1])), 2)


def _remember_readings(
    read: Callable[[Sequence[Window]], Reading],
) -> Callable[[Sequence[Window]], Reading]:
    """Wrap a network so that it reads each batch once, however often that is decoded."""
    readings: dict[tuple[bytes, ...], Reading] = {}

    def read_once(windows: Sequence[Window]) -> Reading:
        key = tuple(each.tokens.tobytes() for each in windows)
        if key not in readings:
            readings[key] = read(windows)
        return readings[key]

    return read_once


def _choose_score(task: Task, documents: Sequence[Document]) -> tuple[Task, Score]:
    """Return the task without its free text, and its headline score as these documents allow it."""
    learnable = task.model_copy(update={"fields": learnable_fields(task)})
    score = task.scores[0].model_copy(update={"where": {}})
    if score.metric == "false_positive_rate":  # A model that says nothing would be the best.
        score = score.model_copy(update={"metric": "f1"})
    if score.match in ("ids", "value"):  # Training neither links mentions nor parses them.
        score = score.model_copy(update={"match": "entity" if score.match == "ids" else "hard"})
    if score.match == "entity" and not any(each.entities for each in documents):
        score = score.model_copy(update={"match": "hard", "repeats": "once"})
    return learnable, score
