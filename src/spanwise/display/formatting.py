"""Put figures, summaries and estimates into words, for the terminal and for pages alike."""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import timedelta
from typing import get_args

from spanwise.core.concepts import UNLINKED, LinkMethod
from spanwise.core.document import Document
from spanwise.core.mention import Mention
from spanwise.evaluation.result import Evaluation
from spanwise.extractors.estimate import CostEstimate
from spanwise.pipeline.drift import Drift
from spanwise.pipeline.summary import RunSummary
from spanwise.scoring.analysis.summary import (
    DocumentDetectionRate,
    ErrorAnalysis,
    RecallByGoldCount,
)
from spanwise.scoring.result import Result

MISSING = "–"
"""What a table shows in place of a figure that does not exist."""
SEEN_NOTE = "* The model was trained or tuned on some of the scored texts."

_METRIC_NAMES = {"f1": "F1", "pearson": "Pearson", "false_positive_rate": "FPR"}
_UNLINKED_SHOWN = 5


def has_known_token_usage(run: Evaluation) -> bool:
    """Tell whether a run's token usage is known, which imported model replies may lack."""
    return not run.provenance.is_recorded or _count_run_tokens(run) > 0


def measure_cost_per_document(runs: Sequence[Evaluation]) -> tuple[list[float], str]:
    """Return each run's cost and its unit: dollars per 1,000 documents, or tokens per document.

    Tokens are used if any price is unknown, or if every run was free.
    """
    costs = [run.summary.cost for run in runs]
    if any(costs) and None not in costs:
        dollars = [1000 * (run.summary.cost or 0) / len(run.gold) for run in runs]
        return dollars, "dollars for 1,000 documents"
    return [_count_run_tokens(run) / len(run.gold) for run in runs], "tokens for a document"


def _count_run_tokens(run: Evaluation) -> int:
    return run.summary.input_tokens + run.summary.output_tokens


def format_percent(value: float | None, decimals: int = 1) -> str:
    return MISSING if value is None else f"{value:.{decimals}f}"


def format_interval(interval: tuple[float, float] | None) -> str:
    if interval is None:
        return MISSING
    separator = " to " if interval[0] < 0 else "–"
    return separator.join(map(format_percent, interval))


def format_record_count_range(band: RecallByGoldCount) -> str:
    """Format a bucket's range of gold records per document, as one number or as two."""
    return str(band.least) if band.least == band.most else f"{band.least}–{band.most}"


def format_metric_name(result: Result) -> str:
    metric = " ".join(_METRIC_NAMES.get(word, word) for word in result.metric.split("-"))
    return f"{result.match} {metric}" if result.metric == "f1" else metric


def format_score(result: Result) -> str:
    """Format a score in percent, starred if the model was trained on some of the test texts."""
    return format_percent(result.score) + ("*" if result.seen else "")


def format_score_and_deviation(result: Result) -> str:
    return format_score(result) + f" ± {format_percent(result.deviation)}" * bool(result.runs)


def describe_training_overlap(result: Result) -> list[str]:
    """Say how many test texts were in a model's training data, if spanwise trained the model."""
    if result.seen is None:
        return []
    if not result.seen:
        return ["The model was trained on none of these texts."]
    return [
        f"* The model was trained or tuned on {result.seen:,} of these {result.documents:,} texts, "
        "so it may score lower on new ones."
    ]


def describe_false_alarm_rate(analysis: ErrorAnalysis) -> list[str]:
    """Describe the false alarm rate: how many texts without gold records got a prediction."""

    def describe(share: DocumentDetectionRate, kind: str) -> str:
        interval = format_interval(share.interval)
        figures = f"{format_percent(share.percent)}%, 95% interval {interval}"
        return (
            f"{share.count:,} of {pluralise(share.documents, 'text')} {kind} got one ({figures})."
        )

    if not analysis.false_alarms:
        return []
    lines = [f"False alarms: {describe(analysis.false_alarms, 'without a record')}"]
    if analysis.true_alarms:
        lines.append(f"For comparison, {describe(analysis.true_alarms, 'with a record')}")
    return lines


def describe_normalised_mention(mention: Mention) -> str:
    """Format a mention's parsed value or linked concept ids, or the reason why it is unlinked."""
    if mention.ends:
        ends = " to ".join(map(str, dict.fromkeys(mention.ends)))
        return f"= {ends} {mention.unit or ''}".rstrip()
    if not (link := mention.link):
        return "|".join(mention.ids)
    if not mention.ids:
        return _name_link_failure(link.method or "none")
    doubt = f" (near, {link.score})" if link.method == "nearest" else ""
    return f"{'|'.join(mention.ids)} {mention.name or ''}".rstrip() + doubt


def _name_link_failure(method: str) -> str:
    return "no match" if method == "none" else method.replace("_", " ")


def format_run_summary(summary: RunSummary) -> str:
    """Format a run's counts of documents, model replies, linked mentions and parsed values."""
    return "\n".join(
        [*_describe_extraction_counts(summary), *_describe_normalisation_counts(summary)]
    )


