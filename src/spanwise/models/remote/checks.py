"""Notice an endpoint that answers 200, but did not do what it was asked."""

import json
import logging
from dataclasses import replace
from typing import Any

from spanwise.core.errors import ContextOverflowError
from spanwise.models.protocol import Reply, Request

log = logging.getLogger(__name__)

_MOST_CHARACTERS_PER_TOKEN = 7
"""English has about four, and other languages fewer."""
_FEWEST_TOKENS_KEPT = 1024
"""By a server that cuts a prompt. A lower count is more likely a server that does not count."""
_TYPES: dict[str, Any] = {"string": str, "integer": int, "number": int | float, "null": type(None)}


class Watch:
    def __init__(self, name: str) -> None:
        self._name, self._told = name, set[str]()

    def checked(self, sent: Request, reply: Reply) -> Reply:
        if reply.input_tokens >= _FEWEST_TOKENS_KEPT:
            size = sum(len(" ".join(each["content"].split())) for each in sent.messages)
            if size > _MOST_CHARACTERS_PER_TOKEN * reply.input_tokens:
                self._tell(
                    "cuts long prompts. Give it a longer context (Ollama: OLLAMA_CONTEXT_LENGTH), "
                    "or lower --chunk-size"
                )
                raise ContextOverflowError(
                    f"the server read only {reply.input_tokens:,} tokens of {size:,} characters"
                )
        if reply.finish == "stop" and reply.text.strip() and not _is_constrained(sent, reply.text):
            self._tell(
                f"takes a {sent.mode} but ignores it, so a reply's faults of form are the server's"
            )
            return replace(reply, changes={**reply.changes, "enforced": False})
        return reply

    def _tell(self, fault: str) -> None:
        if fault not in self._told:
            self._told.add(fault)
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
    """To the part of JSON Schema that we send. Some models change a label's letter case."""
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
