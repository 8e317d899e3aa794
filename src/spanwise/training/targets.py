"""Encode a document's records as the decisions that each head should make in each window."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from spanwise.core.document import Document, Entity
from spanwise.core.mention import Mention
from spanwise.core.record import (
    Record,
    as_list,
    mentions_in,
    mentions_with_paths,
    parse_mentions_from_json,
)
from spanwise.core.record_key import item_key
from spanwise.core.unlabelled import is_within_fields, list_unlabelled_fields
from spanwise.extractors.encoder.heads import (
    ClassifierHead,
    RecordNestingLevel,
    TaskHeads,
    ValuePath,
)
from spanwise.extractors.encoder.queries import Choices
from spanwise.extractors.encoder.windows import SlidingWindowCutter, TokenWindow, WordSpan


@dataclass(eq=False)
class TrainingExample:
    """One window of text with its training targets: mention spans and classifier decisions."""

    window: TokenWindow
    is_complete: bool
    """Whether the labels have every record. If not, nothing is learned from what they leave out."""
    unlabelled: frozenset[ClassifierHead] = frozenset()
    """The heads of the fields that nobody labelled here, about which nothing is learned."""
    spans: dict[int, set[WordSpan]] = field(default_factory=lambda: defaultdict(set))
    """The mentions of each field, by its channel in the span scores."""
    decisions: dict[tuple[ClassifierHead, Choices], set[Any]] = field(default_factory=dict)
    """The right values for each head, after each sequence of right choices."""
    refuted: list[tuple[ClassifierHead, Choices, Any]] = field(default_factory=list)
    """The choices that a person has said are wrong, each after the choices that lead to it."""
    concepts: dict[WordSpan, Hashable] = field(default_factory=dict)
    """A key that is equal for mentions of the same concepts. Empty unless evidence is pooled."""


class TrainingExampleBuilder:
    """A converter of labelled documents into training examples."""

    def __init__(
        self, heads: TaskHeads, cutter: SlidingWindowCutter, documents: Sequence[Document]
    ) -> None:
        """Prepare to build training examples, noting which entity types fill each mention field.

        The types are learned from `documents`, if those list entities.
        """
        self._heads = heads
        self._cutter = cutter
        self._entity_types = _map_entity_types_to_fields(heads, documents)
        self._is_local = not heads.profile.pooled and any(
            head.field.kind == "mention" and not head.is_optional for head in heads.root.heads
        )
        """Whether a record has nothing to teach in a window that holds none of its mentions."""

    def make_examples(self, document: Document) -> list[TrainingExample]:
        task = self._heads.task
        by_item: dict[Hashable, list[Record]] = defaultdict(list)
        for record in document.records:
            by_item[item_key(task, record)] += self._add_mirror_image(record)
        entities = _MentionPositionIndex(entity.mentions for entity in document.entities)
        examples = []
        for windows in filter(None, self._cutter.cut(document)):
            records = by_item[item_key(task, windows[0].item)]
            index = _MentionPositionIndex(map(mentions_in, records))
            for window in windows:
                near = [records[i] for i in index.find(window)] if self._is_local else records
                examples.append(self._label_window(document, window, near, entities.find(window)))
        return examples

    def _add_mirror_image(self, record: Record) -> list[Record]:
        """Return a record and, if it is a symmetric relation, a copy with its arguments swapped."""
        task = self._heads.task
        swappable = task.swappable(record)
        if len(swappable) != 2 or not task.fields.keys() >= set(swappable):
            return [record]
        left, right = (task.fields[name] for name in swappable)
        is_alike = (left.kind, left.is_list) == (right.kind, right.is_list)
        if not is_alike or left.fields.keys() != right.fields.keys():
            return [record]
        first, second = swappable
        return [record, record | {first: record.get(second), second: record.get(first)}]

    def _label_window(
        self,
        document: Document,
        window: TokenWindow,
        records: list[Record],
        entities: Iterable[int],
    ) -> TrainingExample:
        heads = self._heads
        paths = list_unlabelled_fields(document)
        unlabelled = frozenset(head for head in heads.all if is_within_fields(head.name, paths))
        example = TrainingExample(window, document.status == "ok", unlabelled)
        writer = _ClassifierTargetWriter(heads, example, document)
        for path, mention in mentions_with_paths(records):
            if (name := ".".join(path)) in heads.mention_fields:
                channel = heads.mention_fields.index(name)
                example.spans[channel].update(writer.find_all_spans(mention))
        for number in entities:
            entity = document.entities[number]
            for span in filter(None, map(writer.find_span, entity.mentions)):
                if heads.profile.pooled:
                    example.concepts[span] = example.concepts.get(span), number
                for channel in self._entity_types.get(entity.type, ()):
                    is_flat = heads.mention_fields[channel] in heads.flat_fields
                    if not (is_flat and _overlaps_any_span(span, example.spans[channel])):
                        example.spans[channel].add(span)
        writer.add_scope(heads.root, (), records)
        for record in list_refuted_records(document):
            if item_key(heads.task, record) == item_key(heads.task, window.item):
                writer.refute(heads.root, record)

        if pair := _find_argument_pair_heads(heads):
            # A mention that starts no record must be taught that nothing goes with it.
            first, second = pair
            for span in example.spans[first.channel]:
                example.decisions.setdefault((second, ((first, span),)), set())
        return example


class _MentionPositionIndex:
    """An index for finding the records or entities that have a mention in a window of text."""

    def __init__(self, mentions_by_owner: Iterable[Iterable[Mention]]) -> None:
        self._middles = sorted(
            (sum(mention.span) // 2, index)
            for index, mentions in enumerate(mentions_by_owner)
            for mention in mentions
            if mention.span
        )

    def find(self, window: TokenWindow) -> list[int]:
        first = bisect_left(self._middles, (window.words[0].start,))
        last = bisect_left(self._middles, (window.words[-1].end + 1,))
        return sorted({index for _, index in self._middles[first:last]})


class _ClassifierTargetWriter:
    """A converter of labelled records into the classifier's targets in one training example."""

    def __init__(self, heads: TaskHeads, example: TrainingExample, document: Document) -> None:
        self._profile = heads.profile
        self._example = example
        self._entities = document.entities if heads.profile.pooled else []

    def add_scope(self, scope: RecordNestingLevel, before: Choices, members: Sequence[Any]) -> None:
        decisions = self._example.decisions
        if scope.heads:
            decisions.setdefault((scope.heads[0], before), set())
        for member in members:
            for choices in self._list_choices(scope.heads, member):
                for position, (head, value) in enumerate(choices):
                    decisions.setdefault((head, before + choices[:position]), set()).add(value)
                for inner in scope.scopes:
                    leading = sum(head.path[:-1] == inner.path for head in scope.heads)
                    values = as_list(_get_record_value_at_path(member, inner.path))
                    rest = _sort_mentions_by_offset(values)[leading:] if leading else values
                    self.add_scope(inner, before + choices, rest)

    def refute(self, scope: RecordNestingLevel, record: Record) -> None:
        """Blame a wrong record on the last decision that could have said no to it."""
        for choices in self._list_choices(scope.heads, record):
            deniable = [
                n for n, (head, value) in enumerate(choices) if value and not head.is_exclusive
            ]
            for position in deniable[-1:]:
                (head, value), before = choices[position], choices[:position]
                if value not in self._example.decisions.get((head, before), ()):
                    self._example.refuted.append((head, before, value))

    def find_span(self, mention: Mention) -> WordSpan | None:
        """Return a mention's first and last word positions in a training example's text window.

        Return None if the mention is discontinuous, too long, or outside the window.
        """
        span = None if mention.fragments else self._example.window.find_words(mention.span)
        return span if span and span[1] - span[0] < self._profile.max_width else None

    def find_all_spans(self, mention: Mention) -> list[WordSpan]:
        """Return the word spans to train on for a mention: its own, and any coreferent ones."""
        mentions = [mention]
        for entity in self._entities:
            if _is_mention_of_entity(mention, entity):
                mentions += entity.mentions
        return sorted(set(filter(None, map(self.find_span, mentions))))

    def _list_choices(self, heads: Sequence[ClassifierHead], member: Any) -> list[Choices]:
        """List each sequence of classifier decisions that gives a labelled record or list item."""
        ways: list[Choices] = [()]
        for head in heads:
            value = _get_record_value_at_path(member, head.path)
            options: Sequence[Any] = [value]
            if head in self._example.unlabelled:
                # The later fields hold whatever this one is, so windows take its values in turn.
                values = head.values or (None,)
                options = [values[len(self._example.window.words) % len(values)]]
            elif isinstance(value, Mention):
                options = self.find_all_spans(value) or ([None] if head.is_optional else [])
            elif value is None:
                options = [None] if head.is_optional else []
            elif head.field.kind == "label":
                options = [value] if value in head.values else []
            elif head.has_labels:
                points = [point for point in head.values if point is not None]
                options = [min(points, key=lambda point: abs(point - value))]
            ways = [(*way, (head, option)) for way in ways for option in options]
        return ways