def describe_drift(drift: Drift) -> str:
    return (
        f"The share of {drift.kind} documents has moved beyond chance: {drift.share:.0%} of "
        f"{drift.documents:,}, against {drift.earlier_share:.0%} of {drift.earlier_documents:,} in "
        "the earlier runs"
    )


def _describe_normalisation_counts(summary: RunSummary) -> Iterator[str]:
    if links := summary.links:
        methods = {method: links.get(method, 0) for method in get_args(LinkMethod)}
        failures = {_name_link_failure(method): methods.pop(method) for method in UNLINKED}
        unlinked = sum(failures.values())
        linked = pluralise(sum(links.values()) - unlinked, "mention")
        how, why = format_counts_in_brackets(methods), format_counts_in_brackets(failures)
        yield f"{linked} linked{how}, {unlinked:,} not{why}"
    if summary.unlinked:
        commonest = Counter(summary.unlinked).most_common(_UNLINKED_SHOWN)
        names = (f"{name[:40]} ({count:,})" for name, count in commonest)
        yield f"Most often unlinked: {', '.join(names)}"
    if summary.with_value or summary.without_value:
        valued = pluralise(summary.with_value, "mention")
        yield f"{valued} with a value, {summary.without_value:,} without one"


def _describe_extraction_counts(summary: RunSummary) -> list[str]:
    statuses = {"ok": summary.ok, "partial": summary.partial, "failed": summary.failed}
    totals = [
        pluralise(summary.documents, "document") + format_counts_in_brackets(statuses),
        pluralise(summary.records, "record"),
    ]
    if summary.rejected:
        totals.append(f"{summary.rejected:,} rejected")
    if summary.not_in_text:
        totals.append(f"{summary.not_in_text:,} not in the text")
    seconds = f"{summary.seconds:.1f} s"
    if not summary.requests:
        return [", ".join([*totals, seconds])]

    kinds = {
        "from the cache": summary.cached,
        "invalid": summary.invalid_replies,
        "correction" if summary.corrections == 1 else "corrections": summary.corrections,
    }
    replies = [
        pluralise(summary.requests, "reply", "replies") + format_counts_in_brackets(kinds),
        f"{summary.input_tokens:,} tokens in",
        f"{summary.output_tokens:,} out",
        _format_run_cost(summary),
        seconds,
    ]
    lines = [", ".join(totals), ", ".join(filter(None, replies))]
    if summary.asked_again:
        again = pluralise(summary.asked_again, "document")
        lines.append(f"Asked again about {again}, which changed the records of {summary.changed:,}")
    return lines


def format_document_counts(documents: Sequence[Document]) -> str:
    statuses = format_counts_in_brackets(Counter(document.status for document in documents))
    records = sum(len(document.records) for document in documents)
    return f"{pluralise(len(documents), 'document')}{statuses}, {pluralise(records, 'record')}"


def format_cost_estimate(estimate: CostEstimate) -> str:
    counts = (
        f"{pluralise(estimate.documents, 'document')}, {pluralise(estimate.requests, 'request')}"
    )
    if not estimate.requests:
        return counts
    lines = [
        f"{counts}, about {estimate.input_tokens:,} tokens in and {estimate.output_tokens:,} out"
    ]
    if estimate.seconds is not None:
        duration = timedelta(seconds=round(estimate.seconds))
        lines.append(f"About {duration} (h:m:s) here, for a model of the default one's size")
    elif estimate.cost is None or estimate.most_cost is None:
        lines.append("The cost is unknown; give --price IN OUT")
    else:
        cost, most = _format_dollars(estimate.cost), _format_dollars(estimate.most_cost)
        lines.append(f"About {cost}; at most {most}, if every reply were cut off and redone")
    if estimate.extrapolated:
        sampled = pluralise(estimate.documents - estimate.extrapolated, "document")
        lines.append(f"All but the number of documents comes from a sample of {sampled}.")
    lines.append("Corrections and reasoning add to this, and cached replies take from it.")
    return "\n".join(lines)


def _format_run_cost(summary: RunSummary) -> str:
    """Format a run's cost in dollars, or return an empty string if the run was free."""
    if summary.cost is None:
        return "cost unknown"
    if not summary.cost:
        return ""
    if summary.cached and summary.spent is not None:
        return f"{_format_dollars(summary.cost)} ({_format_dollars(summary.spent)} not cached)"
    return _format_dollars(summary.cost)


def truncate_with_ellipsis(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[: length - 1]}…"


def _format_dollars(amount: float) -> str:
    return f"${amount:,.2f}" if amount >= 0.1 else f"${amount:.6f}".rstrip("0").ljust(5, "0")


def pluralise(count: int, singular: str, plural: str = "") -> str:
    """Return a number with its noun, as in `1 record` or `1,200 records`."""
    return f"{count:,} {singular if count == 1 else plural or f'{singular}s'}"


def format_counts_in_brackets(counts: dict[str, int]) -> str:
    """Format the non-zero counts in brackets, as in ` (3 ok, 1 failed)`."""
    listed = ", ".join(f"{count:,} {name}" for name, count in counts.items() if count)
    return f" ({listed})" if listed else ""
