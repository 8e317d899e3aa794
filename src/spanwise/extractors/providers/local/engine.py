"""Run llama.cpp's server inside this process."""

import asyncio
import math
import re
import secrets
import threading
from contextlib import aclosing
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import lru_cache
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any

from spanwise.core.concurrency.loops import count_cpus, run_in_daemon_thread
from spanwise.core.errors import ContextOverflowError, ProviderError, RequestError, UsageError
from spanwise.extractors.providers import prices
from spanwise.extractors.providers.cache import ReplyCache
from spanwise.extractors.providers.local.tuning import (
    ModelFamilyTuning,
    choose_model_family_settings,
)
from spanwise.extractors.providers.local.weights import (
    find_or_download_gguf,
    fingerprint_weights,
    read_gguf_metadata,
    warn_if_low_memory,
)
from spanwise.extractors.providers.prices import Price
from spanwise.extractors.providers.protocol import (
    Finish,
    Reply,
    ReplyMode,
    Request,
    parse_finish_reason,
)
from spanwise.extractors.providers.provider import Provider
from spanwise.extractors.providers.remote import chat
from spanwise.extractors.providers.remote.control_tokens import escape_model_control_tokens
from spanwise.extractors.providers.remote.endpoint import Endpoint
from spanwise.extractors.providers.remote.unsupported import find_settings_changed_before_sending
from spanwise.extractors.providers.settings import LlmRequestSettings

CONTEXT_SIZE = 8192
"""The context's size in tokens. It takes 0.6 GB of memory with the default model."""

API_KEY = secrets.token_urlsafe(32)
"""The key that keeps others off the loopback port, which the server always opens.

spanwise uses that port only to tokenize.
"""

_ONE_AT_A_TIME = threading.RLock()

_FIXED_DAY = datetime(2026, 1, 1)
_TODAY = re.compile(r"""\bstrftime_now\(\s*(["'])(?P<format>[^"'\\]*)\1\s*\)""")
_DATE_VARIABLES = {"date_string": "%d %b %Y", "datetime": "%b %d %Y"}
"""The template variables that llama.cpp sets to today's date, with their formats."""


class LocalLlamaCppModel(Provider):
    """A model run by llama.cpp in this process, which answers one request at a time.

    It reuses the prefix that a prompt shares with the one before.
    """

    modes: tuple[ReplyMode, ...] = ("grammar", "schema", "json", "text")
    context_size = CONTEXT_SIZE
    uses_all_cores = True

    def __init__(self, source: str, settings: LlmRequestSettings) -> None:
        """Set up a local model from a GGUF file, a weights folder, or a Hugging Face hub name."""
        super().__init__(settings)
        self._source = source
        self.name = f"local:{source}"
        self.identity = ""
        self._tune_for(source)

    def _tune_for(self, source: str) -> None:
        self._tuning = choose_model_family_settings(source)
        self.prompt_style = self._tuning.prompt_style

    async def open(self, cache: ReplyCache | None) -> None:
        """Find or download a local model's weights, without loading them until first use."""
        try:
            engine = version("xllamacpp")
        except PackageNotFoundError:
            raise UsageError(
                "the embedded engine is not installed; run pip install xllamacpp, or name a server "
                "with --model openai:NAME --base-url URL"
            ) from None
        self._weights = (await run_in_daemon_thread(find_or_download_gguf, self._source)).resolve()
        with self._weights.open("rb") as file:
            if file.read(4) != b"GGUF":
                raise UsageError(f"{self._weights} is not a GGUF file; name one, or its folder")
        path = Path(self._source).expanduser()
        self.name = f"local:{path.name}"
        if not path.is_file():
            self.name = f"local:{path.name if path.is_dir() else self._source}:{self._weights.stem}"
        self._tune_for(str(self._weights))
        self.revision = fingerprint_weights(self._weights)
        stat = self._weights.stat()
        self.identity = (
            f"{self._weights} ({stat.st_size} bytes, changed {stat.st_mtime_ns}) "
            f"on xllamacpp {engine} with {CONTEXT_SIZE} tokens and {self._tuning.cache_tag}"
        )

    def find_default_price(self) -> Price:
        return prices.make_per_token_price((0, 0))

    def estimate_seconds(self, input_tokens: int, output_tokens: int) -> float:
        """Estimate a request's seconds on this machine's CPUs, from its token counts.

        The estimate scales the default model's speed on two cores. Generating tokens gains less
        from more cores than reading the prompt does.
        """
        scale = _choose_cpu_thread_count() / 2
        return input_tokens / (10 * scale) + output_tokens / (6 * math.sqrt(scale))

    async def ask(self, request: Request) -> Reply:
        sent = await self._escape_control_tokens(chat.drop_grammar_for_reasoning(request))
        stream = _StreamedReplyCollector(sent)
        try:
            reply = await asyncio.to_thread(self._generate, stream)
        finally:
            stream.abandoned = True
        return replace(reply, changes=find_settings_changed_before_sending(request, sent))

    async def _escape_control_tokens(self, request: Request) -> Request:
        from spanwise.extractors.providers.remote.http import HttpClient

        server = await asyncio.to_thread(self.server)
        endpoint = Endpoint("LLAMA_CPP", server.listening_address, server.listening_address)
        key = {"Authorization": f"Bearer {API_KEY}"}
        async with aclosing(HttpClient(endpoint, key, use_proxy=False)) as http:
            return await escape_model_control_tokens(request, http, "tokenize")

    def server(self) -> Any:
        """Return the in-process llama.cpp server, loading the model's weights on first use."""
        with _ONE_AT_A_TIME:
            return _start_llama_cpp_server(self._weights, self.identity)

    def _generate(self, stream: "_StreamedReplyCollector") -> Reply:
        with _ONE_AT_A_TIME:
            self.server().handle_chat_completions(
                _build_llama_cpp_request_body(stream.request, self._tuning), stream.receive
            )
        return stream.to_reply()


