"""Detect a server that reports success, but ignored the schema or a part of the prompt."""

import json
import logging
from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import Any

from spanwise.core.errors import ContextOverflowError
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


_LEAST_CONTEXT = 1024
"""Contexts are multiples of this many tokens, unless someone chose an odd one."""
_NEAR = 4
"""A prompt is cut to within so many tokens of the context, or of its half."""
_BYTES_PER_TOKEN = 4.2
"""Our prompts seldom have more than this."""
_PADDING = "one two three four five six seven eight\n" * 3
_SHORTEST_REPLY = 16


class TruncationCheck:
    def __init__(self, send: Callable[[Request], Awaitable[Reply]]) -> None:
        self._send = send
        self._longest_whole = 0
        """The server has read a prompt of this many bytes whole."""
        self._cut_to: int | None = None

    async def check(self, request: Request, reply: Reply) -> Reply:
        """Return the reply, with the tokens of any further request, or raise an error."""
        size, read = _measure(request), reply.input_tokens
        is_low = read >= _LEAST_CONTEXT and size > _BYTES_PER_TOKEN * read
        if not (fills_a_context(request, reply) or (is_low and size > self._longest_whole)):
            return reply
        if read != self._cut_to:
            try:
                longer = await self._send(_pad(request))
            except ContextOverflowError:  # A server that refuses a long prompt cuts none.
                longer = Reply("")
            if not 0 < longer.input_tokens <= read:
                self._longest_whole = max(self._longest_whole, size)
                return replace(
                    reply,
                    input_tokens=read + longer.input_tokens,
                    output_tokens=reply.output_tokens + longer.output_tokens,
                )
        self._cut_to = read
        raise ContextOverflowError(
            f"the server's context is too short, so it read only {read:,} tokens of {size:,} "
            "bytes (for Ollama, set OLLAMA_CONTEXT_LENGTH)",
            may_be_billed=True,
        )


def fills_a_context(request: Request, reply: Reply) -> bool:
    """Tell whether the server counted just what a usual context holds, of a prompt as long."""
    read = reply.input_tokens
    is_round = read >= _LEAST_CONTEXT - _NEAR and (read + _NEAR) % _LEAST_CONTEXT <= 2 * _NEAR
    return is_round and _measure(request) > 2 * read


def _measure(request: Request) -> int:
    return sum(len(message["content"].encode(errors="replace")) for message in request.messages)


def _pad(request: Request) -> Request:
    """Lengthen the first turn of the user, which is what a server drops first."""
    messages = list(request.messages)
    first = next(at for at, message in enumerate(messages) if message["role"] == "user")
    messages[first] = {"role": "user", "content": _PADDING + messages[first]["content"]}
    return replace(request, messages=tuple(messages), max_tokens=_SHORTEST_REPLY, logprobs=False)
