"""Build records from a network's scores, by asking each head in turn about every partial record.

A record's confidence is the product of the probabilities of its decisions. A partial record is
given up as soon as that falls below the threshold, unless the task needs an answer.
"""

import math
import statistics
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from spanwise.core.fields import restrict_field_labels
from spanwise.core.mention import Mention
from spanwise.core.text.words import casefold_text
from spanwise.extractors.encoder.heads import ClassifierHead, RecordNestingLevel, TaskHeads
from spanwise.extractors.encoder.profile import Thresholds
from spanwise.extractors.encoder.queries import (
    IMPOSSIBLE,
    Choices,
    ClassifierQuery,
    EncodedBatch,
    Logits,
)
from spanwise.extractors.encoder.records import Prediction, arrange_record_fields, set_nested_value
from spanwise.extractors.encoder.windows import TokenWindow, WordSpan

_MIN_BEAM = 4
"""The hypotheses that are kept for each answer that is needed, however unlikely they are."""
_MAX_BEAM = 1000
_MAX_CANDIDATES = 150
"""The most mentions of one field in a window. It keeps a poor model from taking for ever."""

_ScoredSpan = tuple[WordSpan, float]
"""A span, and the probability that it is a mention of some field."""


class _BeamHypothesis(NamedTuple):
    """A beam search hypothesis: a record or list item with only its first fields decided."""

    owner: int
    """The index of the window, or of the outer record, that the hypothesis belongs to."""
    window: int
    choices: Choices
    confidence: float

    def choose(self, head: ClassifierHead, value: Any, probability: float) -> "_BeamHypothesis":
        choices = (*self.choices, (head, value))
        return _BeamHypothesis(self.owner, self.window, choices, self.confidence * probability)


