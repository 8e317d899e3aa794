"""Convert a request to the body of a Chat Completions call, which most servers understand."""

from typing import Any

from spanwise.models.protocol import Request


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
