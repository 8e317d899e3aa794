"""Put a task to GLiNER2 as entities, labels, relations or a structure, and read its answer."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from spanwise.core.errors import UsageError
from spanwise.core.fields import Fields
from spanwise.core.record import Record
from spanwise.core.task import Task

Answer = dict[str, Any]
"""GLiNER2's output. Each of its values has a `confidence`, and a `text` or a `label`."""


@dataclass(frozen=True)
class Question(ABC):
    """A way to ask for a task's records."""

    task: Task
    fields: Fields
    renames: Mapping[str, str]
    threshold: float

    @abstractmethod
    def add_to(self, schema: Any) -> None:
        """Declare the task in one of GLiNER2's schemas."""

    @abstractmethod
    def read(self, answer: Answer) -> Iterator[Record]:
        """Yield records whose values are still those of GLiNER2's output."""

    def list_names(self, kind: str) -> list[str]:
        return [name for name, field in self.fields.items() if field.kind == kind]

    def describe_labels(self, name: str) -> dict[str, str]:
        """Map the words by which the model is asked for each label to the label's description."""
        theirs = {new.casefold(): old for old, new in self.renames.items()}
        field = self.fields[name]
        described = {label: each.description for label, each in field.labels.items()}
        return {
            theirs.get(label.casefold(), label): description
            for label, description in (described or {field.type or name: field.description}).items()
        }


class _Entities(Question):
    def add_to(self, schema: Any) -> None:
        (name,) = self.list_names("label") or self.list_names("mention")
        schema.entities(self.describe_labels(name))

    def read(self, answer: Answer) -> Iterator[Record]:
        (mention,), labels = self.list_names("mention"), self.list_names("label")
        for label, spans in answer.get("entities", {}).items():
            yield from ({mention: span, **dict.fromkeys(labels, label)} for span in spans)


class _Labels(Question):
    def add_to(self, schema: Any) -> None:
        for name, field in self.fields.items():
            is_multiple = field.is_list or self._has_record_for_each_label
            labels = self.describe_labels(name)
            schema.classification(name, labels, is_multiple, cls_threshold=self.threshold)

    @property
    def _has_record_for_each_label(self) -> bool:
        return self.task.many and [field.is_list for field in self.fields.values()] == [False]

    def read(self, answer: Answer) -> Iterator[Record]:
        record = {name: self._drop_unsure(name, answer.get(name)) for name in self.fields}
        if self._has_record_for_each_label:
            yield from ({name: label} for name, labels in record.items() for label in labels)
        else:
            yield record

    def _drop_unsure(self, name: str, labels: Any) -> Any:
        """Undo GLiNER2's choice of its best label, where none holds and none need hold."""
        if not isinstance(labels, list) or self.task.at_least_one or self.fields[name].min_items:
            return labels
        return [each for each in labels if each["confidence"] >= self.threshold]


class _Relations(Question):
    def add_to(self, schema: Any) -> None:
        schema.relations(self.describe_labels(*self.list_names("label")))

    def read(self, answer: Answer) -> Iterator[Record]:
        (head, tail), (name,) = self.list_names("mention"), self.list_names("label")
        found = answer.get("relation_extraction", {})
        for label, description in self.describe_labels(name).items():
            for pair in (*found.get(label, ()), *found.get(f"{label}: {description}", ())):
                yield {head: pair["head"], tail: pair["tail"], name: label}


class _Structure(Question):
    def add_to(self, schema: Any) -> None:
        structure = schema.structure(self.task.key)
        for name, field in self.fields.items():
            choices = list(self.describe_labels(name)) if field.labels else None
            structure.field(
                name, "list" if field.is_list else "str", choices, field.description or None
            )

    def read(self, answer: Answer) -> Iterator[Record]:
        yield from answer.get(self.task.key) or ()


def make_question(task: Task, renames: Mapping[str, str], threshold: float) -> Question:
    fields = {name: each for name, each in task.fields.items() if each.kind in ("mention", "label")}
    others = (
        name for name, each in task.fields.items() if name not in fields and not each.optional
    )
    if unserved := next(iter([*task.given, *others, *(() if fields else task.fields)]), None):
        raise UsageError(
            f"GLiNER2 cannot serve the field '{unserved}' of the task {task.name}: it finds "
            "mentions and labels, without groups or given items. Use a language model, or "
            "`spanwise train`"
        )
    kinds = sorted(field.kind for field in fields.values())
    is_plain = not any(field.is_list or field.optional for field in fields.values())
    has_types = any(field.type_from for field in fields.values())
    question: type[Question] = _Structure
    if "mention" not in kinds:
        question = _Labels
    elif is_plain and kinds in (["mention"], ["label", "mention"]):
        question = _Entities
    elif is_plain and kinds == ["label", "mention", "mention"] and not has_types:
        question = _Relations
    return question(task, fields, renames, threshold)
