"""Fit a reply's token limit into the context, for servers that refuse one that does not fit."""

import re

from spanwise.extractors.providers.remote.errors import HttpError

_CONTEXT = re.compile(r"maximum context length (?:is|of) (\d{1,9}) tokens")
_PROMPT = re.compile(
    r"(at least )?\b(\d{1,9}) (?:input tokens|in the messages|tokens from the input|of text input)"
)
"""These are the words of vLLM's several versions, of SGLang, and of OpenRouter."""
_LEAST_ROOM = 256
"""If less is left for the reply, it is better to split the text."""


def fit_token_limit(error: HttpError, limit: int) -> int | None:
    """Return a lower limit with which the request may fit, if the error shows that there is one."""
    context, prompt = _CONTEXT.search(error.message), _PROMPT.search(error.message)
    if not (error.status == 400 and context and prompt):
        return None
    room = int(context[1]) - int(prompt[2])
    if prompt[1]:  # The server stopped counting once the prompt was too long.
        room = min(room, limit // 2)
    return room if _LEAST_ROOM <= room < limit else None
