"""What a run did, in numbers."""

from dataclasses import dataclass, field
from typing import Any

from spanwise.extraction.outcome import Outcome
from spanwise.grounding.stored import unplaced
from spanwise.models.prices import total


@dataclass
class Summary:
    ok: int = 0
    partial: int = 0
    failed: int = 0
    unreached: int = 0
    """Documents for which some request got no reply."""
    records: int = 0
    rejected: int = 0
    not_in_text: int = 0
    """Records rejected for words that are not in the text, and mentions kept without a place."""
    requests: int = 0
    cached: int = 0
    invalid_replies: int = 0
    """Replies from which nothing could be read."""
    faithful_replies: int = 0
    """Replies that had the task's form and labels just as they came."""
    corrections: int = 0
    asked: int = 0
    """Documents about which there was a reply."""
    invalid_before: int = 0
    """Of those, the ones whose first reply was cut off, lacked the form or had an unknown label."""
    invalid_after: int = 0
    """The same, for the reply that was kept."""
    asked_again: int = 0
    changed: int = 0
    """Documents whose records asking again changed."""
    explanations: int = 0
    """Further replies, in which the model explained a demonstration."""
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float | None = 0.0
    """Of every reply, in US dollars. None if a price is not known."""
    spent: float | None = 0.0
    """The same, less the replies that came from the cache."""
    changes: dict[str, Any] = field(default_factory=dict)
    """The settings that the endpoint refused or ignored, with what was used."""
    seconds: float = 0.0

    @property
    def documents(self) -> int:
        return self.ok + self.partial + self.failed

    def add(self, outcome: Outcome) -> None:
        document = outcome.document
        setattr(self, document.status, getattr(self, document.status) + 1)
        self.unreached += outcome.unreached
        self.records += len(document.records)
        self.rejected += len(document.rejected)
        self.not_in_text += sum(each.fault == "not_in_text" for each in document.rejected)
        self.not_in_text += len(unplaced(document))
        if outcome.exchanges:
            first = outcome.uncorrected or outcome
            self.asked += 1
            self.invalid_before += not first.valid
            self.invalid_after += not outcome.valid
            self.asked_again += first is not outcome
            self.changed += first.document.records != document.records
        self.explanations += len(outcome.explanations)
        for reply in (*outcome.explanations, *(each.reply for each in outcome.exchanges)):
            self.input_tokens += reply.input_tokens
            self.output_tokens += reply.output_tokens
            self.cost = total(self.cost, reply.cost)
            self.spent = self.spent if reply.cached else total(self.spent, reply.cost)
            self.changes |= reply.changes
        for exchange in outcome.exchanges:
            self.requests += 1
            self.cached += exchange.reply.cached
            self.invalid_replies += not exchange.usable
            self.faithful_replies += exchange.faithful
            self.corrections += exchange.is_correction
