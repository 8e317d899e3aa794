"""Talk to OpenAI, or to any server that speaks its Chat Completions protocol."""

import hashlib
import os
import re
from dataclasses import replace
from typing import Any

from spanwise.core.errors import RequestError
from spanwise.extractors.providers.cache import ReplyCache
from spanwise.extractors.providers.protocol import (
    Reply,
    ReplyMode,
    Request,
    as_dict_or_empty,
    parse_token_count,
)
from spanwise.extractors.providers.remote import chat
from spanwise.extractors.providers.remote.control_tokens import (
    escape_common_control_tokens,
    escape_model_control_tokens,
)
from spanwise.extractors.providers.remote.errors import SHAPE_ERRORS, HttpError
from spanwise.extractors.providers.remote.model import RemoteChatModel
from spanwise.extractors.providers.remote.unsupported import UnsupportedRequestParams
from spanwise.extractors.providers.settings import LlmServerSettings

_ACCOUNT_HEADERS = {"OpenAI-Organization": "OPENAI_ORG_ID", "OpenAI-Project": "OPENAI_PROJECT_ID"}
_SERVERS_WITH_GRAMMARS = ("llamacpp", "vllm")
"""The servers that take a grammar, by the names that they give in their lists of models."""
_PROBE_SECONDS = 10
_MAX_MODELS_OF_ONE_SERVER = 10
"""The most models of one server. A gateway's longer list changes while the weights do not."""
_BUSY_STATUSES = (429, 502, 503, 504)
_GPT_VERSION = re.compile(r"\bgpt-(\d)(?:\.(\d+))?(?!\d)")
_FIRST_WITH_BREAKPOINTS = (5, 6)
"""The first GPT version that takes explicit breakpoints for its prompt cache."""
_EXTRAS = {
    "store": "store",
    "prompt_cache_options": r"prompt_cache_\w+",
    "chat_template_kwargs": "chat_template_kwargs",
    "logprobs": "(?:top_)?[Ll]ogprobs",
    "top_logprobs": "(?:top_)?[Ll]ogprobs",
}
"""The optional keys of a body, each with a pattern for the errors that refuse it."""


