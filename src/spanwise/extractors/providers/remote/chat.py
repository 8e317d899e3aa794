"""Write and read the JSON of Chat Completions, which most servers understand."""

import json
from typing import Any

from spanwise.extractors.providers.protocol import (
    Reply,
    Request,
    as_count,
    as_object,
    parse_finish_reason,
)


def chat_body(request: Request) -> dict[str, Any]:
    """Return the body without the model's name. The key `grammar` is llama.cpp's addition."""
    schema = {"name": "records", "schema": request.schema, "strict": True}
    formats = {
        "schema": {"type": "json_schema", "json_schema": schema},
        "json": {"type": "json_object"},
    }
    body = {
        "messages": list(request.messages),
        "response_format": formats.get(request.mode),
        "grammar": request.grammar if request.mode == "grammar" else None,
        "temperature": request.temperature,
        "seed": request.seed,
        "reasoning_effort": request.reasoning_effort,
        "max_tokens": request.max_tokens,
    }
    return {name: value for name, value in body.items() if value is not None}


def parse_choice(choice: Any, usage: dict[str, Any]) -> Reply:
    message = choice.get("message") or {}
    if not (message or choice.get("finish_reason")):
        raise LookupError
    refusal = as_text(message.get("refusal"))
    details = as_object(usage.get("prompt_tokens_details"))
    read, written = as_count(usage.get("prompt_tokens")), as_count(usage.get("completion_tokens"))
    # Gemini bills for thinking, but counts it only in the total.
    uncounted = as_count(usage.get("total_tokens")) - read - written
    return Reply(
        text=refusal or as_text(message.get("content")),
        finish="refusal" if refusal else parse_finish_reason(choice.get("finish_reason")),
        input_tokens=read,
        output_tokens=written + (uncounted if uncounted > 0 else 0),
        reused_tokens=as_count(details.get("cached_tokens")),
        stored_tokens=as_count(details.get("cache_write_tokens")),
    )


def as_text(content: Any) -> str:
    """Read content, which some servers send as a list of parts, or as the JSON that it spells."""
    if isinstance(content, list):
        return "".join(part.get("text") or "" for part in content if part.get("type") == "text")
    if isinstance(content, str):
        return content
    return json.dumps(content) if content else ""
