"""What extraction gives for one document."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from spanwise.core.document import Document, Span, Usage
from spanwise.extraction.merge import Part, merge
from spanwise.models.prices import total
from spanwise.models.protocol import Message, Reply


@dataclass(frozen=True)
class Exchange:
    """One request and its reply."""

    span: Span
    messages: tuple[Message, ...]
    reply: Reply
    is_correction: bool = False
    usable: bool = True
    faithful: bool = True
    """The reply needed no mending, and had only the task's labels."""


@dataclass(frozen=True)
class Outcome:
    """A finished document, and how it came about."""

    document: Document
    exchanges: Sequence[Exchange] = ()
    unreached: bool = False
    """Some request got no reply, so the document's status is not the model's doing."""
    valid: bool = True
    """The replies that were kept were whole, in the task's form and with its labels."""
    uncorrected: "Outcome | None" = None
    """What the first replies alone would have given, if any was asked for again."""
    explanations: Sequence[Reply] = ()
    """Those that the model wrote for demonstrations, when this document first needed them."""

    @classmethod
    def of(
        cls, document: Document, parts: Sequence[Part], exchanges: Sequence[Exchange] = ()
    ) -> Self:
        merged = merge(document, parts, usage_of(exchanges))
        return cls(merged, exchanges, valid=all(part.reading.valid for part in parts))


def usage_of(exchanges: Sequence[Exchange]) -> Usage:
    return Usage(
        requests=len(exchanges),
        corrections=sum(each.is_correction for each in exchanges),
        input_tokens=sum(each.reply.input_tokens for each in exchanges),
        output_tokens=sum(each.reply.output_tokens for each in exchanges),
        cost=total(*(each.reply.cost for each in exchanges)),
    )