@lru_cache(maxsize=1)
def _start_llama_cpp_server(weights: Path, identity: str) -> Any:
    """Start an in-process llama.cpp server on a GGUF file.

    The latest model stays loaded, so that a notebook's next call is quick.
    """
    try:
        import xllamacpp
    except ImportError as error:
        raise ProviderError(
            f"the embedded engine does not load: {error}. On Linux it needs OpenMP: "
            "apt install libgomp1"
        ) from error

    warn_if_low_memory(weights)
    params = xllamacpp.CommonParams()
    params.model.path = str(weights)
    template = read_gguf_metadata(weights, "tokenizer.chat_template")
    if (fixed := _freeze_chat_template_date(template)) != template:
        params.chat_template = fixed
    params.n_ctx = CONTEXT_SIZE
    params.n_parallel = 1
    params.cache_ram_mib = 0
    params.n_batch = 128  # A small batch lets a cancelled request stop reading its prompt soon.
    params.cpuparams.n_threads = params.cpuparams_batch.n_threads = _choose_cpu_thread_count()
    params.warmup = False
    params.verbosity = -1
    params.api_keys = [API_KEY]
    params.ui = False
    # Each request says this itself. The default is for other clients, such as a benchmark's.
    params.default_template_kwargs = {"enable_thinking": "false"}
    # Speculative decoding stays off, since llama.cpp gives no probability for a drafted token.
    try:
        return xllamacpp.Server(params)
    except RuntimeError as error:
        raise ProviderError(
            f"llama.cpp cannot load {weights}. The file may be damaged (delete it to fetch it "
            "again), of an architecture that is too new, or too large for this machine's memory"
        ) from error


def _freeze_chat_template_date(template: str) -> str:
    """Replace today's date in a chat template with a fixed one, so replies are reproducible."""
    settings = "".join(
        f'{{%- set {name} = "{_FIXED_DAY.strftime(form)}" -%}}'
        for name, form in _DATE_VARIABLES.items()
        if re.search(rf"\b{name}\b", template)
    )
    return settings + _TODAY.sub(lambda call: f'"{_FIXED_DAY.strftime(call["format"])}"', template)


def _choose_cpu_thread_count() -> int:
    """Choose llama.cpp's thread count. Hyperthreads slow it, so a large machine uses half."""
    cpus = count_cpus()
    return max(min(cpus, 4), cpus // 2)


def _build_llama_cpp_request_body(request: Request, tuning: ModelFamilyTuning) -> dict[str, Any]:
    constraints: dict[ReplyMode, dict[str, Any]] = {
        "grammar": {
            "grammar": request.grammar,
            "logit_bias": list(map(list, tuning.choose_biases(request))),
        },
        "schema": {"json_schema": request.schema},
        "json": {"json_schema": {"type": "object"}},
        "text": {},
    }
    return constraints[request.mode] | {
        "messages": list(request.messages),
        "temperature": request.temperature,
        "seed": request.seed,
        "max_tokens": request.max_tokens,
        **chat.build_chat_template_kwargs(request),
        **({} if request.logprobs is False else chat.LOGPROB_KEYS),
        "cache_prompt": True,
        "stream": True,
        "timings_per_token": True,
        "return_progress": True,
    }


@dataclass
class _StreamedReplyCollector:
    """A collector of a model's streamed reply, which can stop the generation early."""

    request: Request
    abandoned: bool = False
    content: str = ""
    reasoning: str = ""
    finish: Finish = "stop"
    tokens: list[Any] = field(default_factory=list)
    timings: dict[str, int] = field(default_factory=dict)
    error: dict[str, Any] | None = None

    @property
    def text(self) -> str:
        return chat.choose_content_or_reasoning(self.request, self.content, self.reasoning)

    def receive(self, chunk: dict[str, Any]) -> bool:
        """Add one streamed chunk to a model's reply. Return True to stop the generation."""
        self.error = chunk.get("error", self.error)
        self.timings = chunk.get("timings", self.timings)
        for choice in chunk.get("choices", ()):
            self.content += (content := choice["delta"].get("content") or "")
            self.reasoning += (reasoning := choice["delta"].get("reasoning_content") or "")
            self.tokens += chat.list_token_logprobs(choice)
            self.finish = parse_finish_reason(choice["finish_reason"])
            if (content or reasoning) and self.request.looping and self.request.looping(self.text):
                self.finish = "loop"
        return self.abandoned or self.finish == "loop"

    def to_reply(self) -> Reply:
        if self.error:
            overflow = self.error.get("type") == "exceed_context_size_error"
            message = self.error["message"].removesuffix(", try increasing it")
            raise (ContextOverflowError if overflow else RequestError)(f"llama.cpp: {message}")
        prompt = self.timings.get("cache_n", 0) + self.timings.get("prompt_n", 0)
        written = self.timings.get("predicted_n", 0)
        tokens = chat.align_logprobs_to_text(self.tokens, self.text)
        return Reply(self.text, self.finish, prompt, written, logprobs=tokens)
