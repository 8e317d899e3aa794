"""Describe a task's fields and labels in the words of a prompt.

Prompts are cache keys. Changing any wording in this package makes users pay for replies again.
"""

import json
from collections.abc import Iterator
from typing import Any

from spanwise.core.fields import Field, Fields, Label
from spanwise.core.record import replace_mentions
from spanwise.core.task import Task


def describe_task_for_prompt(task: Task, instruction: str) -> str:
    """Describe a task for a prompt: its instruction, then a line per field and defined label."""
    parts = [instruction.strip()]
    if task.given:
        lines = _describe_fields_for_prompt(task.given)
        parts.append("\n".join(["Numbered items follow the text. Each has:", *lines]))
    parts.append("\n".join(["Each record has:", *_describe_fields_for_prompt(task.fields)]))
    return "\n\n".join(parts)


def describe_field_type(field: Field) -> str:
    """Describe a record field's type for a prompt, such as "a whole number at least 1"."""
    match field.kind:
        case "mention":
            kind = "words copied exactly from the text"
        case "label" if _has_label_descriptions(field):
            kind = "one of these labels"
        case "label":
            kind = f"one of {', '.join(map(to_prompt_json, field.labels))}"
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


def to_prompt_json(value: Any) -> str:
    """Serialise a value as JSON for a prompt, with each mention reduced to its text."""
    return json.dumps(replace_mentions(value, str), ensure_ascii=False)


def _describe_fields_for_prompt(fields: Fields, indent: str = "") -> Iterator[str]:
    for name, field in fields.items():
        yield f"{indent}- {name} ({describe_field_type(field)}){_after_colon(field.description)}"
        yield from _describe_fields_for_prompt(field.fields, indent + "  ")
        if _has_label_descriptions(field):
            for word, label in field.labels.items():
                meaning = _describe_label_for_prompt(label)
                yield f"{indent}  - {to_prompt_json(word)}{_after_colon(meaning)}"


def _has_label_descriptions(field: Field) -> bool:
    return any(_describe_label_for_prompt(label) for label in field.labels.values())


def _describe_label_for_prompt(label: Label) -> str:
    allows = f"Allows: {', '.join(label.allows) or 'nothing'}." if label.allows is not None else ""
    return f"{label.description.strip()} {allows}".strip()


def _after_colon(words: str) -> str:
    return f": {words.strip()}" if words else ""
