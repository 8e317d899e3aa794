"""Run llama.cpp's server inside this process."""

import asyncio
import math
import secrets
import threading
from contextlib import aclosing
from dataclasses import dataclass, field, replace
from functools import lru_cache
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any

from spanwise.core.concurrency.loops import count_cpus, run_in_daemon_thread
from spanwise.core.errors import ContextOverflowError, ProviderError, RequestError, UsageError
from spanwise.extractors.providers import prices
from spanwise.extractors.providers.cache import ReplyCache
from spanwise.extractors.providers.local.profiles import (
    Tuning,
    choose_profile,
    fix_date,
    read_string,
)
from spanwise.extractors.providers.local.weights import find_weights, warn_of_little_memory
from spanwise.extractors.providers.prices import Price
from spanwise.extractors.providers.protocol import (
    Finish,
    Reply,
    ReplyMode,
    Request,
    parse_finish_reason,
)
from spanwise.extractors.providers.provider import Provider
from spanwise.extractors.providers.remote import chat, llama_cpp
from spanwise.extractors.providers.remote.endpoint import Endpoint
from spanwise.extractors.providers.remote.llama_cpp import escape_exactly
from spanwise.extractors.providers.remote.unsupported import list_changes
from spanwise.extractors.providers.settings import RequestSettings

CONTEXT_SIZE = 8192
"""The context has this many tokens. It takes 0.6 GB of memory with the default model."""

API_KEY = secrets.token_urlsafe(32)
"""The server always opens a loopback port, which we use to tokenize. This key keeps others out."""

_ONE_AT_A_TIME = threading.RLock()


class LocalModel(Provider):
    """The engine answers one request at a time, and reuses the prefix that prompts share."""

    modes: tuple[ReplyMode, ...] = ("grammar", "schema", "json", "text")
    context_size = CONTEXT_SIZE
    uses_all_cores = True

    def __init__(self, source: str, settings: RequestSettings) -> None:
        """`source` is a GGUF file, a folder of weights, or a name on the Hugging Face hub."""
        super().__init__(settings)
        self._source = source
        self.name = f"local:{source}"
        self.identity = ""
        self._use_profile(choose_profile(source))

    def _use_profile(self, profile: Tuning) -> None:
        self._profile = profile
        self.traits = profile.traits

    async def open(self, cache: ReplyCache | None) -> None:
        """Find or download the weights. They are not loaded until a request needs them."""
        try:
            engine = version("xllamacpp")
        except PackageNotFoundError:
            raise UsageError(
                "the embedded engine is not installed; run pip install xllamacpp, or name a server "
                "with --model openai:NAME --base-url URL"
            ) from None
        self._weights = (await run_in_daemon_thread(find_weights, self._source)).resolve()
        with self._weights.open("rb") as file:
            if file.read(4) != b"GGUF":
                raise UsageError(f"{self._weights} is not a GGUF file; name one, or its folder")
        path = Path(self._source).expanduser()
        self.name = f"local:{path.name}"
        if not path.is_file():
            self.name = f"local:{path.name if path.is_dir() else self._source}:{self._weights.stem}"
        self._use_profile(profile := choose_profile(str(self._weights)))
        stat = self._weights.stat()
        self.identity = (
            f"{self._weights} ({stat.st_size} bytes, changed {stat.st_mtime_ns}) "
            f"on xllamacpp {engine} with {CONTEXT_SIZE} tokens and {profile.cache_tag}"
        )

    def default_price(self) -> Price:
        return prices.flat((0, 0))

    def estimate_seconds(self, input_tokens: int, output_tokens: int) -> float:
        """Estimate the time on this machine from the default model's speed on two cores.

        Generating tokens gains less from more cores than reading the prompt does.
        """
        scale = _threads() / 2
        return input_tokens / (10 * scale) + output_tokens / (6 * math.sqrt(scale))

    async def ask(self, request: Request) -> Reply:
        sent = await self._escape_control_tokens(llama_cpp.allow_reasoning(request))
        stream = _Stream(sent)
        try:
            reply = await asyncio.to_thread(self._generate, stream)
        finally:
            stream.abandoned = True
        return replace(reply, changes=list_changes(request, sent))

    async def _escape_control_tokens(self, request: Request) -> Request:
        from spanwise.extractors.providers.remote.http import HttpClient

        server = await asyncio.to_thread(self.server)
        endpoint = Endpoint("LLAMA_CPP", server.listening_address, server.listening_address)
        key = {"Authorization": f"Bearer {API_KEY}"}
        async with aclosing(HttpClient(endpoint, key, direct=True)) as http:
            return await escape_exactly(request, http, "tokenize")

    def server(self) -> Any:
        with _ONE_AT_A_TIME:
            return _start_server(self._weights, self.identity)

    def _generate(self, stream: "_Stream") -> Reply:
        with _ONE_AT_A_TIME:
            self.server().handle_chat_completions(
                _body(stream.request, self._profile), stream.receive
            )
        return stream.reply()


