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

from spanwise.core.fields import restrict_labels
from spanwise.core.mention import Mention
from spanwise.core.text.words import caseless
from spanwise.extractors.encoder.heads import Head, Heads, Scope
from spanwise.extractors.encoder.profile import Thresholds
from spanwise.extractors.encoder.queries import IMPOSSIBLE, Choices, EncodedBatch, Logits, Query
from spanwise.extractors.encoder.records import Prediction, arrange_fields, set_at_path
from spanwise.extractors.encoder.windows import Window, WordSpan

_MIN_BEAM = 4
"""The hypotheses that are kept for each answer that is needed, however unlikely they are."""
_MAX_BEAM = 1000
_MAX_CANDIDATES = 150
"""The most mentions of one field in a window. It keeps a poor model from taking for ever."""

_ScoredSpan = tuple[WordSpan, float]
"""A span, and the probability that it is a mention of some field."""


class _Hypothesis(NamedTuple):
    """A record, or a member of a list, of which only the first fields have been decided."""

    owner: int
    """The index of the window, or of the outer record, that the hypothesis belongs to."""
    window: int
    choices: Choices
    confidence: float

    def choose(self, head: Head, value: Any, probability: float) -> "_Hypothesis":
        choices = (*self.choices, (head, value))
        return _Hypothesis(self.owner, self.window, choices, self.confidence * probability)


class Decoder:
    """A beam search for the records in one batch of windows."""

    def __init__(
        self, heads: Heads, thresholds: Thresholds, windows: Sequence[Window], encoded: EncodedBatch
    ) -> None:
        self._heads = heads
        self._thresholds = thresholds
        self._windows = windows
        self._encoded = encoded
        self._candidates: dict[tuple[int, int], list[_ScoredSpan]] = {}

    def decode(self) -> list[list[Prediction]]:
        """Return each window's records. They repeat the window's given item, as stored ones do."""
        empty = [_Hypothesis(index, index, (), 1) for index in range(len(self._windows))]
        by_window = self._decode_scope(self._heads.root, empty, self._thresholds.record)
        fields = self._heads.task.fields
        return [
            [
                Prediction(window.item | arrange_fields(record, fields), confidence)
                for record, confidence in predictions
            ]
            for window, predictions in zip(self._windows, by_window, strict=True)
        ]

    def _decode_scope(
        self, scope: Scope, owners: Sequence[_Hypothesis], threshold: float
    ) -> list[list[Prediction]]:
        """Return a scope's members, such as an event's arguments, for each of its `owners`."""
        beam = [owner._replace(owner=index, confidence=1) for index, owner in enumerate(owners)]
        for head in scope.heads:
            if not beam:
                break
            if head.field.kind == "mention":
                options = self._choose_mentions(head, beam, threshold, scope)
            else:
                options = self._choose_values(head, beam)
            beam = _keep_likely(options, threshold, _MIN_BEAM * scope.min_items)
        most = 1 if scope.is_single else _MAX_BEAM
        beam = _keep_likely(beam, threshold, scope.min_items, most)

        by_scope = [
            self._decode_scope(inner, beam, self._thresholds.member) for inner in scope.scopes
        ]
        members: list[list[Prediction]] = [[] for _ in owners]
        for partial, *lists in sorted(zip(beam, *by_scope, strict=True), key=_list_word_spans):
            if (value := self._build_member(scope, partial, lists)) is not None:
                # A record that is nothing but lists is as certain as their members are on average.
                parts = [] if scope.heads else [member.confidence for member in chain(*lists)]
                confidence = statistics.fmean(parts) if parts else partial.confidence
                members[partial.owner].append(Prediction(value, confidence))
        return members

    def _classify(self, head: Head, beam: Sequence[_Hypothesis]) -> Logits:
        queries = [Query(partial.window, head, partial.choices) for partial in beam]
        return self._encoded.classify(queries)[:, head.outputs]

    def _choose_mentions(
        self, head: Head, beam: Sequence[_Hypothesis], threshold: float, scope: Scope
    ) -> Iterable[_Hypothesis]:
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
            for option, probability in zip(options, _sigmoid(logits).tolist(), strict=True)
        ]
        if head.is_optional and head is not scope.heads[0]:
            return _keep_none_only_if_best(rescored)
        return rescored

    def _propose_spans(
        self, head: Head, window: int, threshold: float, scope: Scope
    ) -> list[_ScoredSpan]:
        key = head.index, window
        if key not in self._candidates:
            self._candidates[key] = _pick_candidates(
                self._windows[window],
                self._encoded.span_logits[window, :, :, head.channel],
                threshold,
                at_least=_MIN_BEAM * scope.min_items,
                nested=head.name in self._heads.profile.nested,
            )
        return self._candidates[key]

    def _pool_by_words(
        self, options: Sequence[_Hypothesis], logits: Logits
    ) -> tuple[list[_Hypothesis], Logits]:
        """Add up the evidence of the options with the same words, and keep the best of each."""
        groups: dict[Hashable, list[int]] = defaultdict(list)
        for index, option in enumerate(options):
            values = (self._to_value(option.window, *choice) for choice in option.choices)
            groups[option.owner, *(caseless(str(value)) for value in values)].append(index)
        strength = _sigmoid(logits) * [option.confidence for option in options]
        best = [options[max(group, key=strength.__getitem__)] for group in groups.values()]
        return best, np.array([np.logaddexp.reduce(logits[group]) for group in groups.values()])

    def _choose_values(self, head: Head, beam: Sequence[_Hypothesis]) -> Iterator[_Hypothesis]:
        logits = self._classify(head, beam)
        if head.field.kind == "label" and self._heads.restricts_labels:
            allowed = [self._mask_labels(head, partial) for partial in beam]
            logits = np.where(allowed, logits, -np.inf)
        if not head.is_exclusive:
            for partial, row in zip(beam, _sigmoid(logits).tolist(), strict=True):
                for value, probability in zip(head.values, row, strict=True):
                    if probability:
                        yield partial.choose(head, value, probability)
            return
        with np.errstate(invalid="ignore"):  # If no label is allowed, the row becomes NaN.
            probabilities = np.exp(logits - np.logaddexp.reduce(logits, axis=1, keepdims=True))
        for partial, row in zip(beam, probabilities.tolist(), strict=True):
            if head.field.kind == "number":
                value, probability = _estimate_number(head, row)
                if value is not None or head.is_optional:
                    yield partial.choose(head, value, 1 if partial.choices else probability)
            elif (probability := max(row)) > 0:
                yield partial.choose(head, head.values[row.index(probability)], probability)

    def _mask_labels(self, head: Head, partial: _Hypothesis) -> list[bool]:
        """Tell, for each of a head's labels, whether the outer labels' `allows` admit it."""
        item = self._windows[partial.window].item
        decided = [(earlier.name, earlier.field, value) for earlier, value in partial.choices]
        decided += [(name, field, item.get(name)) for name, field in self._heads.task.given.items()]
        field = head.field
        for name, outer, value in decided:
            label = outer.labels.get(value) if isinstance(value, str) else None
            if label and label.allows is not None and _is_in_sibling_group(name, head.name):
                field = restrict_labels(field, label.allows)
        return [value is None or value in field.labels for value in head.values]

    def _build_member(
        self, scope: Scope, partial: _Hypothesis, lists: Sequence[list[Prediction]]
    ) -> Any:
        """Put a record or member together. Return None if it is empty, or a list is too short."""
        value = None
        for head, choice in partial.choices[len(partial.choices) - len(scope.heads) :]:
            if choice is not None:
                value = set_at_path(value, head.path, self._to_value(partial.window, head, choice))
        for inner, members in zip(scope.scopes, lists, strict=True):
            if len(members) < inner.min_items:
                return None
            if len(members) >= inner.min_items_if_any:
                path = inner.path if inner.is_single else (*inner.path, -1)
                for member, _ in members:
                    value = set_at_path(value, path, member)
        return {} if value is None and scope.min_items and not scope.path else value

    def _to_value(self, index: int, head: Head, choice: Any) -> Any:
        if head.field.kind != "mention" or choice is None:
            return choice
        window = self._windows[index]
        start, end = window.to_offsets(choice)
        return Mention(text=window.text[start:end], start=start, end=end)


