"""What an extractor returns for one document: the document, and how it was arrived at."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Self

from spanwise.core.document import Document
from spanwise.core.mention import Span
from spanwise.extractors.providers.protocol import Message, Reply


@dataclass(frozen=True)
class ChatExchange:
    """One request to a chat model about a span of a text, and the reply."""

    span: Span
    messages: tuple[Message, ...]
    reply: Reply
    is_correction: bool = False
    is_usable: bool = True
    """Whether something could be read from the reply, even if that was "no records"."""
    is_faithful: bool = True
    """Whether the reply had the requested format and only known labels, with no repair."""


@dataclass(frozen=True)
class LlmRequestTrace:
    """A log of the chat model's requests and replies that produced one document's records."""

    exchanges: Sequence[ChatExchange] = ()
    explanations: Sequence[Reply] = ()
    """The replies that explain demonstrations which this document was the first to need."""
    is_valid: bool = True
    """Whether the replies that were kept were complete and had the task's shape and labels."""
    was_valid_at_first: bool = True
    """Whether the first replies were already valid, before any correction."""
    uncorrected: Document | None = None
    """The document that the first replies alone would have given, if any was asked for again."""

    @property
    def replies(self) -> list[Reply]:
        return [*self.explanations, *(exchange.reply for exchange in self.exchanges)]


@dataclass(frozen=True)
class ExtractionOutcome:
    """One document's extraction result: its records, and a log of any chat model requests."""

    document: Document
    trace: LlmRequestTrace = LlmRequestTrace()
    request_failed: bool = False
    """Whether the model gave no answer for some of the text, so that a score may be too low."""
    was_unavailable: bool = False
    """Whether a request failed because of the provider, and not because of the text."""

    def map_documents(self, change: Callable[[Document], Document]) -> Self:
        """Apply a function to an extracted document, and to any pre-correction version of it."""
        trace = self.trace
        if trace.uncorrected:
            trace = replace(trace, uncorrected=change(trace.uncorrected))
        return replace(self, document=change(self.document), trace=trace)
