"""Talk to Anthropic's Messages API."""

from typing import Any

from spanwise.extractors.providers.protocol import (
    Reply,
    ReplyMode,
    Request,
    as_dict_or_empty,
    parse_finish_reason,
    parse_token_count,
)
from spanwise.extractors.providers.remote.model import RemoteChatModel

_API_VERSION = "2026-10-21"
"""The API version. It must be the SDK's, since batches send the same bodies through the SDK."""


class AnthropicModel(RemoteChatModel):
    """A model behind Anthropic's Messages API."""

    prefix = "anthropic"
    official_url = "https://api.anthropic.com"
    path = "v1/messages"
    modes: tuple[ReplyMode, ...] = ("schema", "text")

    def build_headers(self) -> dict[str, str]:
        return {"x-api-key": self.endpoint.get_key(), "anthropic-version": _API_VERSION}

    def build_body(self, request: Request) -> dict[str, Any]:
        """Build the JSON body for Anthropic's API, marking the shared prefix for prompt caching."""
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
        usage = as_dict_or_empty(answer.get("usage"))
        reused = parse_token_count(usage.get("cache_read_input_tokens"))
        stored = parse_token_count(usage.get("cache_creation_input_tokens"))
        return Reply(
            text="".join(block["text"] for block in answer["content"] if block["type"] == "text"),
            finish=parse_finish_reason(answer.get("stop_reason")),
            input_tokens=parse_token_count(usage.get("input_tokens")) + reused + stored,
            output_tokens=parse_token_count(usage.get("output_tokens")),
            reused_tokens=reused,
            stored_tokens=stored,
        )
