"""Measure the labelled documents, to fit a model's windows and heads to them."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from itertools import chain, pairwise
from typing import Any

import numpy as np

from spanwise.core.document import Document
from spanwise.core.fields import Field, Fields, leaf_fields
from spanwise.core.mention import Mention
from spanwise.core.record import as_list, mentions_in
from spanwise.core.record_key import item_key
from spanwise.core.task import Task
from spanwise.core.text.sentences import sentence_starts
from spanwise.extractors.encoder.heads import select_learnable_fields
from spanwise.extractors.encoder.profile import TrainingDataProfile
from spanwise.extractors.encoder.windows import find_sentence_starts, join_nested_values_as_text
from spanwise.extractors.encoder.words import SubwordTokeniser

_MIN_WINDOW = 64
_MIN_WIDTH, _MAX_WIDTH = 6, 64
_CONTEXT_TOKENS = 96
"""The most tokens by which a window grows to make room for a document's context."""
_NOISE_SHARE = 0.01
"""The share of cases below which overlaps and ambiguous labels are taken for labelling noise."""
_MIN_SINGLE_SENTENCES = 0.9
_MIN_WITHIN_SENTENCE = 0.97
_SCALE_POINTS = 11


def profile_training_data(
    task: Task,
    documents: Sequence[Document],
    splitter: SubwordTokeniser,
    max_tokens: int,
    *,
    prefer_sentences: bool = False,
) -> TrainingDataProfile:
    """Derive a model's input length, longest mention and other settings from its training data.

    The encoder reads `max_tokens` at most. A model that learns from sentences reads one at a time.
    With `prefer_sentences`, so does one that learns from longer texts, if that loses hardly a
    record.
    """
    fields = select_learnable_fields(task)
    leaves = dict(leaf_fields(fields))

    def count_tokens(text: str) -> int:
        return sum(len(word.tokens) for word in splitter.split(text))

    lengths, is_one_sentence = [], []
    for document in documents:
        words = splitter.split(document.text)
        item = max(map(count_tokens, map(join_nested_values_as_text, document.given)), default=0)
        context = min(count_tokens(document.context or ""), _CONTEXT_TOKENS)
        lengths.append(sum(len(word.tokens) for word in words) + item + context)
        is_one_sentence.append(not find_sentence_starts(document.text, words))

    values: dict[str, list[list[Any]]] = defaultdict(list)
    for document in documents:
        for name, in_document in collect_field_values(document.records, fields):
            values[name].append(in_document)
    mention_fields = [name for name, field in leaves.items() if field.kind == "mention"]
    mentions = mentions_in([values[name] for name in mention_fields])
    widths = [len(splitter.split(mention.text)) for mention in mentions]
    has_entities = any(document.entities for document in documents)
    is_pooled = task.scores[0].match in ("entity", "ids") and has_entities
    by_sentence = bool(np.mean(is_one_sentence) >= _MIN_SINGLE_SENTENCES)
    if prefer_sentences and not (by_sentence or task.given or is_pooled):
        by_sentence = _records_rarely_span_sentences(documents)
    return TrainingDataProfile(
        window=int(min(max(1.25 * np.percentile(lengths, 99), _MIN_WINDOW), max_tokens)),
        by_sentence=by_sentence and bool(mention_fields) and task.lists_findings,
        input_version=2,
        max_width=int(np.clip(np.percentile(widths or [0], 99.8) + 1, _MIN_WIDTH, _MAX_WIDTH)),
        nested=tuple(
            name for name in mention_fields if _has_many_overlapping_mentions(values[name])
        ),
        exclusive=tuple(_find_single_label_fields(task, documents, fields)),
        scales={
            name: _choose_interpolation_points(field, list(chain(*values[name])))
            for name, field in leaves.items()
            if field.kind == "number" and values[name]
        },
        pooled=is_pooled,
    )


def _records_rarely_span_sentences(documents: Sequence[Document]) -> bool:
    is_within = []
    for document in documents:
        starts = list(sentence_starts(document.text))
        for record in document.records:
            spans = filter(None, (mention.span for mention in mentions_in([record])))
            is_within.append(len({bisect_right(starts, start) for start, _ in spans}) == 1)
    return bool(is_within) and bool(np.mean(is_within) >= _MIN_WITHIN_SENTENCE)


def collect_field_values(
    records: Sequence[Any], fields: Fields, prefix: str = ""
) -> Iterator[tuple[str, list[Any]]]:
    """Yield the dotted path of each filled field, with all its values in a list of records."""
    for name, field in fields.items():
        values = [value for record in records for value in as_list(record.get(name))]
        if field.kind == "group":
            yield from collect_field_values(values, field.fields, f"{prefix}{name}.")
        elif values:
            yield prefix + name, values


def _has_many_overlapping_mentions(by_document: Sequence[list[Mention]]) -> bool:
    total = overlapping = 0
    for mentions in by_document:
        whole = (mention.span for mention in mentions if not mention.fragments)
        spans = sorted(set(filter(None, whole)))
        total += len(spans)
        overlapping += sum(left[1] > right[0] for left, right in pairwise(spans))
    return overlapping > _NOISE_SHARE * total


def _find_single_label_fields(
    task: Task, documents: Sequence[Document], fields: Fields
) -> Iterator[str]:
    """Yield the label fields that are single-label, not multi-label, in the training data.

    Such a field nearly always has just one value for the same mentions.
    """
    seen: dict[tuple[str, Hashable], set[Any]] = defaultdict(set)

    def note(value: Any, fields: Fields, prefix: str, owner: Hashable) -> None:
        required = [name for name, field in fields.items() if not (field.is_list or field.optional)]
        owner = owner, *(mention.span for mention in mentions_in(list(map(value.get, required))))
        for name, field in fields.items():
            if field.kind == "label" and not field.is_list:
                seen[prefix + name, owner].add(value.get(name))
            elif field.kind == "group":
                for member in as_list(value.get(name)):
                    note(member, field.fields, f"{prefix}{name}.", owner)

    for number, document in enumerate(documents):
        for record in document.records:
            note(record, fields, "", (number, item_key(task, record)))
    cases = Counter(name for name, _ in seen)
    ambiguous = Counter(name for (name, _), labels in seen.items() if len(labels) > 1)
    return (name for name, count in cases.items() if ambiguous[name] <= _NOISE_SHARE * count)


def _choose_interpolation_points(field: Field, numbers: Sequence[float]) -> tuple[float, ...]:
    """Choose the points between which a model interpolates to predict a numeric field.

    They are the field's distinct values in the training data, or quantiles if those are many.
    """
    # Silver may break the field's rules, but a model that learns from it must not.
    low = -np.inf if field.min is None else field.min
    high = np.inf if field.max is None else field.max
    numbers = np.clip(np.round(numbers) if field.integer else numbers, low, high).tolist()
    if len(set(numbers)) > _SCALE_POINTS:
        numbers = np.quantile(numbers, np.linspace(0, 1, _SCALE_POINTS), method="nearest").tolist()
    return tuple(sorted(set(numbers)))