class BeamSearchDecoder:
    """A beam search that turns a network's scores for a batch of text windows into records."""

    def __init__(
        self,
        heads: TaskHeads,
        thresholds: Thresholds,
        windows: Sequence[TokenWindow],
        encoded: EncodedBatch,
    ) -> None:
        self._heads = heads
        self._thresholds = thresholds
        self._windows = windows
        self._encoded = encoded
        self._dtype = np.float64 if heads.profile.input_version > 1 else np.float32
        """The type of probabilities. In 32 bits, those of most records would all be exactly 1."""
        self._candidates: dict[tuple[int, int], list[_ScoredSpan]] = {}

    def decode(self) -> list[list[Prediction]]:
        """Run the beam search, and return the records that are predicted for each text window.

        If a window asks about a given item, such as an entity pair, its records repeat that item's
        fields, as stored ones do.
        """
        empty = [_BeamHypothesis(index, index, (), 1) for index in range(len(self._windows))]
        by_window = self._decode_scope(self._heads.root, empty, self._thresholds.record)
        fields = self._heads.task.fields
        return [
            [
                Prediction(window.item | arrange_record_fields(record, fields), confidence)
                for record, confidence in predictions
            ]
            for window, predictions in zip(self._windows, by_window, strict=True)
        ]

    def _decode_scope(
        self, scope: RecordNestingLevel, owners: Sequence[_BeamHypothesis], threshold: float
    ) -> list[list[Prediction]]:
        """Beam-search one nesting level of records, such as events' arguments, for each parent."""
        beam = [owner._replace(owner=index, confidence=1) for index, owner in enumerate(owners)]
        for head in scope.heads:
            if not beam:
                break
            if head.field.kind == "mention":
                options = self._choose_mentions(head, beam, threshold, scope)
            else:
                options = self._choose_values(head, beam)
            beam = _prune_beam(options, threshold, _MIN_BEAM * scope.min_items)
        most = 1 if scope.is_single else _MAX_BEAM
        beam = _prune_beam(beam, threshold, scope.min_items, most)

        by_scope = [
            self._decode_scope(inner, beam, self._thresholds.member) for inner in scope.scopes
        ]
        members: list[list[Prediction]] = [[] for _ in owners]
        for partial, *lists in sorted(
            zip(beam, *by_scope, strict=True), key=_list_hypothesis_spans
        ):
            if (value := self._build_member(scope, partial, lists)) is not None:
                # A record that is nothing but lists is as certain as their members are on average.
                parts = [] if scope.heads else [member.confidence for member in chain(*lists)]
                confidence = statistics.fmean(parts) if parts else partial.confidence
                members[partial.owner].append(Prediction(value, confidence))
        return members

    def _classify(self, head: ClassifierHead, beam: Sequence[_BeamHypothesis]) -> Logits:
        queries = [ClassifierQuery(partial.window, head, partial.choices) for partial in beam]
        return self._encoded.classify(queries)[:, head.outputs].astype(self._dtype)

    def _choose_mentions(
        self,
        head: ClassifierHead,
        beam: Sequence[_BeamHypothesis],
        threshold: float,
        scope: RecordNestingLevel,
    ) -> Iterable[_BeamHypothesis]:
        options = []
        for partial in beam:
            for span, probability in self._propose_spans(head, partial.window, threshold, scope):
                if head.may_follow(partial.choices, span):
                    options.append(partial.choose(head, span, probability))
            if head.is_optional:
                options.append(partial.choose(head, None, 1))
        if not head.needs_classifier or not options:
            return options

        logits = self._classify(head, options)[:, 0]
        if self._heads.profile.pooled:
            options, logits = self._pool_by_words(options, logits)
        rescored = [
            option._replace(confidence=option.confidence * probability)
            for option, probability in zip(options, sigmoid(logits).tolist(), strict=True)
        ]
        if head.is_optional and head is not scope.heads[0]:
            return _prune_unlikely_null_mentions(rescored)
        return rescored

    def _propose_spans(
        self, head: ClassifierHead, window: int, threshold: float, scope: RecordNestingLevel
    ) -> list[_ScoredSpan]:
        key = head.index, window
        if key not in self._candidates:
            self._candidates[key] = _pick_candidate_spans(
                self._windows[window],
                self._encoded.span_logits[window, :, :, head.channel].astype(self._dtype),
                threshold,
                at_least=_MIN_BEAM * scope.min_items,
                nested=head.name in self._heads.profile.nested,
            )
        return self._candidates[key]

    def _pool_by_words(
        self, options: Sequence[_BeamHypothesis], logits: Logits
    ) -> tuple[list[_BeamHypothesis], Logits]:
        """Merge beam hypotheses whose mentions have the same text, pooling logits by log-sum-exp.

        The best hypothesis of each group is kept.
        """
        groups: dict[Hashable, list[int]] = defaultdict(list)
        for index, option in enumerate(options):
            values = (self._to_value(option.window, *choice) for choice in option.choices)
            groups[option.owner, *(casefold_text(str(value)) for value in values)].append(index)
        strength = sigmoid(logits) * [option.confidence for option in options]
        best = [options[max(group, key=strength.__getitem__)] for group in groups.values()]
        return best, np.array([np.logaddexp.reduce(logits[group]) for group in groups.values()])

    def _choose_values(
        self, head: ClassifierHead, beam: Sequence[_BeamHypothesis]
    ) -> Iterator[_BeamHypothesis]:
        logits = self._classify(head, beam)
        if head.field.kind == "label" and self._heads.restricts_labels:
            allowed = [self._mask_labels(head, partial) for partial in beam]
            logits = np.where(allowed, logits, -np.inf)
        if not head.is_exclusive:
            for partial, row in zip(beam, sigmoid(logits).tolist(), strict=True):
                for value, probability in zip(head.values, row, strict=True):
                    if probability:
                        yield partial.choose(head, value, probability)
            return
        with np.errstate(invalid="ignore"):  # If no label is allowed, the row becomes NaN.
            probabilities = softmax(logits)
        for partial, row in zip(beam, probabilities.tolist(), strict=True):
            if head.field.kind == "number":
                value, probability = _decode_numeric_field(head, row)
                if value is not None or head.is_optional:
                    yield partial.choose(head, value, 1 if partial.choices else probability)
            elif (probability := max(row)) > 0:
                yield partial.choose(head, head.values[row.index(probability)], probability)

    def _mask_labels(self, head: ClassifierHead, partial: _BeamHypothesis) -> list[bool]:
        """Return a mask of a field's labels that the `allows` rules of earlier labels permit."""
        item = self._windows[partial.window].item
        decided = [(earlier.name, earlier.field, value) for earlier, value in partial.choices]
        decided += [(name, field, item.get(name)) for name, field in self._heads.task.given.items()]
        field = head.field
        for name, outer, value in decided:
            label = outer.labels.get(value) if isinstance(value, str) else None
            if label and label.allows is not None and _is_field_in_sibling_group(name, head.name):
                field = restrict_field_labels(field, label.allows)
        return [value is None or value in field.labels for value in head.values]

    def _build_member(
        self, scope: RecordNestingLevel, partial: _BeamHypothesis, lists: Sequence[list[Prediction]]
    ) -> Any:
        """Build a record or list item from a finished beam hypothesis and its nested lists.

        Return None if it is empty, or one of its lists is too short.
        """
        value = None
        for head, choice in partial.choices[len(partial.choices) - len(scope.heads) :]:
            if choice is not None:
                value = set_nested_value(
                    value, head.path, self._to_value(partial.window, head, choice)
                )
        for inner, members in zip(scope.scopes, lists, strict=True):
            if len(members) < inner.min_items:
                return None
            if len(members) >= inner.min_items_if_any:
                path = inner.path if inner.is_single else (*inner.path, -1)
                for member, _ in members:
                    value = set_nested_value(value, path, member)
        return {} if value is None and scope.min_items and not scope.path else value

    def _to_value(self, index: int, head: ClassifierHead, choice: Any) -> Any:
        if head.field.kind != "mention" or choice is None:
            return choice
        window = self._windows[index]
        start, end = window.to_offsets(choice)
        return Mention(text=window.text[start:end], start=start, end=end)


