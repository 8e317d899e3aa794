"""A summary counts what a run did: its documents, records, replies, tokens and cost."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Self

from spanwise.core.document import Document
from spanwise.core.fields import mentions_by_field
from spanwise.core.grounding.stored import unplaced_mentions
from spanwise.core.task import Task
from spanwise.core.text.words import caseless
from spanwise.extractors.outcome import Outcome
from spanwise.extractors.providers.prices import total


@dataclass
class Summary:
    """A summary counts what a run did. Its fields are the keys of `summary` in `--json`."""

    ok: int = 0
    partial: int = 0
    failed: int = 0
    empty: int = 0
    """This counts the documents that are `ok` because they hold nothing to ask about."""
    unreached: int = 0
    """This counts the documents for which the model gave no answer to some request."""
    records: int = 0
    rejected: int = 0
    not_in_text: int = 0
    """This counts invented mentions, whether they were rejected or kept without offsets."""
    requests: int = 0
    cached: int = 0
    invalid_replies: int = 0
    """This counts the replies from which nothing could be read."""
    faithful_replies: int = 0
    """This counts the replies that had the requested format and only known labels."""
    corrections: int = 0
    asked: int = 0
    """This counts the documents about which a chat model replied."""
    invalid_before: int = 0
    """This counts the documents whose first reply was cut off, malformed or had a wrong label."""
    invalid_after: int = 0
    """This counts the documents for which that was still so after any corrections."""
    asked_again: int = 0
    changed: int = 0
    """This counts the documents whose records changed because the model was asked again."""
    explanations: int = 0
    """This counts the further replies in which the model explained a demonstration."""
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float | None = 0.0
    """All the replies cost this many US dollars. It is None if a price is not known."""
    spent: float | None = 0.0
    """This is the cost of only those replies that did not come from the cache."""
    changes: dict[str, Any] = field(default_factory=dict)
    """This maps each setting that the server refused or ignored to the value that was used."""
    seconds: float = 0.0
    links: dict[str, int] = field(default_factory=dict)
    """This counts the mentions that were looked up, by how they were linked or why not."""
    unlinked: dict[str, int] = field(default_factory=dict)
    """This counts the mentions of each name that got no id."""
    with_value: int = 0
    without_value: int = 0
    """This counts the mentions of fields with `value:` whose words state no single value."""

    @classmethod
    def of(cls, task: Task, outcomes: Iterable[Outcome], seconds: float) -> Self:
        summary = cls(seconds=seconds)
        for outcome in outcomes:
            summary.add(task, outcome)
        return summary

    @property
    def documents(self) -> int:
        return self.ok + self.partial + self.failed

    def has_failed(self) -> bool:
        """Tell whether every document with any text failed, or most of them got no reply."""
        tried = self.documents - self.empty
        return 0 < tried == self.failed or self.unreached > tried / 2

    def add(self, task: Task, outcome: Outcome) -> None:
        document, trace = outcome.document, outcome.trace
        setattr(self, document.status, getattr(self, document.status) + 1)
        is_unasked = not document.text.strip() or (document.usage and not document.usage.requests)
        self.empty += document.status == "ok" and bool(is_unasked)
        self.unreached += outcome.request_failed
        self.records += len(document.records)
        self.rejected += len(document.rejected)
        self.not_in_text += sum(each.fault == "not_in_text" for each in document.rejected)
        self.not_in_text += len(unplaced_mentions(document))
        self._count_meanings(task, document)
        if trace.exchanges:
            self.asked += 1
            self.invalid_before += not trace.was_valid_at_first
            self.invalid_after += not trace.is_valid
        if trace.uncorrected:
            self.asked_again += 1
            self.changed += trace.uncorrected.records != document.records
        self.explanations += len(trace.explanations)
        for reply in trace.replies:
            self.input_tokens += reply.input_tokens
            self.output_tokens += reply.output_tokens
            self.cost = total(self.cost, reply.cost)
            if not reply.cached:
                self.spent = total(self.spent, reply.cost)
            self.changes |= reply.changes
        for exchange in trace.exchanges:
            self.requests += 1
            self.cached += exchange.reply.cached
            self.invalid_replies += not exchange.is_usable
            self.faithful_replies += exchange.is_faithful
            self.corrections += exchange.is_correction

    def _count_meanings(self, task: Task, document: Document) -> None:
        for _, declared, mention, _ in mentions_by_field(document.records, task.all_fields):
            if declared.value:
                self.with_value += mention.value is not None
                self.without_value += mention.value is None
            elif mention.link and (method := mention.link.method):
                self.links[method] = self.links.get(method, 0) + 1
                if not mention.ids:
                    name = caseless(" ".join(mention.words.split()))
                    self.unlinked[name] = self.unlinked.get(name, 0) + 1