def list_refuted_records(document: Document) -> list[Record]:
    said = (each.said for each in document.rejected if each.fault == "refuted")
    return [record for each in said if isinstance(record := parse_mentions_from_json(each), dict)]


def make_classifier_targets(head: ClassifierHead, values: set[Any]) -> NDArray[np.float32]:
    """Return the target probabilities for the classifier head of a label or numeric field."""
    if head.has_labels:
        targets = np.array([value in values for value in head.values], np.float32)
    else:
        points = [point for point in head.values if point is not None]
        targets = np.zeros(len(head.values), np.float32)
        for value in values or {None} & {*head.values}:
            # A number is shared between the two points around it, so that their mean gives it back.
            position = (
                len(points) if value is None else np.interp(value, points, range(len(points)))
            )
            targets += np.maximum(1 - abs(np.arange(len(targets)) - position), 0)
    return targets / max(targets.sum(), 1) if head.is_exclusive else targets


def _get_record_value_at_path(member: Any, path: ValuePath) -> Any:
    """Return the value at a path of keys and indexes in a record. Lists count in text order."""
    for step in path:
        if isinstance(step, str):
            member = member.get(step) if member else None
        else:
            member = next(iter(_sort_mentions_by_offset(as_list(member))[step:]), None)
    return member


def _is_mention_of_entity(mention: Mention, entity: Entity) -> bool:
    if mention.ids:
        return not set(mention.ids).isdisjoint(entity.ids)
    return any(mention.span == other.span for other in entity.mentions)


