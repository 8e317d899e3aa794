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


def build_openapi_document(task: Task, *, needs_token: bool) -> Schema:
    errors = {
        str(status): _make_openapi_json_body(description, _make_openapi_reference("Error"))
        for status, description in _ERRORS.items()
        if needs_token or status != 401
    }
    success = _make_openapi_json_body(
        "The same documents, with their records.", _make_one_or_many_schema("Document")
    )
    extract = {
        "operationId": "extract",
        "summary": "Extract the records of one document, or of a list of them.",
        "requestBody": _make_openapi_json_body("The texts.", _make_one_or_many_schema("Input"))
        | {"required": True},
        "responses": {"200": success} | errors,
        "security": [{"token": []}] * needs_token,
    }
    health = {
        "operationId": "health",
        "summary": "Tell whether the service is up.",
        "responses": {
            "200": _make_openapi_json_body("The model is open.", _make_openapi_reference("Health"))
        },
    }
    ready = {
        "operationId": "ready",
        "summary": "Tell whether the model is answering.",
        "responses": {
            "200": _make_openapi_json_body(
                "The model works.", _make_openapi_object({"status": _TEXT}, ["status"])
            ),
            "503": _make_openapi_json_body(
                "The model is failing.", _make_openapi_reference("Error")
            ),
        },
    }
    counted = {"description": "The metrics.", "content": {"text/plain": {"schema": _TEXT}}}
    metrics = {
        "operationId": "metrics",
        "summary": "Give the counts of requests, documents, tokens and cost, for Prometheus.",
        "responses": {"200": counted},
        "security": extract["security"],
    }
    return {
        "openapi": "3.1.0",
        "info": {"title": task.name, "description": task.instruction, "version": __version__},
        "paths": {
            "/extract": {"post": extract},
            "/health": {"get": health},
            "/ready": {"get": ready},
            "/metrics": {"get": metrics},
        },
        "components": {
            "schemas": _build_openapi_schemas(task),
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
    }


def _build_openapi_schemas(task: Task) -> Schema:
    models: list[Any] = [(model, "serialization") for model in (Mention, Rejection, Usage)]
    _, shared = models_json_schema(models, ref_template=_make_openapi_reference("{model}")["$ref"])
    quoted = {"anyOf": [_TEXT, _make_openapi_reference("Mention")]}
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
        "records": _make_openapi_array(_make_openapi_reference("Record")),
        "rejected": _make_openapi_array(_make_openapi_reference("Rejection")),
        "usage": _make_openapi_reference("Usage"),
        "extractor": _TEXT | {"description": "This names the model and its configuration."},
    }
    items = (
        {"given": _make_openapi_array(_build_record_schema(task.given, quoted))}
        if task.given
        else {}
    )
    record = _build_record_schema(task.all_fields, _make_openapi_reference("Mention"))
    record["properties"].setdefault(CONFIDENCE, {"type": "number", "minimum": 0, "maximum": 1})
    record["properties"].setdefault(SECTION, _TEXT)
    counts = {"waiting": {"type": "integer", "description": "These documents have no answer yet."}}
    return dict(shared["$defs"]) | {
        "Input": _make_openapi_object(sent | items, ["text"]),
        "Document": _make_openapi_object(
            sent | items | answered, ["id", "text", "status", "records", "rejected"]
        ),
        "Record": record,
        "Health": _make_openapi_object({"status": _TEXT} | counts, ["status", "waiting"]),
        "Error": _make_openapi_object({"error": _TEXT}, ["error"]),
    }


def _build_record_schema(fields: Fields, mention: Schema) -> Schema:
    """Build a record's JSON Schema. Free text is optional, as trained models cannot write it."""
    properties = {}
    for name, field in fields.items():
        value = _build_field_schema(field, mention)
        described = {"description": field.description} if field.description else {}
        properties[name] = (_make_openapi_array(value) if field.is_list else value) | described
    required = [
        name for name, field in fields.items() if not field.optional and field.kind != "text"
    ]
    return _make_openapi_object(properties, required)


def _build_field_schema(field: Field, mention: Schema) -> Schema:
    match field.kind:
        case "mention":
            return mention
        case "group":
            return _build_record_schema(field.fields, mention)
        case "label":
            return _TEXT | {"enum": list(field.labels)}
        case "number":
            bounds = {"minimum": field.min, "maximum": field.max}
            limits = {name: bound for name, bound in bounds.items() if bound is not None}
            return {"type": "integer" if field.integer else "number"} | limits
        case "text":
            return _TEXT


def _make_openapi_object(properties: Schema, required: list[str]) -> Schema:
    return {"type": "object", "properties": properties, "required": required}


def _make_openapi_array(member: Schema) -> Schema:
    return {"type": "array", "items": member}


def _make_openapi_reference(name: str) -> Schema:
    return {"$ref": f"#/components/schemas/{name}"}


def _make_one_or_many_schema(name: str) -> Schema:
    return {
        "oneOf": [_make_openapi_reference(name), _make_openapi_array(_make_openapi_reference(name))]
    }


def _make_openapi_json_body(description: str, schema: Schema) -> Schema:
    return {"description": description, "content": {"application/json": {"schema": schema}}}
