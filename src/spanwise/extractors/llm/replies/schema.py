"""Express the task as a JSON Schema, within the subset that providers' strict modes accept."""

from typing import Any

from spanwise.core.fields import Field, Fields
from spanwise.core.task import EXPLANATION, ITEM, Task

Schema = dict[str, Any]


def reply_schema(task: Task, *, explained: bool) -> Schema:
    item = {ITEM: {"type": "integer"}} if task.given else {}
    record = _object(item | _properties(task.fields))
    explanation = {EXPLANATION: {"type": "string"}} if explained else {}
    return _object(explanation | {task.key: {"type": "array", "items": record}})


def _object(properties: dict[str, Schema]) -> Schema:
    """Return an object's schema.

    Strict modes require every property, so optional ones allow null.
    """
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }


def _properties(fields: Fields) -> dict[str, Schema]:
    return {name: _field(field) for name, field in fields.items()}


def _field(field: Field) -> Schema:
    """Return a field's schema. Providers refuse bounds and list sizes, so we check those later."""
    schema: Schema
    match field.kind:
        case "group":
            schema = _object(_properties(field.fields))
        case "label":
            schema = {"type": "string", "enum": list(field.labels)}
        case "number":
            schema = {"type": "integer" if field.integer else "number"}
        case "mention" | "text":
            schema = {"type": "string"}
    if field.is_list:
        schema = {"type": "array", "items": schema}
    if field.optional:
        schema = {"anyOf": [schema, {"type": "null"}]}
    return schema | {"description": field.description} if field.description else schema
