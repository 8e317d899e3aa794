"""Write and read the JSON of Chat Completions, with what llama.cpp adds to it."""

import codecs
import json
import math
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from spanwise.extractors.providers.protocol import (
    Reply,
    Request,
    as_dict_or_empty,
    parse_finish_reason,
    parse_token_count,
)
from spanwise.extractors.providers.remote.errors import SHAPE_ERRORS

LOGPROB_KEYS = {"logprobs": True, "top_logprobs": 1}
"""The keys of a request's body that ask for log probabilities.

The alternatives are not needed, but their absence shows which tokens have no true probability.
"""
BYTES_PER_LOGPROB = 500
"""The most bytes that a server's answer spends on one token's log probability."""


def build_chat_completions_body(request: Request) -> dict[str, Any]:
    """Build a Chat Completions request body, without `model`. Its `grammar` is for llama.cpp."""
    schema = {"name": "records", "schema": request.schema, "strict": True}
    formats = {
        "schema": {"type": "json_schema", "json_schema": schema},
        "json": {"type": "json_object"},
    }
    body = {
        "messages": list(request.messages),
        "response_format": formats.get(request.mode),
        "grammar": request.grammar if request.mode == "grammar" else None,
        "temperature": request.temperature,
        "seed": request.seed,
        "reasoning_effort": request.reasoning_effort,
        "max_tokens": request.max_tokens,
    }
    return {name: value for name, value in body.items() if value is not None}


def parse_chat_completion_choice(choice: Any, usage: dict[str, Any]) -> Reply:
    """Convert one choice of a Chat Completions response, and its token usage, to a `Reply`."""
    message = choice.get("message") or {}
    if not (message or choice.get("finish_reason")):
        raise LookupError
    refusal = message_content_to_text(message.get("refusal"))
    details = as_dict_or_empty(usage.get("prompt_tokens_details"))
    read, written = (
        parse_token_count(usage.get("prompt_tokens")),
        parse_token_count(usage.get("completion_tokens")),
    )
    # Gemini bills for thinking, but counts it only in the total.
    uncounted = parse_token_count(usage.get("total_tokens")) - read - written
    return Reply(
        text=refusal or message_content_to_text(message.get("content")),
        finish="refusal" if refusal else parse_finish_reason(choice.get("finish_reason")),
        input_tokens=read,
        output_tokens=written + (uncounted if uncounted > 0 else 0),
        reused_tokens=parse_token_count(details.get("cached_tokens")),
        stored_tokens=parse_token_count(details.get("cache_write_tokens")),
    )


def message_content_to_text(content: Any) -> str:
    """Convert a chat message's `content` to a string, even if sent as a list of parts or JSON."""
    if isinstance(content, list):
        return "".join(part.get("text") or "" for part in content if part.get("type") == "text")
    if isinstance(content, str):
        return content
    return json.dumps(content) if content else ""


def list_token_logprobs(choice: Any) -> list[Any]:
    """Return the per-token log probability entries of a Chat Completions choice or chunk."""
    try:
        return list(choice["logprobs"]["content"])
    except SHAPE_ERRORS:
        return []


def align_logprobs_to_text(tokens: Iterable[Any], text: str) -> list[tuple[int, float]]:
    """Return each token's end offset in a reply's text and its log probability, or [] if unsure.

    The tokens may also include reasoning before the text, and other white space around it.
    """
    decoder = codecs.getincrementaldecoder("utf-8")("replace")  # A character may span tokens.
    spelled = ""
    located = []
    try:
        for token in tokens:
            piece = decoder.decode(bytes(list(token.get("bytes") or token["token"].encode())))
            spelled += piece
            logprob = float(token["logprob"])
            # llama.cpp reports a token that it accepted from a draft as certain.
            if math.isnan(logprob) or (piece and not logprob and token.get("top_logprobs") == []):
                return []
            located.append((len(spelled), round(min(max(logprob, -100), 0), 3)))
    except SHAPE_ERRORS:
        return []
    if not text.strip() or (start := spelled.rfind(text.strip())) < 0:
        return []
    shift = len(text) - len(text.lstrip()) - start
    return [(end + shift, logprob) for end, logprob in located if 0 < end + shift <= len(text)]


def drop_grammar_for_reasoning(request: Request) -> Request:
    """Drop a request's grammar if it asks for reasoning, which the grammar would prevent.

    A grammar constrains the output from its first token.
    """
    if request.mode == "grammar" and request.asks_for_reasoning:
        return replace(request, mode="schema" if request.schema else "text")
    return request


def build_chat_template_kwargs(request: Request) -> dict[str, Any]:
    """Return the `chat_template_kwargs` of a request, which turn a model's thinking on or off."""
    return {"chat_template_kwargs": {"enable_thinking": request.asks_for_reasoning}}


def choose_content_or_reasoning(request: Request, content: str, reasoning: str) -> str:
    """Return a reply's content or, if that is empty under a grammar, its reasoning text.

    A chat template that always thinks reports the answer as reasoning.
    """
    return reasoning if request.mode == "grammar" and not content.strip() else content
