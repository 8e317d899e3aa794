"""OpenAI, and any server that speaks its Chat Completions protocol."""

import json
import os
from collections.abc import AsyncIterator, Iterable
from functools import cached_property
from typing import TYPE_CHECKING, Any

from spanwise.core.errors import ProviderError, TransientError
from spanwise.core.recipe import ReplyMode
from spanwise.models.protocol import Reply, Request, parse_finish_reason
from spanwise.models.remote.chat import chat_body
from spanwise.models.remote.endpoint import CONNECT_TIMEOUT, Endpoint, HttpError, UnsupportedParams
from spanwise.models.remote.model import Listed, Remote

if TYPE_CHECKING:
    import openai

_ACCOUNT = {"OpenAI-Organization": "OPENAI_ORG_ID", "OpenAI-Project": "OPENAI_PROJECT_ID"}
_TAKE_GRAMMARS = ("llamacpp", "vllm")
"""As these servers call themselves in their lists of models."""
_ENDED = ("completed", "expired", "cancelled", "failed")


class OpenAIModel(Remote):
    provider = "openai"
    path = "/chat/completions"
    modes: tuple[ReplyMode, ...] = ("schema", "json", "text")
    batch_limits = 50_000, 200_000_000

    def __init__(
        self, model: str, base_url: str | None, concurrency: int | None, timeout: float
    ) -> None:
        endpoint = Endpoint("OPENAI", "https://api.openai.com/v1", base_url)
        super().__init__(model, endpoint, concurrency, timeout)
        # OpenAI's newer models refuse max_tokens, and some other servers know nothing else.
        self._cap = "max_completion_tokens" if self.endpoint.is_official else "max_tokens"
        self._server = None

    def headers(self) -> dict[str, str]:
        named = _ACCOUNT.items() if self.endpoint.is_default else ()
        account = {key: value for key, name in named if (value := os.getenv(name, "").strip())}
        return {"Authorization": f"Bearer {self.endpoint.key()}"} | account

    @cached_property
    def sdk(self) -> "openai.AsyncOpenAI":
        import openai

        timeout = openai.Timeout(self.timeout, connect=CONNECT_TIMEOUT)
        return openai.AsyncOpenAI(
            base_url=self.endpoint.url, api_key=self.endpoint.key(), max_retries=0, timeout=timeout
        )

    async def probe(self) -> dict[str, Any] | None:
        if self.endpoint.is_official:
            return None
        try:
            listed = await self.http.call("/models", None, timeout=2)
            if isinstance(listed, HttpError):
                return {} if listed.status in (404, 405, 501) else None
            models = listed["data"]
            ours = next((each for each in models if each.get("id") == self.model), models[0])
            return {"server": ours.get("owned_by"), "context_size": ours.get("max_model_len")}
        except TransientError:
            return None
        except (LookupError, TypeError, AttributeError, ValueError):
            return {}

    def learn(self, facts: dict[str, Any]) -> None:
        self._server = facts.get("server")
        self.context_size = facts.get("context_size")
        if self._server in _TAKE_GRAMMARS:
            self.modes = ("grammar", *self.modes)
            self.unsupported_params = UnsupportedParams(self.name, self.modes)

    def body(self, request: Request) -> dict[str, Any]:
        body = {"model": self.model} | chat_body(request)
        body[self._cap] = body.pop("max_tokens")
        if self._server == "vllm" and "grammar" in body:
            body["structured_outputs"] = {"grammar": body.pop("grammar")}
        return body

    def adapt(self, error_response: HttpError, sent: Request, body: dict[str, Any]) -> bool:
        unsupported = any(
            sign in str(error_response.body) for sign in ("unsupported_parameter", "not supported")
        )
        if "max_tokens" in body and unsupported and error_response.names("max_tokens"):
            self._cap = "max_completion_tokens"
            return True
        return super().adapt(error_response, sent, body)

    def reply(self, answer: Any) -> Reply:
        choice = answer["choices"][0]
        usage = answer.get("usage") or {}
        message = choice.get("message") or {}
        details = usage.get("prompt_tokens_details") or {}
        content = message.get("content") or ""
        finish = choice.get("finish_reason")
        if not message and not finish:
            raise LookupError
        if isinstance(content, list):
            content = "".join(
                part.get("text") or "" for part in content if part.get("type") == "text"
            )
        return Reply(
            text=str(message.get("refusal") or content),
            finish="refusal" if message.get("refusal") else parse_finish_reason(finish),
            input_tokens=int(usage.get("prompt_tokens") or 0),
            output_tokens=int(usage.get("completion_tokens") or 0),
            reused_tokens=int(details.get("cached_tokens") or 0),
            stored_tokens=int(details.get("cache_write_tokens") or 0),
        )

    async def submit(self, bodies: Iterable[tuple[str, dict[str, Any]]], mark: str) -> str:
        lines = (
            {"custom_id": name, "method": "POST", "url": f"/v1{self.path}", "body": body}
            for name, body in bodies
        )
        content = "".join(f"{json.dumps(line)}\n" for line in lines).encode()
        file = await self.sdk.files.create(file=("spanwise.jsonl", content), purpose="batch")
        batch = await self.sdk.batches.create(
            input_file_id=file.id,
            endpoint="/v1/chat/completions",
            completion_window="24h",
            metadata={"spanwise": mark},
        )
        return batch.id

    async def batches(self) -> AsyncIterator[Listed]:
        async for batch in self.sdk.batches.list():
            yield Listed(
                batch.id, (batch.metadata or {}).get("spanwise", ""), None, batch.created_at
            )

    async def has_ended(self, batch: str) -> bool:
        return (await self.sdk.batches.retrieve(batch)).status in _ENDED

    async def results(self, batch: str) -> AsyncIterator[tuple[str, Any]]:
        ended = await self.sdk.batches.retrieve(batch)
        if ended.status == "failed" and not ended.output_file_id:
            faults = (ended.errors and ended.errors.data) or ()
            said = "; ".join(dict.fromkeys(str(fault.message) for fault in faults))
            raise ProviderError(
                f"the batch failed: {self.endpoint.to_exception(HttpError(400, said, {}))}"
            )
        for file in filter(None, (ended.output_file_id, ended.error_file_id)):
            content = await self.sdk.files.content(file)
            for line in map(json.loads, filter(None, content.content.splitlines())):
                if response := line.get("response"):  # One that expired has none.
                    status = response["status_code"]
                    body = response["body"]
                    yield line["custom_id"], body if status == 200 else HttpError(status, body, {})
