"""Detect a server that reports success, but ignored the schema or a part of the prompt."""

import json
from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import Any

from spanwise.core.errors import ContextOverflowError
from spanwise.extractors.providers.protocol import Reply, Request

_TYPES: dict[str, Any] = {"string": str, "integer": int, "number": int | float, "null": type(None)}
_CONTEXT_UNIT = 1024
"""The step, in tokens, between the context sizes that servers usually have."""
_TOLERANCE = 4
"""How many tokens a truncated prompt may be off the context's size, or off half of it."""
_BYTES_PER_TOKEN = 4.2
"""More bytes per token than a prompt usually has, if the server counted all of it."""
_PADDING = "one two three four five six seven eight\n" * 3
_PROBE_MAX_TOKENS = 16


def reply_violates_schema(sent: Request, reply: Reply) -> bool:
    """Tell whether a model's finished reply violates the JSON Schema or grammar of its request."""
    is_bound = sent.mode in ("schema", "grammar")
    if not (is_bound and sent.schema and reply.finish == "stop" and reply.text.strip()):
        return False
    text = reply.text if reply.text[0] == "{" else reply.text.rpartition("</think>")[2]
    try:
        return not _conforms_to_json_schema(json.loads(text, strict=False), sent.schema)
    except (ValueError, RecursionError):
        return True


def _conforms_to_json_schema(value: Any, schema: dict[str, Any]) -> bool:
    """Tell whether a value conforms to a JSON Schema, ignoring the case of enum labels."""
    if "anyOf" in schema:
        return any(_conforms_to_json_schema(value, option) for option in schema["anyOf"])
    if schema["type"] == "array":
        return isinstance(value, list) and all(
            _conforms_to_json_schema(member, schema["items"]) for member in value
        )
    if schema["type"] == "object":
        wanted = schema["properties"].items()
        return isinstance(value, dict) and all(
            _conforms_to_json_schema(value.get(key), inner) for key, inner in wanted
        )
    labels = [label.casefold() for label in schema.get("enum", ())]
    return isinstance(value, _TYPES[schema["type"]]) and (not labels or value.casefold() in labels)


class PromptTruncationDetector:
    """A detector of LLM servers that silently truncate long prompts, as Ollama does.

    If a prompt's token count looks too low, it is sent again with padding. A count that does not
    grow shows that the prompt was truncated.
    """

    def __init__(self, send: Callable[[Request], Awaitable[Reply]]) -> None:
        self._send = send
        self._longest_whole = 0
        """The bytes of the longest prompt that the server is known to have read whole."""
        self._cut_to: int | None = None

    async def check(self, request: Request, reply: Reply) -> Reply:
        """Raise an error if a server silently truncated a prompt, or else return its reply.

        The tokens of any probing request are added to the reply's counts.
        """
        size, read = _count_prompt_bytes(request), reply.input_tokens
        is_low = read >= _CONTEXT_UNIT and size > _BYTES_PER_TOKEN * read
        if not (prompt_looks_truncated(request, reply) or (is_low and size > self._longest_whole)):
            return reply
        if read != self._cut_to:
            try:
                longer = await self._send(_pad_prompt_to_test_truncation(request))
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


def prompt_looks_truncated(request: Request, reply: Reply) -> bool:
    """Tell whether a long prompt's token count is near a multiple of 1,024, as if truncated.

    Servers' context windows usually have such sizes.
    """
    read = reply.input_tokens
    multiple, excess = divmod(read + _TOLERANCE, _CONTEXT_UNIT)
    is_round = multiple > 0 and excess <= 2 * _TOLERANCE
    return is_round and _count_prompt_bytes(request) > 2 * read


def _count_prompt_bytes(request: Request) -> int:
    return sum(len(message["content"].encode(errors="replace")) for message in request.messages)


def _pad_prompt_to_test_truncation(request: Request) -> Request:
    """Pad a request's first user message, to probe whether a server truncates prompts.

    That message is what a server drops first.
    """
    messages = list(request.messages)
    first = next(index for index, message in enumerate(messages) if message["role"] == "user")
    messages[first] = {"role": "user", "content": _PADDING + messages[first]["content"]}
    return replace(request, messages=tuple(messages), max_tokens=_PROBE_MAX_TOKENS, logprobs=False)
