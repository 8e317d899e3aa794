"""Learn from a server's errors which parameters its model does not support."""

import logging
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
"""A request can do without these fields. Each has a pattern for the errors that refuse it."""
_LOOSER_MODE: dict[ReplyMode, ReplyMode] = {"grammar": "schema", "schema": "json", "json": "text"}


def list_changes(request: Request, sent: Request) -> dict[str, Any]:
    """Return the settings in which `sent` differs, by their names in the recipe."""
    changed = (n for n in _OPTIONAL_PARAMS if getattr(sent, n) != getattr(request, n))
    return {"reply_mode" if name == "mode" else name: getattr(sent, name) for name in changed}


class UnsupportedParams:
    """This remembers what a model has refused, so that it is not sent again."""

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
