"""Errors, divided by whose fault they are. Their messages are written for the user."""

from collections.abc import Iterable
from difflib import get_close_matches


class SpanwiseError(Exception):
    """Anything that spanwise can explain without a traceback."""


class UsageError(SpanwiseError):
    """The caller's options, task or files cannot be used as they are."""


class ProviderError(SpanwiseError):
    """The model cannot be reached or used at all, so the job has to stop."""


class RequestError(SpanwiseError):
    """One request got no reply. Others may."""


class TransientError(RequestError):
    """The same request may well succeed later."""

    def __init__(
        self,
        message: str,
        *,
        wait: float | None = None,
        pressure: bool = False,
        silent: bool = False,
    ) -> None:
        super().__init__(message)
        self.wait = wait
        """The seconds that the server asked for."""
        self.pressure = pressure
        """It has too much to do."""
        self.silent = silent
        """Nothing that speaks the protocol answered."""


class ContextOverflowError(RequestError):
    """The prompt does not fit the model's context."""


def suggest(word: str, choices: Iterable[str]) -> str:
    """The remedy for an unknown word: its nearest right spelling, or else every choice."""
    by_folded = {choice.casefold(): choice for choice in choices}
    if near := get_close_matches(word.casefold(), by_folded, n=1):
        return f"did you mean '{by_folded[near[0]]}'?"
    return f"choose from {', '.join(by_folded.values())}"
