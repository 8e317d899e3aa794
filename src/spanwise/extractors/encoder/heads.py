"""Derive a model's heads from a task. Each head decides one field, given those decided before it.

Required mentions come first, then labels, optional mentions and numbers. A list is decided last, as
a small task of its own whose records are the list's members. So a triplet is "a subject, then an
object for it, then their relation", and an event is "a trigger, its type, then its arguments".

A stored model depends on this order, so changing it needs a new version of the model folder.
"""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from spanwise.core.errors import UsageError
from spanwise.core.fields import Field, Fields, leaf_fields
from spanwise.core.task import Task
from spanwise.extractors.encoder.profile import TrainingDataProfile

log = logging.getLogger(__name__)

ValuePath = tuple[str | int, ...]
"""The keys that lead to a value in a record or a list's member. Empty for the member itself."""


@dataclass(frozen=True, eq=False)
class ClassifierHead:
    """A classifier's output head, which chooses a mention, label or number for one record field."""

    index: int
    name: str
    """The field's dotted path in the task."""
    path: ValuePath
    field: Field
    values: tuple[Any, ...]
    """The labels, or the points of a number's scale. None stands for no value."""
    outputs: slice
    """The head's columns of the classifier's output. A mention's head has one."""
    channel: int
    """The column of the encoder's span scores that proposes the field's mentions."""
    is_exclusive: bool
    """Whether the values compete for one choice (softmax), or are scored one by one (sigmoid)."""
    needs_classifier: bool = True
    """Whether the classifier must also accept a candidate span. Otherwise its score decides."""
    follows: int | None = None
    """The index of the head whose mention must come earlier in the text, if any."""

    @property
    def is_optional(self) -> bool:
        return self.field.optional

    @property
    def has_labels(self) -> bool:
        """Whether a classifier head picks among discrete values, rather than a span or a mean.

        That holds for a label field, and also for a list of numbers, which has no mean.
        """
        return self.field.kind == "label" or (self.field.kind == "number" and not self.is_exclusive)

    def may_follow(
        self, choices: Sequence[tuple["ClassifierHead", Any]], span: tuple[int, int]
    ) -> bool:
        """Tell whether a candidate span comes after the mention last chosen for the same list."""
        earlier = (value for head, value in choices if head.index == self.follows)
        return all(value is not None and value < span for value in earlier)


@dataclass(frozen=True, eq=False)
class RecordNestingLevel:
    """The classifier heads for one nesting level: a record, a list item or an optional group."""

    path: ValuePath
    heads: tuple[ClassifierHead, ...]
    scopes: tuple["RecordNestingLevel", ...]
    min_items: int
    is_single: bool
    """Whether the scope has at most one member."""
    min_items_if_any: int = 0
    """The fewest members with which an optional list is kept."""


@dataclass(frozen=True)
class _FieldWithPath:
    """A field of a task's schema, with its path within its record, list item or optional group.

    A required group is no nesting level of its own, and only lengthens the path.
    """

    path: ValuePath
    name: str
    field: Field

    @property
    def is_scope(self) -> bool:
        return self.field.is_list or self.field.kind == "group"


