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
        str(status): _with_json(meaning, _refer("Error"))
        for status, meaning in _ERRORS.items()
        if needs_token or status != 401
    }
    found = _with_json("The same documents, with their records.", _one_or_several("Document"))
    extract = {
        "operationId": "extract",
        "summary": "Extract the records of one document, or of a list of them.",
        "requestBody": _with_json("The texts.", _one_or_several("Input")) | {"required": True},
        "responses": {"200": found} | errors,
        "security": [{"token": []}] * needs_token,
    }
    health = {
        "operationId": "health",
        "summary": "Tell whether the service is up.",
        "responses": {"200": _with_json("The model is open.", _refer("Health"))},
    }
    ready = {
        "operationId": "ready",
        "summary": "Tell whether the model is answering.",
        "responses": {
            "200": _with_json("The model works.", _object({"status": _TEXT}, ["status"])),
            "503": _with_json("The model is failing.", _refer("Error")),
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
    models: list[Any] = [(each, "serialization") for each in (Mention, Rejection, Usage)]
    _, shared = models_json_schema(models, ref_template=_refer("{model}")["$ref"])
    quoted = {"anyOf": [_TEXT, _refer("Mention")]}
    stated = {
        "id": {"type": ["string", "integer"]},
        "text": _TEXT,
        "context": _TEXT | {"description": "The model reads this, but no mention comes from it."},
        "meta": {"type": "object", "description": "This comes back, with any unknown keys."},
    }
    answered = {
        "version": {"type": "integer", "const": FORMAT_VERSION},
        "status": _TEXT | {"enum": list(get_args(Status))},
        "reason": _TEXT | {"description": "This says why the status is not ok."},
        "records": _list_of(_refer("Record")),
        "rejected": _list_of(_refer("Rejection")),
        "usage": _refer("Usage"),
    }
    items = {"given": _list_of(_describe_fields(task.given, quoted))} if task.given else {}
    record = _describe_fields(task.all_fields, _refer("Mention"))
    record["properties"].setdefault(CONFIDENCE, {"type": "number", "minimum": 0, "maximum": 1})
    record["properties"].setdefault(SECTION, _TEXT)
    counts = {"waiting": {"type": "integer", "description": "These documents have no answer yet."}}
    return dict(shared["$defs"]) | {
        "Input": _object(stated | items, ["text"]),
        "Document": _object(
            stated | items | answered, ["id", "text", "status", "records", "rejected"]
        ),
        "Record": record,
        "Health": _object({"status": _TEXT} | counts, ["status", "waiting"]),
        "Error": _object({"error": _TEXT}, ["error"]),
    }


def _describe_fields(fields: Fields, mention: Schema) -> Schema:
    """Free text is never required, since a trained model cannot write it."""
    properties = {}
    for name, field in fields.items():
        one = _describe_value(field, mention)
        described = {"description": field.description} if field.description else {}
        properties[name] = (_list_of(one) if field.is_list else one) | described
    return _object(
        properties, [n for n, f in fields.items() if not f.optional and f.kind != "text"]
    )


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
            stated = {name: bound for name, bound in bounds.items() if bound is not None}
            return {"type": "integer" if field.integer else "number"} | stated
        case "text":
            return _TEXT


def _object(properties: Schema, required: list[str]) -> Schema:
    return {"type": "object", "properties": properties, "required": required}


def _list_of(member: Schema) -> Schema:
    return {"type": "array", "items": member}


def _refer(name: str) -> Schema:
    return {"$ref": f"#/components/schemas/{name}"}


def _one_or_several(name: str) -> Schema:
    return {"oneOf": [_refer(name), _list_of(_refer(name))]}


def _with_json(description: str, schema: Schema) -> Schema:
    return {"description": description, "content": {"application/json": {"schema": schema}}}
