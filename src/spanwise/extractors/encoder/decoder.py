"""Build records from a network's scores, by asking each head in turn about every partial record.

A record's confidence is the product of the probabilities of its decisions. A partial record is
given up as soon as that falls below the threshold, unless the task needs an answer.
"""

import math
import statistics
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

from spanwise.core.fields import restrict_labels
from spanwise.core.mention import Mention
from spanwise.core.text.words import caseless
from spanwise.extractors.encoder.candidates import Candidate, Logits, pick_candidates, sigmoid
from spanwise.extractors.encoder.heads import Head, Heads, Scope
from spanwise.extractors.encoder.profile import Thresholds
from spanwise.extractors.encoder.queries import Choices, Query
from spanwise.extractors.encoder.records import Found, arrange, put
from spanwise.extractors.encoder.windows import Window

_BEAM = 4
"""For each answer that is needed, this many partial records are kept however unlikely they are."""
_MAX_PARTIALS = 1000


class Reading(Protocol):
    """A reading is what a network made of one batch of windows."""

    @property
    def spans(self) -> Logits:
        """Return a logit for each window, first word, width and mention field."""

    def answer(self, queries: Sequence[Query]) -> Logits:
        """Return the outputs of all heads for each query."""


class _Partial(NamedTuple):
    owner: int
    """This is the index of the window, or of the outer record, that it belongs to."""
    window: int
    choices: Choices
    confidence: float

    def choose(self, head: Head, value: Any, probability: float) -> "_Partial":
        choices = (*self.choices, (head, value))
        return _Partial(self.owner, self.window, choices, self.confidence * probability)


