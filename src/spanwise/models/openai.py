"""OpenAI, and any server that speaks its Chat Completions protocol."""

import logging
import os
from typing import Any
from urllib.parse import urlsplit

import openai

from spanwise.core.errors import ContextOverflowError, ProviderError, RequestError, UsageError
from spanwise.core.recipe import ReplyMode
from spanwise.models.chat import chat_body
from spanwise.models.protocol import Reply, Request, finish_of

log = logging.getLogger(__name__)

_OPENAI = "https://api.openai.com/v1"
_OVERFLOW_SIGNS = ("context_length_exceeded", "exceed_context_size", "maximum context length")
_DISPENSABLE = ("temperature", "seed")
"""Parameters that some models refuse, and that a request can do without."""


class OpenAIModel:
    modes: tuple[ReplyMode, ...] = ("schema", "json", "text")
    context_size = None

    def __init__(self, model: str, base_url: str | None, concurrency: int | None) -> None:
        usual = (os.environ.get("OPENAI_BASE_URL") or _OPENAI).rstrip("/")
        url = (base_url or usual).rstrip("/")
        self._address = _without_credentials(url)
        # OPENAI_API_KEY was given for the usual endpoint, and is sent to no other.
        self._key_variable = "OPENAI_API_KEY" if url == usual else "SPANWISE_API_KEY"
        self._key = os.environ.get(self._key_variable, "").strip()
        if url == _OPENAI and not self._key:
            raise UsageError("set OPENAI_API_KEY, or name a compatible server with --base-url")

        self.name = f"openai:{model}"
        self.identity = f"{self.name} at {self._address}"
        self.concurrency = concurrency or 8
        self._model = model
        # OpenAI's newer models refuse max_tokens, and some other servers know nothing else.
        self._cap = "max_completion_tokens" if url == _OPENAI else "max_tokens"
        self._refused: set[str] = set()
        self._client = openai.AsyncOpenAI(base_url=url, api_key=self._key or "none", max_retries=3)
        self._has_answered = False

    async def ask(self, request: Request) -> Reply:
        parameters = self._parameters(request)
        try:
            completion = await self._client.chat.completions.create(**parameters)
        except openai.APIError as error:
            if self._adapt(error, parameters):
                return await self.ask(request)
            raise self._translate(error) from None
        except ValueError:
            completion = None  # The body claimed to be JSON and was not.
        if not getattr(completion, "choices", None) or completion.choices[0].message is None:
            raise RequestError(f"{self._address} sent no chat completion; check --base-url")
        self._has_answered = True
        choice, usage = completion.choices[0], completion.usage
        refusal = choice.message.refusal
        return Reply(
            text=str(refusal or choice.message.content or ""),
            finish="refusal" if refusal else finish_of(choice.finish_reason),
            input_tokens=getattr(usage, "prompt_tokens", 0) or 0,
            output_tokens=getattr(usage, "completion_tokens", 0) or 0,
        )

    async def close(self) -> None:
        await self._client.close()

    def _parameters(self, request: Request) -> dict[str, Any]:
        parameters = {"model": self._model} | chat_body(request)
        parameters[self._cap] = parameters.pop("max_tokens")
        return {name: value for name, value in parameters.items() if name not in self._refused}

    def _adapt(self, error: openai.APIError, sent: dict[str, Any]) -> bool:
        """Learn from a refused parameter. True if the request is worth sending again."""
        if not isinstance(error, openai.BadRequestError) or error.param not in sent:
            return False
        if error.param == "max_tokens" and error.code == "unsupported_parameter":
            self._cap = "max_completion_tokens"
            return True
        if error.param in _DISPENSABLE and error.param not in self._refused:
            log.warning("%s refuses '%s', so its own default is used", self.name, error.param)
            self._refused.add(error.param)
        return error.param in _DISPENSABLE

    def _translate(self, error: openai.APIError) -> ProviderError | RequestError:
        if not isinstance(error, openai.APIStatusError):
            message = f"no answer from {self._address} ({error.message.rstrip('.').lower()})"
            if self._has_answered:
                return RequestError(message)
            return ProviderError(f"{message}; check that the server is up, and --base-url")

        said = error.body.get("message", error.body) if isinstance(error.body, dict) else error.body
        words = str(said).replace(self._key, "[key]") if self._key else str(said)
        message = f"{self._address} answered {error.status_code}: {words[:500].rstrip('.')}"
        if any(sign in f"{error.body}" for sign in _OVERFLOW_SIGNS):
            return ContextOverflowError(message)
        if error.status_code in (401, 403):
            return ProviderError(f"{message}. Put this endpoint's key in {self._key_variable}")
        if error.status_code == 404:
            return ProviderError(f"{message}. Check the model's name, and --base-url")
        if error.type == "insufficient_quota":
            return ProviderError(f"{message}. Add credit to the account")
        if error.status_code == 400 and "response_format" in f"{error.body}":
            return ProviderError(f"{message}. Try --reply-mode json, or text")
        return RequestError(message)


def _without_credentials(url: str) -> str:
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable:
        raise UsageError("--base-url must look like http://localhost:11434/v1")
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"
