"""Talk to OpenAI, or to any server that speaks its Chat Completions protocol."""

import os
from typing import Any

from spanwise.core.errors import TransientError
from spanwise.core.recipe import ReplyMode
from spanwise.models.cache import ReplyCache
from spanwise.models.protocol import Reply, Request, parse_finish_reason
from spanwise.models.remote.chat import chat_body
from spanwise.models.remote.endpoint import HttpError
from spanwise.models.remote.model import RemoteModel
from spanwise.models.remote.unsupported import UnsupportedParams
from spanwise.models.settings import ModelSettings

_ACCOUNT_HEADERS = {"OpenAI-Organization": "OPENAI_ORG_ID", "OpenAI-Project": "OPENAI_PROJECT_ID"}
_SERVERS_WITH_GRAMMARS = ("llamacpp", "vllm")
"""These servers take a grammar. The names are those that they give in their lists of models."""


class OpenAIModel(RemoteModel):
    prefix = "openai"
    official_url = "https://api.openai.com/v1"
    path = "/chat/completions"
    modes: tuple[ReplyMode, ...] = ("schema", "json", "text")

    def __init__(self, model: str, settings: ModelSettings) -> None:
        super().__init__(model, settings)
        self.discovers_modes = not self.endpoint.is_official
        # OpenAI's newer models refuse max_tokens, and some other servers know nothing else.
        self._limit_key = "max_completion_tokens" if self.endpoint.is_official else "max_tokens"
        self._server: str | None = None

    async def open(self, cache: ReplyCache | None) -> None:
        """Find out what the server can do. The answer is cached, so a rerun needs no server."""
        await super().open(cache)
        if not self.discovers_modes:
            return
        key = f"server {self.identity}"
        facts = cache.notes(key).get(key) if cache else None
        if facts is None:
            facts = await self._probe()
            if cache and facts is not None:
                cache.note(key, facts)
        if facts:
            self._server = facts.get("server")
            self.context_size = facts.get("context_size")
        if self._server in _SERVERS_WITH_GRAMMARS:
            self.modes = ("grammar", *self.modes)
            self.unsupported_params = UnsupportedParams(self.name, self.modes)

    async def _probe(self) -> dict[str, Any] | None:
        """Read the server's list of models. Return None if it should be asked again next time."""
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

    def headers(self) -> dict[str, str]:
        headers = {"Authorization": f"Bearer {self.endpoint.key()}"}
        for header, variable in _ACCOUNT_HEADERS.items():
            if self.endpoint.is_default and (value := os.getenv(variable, "").strip()):
                headers[header] = value
        return headers

    def request_body(self, request: Request) -> dict[str, Any]:
        body = {"model": self.model} | chat_body(request)
        body[self._limit_key] = body.pop("max_tokens")
        if self._server == "vllm" and "grammar" in body:
            body["structured_outputs"] = {"grammar": body.pop("grammar")}
        return body

    def learn_from(self, error: HttpError, sent: Request, body: dict[str, Any]) -> bool:
        signs = ("unsupported_parameter", "not supported")
        is_unsupported = any(sign in str(error.body) for sign in signs)
        if "max_tokens" in body and is_unsupported and error.objects_to("max_tokens"):
            self._limit_key = "max_completion_tokens"
            return True
        return super().learn_from(error, sent, body)

    def parse_reply(self, answer: Any) -> Reply:
        choice = answer["choices"][0]
        message = choice.get("message") or {}
        finish = choice.get("finish_reason")
        if not message and not finish:
            raise LookupError
        content = message.get("content") or ""
        if isinstance(content, list):
            content = "".join(
                part.get("text") or "" for part in content if part.get("type") == "text"
            )
        usage = answer.get("usage") or {}
        details = usage.get("prompt_tokens_details") or {}
        return Reply(
            text=str(message.get("refusal") or content),
            finish="refusal" if message.get("refusal") else parse_finish_reason(finish),
            input_tokens=int(usage.get("prompt_tokens") or 0),
            output_tokens=int(usage.get("completion_tokens") or 0),
            reused_tokens=int(details.get("cached_tokens") or 0),
            stored_tokens=int(details.get("cache_write_tokens") or 0),
        )
