"""Adapt requests to llama.cpp and vLLM, and keep users' words from acting as control tokens."""

import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from spanwise.core.errors import RequestError, TransientError
from spanwise.extractors.providers.protocol import Message, Request
from spanwise.extractors.providers.remote.errors import ERRORS_OF_SHAPE


def allow_reasoning(request: Request) -> Request:
    """Give up the grammar if reasoning is asked for, since it would bind from the first token."""
    if request.mode == "grammar" and request.asks_for_reasoning:
        return replace(request, mode="schema" if request.schema else "text")
    return request


def template_options(request: Request) -> dict[str, Any]:
    """Return the keys that tell a chat template whether to open the reply with reasoning."""
    return {"chat_template_kwargs": {"enable_thinking": request.asks_for_reasoning}}


def choose_answer(request: Request, content: str, reasoning: str) -> str:
    """Return a reply's answer. A template that always thinks takes it for reasoning."""
    return reasoning if request.mode == "grammar" and not content.strip() else content


if TYPE_CHECKING:
    from spanwise.extractors.providers.remote.http import HttpClient

_USUAL_FORMS = re.compile(
    r"<[|｜][^\s<>]{1,60}>|<[^\s<>]{1,60}\|>|</?(?:s|bos|eos|think|(?:start|end)_of_turn)>"
    r"|</?tool_(?:call|response)>"
    r"|\[/?(?:INST|SYSTEM_PROMPT|THINK|TOOL_CALLS|TOOL_RESULTS|AVAILABLE_TOOLS|gMASK)\]"
)
_TIMEOUT = 60
_MOST_ROUNDS = 4


def escape_usual_forms(request: Request) -> Request:
    """Escape the tokens of the common families of models, for want of the model's own list."""
    return _change_texts(request, lambda text: _USUAL_FORMS.sub(lambda m: _escape(m[0]), text))


async def escape_exactly(request: Request, server: "HttpClient", path: str) -> Request:
    """Escape the usual forms, and each control token that llama.cpp finds at this path."""

    async def tokenize(text: str, *, special: bool) -> list[tuple[int, str]]:
        body = {"content": text, "parse_special": special, "with_pieces": True}
        answer = await server.call(path, body, _TIMEOUT, most_bytes=100 * (len(text) + 100))
        try:
            return [(int(each["id"]), str(each["piece"])) for each in answer["tokens"]]
        except ERRORS_OF_SHAPE:
            raise TransientError("llama.cpp's server did not tokenize the prompt") from None

    request = escape_usual_forms(request)
    for _ in range(_MOST_ROUNDS):  # To break up one token may uncover another within it.
        whole = "\n".join(message["content"] for message in request.messages)
        suspects = {*await tokenize(whole, special=True)} - {*await tokenize(whole, special=False)}
        tokens = [
            piece
            for _, piece in sorted(suspects)
            if piece and await tokenize(piece, special=True) != await tokenize(piece, special=False)
        ]
        if not tokens:
            return request
        request = _change_texts(request, partial(_escape_each, tokens))
    raise RequestError("the text holds control tokens of the model that cannot be escaped")


def _change_texts(request: Request, change: Callable[[str], str]) -> Request:
    messages = (Message(role=m["role"], content=change(m["content"])) for m in request.messages)
    return replace(request, messages=tuple(messages))


def _escape_each(tokens: Iterable[str], text: str) -> str:
    for token in tokens:
        text = text.replace(token, _escape(token))
    return text


def _escape(token: str) -> str:
    return f"{token[0]}\u200b{token[1:]}" if len(token) > 1 else " "
