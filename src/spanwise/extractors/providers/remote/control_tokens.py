"""Escape a model's control tokens in prompts, so that a user's text cannot act as one."""

import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from spanwise.core.errors import RequestError, TransientError
from spanwise.extractors.providers.protocol import Message, Request
from spanwise.extractors.providers.remote.errors import SHAPE_ERRORS

if TYPE_CHECKING:
    from spanwise.extractors.providers.remote.http import HttpClient

_COMMON_TOKENS = re.compile(
    r"<[|｜][^\s<>]{1,60}>|<[^\s<>]{1,60}\|>|</?(?:s|bos|eos|think|(?:start|end)_of_turn)>"
    r"|</?tool_(?:call|response)>"
    r"|\[/?(?:INST|SYSTEM_PROMPT|THINK|TOOL_CALLS|TOOL_RESULTS|AVAILABLE_TOOLS|gMASK)\]"
)
_TIMEOUT = 60
_MAX_ROUNDS = 4


def escape_common_control_tokens(request: Request) -> Request:
    """Escape well-known control tokens, such as `[INST]`, in a chat request's messages.

    It does not ask the server which tokens its model has.
    """
    return _map_message_contents(
        request,
        lambda text: _COMMON_TOKENS.sub(lambda match: _escape_control_token(match[0]), text),
    )


async def escape_model_control_tokens(request: Request, server: "HttpClient", path: str) -> Request:
    """Escape a prompt's control tokens: the well-known ones, and any that llama.cpp finds.

    `path` is the route of the server's tokenizer.
    """

    async def tokenize(text: str, *, special: bool) -> list[tuple[int, str]]:
        body = {"content": text, "parse_special": special, "with_pieces": True}
        answer = await server.call(path, body, _TIMEOUT, max_bytes=100 * (len(text) + 100))
        try:
            return [(int(token["id"]), str(token["piece"])) for token in answer["tokens"]]
        except SHAPE_ERRORS:
            raise TransientError("llama.cpp's server did not tokenize the prompt") from None

    request = escape_common_control_tokens(request)
    for _ in range(_MAX_ROUNDS):  # To break up one token may uncover another within it.
        whole = "\n".join(message["content"] for message in request.messages)
        suspects = {*await tokenize(whole, special=True)} - {*await tokenize(whole, special=False)}
        tokens = [
            piece
            for _, piece in sorted(suspects)
            if piece and await tokenize(piece, special=True) != await tokenize(piece, special=False)
        ]
        if not tokens:
            return request
        request = _map_message_contents(request, partial(_escape_control_tokens_in_text, tokens))
    raise RequestError("the text holds control tokens of the model that cannot be escaped")


def _map_message_contents(request: Request, change: Callable[[str], str]) -> Request:
    messages = (
        Message(role=message["role"], content=change(message["content"]))
        for message in request.messages
    )
    return replace(request, messages=tuple(messages))


def _escape_control_tokens_in_text(tokens: Iterable[str], text: str) -> str:
    for token in tokens:
        text = text.replace(token, _escape_control_token(token))
    return text


def _escape_control_token(token: str) -> str:
    """Disarm a control token with a zero-width space. One of a single character becomes a space."""
    return f"{token[0]}\u200b{token[1:]}" if len(token) > 1 else " "
