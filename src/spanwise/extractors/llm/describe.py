"""Describe a task's fields and labels in the words of a prompt.

Prompts are cache keys. Changing any wording in this package makes users pay for replies again.
"""

import json
from collections.abc import Iterator
from typing import Any

from spanwise.core.fields import Field, Fields, Label
from spanwise.core.record import map_mentions
from spanwise.core.task import Task


def describe_task(task: Task, instruction: str) -> str:
    """Return the instruction, followed by a line for each field and each defined label."""
    parts = [instruction.strip()]
    if task.given:
        lines = _describe_fields(task.given)
        parts.append("\n".join(["Numbered items follow the text. Each has:", *lines]))
    parts.append("\n".join(["Each record has:", *_describe_fields(task.fields)]))
    return "\n\n".join(parts)


def describe_kind(field: Field) -> str:
    """Say what kind of value a field holds, such as "a whole number at least 1"."""
    match field.kind:
        case "mention":
            kind = "words copied exactly from the text"
        case "label" if _has_label_descriptions(field):
            kind = "one of these labels"
        case "label":
            kind = f"one of {', '.join(map(to_json, field.labels))}"
        case "number":
            kind = f"{'a whole number' if field.integer else 'a number'} {field.bounds}".rstrip()
        case "text":
            kind = "free text"
        case "group":
            kind = "an object"
    if field.is_list:
        size = f" of at least {field.min_items}" if field.min_items else ""
        kind = f"a list{size}, each {kind}"
    return f"{kind}; null if the text does not say" if field.optional else kind


def to_json(value: Any) -> str:
    """Return a value as a prompt shows it: as JSON in which each mention is just its words."""
    return json.dumps(map_mentions(value, str), ensure_ascii=False)


def _describe_fields(fields: Fields, indent: str = "") -> Iterator[str]:
    for name, field in fields.items():
        yield f"{indent}- {name} ({describe_kind(field)}){_prefix_colon(field.description)}"
        yield from _describe_fields(field.fields, indent + "  ")
        if _has_label_descriptions(field):
            for word, label in field.labels.items():
                yield f"{indent}  - {to_json(word)}{_prefix_colon(_describe_label(label))}"


def _has_label_descriptions(field: Field) -> bool:
    return any(_describe_label(label) for label in field.labels.values())


def _describe_label(label: Label) -> str:
    allows = f"Allows: {', '.join(label.allows) or 'nothing'}." if label.allows is not None else ""
    return f"{label.description.strip()} {allows}".strip()


def _prefix_colon(words: str) -> str:
    return f": {words.strip()}" if words else ""