class TaskHeads:
    """All of a model's classifier heads, derived from a task's fields and nested as those are."""

    def __init__(self, task: Task, profile: TrainingDataProfile) -> None:
        self.task = task
        self.profile = profile
        self.all: list[ClassifierHead] = []
        self.mention_fields: list[str] = []
        """The names of the mention fields, in the order of the span scores' columns (channels)."""
        self.root = self._add_scope(
            (),
            list(_flatten_required_field_groups(select_learnable_fields(task), (), "")),
            min_items=int(task.needs_answers),
            is_single=not task.many,
            has_mention=False,
        )
        fields = (field for _, field in leaf_fields(task.all_fields))
        labels = [label for field in fields for label in field.labels.values()]
        self.restricts_labels = any(label.allows is not None for label in labels)
        self.has_symmetry = bool(task.unordered) or any(label.symmetric for label in labels)
        self.flat_fields = set(self.mention_fields) - set(profile.nested)
        """The mention fields whose mentions never overlap each other."""

    @property
    def output_count(self) -> int:
        return int(self.all[-1].outputs.stop)

    def _add_scope(
        self,
        path: ValuePath,
        parts: Sequence[_FieldWithPath],
        *,
        min_items: int,
        is_single: bool,
        has_mention: bool,
    ) -> RecordNestingLevel:
        """Create the classifier heads for one nesting level of a record, and for those inside it.

        `has_mention` says whether a mention of an outer level is decided before them.
        """
        singles = sorted(
            (part for part in parts if not part.is_scope), key=_rank_field_for_decoding
        )
        lists = [part for part in parts if part.is_scope]
        has_mention |= any(part.field.kind == "mention" for part in singles)
        leader = None
        if not (has_mention or is_single):
            leader = next((part for part in lists if part.field.kind == "mention"), None)

        heads = self._add_leading_heads(leader) if leader else []
        for part in singles:
            head = self._add_head(
                part, is_first=not heads, is_single=is_single, is_needed=bool(min_items)
            )
            heads.append(head)
        if heads and heads[0].index == 0 and heads[0].field.kind == "mention":
            # If a list may have one member, the classifier must check that this mention is its
            # first. Otherwise every member would start a record of its own.
            needs_classifier = heads[0].is_optional or bool(leader and leader.field.min_items < 2)
            self.all[0] = heads[0] = replace(heads[0], needs_classifier=needs_classifier)

        scopes = [
            self._add_inner_scope(
                part, heads if part is leader else [], has_mention or bool(leader)
            )
            for part in lists
        ]
        return RecordNestingLevel(path, tuple(heads), tuple(scopes), min_items, is_single)

    def _add_leading_heads(self, part: _FieldWithPath) -> list[ClassifierHead]:
        """Create a classifier head for each of the first items in a list of mentions.

        If a record's only mentions are in a list, as in a combination of drugs, those identify it.
        """
        heads: list[ClassifierHead] = []
        for position in range(max(part.field.min_items, 1)):
            field = _make_list_item_field(part.field, optional=not part.field.min_items)
            head = self._add_head(
                _FieldWithPath((*part.path, position), part.name, field),
                follows=heads[-1].index if heads else None,
            )
            heads.append(head)
        return heads

    def _add_inner_scope(
        self, part: _FieldWithPath, before: Sequence[ClassifierHead], has_mention: bool
    ) -> RecordNestingLevel:
        """Create the classifier heads for a list or an optional group that is nested in a record.

        `before` holds any heads that were already made for the list's first items.
        """
        field = part.field
        if leading := [head for head in before if head.name == part.name]:
            member = _FieldWithPath((), part.name, _make_list_item_field(field))
            rest = self._add_head(member, follows=leading[-1].index)
            return RecordNestingLevel(part.path, (rest,), (), min_items=0, is_single=False)
        if field.kind == "group":
            parts = list(_flatten_required_field_groups(field.fields, (), f"{part.name}."))
        else:
            parts = [_FieldWithPath((), part.name, _make_list_item_field(field))]
        scope = self._add_scope(
            part.path,
            parts,
            min_items=0 if field.optional else field.min_items,
            is_single=not field.is_list,
            has_mention=has_mention,
        )
        return replace(scope, min_items_if_any=field.min_items)

    def _add_head(
        self,
        part: _FieldWithPath,
        *,
        is_first: bool = False,
        is_single: bool = False,
        is_needed: bool = False,
        follows: int | None = None,
    ) -> ClassifierHead:
        """Create and register the classifier head that predicts one field of a record.

        The first head of a nesting level also decides how many members the level has. The level
        `is_single` if it has one member at most, and `is_needed` if it has one at least.
        """
        field = part.field
        values: tuple[Any, ...] = ()
        is_exclusive = False
        if field.kind == "label":
            values = (*field.labels, None) if field.optional else tuple(field.labels)
            has_one_value = part.name in self.profile.exclusive
            is_exclusive = is_single and is_needed if is_first else has_one_value
        elif field.kind == "number":
            points = self.profile.scales.get(part.name, (field.min or 0,))
            values = tuple(int(point) if point == int(point) else point for point in points)
            is_exclusive = is_single or not is_first
            if field.optional or (is_first and is_single and not is_needed):
                values = (*values, None)
        elif part.name not in self.mention_fields:
            self.mention_fields.append(part.name)
        start = self.output_count if self.all else 0
        head = ClassifierHead(
            index=len(self.all),
            name=part.name,
            path=part.path,
            field=field,
            values=values,
            outputs=slice(start, start + max(len(values), 1)),
            channel=self.mention_fields.index(part.name) if field.kind == "mention" else -1,
            is_exclusive=is_exclusive,
            follows=follows,
        )
        self.all.append(head)
        return head


def select_learnable_fields(task: Task) -> Fields:
    """Return a task's fields except optional free text, which an encoder model cannot generate."""
    fields = _drop_free_text_fields(task.fields, "")
    if not fields:
        raise UsageError(
            "the task has only free text, which a trained model cannot write; "
            "add a mention, a label or a number"
        )
    return fields


def log_skipped_free_text_fields(task: Task, level: int) -> None:
    """Log the names of a task's optional free-text fields, which a trained model leaves empty."""
    learnable = dict(leaf_fields(select_learnable_fields(task)))
    if names := ", ".join(name for name, _ in leaf_fields(task.fields) if name not in learnable):
        log.log(level, "A trained model cannot write free text, so it leaves out %s", names)


def _drop_free_text_fields(fields: Fields, prefix: str) -> Fields:
    kept = {}
    for name, field in fields.items():
        if field.kind == "group" and not (field.optional and _is_free_text_field(field)):
            inner = _drop_free_text_fields(field.fields, f"{prefix}{name}.")
            if inner:
                kept[name] = field.model_copy(update={"fields": inner})
        elif not _is_free_text_field(field):
            kept[name] = field
        elif not field.optional:
            raise UsageError(
                f"the field '{prefix}{name}' is free text, which a trained model cannot write; "
                "make it a mention or a label, or add `optional: true` to leave it out"
            )
    return kept


def _is_free_text_field(field: Field) -> bool:
    return all(leaf.kind == "text" for _, leaf in leaf_fields({"": field}))


def _flatten_required_field_groups(
    fields: Fields, path: ValuePath, prefix: str
) -> Iterator[_FieldWithPath]:
    for name, field in fields.items():
        if field.kind == "group" and not (field.is_list or field.optional):
            yield from _flatten_required_field_groups(
                field.fields, (*path, name), f"{prefix}{name}."
            )
        else:
            yield _FieldWithPath((*path, name), prefix + name, field)


def _rank_field_for_decoding(part: _FieldWithPath) -> tuple[int, int]:
    """Return a sort key for the order in which a model predicts a record's fields.

    A record's own labels precede those of its groups, which they may restrict.
    """
    if part.field.kind == "mention":
        return (2 if part.field.optional else 0), 0
    return (1, len(part.path)) if part.field.kind == "label" else (3, 0)


def _make_list_item_field(field: Field, *, optional: bool = False) -> Field:
    return field.model_copy(update={"is_list": False, "min_items": 0, "optional": optional})
