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


def list_changes(request: Request, sent: Request) -> dict[str, Any]:
    """Return the settings in which `sent` differs, by their names in the recipe."""
    changed = (name for name in _OPTIONAL_PARAMS if getattr(sent, name) != getattr(request, name))
    return {"reply_mode" if name == "mode" else name: getattr(sent, name) for name in changed}


class UnsupportedParams:
    """The parameters and reply modes that a model has refused, and that are not sent again."""

    def __init__(self, name: str, modes: tuple[ReplyMode, ...]) -> None:
        self._name = name
        self._modes = modes
        self._refused = set[str]()

    def remove_from(self, request: Request) -> Request:
        """Return the request without the refused parameters, and in a mode that is accepted."""
        mode = request.mode
        while mode in self._refused or mode not in self._modes:
            mode = _LOOSER_MODE[mode] if request.schema else "text"
        dropped: dict[str, Any] = dict.fromkeys(self._refused & _OPTIONAL_PARAMS.keys())
        return replace(request, mode=mode, **dropped)

    def learn_from(self, error: HttpError, sent: Request) -> bool:
        """Note a parameter of `sent` that the error refuses. Return whether there was one."""
        for name, pattern in _OPTIONAL_PARAMS.items():
            if getattr(sent, name) not in (None, "text") and error.objects_to(pattern):
                refused = sent.mode if name == "mode" else name
                if refused not in self._refused:
                    what = f"the reply mode '{refused}'" if name == "mode" else f"'{name}'"
                    log.warning("%s refuses %s, so it is asked without", self._name, what)
                self._refused.add(refused)
                return True
        return False


def fit_token_limit(error: HttpError, limit: int) -> int | None:
    """Return a lower limit with which the request may fit, if the error shows that there is one."""
    context, prompt = _CONTEXT_TOKENS.search(error.message), _PROMPT_TOKENS.search(error.message)
    if not (error.status == 400 and context and prompt):
        return None
    room = int(context[1]) - int(prompt[2])
    if prompt[1]:  # The server stopped counting once the prompt was too long.
        room = min(room, limit // 2)
    return room if _MIN_REPLY_TOKENS <= room < limit else None
