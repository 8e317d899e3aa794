"""Detect a server that reports success, but truncated the prompt or ignored the schema."""

import json
import logging
from dataclasses import replace
from typing import Any

from spanwise.core.errors import ContextOverflowError
from spanwise.models.protocol import Reply, Request

log = logging.getLogger(__name__)

_MAX_CHARACTERS_PER_TOKEN = 7
"""English has about four characters to a token, and other languages have fewer."""
_MIN_TRUNCATED_TOKENS = 1024
"""A server that truncates keeps at least this many tokens. Fewer suggest a wrong count."""
_TYPES: dict[str, Any] = {"string": str, "integer": int, "number": int | float, "null": type(None)}


class ReplyChecker:
    def __init__(self, name: str) -> None:
        self._name = name
        self._warned = set[str]()

    def check(self, sent: Request, reply: Reply) -> Reply:
        if reply.input_tokens >= _MIN_TRUNCATED_TOKENS:
            size = sum(len(" ".join(each["content"].split())) for each in sent.messages)
            if size > _MAX_CHARACTERS_PER_TOKEN * reply.input_tokens:
                self._warn_once(
                    "cuts long prompts. Give it a longer context (Ollama: OLLAMA_CONTEXT_LENGTH), "
                    "or lower --chunk-size"
                )
                raise ContextOverflowError(
                    f"the server read only {reply.input_tokens:,} tokens of {size:,} characters",
                    may_be_billed=True,
                )
        if sent.logprobs and reply.text.strip() and not reply.logprobs:
            self._warn_once("gives no token probabilities; for a confidence, use --votes N")
        if reply.finish == "stop" and reply.text.strip() and not _is_constrained(sent, reply.text):
            self._warn_once(
                f"takes a {sent.mode} but ignores it, so a reply's faults of form are the server's"
            )
            return replace(reply, changes={**reply.changes, "enforced": False})
        return reply

    def _warn_once(self, fault: str) -> None:
        if fault not in self._warned:
            self._warned.add(fault)
            log.warning("The server of %s %s", self._name, fault)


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
