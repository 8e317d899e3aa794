"""Anthropic's Messages API."""

from collections.abc import AsyncIterator, Iterable
from functools import cached_property
from typing import TYPE_CHECKING, Any

from spanwise.core.errors import ProviderError
from spanwise.core.recipe import ReplyMode
from spanwise.models.protocol import Reply, Request, parse_finish_reason
from spanwise.models.remote.endpoint import CONNECT_TIMEOUT, Endpoint, HttpError
from spanwise.models.remote.model import Listed, Remote

if TYPE_CHECKING:
    import anthropic

_API_VERSION = "2026-10-21"
"""That of the SDK, which sends the same bodies in batches."""
_STATUSES = {
    "invalid_request_error": 400,
    "authentication_error": 401,
    "billing_error": 402,
    "permission_error": 403,
    "not_found_error": 404,
    "request_too_large": 413,
}
"""A batch's results name their errors. Any other is the server's own."""


class AnthropicModel(Remote):
    provider = "anthropic"
    path = "/v1/messages"
    modes: tuple[ReplyMode, ...] = ("schema", "text")
    batch_limits = 100_000, 256_000_000

    def __init__(
        self, model: str, base_url: str | None, concurrency: int | None, timeout: float
    ) -> None:
        endpoint = Endpoint("ANTHROPIC", "https://api.anthropic.com", base_url)
        super().__init__(model, endpoint, concurrency, timeout)

    def headers(self) -> dict[str, str]:
        return {"x-api-key": self.endpoint.key(), "anthropic-version": _API_VERSION}

    @cached_property
    def sdk(self) -> "anthropic.AsyncAnthropic":
        import anthropic

        return anthropic.AsyncAnthropic(
            base_url=self.endpoint.url,
            api_key=self.endpoint.key(),
            max_retries=0,
            timeout=anthropic.Timeout(self.timeout, connect=CONNECT_TIMEOUT),
            # Its key is in a header of its own, which a redirect would carry along.
            http_client=anthropic.DefaultAsyncHttpxClient(follow_redirects=False),
        )

    def body(self, request: Request) -> dict[str, Any]:
        """The prompt is marked for caching up to the first turn that differs between texts."""
        turns: list[Any] = [
            {"role": each["role"], "content": [{"type": "text", "text": each["content"]}]}
            for each in request.messages
        ]
        for last_shared in turns[: request.shared][-1:]:
            last_shared["content"][0]["cache_control"] = {"type": "ephemeral"}
        output: dict[str, Any] = {}
        if request.mode == "schema":
            output["format"] = {"type": "json_schema", "schema": request.schema}
        if request.reasoning_effort not in (None, "none"):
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

    def reply(self, answer: Any) -> Reply:
        usage = answer.get("usage") or {}
        reused, stored = (
            usage.get(f"cache_{kind}_input_tokens") or 0 for kind in ("read", "creation")
        )
        return Reply(
            text="".join(block["text"] for block in answer["content"] if block["type"] == "text"),
            finish=parse_finish_reason(answer.get("stop_reason")),
            input_tokens=int(usage.get("input_tokens") or 0) + reused + stored,
            output_tokens=int(usage.get("output_tokens") or 0),
            reused_tokens=reused,
            stored_tokens=stored,
        )

    async def submit(self, bodies: Iterable[tuple[str, dict[str, Any]]], mark: str) -> str:
        requests: Any = [{"custom_id": name, "params": body} for name, body in bodies]
        return (await self.sdk.messages.batches.create(requests=requests)).id

    async def batches(self) -> AsyncIterator[Listed]:
        async for batch in self.sdk.messages.batches.list():
            size = sum(batch.request_counts.model_dump().values())
            yield Listed(batch.id, None, size, batch.created_at.timestamp())

    async def has_ended(self, batch: str) -> bool:
        ended = await self.sdk.messages.batches.retrieve(batch)
        if ended.results_url and not ended.results_url.startswith(
            ("/", f"{self.endpoint.address}/")
        ):
            raise ProviderError(f"batch {batch} has its results on another host, which gets no key")
        return ended.processing_status == "ended"

    async def results(self, batch: str) -> AsyncIterator[tuple[str, Any]]:
        async for line in await self.sdk.messages.batches.results(batch):
            if line.result.type == "succeeded":
                yield line.custom_id, line.result.message.to_dict(warnings=False)
            elif line.result.type == "errored":
                error = line.result.error
                yield (
                    line.custom_id,
                    HttpError(
                        _STATUSES.get(error.error.type, 500), error.to_dict(warnings=False), {}
                    ),
                )