@lru_cache(maxsize=1)
def _start_server(weights: Path, identity: str) -> Any:
    """Load the weights. The last ones stay loaded, so that a notebook's next call is quick."""
    try:
        import xllamacpp
    except ImportError as error:
        raise ProviderError(
            f"the embedded engine does not load: {error}. On Linux it needs OpenMP: "
            "apt install libgomp1"
        ) from error

    warn_of_little_memory(weights)
    params = xllamacpp.CommonParams()
    params.model.path = str(weights)
    if (fixed := fix_date(template := read_string(weights, "tokenizer.chat_template"))) != template:
        params.chat_template = fixed
    params.n_ctx = CONTEXT_SIZE
    params.n_parallel = 1
    params.cache_ram_mib = 0
    params.n_batch = 128  # A small batch lets a cancelled request stop reading its prompt soon.
    params.cpuparams.n_threads = params.cpuparams_batch.n_threads = _threads()
    params.warmup = False
    params.verbosity = -1
    params.api_keys = [API_KEY]
    params.ui = False
    # Our requests say this themselves. It holds for any other client too, such as a benchmark's.
    params.default_template_kwargs = {"enable_thinking": "false"}
    # Speculative decoding stays off, since llama.cpp gives no probability for a drafted token.
    try:
        return xllamacpp.Server(params)
    except RuntimeError as error:
        raise ProviderError(
            f"llama.cpp cannot load {weights}. The file may be damaged (delete it to fetch it "
            "again), of an architecture that is too new, or too large for this machine's memory"
        ) from error


def _threads() -> int:
    """Choose a number of threads. Hyperthreads slow llama.cpp, so a large machine uses half."""
    cpus = count_cpus()
    return max(min(cpus, 4), cpus // 2)


def _body(request: Request, profile: Tuning) -> dict[str, Any]:
    constraints: dict[ReplyMode, dict[str, Any]] = {
        "grammar": {
            "grammar": request.grammar,
            "logit_bias": list(map(list, profile.biases_for(request))),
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
        **llama_cpp.template_options(request),
        **({} if request.logprobs is False else chat.REQUEST_KEYS),
        "cache_prompt": True,
        "stream": True,
        "timings_per_token": True,
        "return_progress": True,
    }


@dataclass
class _Stream:
    """This collects a reply as it is generated, so that generation can be stopped early."""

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
        return llama_cpp.choose_answer(self.request, self.content, self.reasoning)

    def receive(self, chunk: dict[str, Any]) -> bool:
        """Take one chunk of the reply. Returning True stops the generation."""
        self.error = chunk.get("error", self.error)
        self.timings = chunk.get("timings", self.timings)
        for choice in chunk.get("choices", ()):
            self.content += (content := choice["delta"].get("content") or "")
            self.reasoning += (reasoning := choice["delta"].get("reasoning_content") or "")
            self.tokens += chat.tokens_of(choice)
            self.finish = parse_finish_reason(choice["finish_reason"])
            if (content or reasoning) and self.request.looping and self.request.looping(self.text):
                self.finish = "loop"
        return self.abandoned or self.finish == "loop"

    def reply(self) -> Reply:
        if self.error:
            overflow = self.error.get("type") == "exceed_context_size_error"
            message = self.error["message"].removesuffix(", try increasing it")
            raise (ContextOverflowError if overflow else RequestError)(f"llama.cpp: {message}")
        prompt = self.timings.get("cache_n", 0) + self.timings.get("prompt_n", 0)
        written = self.timings.get("predicted_n", 0)
        tokens = chat.locate_tokens(self.tokens, self.text)
        return Reply(self.text, self.finish, prompt, written, logprobs=tokens)
