"""Describe the service, and the records of its task, in an OpenAPI document."""

from typing import Any, get_args

from pydantic.json_schema import models_json_schema

from spanwise.core.document import SECTION, Rejection, Status, Usage
from spanwise.core.fields import Field, Fields
from spanwise.core.mention import Mention
from spanwise.core.record import CONFIDENCE
from spanwise.core.task import Task
from spanwise.core.version import FORMAT_VERSION, __version__

Schema = dict[str, Any]

_TEXT: Schema = {"type": "string"}
_ERRORS = {
    400: "The body is not JSON.",
    401: "The token is missing or wrong.",
    403: "The request comes from another site, or names another host.",
    408: "The body took too long to arrive.",
    413: "The body is too large, or has more documents than the queue holds.",
    422: "The JSON is not a document of this task, or a list of them.",
    429: "The queue is full. Try again after the seconds in Retry-After.",
    503: "The model cannot be used, or the budget is spent.",
}


def describe_service(task: Task, *, needs_token: bool) -> Schema:
    errors = {
        str(status): _make_body(description, _refer("Error"))
        for status, description in _ERRORS.items()
        if needs_token or status != 401
    }
    success = _make_body("The same documents, with their records.", _allow_list("Document"))
    extract = {
        "operationId": "extract",
        "summary": "Extract the records of one document, or of a list of them.",
        "requestBody": _make_body("The texts.", _allow_list("Input")) | {"required": True},
        "responses": {"200": success} | errors,
        "security": [{"token": []}] * needs_token,
    }
    health = {
        "operationId": "health",
        "summary": "Tell whether the service is up.",
        "responses": {"200": _make_body("The model is open.", _refer("Health"))},
    }
    ready = {
        "operationId": "ready",
        "summary": "Tell whether the model is answering.",
        "responses": {
            "200": _make_body("The model works.", _make_object({"status": _TEXT}, ["status"])),
            "503": _make_body("The model is failing.", _refer("Error")),
        },
    }
    return {
        "openapi": "3.1.0",
        "info": {"title": task.name, "description": task.instruction, "version": __version__},
        "paths": {
            "/extract": {"post": extract},
            "/health": {"get": health},
            "/ready": {"get": ready},
        },
        "components": {
            "schemas": _describe_objects(task),
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
    }


def _describe_objects(task: Task) -> Schema:
    models: list[Any] = [(model, "serialization") for model in (Mention, Rejection, Usage)]
    _, shared = models_json_schema(models, ref_template=_refer("{model}")["$ref"])
    quoted = {"anyOf": [_TEXT, _refer("Mention")]}
    sent = {
        "id": {"type": ["string", "integer"]},
        "text": _TEXT,
        "context": _TEXT | {"description": "The model reads this, but no mention comes from it."},
        "meta": {"type": "object", "description": "This comes back, with any unknown keys."},
    }
    answered = {
        "version": {"type": "integer", "const": FORMAT_VERSION},
        "status": _TEXT | {"enum": list(get_args(Status))},
        "reason": _TEXT | {"description": "This says why the status is not ok."},
        "records": _make_array(_refer("Record")),
        "rejected": _make_array(_refer("Rejection")),
        "usage": _refer("Usage"),
    }
    items = {"given": _make_array(_describe_fields(task.given, quoted))} if task.given else {}
    record = _describe_fields(task.all_fields, _refer("Mention"))
    record["properties"].setdefault(CONFIDENCE, {"type": "number", "minimum": 0, "maximum": 1})
    record["properties"].setdefault(SECTION, _TEXT)
    counts = {"waiting": {"type": "integer", "description": "These documents have no answer yet."}}
    return dict(shared["$defs"]) | {
        "Input": _make_object(sent | items, ["text"]),
        "Document": _make_object(
            sent | items | answered, ["id", "text", "status", "records", "rejected"]
        ),
        "Record": record,
        "Health": _make_object({"status": _TEXT} | counts, ["status", "waiting"]),
        "Error": _make_object({"error": _TEXT}, ["error"]),
    }


def _describe_fields(fields: Fields, mention: Schema) -> Schema:
    """Describe a record. Free text is never required, since a trained model cannot write it."""
    properties = {}
    for name, field in fields.items():
        value = _describe_value(field, mention)
        described = {"description": field.description} if field.description else {}
        properties[name] = (_make_array(value) if field.is_list else value) | described
    required = [
        name for name, field in fields.items() if not field.optional and field.kind != "text"
    ]
    return _make_object(properties, required)


def _describe_value(field: Field, mention: Schema) -> Schema:
    match field.kind:
        case "mention":
            return mention
        case "group":
            return _describe_fields(field.fields, mention)
        case "label":
            return _TEXT | {"enum": list(field.labels)}
        case "number":
            bounds = {"minimum": field.min, "maximum": field.max}
            limits = {name: bound for name, bound in bounds.items() if bound is not None}
            return {"type": "integer" if field.integer else "number"} | limits
        case "text":
            return _TEXT


def _make_object(properties: Schema, required: list[str]) -> Schema:
    return {"type": "object", "properties": properties, "required": required}


def _make_array(member: Schema) -> Schema:
    return {"type": "array", "items": member}


def _refer(name: str) -> Schema:
    return {"$ref": f"#/components/schemas/{name}"}


def _allow_list(name: str) -> Schema:
    return {"oneOf": [_refer(name), _make_array(_refer(name))]}


def _make_body(description: str, schema: Schema) -> Schema:
    return {"description": description, "content": {"application/json": {"schema": schema}}}
