"""An evaluation on the terminal."""

from collections.abc import Iterable
from datetime import timedelta

from rich import box
from rich.console import Group, RenderableType
from rich.table import Table

from spanwise.evaluation.result import Evaluation
from spanwise.llm.estimate import Estimate
from spanwise.report.terminal.console import plain
from spanwise.runs.summary import Summary
from spanwise.scoring.result import LabelScore, Result

_COUNTS = ("precision", "recall", "tp", "fp", "fn")
_METRICS = {"f1": "F1", "pearson": "Pearson", "false_positive_rate": "FPR"}


def show_evaluation(evaluation: Evaluation) -> RenderableType:
    headline = evaluation.headline
    scores = table([headline.benchmark, "metric"], ["score", "95% interval", *_COUNTS])
    rows = [(result.name, result) for result in evaluation.results]
    if (soft := evaluation.soft) and soft.score is not None and headline.score is not None:
        rows.insert(1, (f"  gain {soft.score - headline.score:+.1f}", soft))
    if evaluation.uncorrected:
        rows.append(("first replies alone", evaluation.uncorrected))
    if evaluation.baseline:
        rows.append(("commonest answer", evaluation.baseline))
    for name, result in rows:
        if result.documents != len(evaluation.gold):
            name += f" ({result.documents} documents)"
        measured = plain(percent(result.score), "bold"), between(result.interval)
        scores.add_row(plain(name), metric_of(result), *measured, *_counts(result))
    parts: list[RenderableType] = [scores]
    for field, labels in headline.labels.items():
        slices = table([field], ["F1", *_COUNTS])
        for label, score in labels.items():
            slices.add_row(plain(label), percent(score.f1), *_counts(score))
        parts += ["", slices]
    if evaluation.analysis.by_confidence:
        sure = table(["--min-confidence"], ["F1", "precision", "recall"])
        for each in evaluation.analysis.by_confidence:
            figures = map(percent, (each.f1, each.precision, each.recall))
            sure.add_row(f"{each.confidence:g}", *figures)
        parts += ["", sure]
    return Group(*parts)


def metric_of(result: Result) -> str:
    metric = " ".join(_METRICS.get(word, word) for word in result.metric.split("-"))
    return f"{result.match} {metric}" if result.metric == "f1" else metric


def describe(summary: Summary) -> str:
    """A run in a line or two."""
    statuses = {"ok": summary.ok, "partial": summary.partial, "failed": summary.failed}
    shown = ", ".join(f"{count:,} {status}" for status, count in statuses.items() if count)
    found = f"{_several(summary.documents, 'document')}{f' ({shown})' if shown else ''}, "
    found += _several(summary.records, "record")
    found += f", {summary.rejected:,} rejected" if summary.rejected else ""
    found += f", {summary.not_in_text:,} not in the text" if summary.not_in_text else ""
    if not summary.requests:
        return f"{found}, {summary.seconds:.1f} s"
    notes = [
        f"{summary.cached:,} from the cache" if summary.cached else "",
        f"{summary.invalid_replies:,} invalid" if summary.invalid_replies else "",
        _several(summary.corrections, "correction") if summary.corrections else "",
    ]
    detail = f" ({', '.join(filter(None, notes))})" if any(notes) else ""
    lines = [
        found,
        f"{_several(summary.requests, 'reply', 'replies')}{detail}, "
        f"{summary.input_tokens:,} tokens in, {summary.output_tokens:,} out, {_cost(summary)}"
        f"{summary.seconds:.1f} s",
    ]
    if summary.asked_again:
        again = _several(summary.asked_again, "document")
        lines.append(f"Asked again about {again}, which changed the records of {summary.changed:,}")
    return "\n".join(lines)


def describe_estimate(estimate: Estimate) -> str:
    lines = [
        f"{_several(estimate.documents, 'document')}, {_several(estimate.requests, 'request')}, "
        f"about {estimate.input_tokens:,} tokens in and {estimate.output_tokens:,} out"
    ]
    if estimate.seconds is not None:
        took = timedelta(seconds=round(estimate.seconds))
        lines.append(f"About {took} (h:m:s) here, for a model of the default one's size")
    elif estimate.cost is None or estimate.most_cost is None:
        lines.append("The cost is unknown; give --price IN OUT")
    else:
        most = f"{dollars(estimate.most_cost)} if every reply ran to --max-tokens"
        lines.append(f"About {dollars(estimate.cost)}; {most}")
    lines.append("Corrections and reasoning add to this, and cached replies take from it.")
    return "\n".join(lines)


def dollars(amount: float) -> str:
    return f"${amount:,.2f}" if amount >= 0.1 else f"${amount:.6f}".rstrip("0").ljust(5, "0")


def _cost(summary: Summary) -> str:
    if summary.cost is None:
        return "cost unknown, "
    new = (
        f" ({dollars(summary.spent)} not cached)"
        if summary.spent is not None and summary.cached
        else ""
    )
    return f"{dollars(summary.cost)}{new}, " if summary.cost else ""


def table(words: Iterable[str], figures: Iterable[str] = ()) -> Table:
    made = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for heading in words:
        made.add_column(plain(heading), overflow="fold")
    for heading in figures:
        made.add_column(plain(heading), justify="right", overflow="fold")
    return made


def percent(value: float | None, decimals: int = 1) -> str:
    return "–" if value is None else f"{value:.{decimals}f}"


def between(interval: tuple[float, float] | None) -> str:
    if interval is None:
        return "–"
    return (" to " if interval[0] < 0 else "–").join(map(percent, interval))


def _counts(score: Result | LabelScore) -> list[str]:
    counts = (score.tp, score.fp, score.fn)
    if score.tp is None:
        return []
    return [percent(score.precision), percent(score.recall), *map(str, counts)]


def _several(count: int, one: str, many: str = "") -> str:
    return f"{count:,} {one if count == 1 else many or f'{one}s'}"