class OpenAIModel(RemoteChatModel):
    """A model behind the Chat Completions API, at OpenAI or on a compatible server."""

    prefix = "openai"
    official_url = "https://api.openai.com/v1"
    path = "chat/completions"
    modes: tuple[ReplyMode, ...] = ("schema", "json", "text")

    def __init__(self, model: str, settings: LlmServerSettings) -> None:
        super().__init__(model, settings)
        self.discovers_modes = not self.endpoint.is_official
        # OpenAI's newer models refuse max_tokens, and some other servers know nothing else.
        self._limit_key = "max_completion_tokens" if self.endpoint.is_official else "max_tokens"
        self._server: str | None = None
        self._has_tokenizer: bool | None = None
        self._refused_extras = set[str]()

    async def open(self, cache: ReplyCache | None) -> None:
        """Probe an OpenAI-compatible server for its software, context size and model weights.

        If the server cannot be reached, the cached result of the last probe is used.
        """
        await super().open(cache)
        if not self.discovers_modes:
            return
        key = f"server {self.identity}"
        facts = (cache.get_notes(key).get(key) if cache else None) or {}
        if (probed := await self._probe()) is not None:
            # The replies of the first weights seen there keep the plain identity.
            facts = probed | {"first": facts.get("first") or probed.get("weights")}
            if cache:
                cache.put_note(key, facts)
        if facts.get("weights") not in (None, facts.get("first")):
            self.identity += f" with {facts['weights']}"
        if facts:
            self._server = facts.get("server")
            size = parse_token_count(facts.get("context_size"))
            self.context_size = size if size > 0 else None
        if self._server in _SERVERS_WITH_GRAMMARS:
            self._may_truncate = False
            self.modes = ("grammar", *self.modes)
            self.unsupported_params = UnsupportedRequestParams(self.name, self.modes)

    async def _probe(self) -> dict[str, Any] | None:
        """Read a server's type, context size and weights hash from `/models`, or return None."""
        try:
            listed = await self.http.call("models", None, timeout=_PROBE_SECONDS)
            if isinstance(listed, HttpError):
                return {} if listed.status in (404, 405, 501) else None
            models = listed["data"]
            spellings = self.model, f"{self.model}:latest", f"models/{self.model}"
            named = [model for model in models if model.get("id") in spellings]
            model = (named or models)[0]
            owner = model.get("owned_by")
            server = owner if owner in _SERVERS_WITH_GRAMMARS else None
            size = parse_token_count(model.get("max_model_len"))
            return {
                "server": server,
                "context_size": size if size > 0 else None,
                "weights": _fingerprint_served_models(named or models),
            }
        except RequestError:
            return None
        except SHAPE_ERRORS:
            return {}

    def build_headers(self) -> dict[str, str]:
        headers = {"Authorization": f"Bearer {self.endpoint.get_key()}"}
        for header, variable in _ACCOUNT_HEADERS.items():
            if self.endpoint.is_default and (value := os.getenv(variable, "").strip()):
                headers[header] = value
        return headers

    async def ask(self, request: Request) -> Reply:
        if self._server == "llamacpp" and self._has_tokenizer is None:
            # A gateway may pass on the list of models, but not llama.cpp's own routes.
            properties = await self.http.call("../props", None, self.settings.timeout)
            if isinstance(properties, HttpError) and properties.status in _BUSY_STATUSES:
                raise self.endpoint.to_exception(properties)
            self._has_tokenizer = "chat_template" in as_dict_or_empty(properties)
        if self._has_tokenizer:
            request = await escape_model_control_tokens(request, self.http, "../tokenize")
        return await super().ask(request)

    def adapt(self, request: Request) -> Request:
        if self._server == "llamacpp":
            request = chat.drop_grammar_for_reasoning(request)
        if not self.endpoint.is_official:
            request = escape_common_control_tokens(request)
        return super().adapt(request)

    def build_body(self, request: Request) -> dict[str, Any]:
        extras = self._choose_extras(request)
        body: dict[str, Any] = (
            {"model": self.model} | chat.build_chat_completions_body(request) | extras
        )
        body[self._limit_key] = body.pop("max_tokens")
        if self._server == "vllm" and "grammar" in body:
            body["structured_outputs"] = {"grammar": body.pop("grammar")}
        if "prompt_cache_options" in body and request.shared:
            last = request.messages[request.shared - 1]
            part = {"type": "text", "text": last["content"]}
            marked = part | {"prompt_cache_breakpoint": {"mode": "explicit"}}
            body["messages"][request.shared - 1] = {"role": last["role"], "content": [marked]}
        return body

    def _choose_extras(self, request: Request) -> dict[str, Any]:
        extras: dict[str, Any] = {}
        if self.endpoint.is_default:  # A project of OpenAI's may keep prompts by default.
            extras["store"] = False
        if _has_prompt_cache_breakpoints(self.model):
            extras["prompt_cache_options"] = {"mode": "explicit"}
        if self._server == "llamacpp" and (request.mode == "grammar" or request.reasoning_effort):
            extras |= chat.build_chat_template_kwargs(request)
        if request.logprobs or (request.logprobs is None and self._server):
            extras |= chat.LOGPROB_KEYS
        return {key: value for key, value in extras.items() if key not in self._refused_extras}

    def limit_answer_size(self, body: dict[str, Any]) -> int:
        tokens = body[self._limit_key] if "logprobs" in body else 0
        return super().limit_answer_size(body) + chat.BYTES_PER_LOGPROB * int(tokens)

    def learn_from(self, error: HttpError, sent: Request, body: dict[str, Any]) -> bool:
        is_unsupported = "unsupported_parameter" in error.text or "not supported" in error.text
        if "max_tokens" in body and is_unsupported and error.objects_to("max_tokens"):
            self._limit_key = "max_completion_tokens"
            return True
        refused = {
            key for key, pattern in _EXTRAS.items() if key in body and error.objects_to(pattern)
        }
        self._refused_extras |= refused
        return bool(refused) or super().learn_from(error, sent, body)

    def parse_reply(self, answer: Any, sent: Request) -> Reply:
        choice = answer["choices"][0]
        self.check_finish(choice.get("finish_reason"), choice.get("error") or answer.get("error"))
        reply = chat.parse_chat_completion_choice(choice, as_dict_or_empty(answer.get("usage")))
        text = reply.text
        if self._server == "llamacpp":
            reasoning = chat.message_content_to_text(
                as_dict_or_empty(choice.get("message")).get("reasoning_content")
            )
            text = chat.choose_content_or_reasoning(sent, text, reasoning)
        tokens = chat.align_logprobs_to_text(chat.list_token_logprobs(choice), text)
        return replace(reply, text=text, logprobs=tokens)


def _fingerprint_served_models(models: list[dict[str, Any]]) -> str | None:
    """Hash a server's `/models` metadata, to detect new weights behind the same model name.

    Ollama's `created` is when the weights were pulled, but other servers give the present time.
    """
    if len(models) > _MAX_MODELS_OF_ONE_SERVER:
        return None
    described = (
        [
            *map(model.get, ("id", "root")),
            *map(as_dict_or_empty(model.get("meta")).get, ("size", "n_params")),
            model.get("created") if model.get("owned_by") == "library" else None,
        ]
        for model in models
    )
    return hashlib.sha256(str(sorted(map(str, described))).encode()).hexdigest()[:16]


def _has_prompt_cache_breakpoints(model: str) -> bool:
    """Tell whether a GPT model is new enough to take explicit prompt cache breakpoints.

    Without them, such a model charges extra to cache each whole prompt.
    """
    version = _GPT_VERSION.search(model)
    return bool(version and (int(version[1]), int(version[2] or 0)) >= _FIRST_WITH_BREAKPOINTS)