class Decoder:
    """A decoder finds the records in one batch of windows."""

    def __init__(
        self, heads: Heads, thresholds: Thresholds, windows: Sequence[Window], reading: Reading
    ) -> None:
        self._heads = heads
        self._thresholds = thresholds
        self._windows = windows
        self._reading = reading
        self._candidates: dict[tuple[int, int], list[Candidate]] = {}

    def decode(self) -> list[list[Found]]:
        """Return each window's records. They repeat the window's given item, as stored ones do."""
        empty = [_Partial(index, index, (), 1) for index in range(len(self._windows))]
        found = self._fill(self._heads.root, empty, self._thresholds.record)
        fields = self._heads.task.fields
        return [
            [Found(window.item | arrange(value, fields), confidence) for value, confidence in own]
            for window, own in zip(self._windows, found, strict=True)
        ]

    def _fill(
        self, scope: Scope, owners: Sequence[_Partial], threshold: float
    ) -> list[list[Found]]:
        """Return the members of this scope for each of the partial records that own one."""
        partials = [_Partial(n, each.window, each.choices, 1) for n, each in enumerate(owners)]
        for head in scope.heads:
            if not partials:
                break
            if head.field.kind == "mention":
                options = self._choose_mentions(head, partials, threshold, scope)
            else:
                options = self._choose_values(head, partials)
            partials = _keep_likely(options, threshold, _BEAM * scope.min_items)
        most = 1 if scope.is_single else _MAX_PARTIALS
        partials = _keep_likely(iter(partials), threshold, scope.min_items, most)

        inner = [self._fill(each, partials, self._thresholds.member) for each in scope.scopes]
        members: list[list[Found]] = [[] for _ in owners]
        for partial, *lists in sorted(zip(partials, *inner, strict=True), key=_text_order):
            if (value := self._build(scope, partial, lists)) is not None:
                # A record that is nothing but lists is as certain as their members are on average.
                parts = [] if scope.heads else [each.confidence for own in lists for each in own]
                confidence = statistics.fmean(parts) if parts else partial.confidence
                members[partial.owner].append(Found(value, confidence))
        return members

    def _choose_mentions(
        self, head: Head, partials: Sequence[_Partial], threshold: float, scope: Scope
    ) -> Iterator[_Partial]:
        options = []
        for partial in partials:
            for span, probability in self._propose(head, partial.window, threshold, scope):
                if head.may_follow(partial.choices, span):
                    options.append(partial.choose(head, span, probability))
            if head.is_optional:
                options.append(partial.choose(head, None, 1))
        if not head.needs_judge or not options:
            return iter(options)

        queries = [Query(each.window, head, each.choices) for each in options]
        logits = self._reading.answer(queries)[:, head.outputs.start]
        if self._heads.profile.pooled:
            options, logits = self._pool_by_words(options, logits)
        linked = [
            each._replace(confidence=each.confidence * probability)
            for each, probability in zip(options, sigmoid(logits).tolist(), strict=True)
        ]
        if head.is_optional and head is not scope.heads[0]:
            return _keep_none_only_if_best(linked)
        return iter(linked)

    def _propose(self, head: Head, window: int, threshold: float, scope: Scope) -> list[Candidate]:
        key = head.index, window
        if key not in self._candidates:
            self._candidates[key] = pick_candidates(
                self._windows[window],
                self._reading.spans[window, :, :, head.channel],
                threshold,
                at_least=_BEAM * scope.min_items,
                nested=head.name in self._heads.profile.nested,
            )
        return self._candidates[key]

    def _pool_by_words(
        self, options: Sequence[_Partial], logits: Logits
    ) -> tuple[list[_Partial], Logits]:
        """Add up the evidence of the options with the same words, and keep the best of each."""
        groups: dict[Hashable, list[int]] = defaultdict(list)
        for index, option in enumerate(options):
            values = (self._to_value(option.window, *choice) for choice in option.choices)
            groups[option.owner, *(caseless(str(each)) for each in values)].append(index)
        strength = sigmoid(logits) * [each.confidence for each in options]
        best = [options[max(group, key=strength.__getitem__)] for group in groups.values()]
        return best, np.array([np.logaddexp.reduce(logits[group]) for group in groups.values()])

    def _choose_values(self, head: Head, partials: Sequence[_Partial]) -> Iterator[_Partial]:
        queries = [Query(each.window, head, each.choices) for each in partials]
        logits = self._reading.answer(queries)[:, head.outputs]
        if head.field.kind == "label" and self._heads.restricts_labels:
            logits = np.where([self._allowed(head, each) for each in partials], logits, -np.inf)
        if not head.is_exclusive:
            for partial, row in zip(partials, sigmoid(logits).tolist(), strict=True):
                for value, probability in zip(head.values, row, strict=True):
                    if probability:
                        yield partial.choose(head, value, probability)
            return
        with np.errstate(invalid="ignore"):  # If no label is allowed, the row becomes NaN.
            probabilities = np.exp(logits - np.logaddexp.reduce(logits, axis=1, keepdims=True))
        for partial, row in zip(partials, probabilities.tolist(), strict=True):
            if head.field.kind == "number":
                value, probability = _weigh_points(head, row)
                if value is not None or head.is_optional:
                    yield partial.choose(head, value, 1 if partial.choices else probability)
            elif (probability := max(row)) > 0:
                yield partial.choose(head, head.values[row.index(probability)], probability)

    def _allowed(self, head: Head, partial: _Partial) -> list[bool]:
        """Tell which of a head's labels the labels around its group allow."""
        item = self._windows[partial.window].item
        decided = [(each.name, each.field, value) for each, value in partial.choices]
        decided += [(name, field, item.get(name)) for name, field in self._heads.task.given.items()]
        field = head.field
        for name, outer, value in decided:
            label = outer.labels.get(value) if isinstance(value, str) else None
            if label and label.allows is not None and _encloses(name, head.name):
                field = restrict_labels(field, label.allows)
        return [value is None or value in field.labels for value in head.values]

    def _build(self, scope: Scope, partial: _Partial, lists: Sequence[list[Found]]) -> Any:
        """Put a member together. Return None if it is empty, or lacks members of its own."""
        value = None
        for head, choice in partial.choices[len(partial.choices) - len(scope.heads) :]:
            if choice is not None:
                value = put(value, head.path, self._to_value(partial.window, head, choice))
        for inner, members in zip(scope.scopes, lists, strict=True):
            if len(members) < inner.min_items:
                return None
            for member, _ in members if len(members) >= inner.min_items_if_any else ():
                value = put(value, inner.path if inner.is_single else (*inner.path, -1), member)
        return {} if value is None and scope.min_items and not scope.path else value

    def _to_value(self, index: int, head: Head, choice: Any) -> Any:
        if head.field.kind != "mention" or choice is None:
            return choice
        window = self._windows[index]
        start, end = window.offsets(choice)
        return Mention(text=window.text[start:end], start=start, end=end)


def _keep_likely(
    options: Iterator[_Partial], threshold: float, least: int, most: int = _MAX_PARTIALS
) -> list[_Partial]:
    """Keep the options above the threshold, but from `least` to `most` of them for each owner."""
    counts: dict[int, int] = defaultdict(int)
    kept = []
    for option in sorted(options, key=lambda each: -each.confidence):
        count = counts[option.owner]
        if count < least or (count < most and option.confidence >= threshold):
            counts[option.owner] += 1
            kept.append(option)
    return kept


def _keep_none_only_if_best(options: Sequence[_Partial]) -> Iterator[_Partial]:
    """Leave an optional mention out of a record only if that is likelier than any candidate."""
    best: dict[Hashable, _Partial] = {}
    for option in sorted(options, key=lambda each: each.confidence):
        best[option.owner, option.choices[:-1]] = option
    for option in options:
        if option.choices[-1][1] is not None or best[option.owner, option.choices[:-1]] is option:
            yield option


def _weigh_points(head: Head, probabilities: Sequence[float]) -> tuple[float | None, float]:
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


def _encloses(label: str, inner: str) -> bool:
    """Tell whether the field `inner` is in a group that stands beside the field `label`."""
    prefix = label[: label.rfind(".") + 1]
    return inner.startswith(prefix) and "." in inner.removeprefix(prefix)


def _text_order(row: Sequence[Any]) -> list[Any]:
    return [value for head, value in row[0].choices if head.field.kind == "mention" and value]
