"""Show an evaluation's scores on the terminal."""

from collections.abc import Iterable
from typing import Any

from rich import box
from rich.console import Group, RenderableType
from rich.table import Table

from spanwise.display.formatting import (
    describe_alarms,
    describe_seen,
    format_interval,
    format_metric,
    format_score,
    percent,
)
from spanwise.display.results_table import format_results
from spanwise.display.table import TextTable
from spanwise.display.terminal.console import plain
from spanwise.evaluation.result import Evaluation
from spanwise.evaluation.results_table import ResultsTable
from spanwise.scoring.analysis.summary import DensityBand
from spanwise.scoring.result import LabelScore, Result
from spanwise.training.result import TrainedModel

_COUNTS = ("precision", "recall", "tp", "fp", "fn")
_WIDEST_HEADING = 16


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
        measured = plain(format_score(result), "bold"), format_interval(result.interval)
        scores.add_row(plain(name), format_metric(result), *measured, *_counts(result))
    parts: list[RenderableType] = [scores, *map(plain, describe_seen(headline))]
    if alarms := describe_alarms(evaluation.analysis):
        parts += ["", *map(plain, alarms)]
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


def show_training(model: TrainedModel) -> RenderableType:
    result = model.result
    score = (
        f"On {result.documents:,} held-out texts, {format_metric(result)} is "
        f"{percent(result.score)} (95% interval {format_interval(result.interval)})."
    )
    return Group(plain(score, "bold"), *map(plain, model.caveats))


def show_results(results: ResultsTable, width: int) -> RenderableType:
    """Show the table of results. If `width` is too narrow, each interval goes below its score."""
    text = format_results(results)
    if sum(_measure(text, number) + 2 for number in range(len(text.columns))) > width:
        text = text.stack_asides()
    made = table([], [])
    for number, column in enumerate(text.columns):
        is_score = column.title == column.group or not column.group
        heading = plain(column.title if is_score else column.short)
        justify: Any = "right" if number else "left"
        made.add_column(heading, justify=justify, width=_measure(text, number), overflow="fold")
    if sum((column.width or 0) + 2 for column in made.columns) > width:
        made.padding = (0, 0)
    for row, cells in enumerate(text.rows):
        styled = (plain(e, "bold" * ((row, n) in text.bold)) for n, e in enumerate(cells))
        made.add_row(*styled, end_section=row + 1 in text.rules)
    return Group(made, "", *(plain(note, "dim") for note in text.notes))


def _measure(text: TextTable, number: int) -> int:
    column = text.columns[number]
    heading = column.short if column.group and column.title != column.group else column.title
    lines = (line for row in text.rows for line in row[number].split("\n"))
    return max(map(len, [*lines, *(word[:_WIDEST_HEADING] for word in heading.split())]))


def table(words: Iterable[str], figures: Iterable[str] = ()) -> Table:
    """Return an empty table, with left-aligned columns for `words` and right-aligned `figures`."""
    made = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for heading in words:
        made.add_column(plain(heading), overflow="fold")
    for heading in figures:
        made.add_column(plain(heading), justify="right", overflow="fold")
    return made


def _counts(score: Result | LabelScore) -> list[str]:
    counts = (score.tp, score.fp, score.fn)
    if score.tp is None:
        return []
    return [percent(score.precision), percent(score.recall), *map(str, counts)]


def show_analysis(evaluation: Evaluation) -> RenderableType:
    analysis = evaluation.analysis
    summary = evaluation.summary
    density = table(["gold records"], ["documents", "gold each", "predicted each", "recall"])
    for band in analysis.by_density:
        span = str(band.least) if band.least == band.most else f"{band.least}–{band.most}"
        density.add_row(span, *_figures(band))
    density.add_row("any number", *_figures(analysis.overall))

    false = sum(analysis.false_positives.values())
    errors = sum(analysis.error_types.values())
    shares = [
        (f"errors: {kind.replace('_', ' ')}", count, errors)
        for kind, count in analysis.error_types.items()
    ]
    shares += [
        (f"false positives: {cause.replace('_', ' ')}", count, false)
        for cause, count in analysis.false_positives.items()
    ]
    shares += [
        ("pairs with several predicates", analysis.contradictory_pairs, analysis.pairs),
        ("replies faithful to the schema", summary.faithful_replies, summary.requests),
        ("invalid answers, before correction", summary.invalid_before, summary.asked),
        ("invalid answers, after correction", summary.invalid_after, summary.asked),
    ]
    causes = table([""], ["count", "of", "%"])
    for title, count, total in shares:
        if total:
            causes.add_row(title, str(count), str(total), percent(100 * count / total))
    return Group(density, "", causes) if causes.row_count else density


def _figures(band: DensityBand) -> list[str]:
    return [str(band.documents), f"{band.gold:.2f}", f"{band.predicted:.2f}", percent(band.recall)]