def _prune_beam(
    options: Iterable[_BeamHypothesis], threshold: float, least: int, most: int = _MAX_BEAM
) -> list[_BeamHypothesis]:
    """Prune a beam by a confidence threshold, keeping `least` to `most` hypotheses per parent."""
    counts: dict[int, int] = defaultdict(int)
    kept = []
    for option in sorted(options, key=lambda option: -option.confidence):
        count = counts[option.owner]
        if count < least or (count < most and option.confidence >= threshold):
            counts[option.owner] += 1
            kept.append(option)
    return kept


def _prune_unlikely_null_mentions(options: Sequence[_BeamHypothesis]) -> Iterator[_BeamHypothesis]:
    """Drop each beam hypothesis that omits an optional mention, unless it beats every candidate."""
    best: dict[Hashable, _BeamHypothesis] = {}
    for option in sorted(options, key=lambda option: option.confidence):
        best[option.owner, option.choices[:-1]] = option
    for option in options:
        if option.choices[-1][1] is not None or best[option.owner, option.choices[:-1]] is option:
            yield option


def _decode_numeric_field(
    head: ClassifierHead, probabilities: Sequence[float]
) -> tuple[float | None, float]:
    """Predict a numeric field as the probability-weighted mean of the points on its scale.

    Also return a confidence: the probability of the two points nearest to that mean.
    """
    weights = dict(zip(head.values, probabilities, strict=True))
    if (absent := weights.pop(None, 0)) > 0.5:
        return None, absent
    mean = sum(point * weight for point, weight in weights.items()) / sum(weights.values())
    nearest = sorted(weights, key=lambda point: abs(point - mean))[:2]
    decimals = 5 - math.floor(math.log10(max(map(abs, weights)) or 1))
    rounded = round(mean, 0 if head.field.integer else decimals)
    number = min(max(rounded, min(weights)), max(weights))
    return int(number) if number == int(number) else number, sum(map(weights.__getitem__, nearest))


def _is_field_in_sibling_group(label: str, inner: str) -> bool:
    """Tell whether the dotted field path `inner` is nested under a sibling of the field `label`."""
    prefix = label[: label.rfind(".") + 1]
    return inner.startswith(prefix) and "." in inner.removeprefix(prefix)


def _list_hypothesis_spans(row: Sequence[Any]) -> list[Any]:
    return [value for head, value in row[0].choices if head.field.kind == "mention" and value]


def sigmoid(logits: Logits) -> Logits:
    return np.exp(-np.logaddexp(0, -logits))


def softmax(logits: Logits) -> Logits:
    probabilities: Logits = np.exp(logits - np.logaddexp.reduce(logits, axis=-1, keepdims=True))
    return probabilities


def _pick_candidate_spans(
    window: TokenWindow, logits: Logits, threshold: float, *, at_least: int, nested: bool
) -> list[_ScoredSpan]:
    """Pick candidate mentions from span logits: those above a threshold, or else the best few.

    The likeliest come first. `logits` has a row for each first word and a column for each width.
    Unless mentions may be `nested`, a span that overlaps a likelier one is dropped.
    """
    flat = logits.ravel()
    chosen = np.flatnonzero(flat >= np.log(threshold / (1 - threshold + 1e-9)))
    if len(chosen) < at_least:
        chosen = np.argsort(-flat)[: 10 * at_least]
        chosen = chosen[flat[chosen] > IMPOSSIBLE]
    if not len(chosen):
        return []
    ranked = sorted(zip(sigmoid(flat[chosen]).tolist(), chosen.tolist(), strict=True))[::-1]

    cut_at_start, cut_at_end = window.is_cut
    picked: list[_ScoredSpan] = []
    for probability, position in ranked[: 10 * _MAX_CANDIDATES]:
        first, extra_words = divmod(position, logits.shape[1])
        last = first + extra_words
        # A span at a cut may be part of a mention, which the neighbouring window sees whole.
        is_cut = (cut_at_start and first == 1) or (cut_at_end and last == len(window.words))
        overlaps = not nested and any(first <= end and start <= last for (start, end), _ in picked)
        if not (is_cut or overlaps):
            picked.append(((first, last), probability))
    return picked[:_MAX_CANDIDATES]
