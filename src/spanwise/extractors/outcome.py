"""What an extractor returns for one document: the document, and how it was arrived at."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Self

from spanwise.core.document import Document
from spanwise.core.mention import Span
from spanwise.extractors.providers.protocol import Message, Reply


@dataclass(frozen=True)
class Exchange:
    """An exchange is one request about a span of the text, and its reply."""

    span: Span
    messages: tuple[Message, ...]
    reply: Reply
    is_correction: bool = False
    is_usable: bool = True
    """If true, something could be read from the reply, even if that was "no records"."""
    is_faithful: bool = True
    """If true, the reply had the requested format and only known labels, with no repair."""


@dataclass(frozen=True)
class Trace:
    """A trace tells how a chat model arrived at a document's records."""

    exchanges: Sequence[Exchange] = ()
    explanations: Sequence[Reply] = ()
    """The model wrote these to explain demonstrations, when this document first needed them."""
    is_valid: bool = True
    """If true, the replies that were kept were complete and had the task's shape and labels."""
    was_valid_at_first: bool = True
    """If true, the same held for the first replies, before any correction."""
    uncorrected: Document | None = None
    """If any reply was asked for again, this is what the first replies alone would have given."""

    @property
    def replies(self) -> list[Reply]:
        return [*self.explanations, *(each.reply for each in self.exchanges)]


@dataclass(frozen=True)
class Outcome:
    """An outcome is a document with its records. Only a chat model's has anything in its trace."""

    document: Document
    trace: Trace = Trace()
    request_failed: bool = False
    """If true, the model gave no answer for some of the text, so a score may be too low."""
    was_unavailable: bool = False
    """If true, that was because the provider was failing, and not because of the text."""

    def map_documents(self, change: Callable[[Document], Document]) -> Self:
        """Apply a change to the document, and also to its uncorrected version if it has one."""
        trace = self.trace
        if trace.uncorrected:
            trace = replace(trace, uncorrected=change(trace.uncorrected))
        return replace(self, document=change(self.document), trace=trace)
