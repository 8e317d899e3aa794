"""Learn from a server's errors which parameters and token limits its model does not accept."""

import logging
import re
from dataclasses import replace
from typing import Any

from spanwise.extractors.providers.protocol import ReplyMode, Request
from spanwise.extractors.providers.remote.errors import HttpError

log = logging.getLogger(__name__)

_OPTIONAL_PARAMS = {
    "temperature": "temperature",
    "seed": "seed",
    "reasoning_effort": "reasoning_effort|effort|thinking",
    "mode": "response_format|json_schema|json_object|output\\w*.format|grammar|structured.outputs"
    "|union types|[Ss]chema is too complex|too many optional parameters",
}
"""A request's optional fields, each with a pattern for the errors that refuse it."""
_LOOSER_MODE: dict[ReplyMode, ReplyMode] = {"grammar": "schema", "schema": "json", "json": "text"}
_CONTEXT_TOKENS = re.compile(r"maximum context length (?:is|of) (\d{1,9}) tokens")
_PROMPT_TOKENS = re.compile(
    r"(at least )?\b(\d{1,9}) (?:input tokens|in the messages|tokens from the input|of text input)"
)
"""A prompt's length, in the errors of vLLM's several versions, of SGLang and of OpenRouter."""
_MIN_REPLY_TOKENS = 256
"""The least room for a reply. With less, it is better to split the text."""


def find_settings_changed_before_sending(request: Request, sent: Request) -> dict[str, Any]:
    """Return the settings, such as temperature, that were changed in a request before sending.

    Each is under its name in `Recipe`, with the value that was sent.
    """
    changed = (name for name in _OPTIONAL_PARAMS if getattr(sent, name) != getattr(request, name))
    return {"reply_mode" if name == "mode" else name: getattr(sent, name) for name in changed}


class UnsupportedRequestParams:
    """A record of the request parameters and output modes that an LLM server has rejected."""

    def __init__(self, name: str, modes: tuple[ReplyMode, ...]) -> None:
        self._name = name
        self._modes = modes
        self._refused = set[str]()

    def remove_from(self, request: Request) -> Request:
        """Drop a server's rejected parameters from a request, and loosen a rejected output mode."""
        mode = request.mode
        while mode in self._refused or mode not in self._modes:
            mode = _LOOSER_MODE[mode] if request.schema else "text"
        dropped: dict[str, Any] = dict.fromkeys(self._refused & _OPTIONAL_PARAMS.keys())
        return replace(request, mode=mode, **dropped)

    def learn_from(self, error: HttpError, sent: Request) -> bool:
        """Remember any request parameter that an HTTP error rejects. Tell whether there was one."""
        for name, pattern in _OPTIONAL_PARAMS.items():
            if getattr(sent, name) not in (None, "text") and error.objects_to(pattern):
                refused = sent.mode if name == "mode" else name
                if refused not in self._refused:
                    what = f"the reply mode '{refused}'" if name == "mode" else f"'{name}'"
                    log.warning("%s refuses %s, so it is asked without", self._name, what)
                self._refused.add(refused)
                return True
        return False


def fit_max_tokens_to_context(error: HttpError, limit: int) -> int | None:
    """Return a lower `max_tokens` that may fit, going by a context overflow error, or None."""
    context, prompt = _CONTEXT_TOKENS.search(error.message), _PROMPT_TOKENS.search(error.message)
    if not (error.status == 400 and context and prompt):
        return None
    room = int(context[1]) - int(prompt[2])
    if prompt[1]:  # The server stopped counting once the prompt was too long.
        room = min(room, limit // 2)
    return room if _MIN_REPLY_TOKENS <= room < limit else None