def _overlaps_any_span(span: WordSpan, others: set[WordSpan]) -> bool:
    return any(first <= span[1] and span[0] <= last for first, last in others)


def _sort_mentions_by_offset(mentions: Sequence[Mention]) -> list[Mention]:
    return sorted(set(mentions), key=lambda mention: mention.span or (-1, -1))


def _find_argument_pair_heads(heads: TaskHeads) -> tuple[ClassifierHead, ClassifierHead] | None:
    """Return the classifier heads of a relation's two arguments, or None for other tasks.

    A task counts as a relation if every record starts with two mentions.
    """
    match heads.root.heads:
        case (first, second, *_) if not first.needs_classifier and second.field.kind == "mention":
            return first, second
    return None


def _map_entity_types_to_fields(
    heads: TaskHeads, documents: Sequence[Document]
) -> Mapping[str, set[int]]:
    """Map each entity type to the fields that its mentions fill in the training records.

    All mentions of such a type are then taught as candidates, even those in no record. That is done
    only if the classifier can later reject a candidate, since otherwise each would become a record.
    """
    checked = {head.channel for head in heads.all if head.needs_classifier}
    if pair := _find_argument_pair_heads(heads):
        checked.add(pair[0].channel)
    channels: dict[str, set[int]] = defaultdict(set)
    for document in documents:
        types = {
            mention.span: entity.type for entity in document.entities for mention in entity.mentions
        }
        for path, mention in mentions_with_paths(document.records) if types else ():
            name = ".".join(path)
            if mention.span and mention.span in types and name in heads.mention_fields:
                channels[types[mention.span]] |= {heads.mention_fields.index(name)} & checked
    return channels
