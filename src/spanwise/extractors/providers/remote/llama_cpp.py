"""Adapt requests to llama.cpp's server, whether it runs in this process or elsewhere."""

from dataclasses import replace
from typing import Any

from spanwise.extractors.providers.protocol import Request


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
