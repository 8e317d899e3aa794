"""Count what a run did: its documents, records, replies, tokens and cost."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Self

from spanwise.core.document import Document
from spanwise.core.fields import mentions_by_field
from spanwise.core.grounding.stored import unplaced_mentions
from spanwise.core.task import Task
from spanwise.core.text.words import casefold_text
from spanwise.extractors.outcome import ExtractionOutcome
from spanwise.extractors.providers.prices import sum_costs
from spanwise.pipeline.drift import Drift

_MOST_UNLINKED = 10_000


@dataclass
class RunSummary:
    """The totals of an extraction run: its documents, records, model replies, tokens and cost.

    Its fields are the keys of `summary` in `--json`.
    """

    ok: int = 0
    """The number of documents that were extracted in full."""
    partial: int = 0
    """The number of documents of which only a part was extracted, so records may be missing."""
    failed: int = 0
    """The number of documents for which extraction failed altogether."""
    empty: int = 0
    """The number of `ok` documents that needed no request, such as those with a blank text."""
    unreached: int = 0
    """The number of documents for which at least one request got no reply from the model."""
    records: int = 0
    """The number of records that were kept, in all the documents."""
    rejected: int = 0
    """The number of records that were set aside, each with a reason in its document."""
    not_in_text: int = 0
    """The number of mentions that the text lacks, whether rejected or kept without offsets."""
    requests: int = 0
    """The number of replies about the documents, including cached replies and corrections."""
    cached: int = 0
    """The number of `requests` that the reply cache answered, at no cost."""
    invalid_replies: int = 0
    """The number of replies from which nothing could be read."""
    faithful_replies: int = 0
    """The number of replies that had the requested format and only the task's labels."""
    corrections: int = 0
    """The number of `requests` that followed up an earlier reply, to have it corrected."""
    asked: int = 0
    """The number of documents about which a language model replied."""
    invalid_before: int = 0
    """The number of documents with a first reply that was cut off, malformed or mislabelled."""
    invalid_after: int = 0
    """The number of documents with a reply that was still invalid after any corrections."""
    asked_again: int = 0
    """The number of documents about which the model was asked again after its first reply."""
    changed: int = 0
    """The number of documents whose records changed because the model was asked again."""
    explanations: int = 0
    """The number of replies, apart from `requests`, that explained a demonstration."""
    input_tokens: int = 0
    """The number of tokens in all the prompts, including those of cached replies."""
    output_tokens: int = 0
    """The number of tokens in all the replies, including cached ones."""
    cost: float | None = 0.0
    """The price of all the replies in US dollars, cached or not. None if a price is unknown."""
    spent: float | None = 0.0
    """The US dollars paid for the replies that were not cached. None if a price is unknown."""
    changes: dict[str, Any] = field(default_factory=dict)
    """Each setting that the server refused or ignored, with the value that was used instead."""
    seconds: float = 0.0
    """The time that the run took, in seconds on the clock."""
    links: dict[str, int] = field(default_factory=dict)
    """The number of mentions for each result of linking, such as `exact`, `nearest` or `none`."""
    unlinked: dict[str, int] = field(default_factory=dict)
    """Each name that got no concept id, without regard to case, with its number of mentions.

    Beyond 10,000 names, the rarest may be left out.
    """
    with_value: int = 0
    """The number of mentions, in fields with `value:`, from which a value was read."""
    without_value: int = 0
    """The number of mentions, in fields with `value:`, whose words state no value."""

    @classmethod
    def from_outcomes(
        cls, task: Task, outcomes: Iterable[ExtractionOutcome], seconds: float
    ) -> Self:
        summary = cls(seconds=seconds)
        for outcome in outcomes:
            summary.add(task, outcome)
        return summary

    @property
    def documents(self) -> int:
        """Return the number of documents, whatever their status."""
        return self.ok + self.partial + self.failed

    def has_failed(self) -> bool:
        """Tell whether a run failed: all non-empty documents failed, or most got no reply."""
        tried = self.documents - self.empty
        return 0 < tried == self.failed or self.unreached > tried / 2

    def add(self, task: Task, outcome: ExtractionOutcome) -> None:
        document, trace = outcome.document, outcome.trace
        setattr(self, document.status, getattr(self, document.status) + 1)
        is_unasked = not document.text.strip() or (document.usage and not document.usage.requests)
        self.empty += document.status == "ok" and bool(is_unasked)
        self.unreached += outcome.request_failed
        self.records += len(document.records)
        self.rejected += len(document.rejected)
        self.not_in_text += sum(rejection.fault == "not_in_text" for rejection in document.rejected)
        self.not_in_text += len(unplaced_mentions(document))
        self._count_concepts_and_values(task, document)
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
            self.cost = sum_costs(self.cost, reply.cost)
            if not reply.cached:
                self.spent = sum_costs(self.spent, reply.cost)
            self.changes |= reply.changes
        for exchange in trace.exchanges:
            self.requests += 1
            self.cached += exchange.reply.cached
            self.invalid_replies += not exchange.is_usable
            self.faithful_replies += exchange.is_faithful
            self.corrections += exchange.is_correction

    def _count_concepts_and_values(self, task: Task, document: Document) -> None:
        for _, field_spec, mention, _ in mentions_by_field(document.records, task.all_fields):
            if field_spec.value:
                self.with_value += mention.ends is not None
                self.without_value += mention.ends is None
            elif mention.link and (method := mention.link.method):
                self.links[method] = self.links.get(method, 0) + 1
                if not mention.ids and method != "no_concept":
                    name = casefold_text(" ".join(mention.words.split()))
                    self.unlinked[name] = self.unlinked.get(name, 0) + 1
        if len(self.unlinked) > 2 * _MOST_UNLINKED:
            self.unlinked = dict(Counter(self.unlinked).most_common(_MOST_UNLINKED))


@dataclass
class JobSummary(RunSummary):
    """The totals of `extract` or `Pipeline.run`, with what a scheduler needs to know besides.

    >>> pipeline = spanwise.Pipeline.from_config("examples/config.yaml")
    >>> summary = pipeline.run("examples/notes.jsonl", "found", append=True, limit=2)
    >>> summary.is_complete, summary.ok, summary.waiting
    (True, 2, 1)
    """

    extractor: str | None = None
    """The name of the configuration, as each document has it. It is None if none was worked on."""
    unreadable: int = 0
    """The number of files, lines and rows of the input that could not be read."""
    skipped: int = 0
    """With `--append`, the number of input documents that needed no work."""
    waiting: int = 0
    """With `--append`, the number of documents that `--limit` or a stop left for the next run."""
    drift: list[Drift] = field(default_factory=list)
    """With `--append`, each share of documents that differs from the earlier runs'."""
    error: str | None = None
    """Why the job stopped before its end, if it did."""

    @property
    def is_complete(self) -> bool:
        """Tell whether the job ended, read all its input, and left every document `ok`."""
        return not (self.error or self.unreadable) and self.ok == self.documents