def _keep_likely(
    options: Iterable[_Hypothesis], threshold: float, least: int, most: int = _MAX_BEAM
) -> list[_Hypothesis]:
    """Keep the options above the threshold, but from `least` to `most` of them for each owner."""
    counts: dict[int, int] = defaultdict(int)
    kept = []
    for option in sorted(options, key=lambda option: -option.confidence):
        count = counts[option.owner]
        if count < least or (count < most and option.confidence >= threshold):
            counts[option.owner] += 1
            kept.append(option)
    return kept


def _keep_none_only_if_best(options: Sequence[_Hypothesis]) -> Iterator[_Hypothesis]:
    """Leave an optional mention out of a record only if that is likelier than any candidate."""
    best: dict[Hashable, _Hypothesis] = {}
    for option in sorted(options, key=lambda option: option.confidence):
        best[option.owner, option.choices[:-1]] = option
    for option in options:
        if option.choices[-1][1] is not None or best[option.owner, option.choices[:-1]] is option:
            yield option


def _estimate_number(head: Head, probabilities: Sequence[float]) -> tuple[float | None, float]:
    """Return the weighted mean of a scale's points, and the probability of the two nearest it."""
    weights = dict(zip(head.values, probabilities, strict=True))
    if (absent := weights.pop(None, 0)) > 0.5:
        return None, absent
    mean = sum(point * weight for point, weight in weights.items()) / sum(weights.values())
    nearest = sorted(weights, key=lambda point: abs(point - mean))[:2]
    decimals = 5 - math.floor(math.log10(max(map(abs, weights)) or 1))
    rounded = round(mean, 0 if head.field.integer else decimals)
    number = min(max(rounded, min(weights)), max(weights))
    return int(number) if number == int(number) else number, sum(map(weights.__getitem__, nearest))


def _is_in_sibling_group(label: str, inner: str) -> bool:
    """Tell whether the field `inner` is in a group that stands beside the field `label`."""
    prefix = label[: label.rfind(".") + 1]
    return inner.startswith(prefix) and "." in inner.removeprefix(prefix)


def _list_word_spans(row: Sequence[Any]) -> list[Any]:
    return [value for head, value in row[0].choices if head.field.kind == "mention" and value]


def _sigmoid(logits: Logits) -> Logits:
    return np.exp(-np.logaddexp(0, -logits))


def _pick_candidates(
    window: Window, logits: Logits, threshold: float, *, at_least: int, nested: bool
) -> list[_ScoredSpan]:
    """Return the spans above the threshold, or else the best few, with the likeliest first.

    `logits` has a row for each first word and a column for each width. Unless mentions may be
    `nested`, a span that overlaps a likelier one is dropped.
    """
    flat = logits.ravel()
    chosen = np.flatnonzero(flat >= np.log(threshold / (1 - threshold + 1e-9)))
    if len(chosen) < at_least:
        chosen = np.argsort(-flat)[: 10 * at_least]
        chosen = chosen[flat[chosen] > IMPOSSIBLE]
    if not len(chosen):
        return []
    ranked = sorted(zip(_sigmoid(flat[chosen]).tolist(), chosen.tolist(), strict=True))[::-1]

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
