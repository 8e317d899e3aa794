"""Talk to Anthropic's Messages API."""

from typing import Any

from spanwise.extractors.providers.protocol import (
    Reply,
    ReplyMode,
    Request,
    as_count,
    as_object,
    parse_finish_reason,
)
from spanwise.extractors.providers.remote.model import RemoteModel

_API_VERSION = "2026-10-21"
"""The API version. It must be the SDK's, since batches send the same bodies through the SDK."""


class AnthropicModel(RemoteModel):
    """A model behind Anthropic's Messages API."""

    prefix = "anthropic"
    official_url = "https://api.anthropic.com"
    path = "v1/messages"
    modes: tuple[ReplyMode, ...] = ("schema", "text")

    def build_headers(self) -> dict[str, str]:
        return {"x-api-key": self.endpoint.get_key(), "anthropic-version": _API_VERSION}

    def build_body(self, request: Request) -> dict[str, Any]:
        """Convert a request, and mark for caching the messages that other texts share."""
        turns: list[Any] = [
            {"role": message["role"], "content": [{"type": "text", "text": message["content"]}]}
            for message in request.messages
        ]
        if shared := turns[: request.shared]:
            shared[-1]["content"][0]["cache_control"] = {"type": "ephemeral"}
        output: dict[str, Any] = {}
        if request.mode == "schema":
            output["format"] = {"type": "json_schema", "schema": request.schema}
        if request.asks_for_reasoning:
            output["effort"] = request.reasoning_effort
        body = {
            "model": self.model,
            "max_tokens": request.max_tokens,
            "system": [turn["content"][0] for turn in turns if turn["role"] == "system"] or None,
            "messages": [turn for turn in turns if turn["role"] != "system"],
            "temperature": request.temperature,
            "output_config": output or None,
            "thinking": {"type": "disabled"} if request.reasoning_effort == "none" else None,
        }
        return {name: value for name, value in body.items() if value is not None}

    def parse_reply(self, answer: Any, sent: Request) -> Reply:
        self.check_finish(answer.get("stop_reason"))
        usage = as_object(answer.get("usage"))
        reused = as_count(usage.get("cache_read_input_tokens"))
        stored = as_count(usage.get("cache_creation_input_tokens"))
        return Reply(
            text="".join(block["text"] for block in answer["content"] if block["type"] == "text"),
            finish=parse_finish_reason(answer.get("stop_reason")),
            input_tokens=as_count(usage.get("input_tokens")) + reused + stored,
            output_tokens=as_count(usage.get("output_tokens")),
            reused_tokens=reused,
            stored_tokens=stored,
        )
