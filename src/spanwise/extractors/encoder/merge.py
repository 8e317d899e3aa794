"""Merge what the overlapping windows of one text have found, so that each record comes out once."""

from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Sequence
from itertools import chain

from spanwise.core.fields import Fields
from spanwise.core.record import mentions_in, mentions_with_paths
from spanwise.core.record_key import record_key
from spanwise.extractors.encoder.heads import ClassifierHead, TaskHeads
from spanwise.extractors.encoder.records import (
    Prediction,
    list_mention_offsets,
    merge_record_versions,
)


class WindowPredictionMerger:
    """A merger of the records predicted in a text's overlapping windows, which drops duplicates."""

    def __init__(self, heads: TaskHeads) -> None:
        self._heads = heads
        self._task = heads.task

        def select(is_wanted: Callable[[ClassifierHead], bool]) -> Fields:
            names = {head.name for head in heads.root.heads if is_wanted(head)}
            return _select_fields_by_path(heads.task.fields, names)

        self._labels = select(lambda head: head.field.kind == "label")
        self._mentions = select(lambda head: head.field.kind == "mention")
        self._identity = select(lambda head: not (head.is_exclusive or head.is_optional))
        """The fields on which two windows must agree to have found the same record."""

    def merge(self, by_window: Sequence[list[Prediction]]) -> list[Prediction]:
        if self._heads.has_symmetry:
            by_window = list(map(self._drop_repeats, by_window))
        predictions = list(chain.from_iterable(by_window))
        if len(by_window) < 2 or not predictions:
            return predictions
        if not self._task.many:
            return [self._merge_into_one(predictions)]
        merged = _sort_by_confidence(self._merge_versions(by_window))
        return _sort_by_text_position(self._drop_overlaps(merged))

    def _merge_into_one(self, predictions: Sequence[Prediction]) -> Prediction:
        """Merge all the text windows' predictions, for a task with one record per document.

        If the record has mentions, the windows that found most of them count first, since the
        others may only have looked in the wrong place. Otherwise the windows vote on its labels.
        """
        if self._mentions:
            ranked = _sort_by_confidence(predictions)
            return self._combine(sorted(ranked, key=self._count_mentions, reverse=True))
        votes: dict[Hashable, float] = defaultdict(float)
        for prediction in predictions:
            votes[self._get_labels(prediction)] += prediction.confidence / len(predictions)
        ranked = sorted(predictions, key=lambda prediction: -votes[self._get_labels(prediction)])
        return self._combine(ranked)._replace(confidence=max(votes.values()))

    def _merge_versions(self, by_window: Sequence[list[Prediction]]) -> Iterator[Prediction]:
        """Merge the versions of each record that overlapping text windows have predicted.

        For example, two windows may each find some arguments of one event.
        """
        by_identity: dict[Hashable, list[tuple[int, Prediction]]] = defaultdict(list)
        for window, predictions in enumerate(by_window):
            for prediction in predictions:
                identity = record_key(self._task, prediction.value, fields=self._identity)
                by_identity[identity].append((window, prediction))
        for group in by_identity.values():
            windows, versions = zip(*group, strict=True)
            if len(set(windows)) == len(windows):
                yield self._combine(_sort_by_confidence(versions))
            else:  # One window has several of them, so they are different records after all.
                yield from self._drop_repeats(versions)

    def _combine(self, ranked: Sequence[Prediction]) -> Prediction:
        best = ranked[0]
        if self._heads.restricts_labels:  # Other labels may allow what the best one's do not.
            labels = self._get_labels(best)
            ranked = [version for version in ranked if self._get_labels(version) == labels]
        combined = merge_record_versions([version.value for version in ranked], self._task.fields)
        return Prediction(best.value | combined, best.confidence)

    def _drop_repeats(self, predictions: Iterable[Prediction]) -> list[Prediction]:
        best: dict[Hashable, Prediction] = {}
        for prediction in _sort_by_confidence(predictions):
            best.setdefault(record_key(self._task, prediction.value), prediction)
        return _sort_by_text_position(best.values())

    def _drop_overlaps(self, by_confidence: Iterable[Prediction]) -> Iterator[Prediction]:
        """Drop each record with a mention that partly overlaps one in a more confident record.

        Only mentions of the same field are compared, and only if that field's mentions cannot nest.
        """
        taken: dict[tuple[str, int], tuple[int, int]] = {}
        for prediction in by_confidence:
            claims = {
                (name, offset): mention.span
                for path, mention in mentions_with_paths(prediction.value)
                if (name := ".".join(path)) in self._heads.flat_fields and mention.span
                for offset in range(*mention.span)
            }
            if all(taken.get(place, span) == span for place, span in claims.items()):
                taken |= claims
                yield prediction

    def _get_labels(self, prediction: Prediction) -> Hashable:
        return record_key(self._task, prediction.value, fields=self._labels)

    def _count_mentions(self, prediction: Prediction) -> int:
        return len(mentions_in([prediction.value.get(name) for name in self._mentions]))


def _sort_by_confidence(predictions: Iterable[Prediction]) -> list[Prediction]:
    return sorted(predictions, key=lambda prediction: -prediction.confidence)


def _sort_by_text_position(predictions: Iterable[Prediction]) -> list[Prediction]:
    return sorted(predictions, key=lambda prediction: list_mention_offsets(prediction.value))


def _select_fields_by_path(fields: Fields, names: Collection[str], prefix: str = "") -> Fields:
    """Prune a nested schema to the fields with the dotted paths `names`, and their parents."""
    selected = {}
    for name, field in fields.items():
        if prefix + name in names:
            selected[name] = field
        elif inner := _select_fields_by_path(field.fields, names, f"{prefix}{name}."):
            selected[name] = field.model_copy(update={"fields": inner})
    return selected
