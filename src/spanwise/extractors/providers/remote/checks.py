"""Detect a server that reports success, but ignored the schema."""

import json
import logging
from dataclasses import replace
from typing import Any

from spanwise.extractors.providers.protocol import Reply, Request

log = logging.getLogger(__name__)

_TYPES: dict[str, Any] = {"string": str, "integer": int, "number": int | float, "null": type(None)}


class ReplyChecker:
    def __init__(self, name: str) -> None:
        self._name = name
        self._has_warned = False

    def check(self, sent: Request, reply: Reply) -> Reply:
        if reply.finish != "stop" or not reply.text.strip() or _is_constrained(sent, reply.text):
            return reply
        if not self._has_warned:
            self._has_warned = True
            log.warning(
                "The server of %s takes a %s but ignores it, so a reply's faults of form are the "
                "server's",
                *(self._name, sent.mode),
            )
        return replace(reply, changes={**reply.changes, "enforced": False})


def _is_constrained(sent: Request, reply: str) -> bool:
    if sent.mode not in ("schema", "grammar") or not sent.schema:
        return True
    try:
        value = json.loads(
            reply.rpartition("</think>")[2] if reply[0] != "{" else reply, strict=False
        )
        return _conforms(value, sent.schema)
    except (ValueError, RecursionError):
        return False


def _conforms(value: Any, schema: dict[str, Any]) -> bool:
    """Tell whether a value fits the part of JSON Schema that we use, ignoring labels' case."""
    if "anyOf" in schema:
        return any(_conforms(value, option) for option in schema["anyOf"])
    if schema["type"] == "array":
        return isinstance(value, list) and all(_conforms(each, schema["items"]) for each in value)
    if schema["type"] == "object":
        wanted = schema["properties"].items()
        return isinstance(value, dict) and all(
            _conforms(value.get(k), inner) for k, inner in wanted
        )
    labels = [label.casefold() for label in schema.get("enum", ())]
    return isinstance(value, _TYPES[schema["type"]]) and (not labels or value.casefold() in labels)
