"""Show an evaluation's scores on the terminal."""

from typing import Any

from rich.console import Group, RenderableType

from spanwise.display.formatting import (
    describe_false_alarm_rate,
    describe_training_overlap,
    format_interval,
    format_metric_name,
    format_percent,
    format_record_count_range,
    format_score_and_deviation,
)
from spanwise.display.results_table import format_results_table
from spanwise.display.table import TableColumn, TextTable
from spanwise.display.terminal.console import make_table, to_plain_text
from spanwise.evaluation.result import Evaluation
from spanwise.evaluation.results_table import ResultsTable
from spanwise.scoring.analysis.summary import RecallByGoldCount
from spanwise.scoring.result import LabelScore, Result
from spanwise.training.result import TrainedModel

_COUNT_HEADINGS = ("precision", "recall", "tp", "fp", "fn")
_WIDEST_HEADING = 16


def render_evaluation_scores(evaluation: Evaluation) -> RenderableType:
    headline = evaluation.headline
    scores = make_table([headline.benchmark, "metric"], ["score", "95% interval", *_COUNT_HEADINGS])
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
        measured = (
            to_plain_text(format_score_and_deviation(result), "bold"),
            format_interval(result.interval),
        )
        scores.add_row(
            to_plain_text(name),
            format_metric_name(result),
            *measured,
            *_format_precision_recall_cells(result),
        )
    parts: list[RenderableType] = [scores, *map(to_plain_text, describe_training_overlap(headline))]
    if alarms := describe_false_alarm_rate(evaluation.analysis):
        parts += ["", *map(to_plain_text, alarms)]
    if headline.fields:
        blame = make_table(["field"], ["F1", "precision", "recall", "score if it were right"])
        for name, own in headline.fields.items():
            shares = own.f1, own.precision, own.recall, own.score_if_right
            blame.add_row(to_plain_text(name), *map(format_percent, shares))
        parts += ["", blame]
    for field, labels in headline.labels.items():
        slices = make_table([field], ["F1", *_COUNT_HEADINGS])
        for label, score in labels.items():
            slices.add_row(
                to_plain_text(label),
                format_percent(score.f1),
                *_format_precision_recall_cells(score),
            )
        parts += ["", slices]
    if evaluation.analysis.by_confidence:
        thresholds = make_table(["--min-confidence"], ["F1", "precision", "recall"])
        for threshold in evaluation.analysis.by_confidence:
            figures = map(format_percent, (threshold.f1, threshold.precision, threshold.recall))
            thresholds.add_row(f"{threshold.confidence:g}", *figures)
        parts += ["", thresholds]
    if headline.target_precision is not None:
        parts += ["", *(to_plain_text(_describe_guarantee(each)) for each in evaluation.results)]
    return Group(*parts)


def _describe_guarantee(result: Result) -> str:
    target = f"{100 * (result.target_precision or 0):g}%"
    if result.min_confidence is not None:
        return (
            f"{result.name}: with --min-confidence {result.min_confidence}, precision is at least "
            f"{target} (95% confidence), and recall is {format_percent(result.recall_left)}."
        )
    remedy = "More gold is unlikely to, so the model needs to get better."
    if result.documents_needed:
        remedy = f"About {result.documents_needed:,} more labelled documents would."
    if result.target_precision == 1:
        remedy = "No sample can, so ask for less."
    if result.precision is None or any(unit in result.metric for unit in ("word", "occurrence")):
        remedy = "This score has no records to keep."
    return f"{result.name}: no threshold shows a precision of {target}. {remedy}"


def render_trained_model_score(model: TrainedModel) -> RenderableType:
    result = model.result
    score = (
        f"On {result.documents:,} held-out texts, {format_metric_name(result)} is "
        f"{format_score_and_deviation(result)} (95% interval {format_interval(result.interval)})."
    )
    if result.runs:
        each = ", ".join(map(format_percent, result.runs))
        score += f" That is the mean and the standard deviation of the seeds' scores: {each}."
    rivals = {kind: rival for kind, rival in model.scores.items() if kind != model.kind}
    others = ", ".join(f"{kind} {format_percent(rival)}" for kind, rival in rivals.items())
    choice = f"Kept, as it did best: {model.kind}. Also tried: {others or 'nothing'}."
    return Group(to_plain_text(score, "bold"), *map(to_plain_text, (choice, *model.caveats)))


def render_results_table(results: ResultsTable, width: int) -> RenderableType:
    """Render models' scores as a table. On a narrow terminal, intervals go below the scores."""
    source = format_results_table(results)
    if _is_table_wider_than(source, width):
        source = source.stack_asides()
    table = make_table([], [])
    if _is_table_wider_than(source, width):
        table.padding = (0, 0)
    for number, column in enumerate(source.columns):
        heading, size = (
            to_plain_text(_choose_column_heading(column)),
            _measure_column_width(source, number),
        )
        justify: Any = "right" if number else "left"
        table.add_column(heading, justify=justify, width=size, overflow="fold")
    for row, cells in enumerate(source.rows):
        styled = (
            to_plain_text(cell, "bold" * ((row, column) in source.bold))
            for column, cell in enumerate(cells)
        )
        table.add_row(*styled, end_section=row + 1 in source.rules)
    return Group(table, "", *(to_plain_text(note, "dim") for note in source.notes))


def _is_table_wider_than(table: TextTable, width: int) -> bool:
    return (
        sum(_measure_column_width(table, number) + 2 for number in range(len(table.columns)))
        > width
    )


def _choose_column_heading(column: TableColumn) -> str:
    """Choose a column's one-row terminal heading, which names a model only above its score."""
    return column.short if column.group and column.title != column.group else column.title


def _measure_column_width(source: TextTable, number: int) -> int:
    heading = _choose_column_heading(source.columns[number])
    lines = (line for row in source.rows for line in row[number].split("\n"))
    return max(map(len, [*lines, *(word[:_WIDEST_HEADING] for word in heading.split())]))


def _format_precision_recall_cells(score: Result | LabelScore) -> list[str]:
    if score.tp is None:
        return []
    counts = score.tp, score.fp, score.fn
    return [format_percent(score.precision), format_percent(score.recall), *map(str, counts)]


def render_error_analysis(evaluation: Evaluation) -> RenderableType:
    analysis = evaluation.analysis
    summary = evaluation.summary
    density = make_table(["gold records"], ["documents", "gold each", "predicted each", "recall"])
    for band in analysis.by_density:
        density.add_row(format_record_count_range(band), *_format_record_density_cells(band))
    density.add_row("any number", *_format_record_density_cells(analysis.overall))

    false_positives = sum(analysis.false_positives.values())
    errors = sum(analysis.error_types.values())
    shares = [
        (f"errors: {kind.replace('_', ' ')}", count, errors)
        for kind, count in analysis.error_types.items()
    ]
    shares += [
        (f"false positives: {cause.replace('_', ' ')}", count, false_positives)
        for cause, count in analysis.false_positives.items()
    ]
    shares += [
        ("pairs with several predicates", analysis.contradictory_pairs, analysis.pairs),
        ("replies faithful to the schema", summary.faithful_replies, summary.requests),
        ("invalid answers, before correction", summary.invalid_before, summary.asked),
        ("invalid answers, after correction", summary.invalid_after, summary.asked),
    ]
    causes = make_table([""], ["count", "of", "%"])
    for title, count, total in shares:
        if total:
            causes.add_row(title, str(count), str(total), format_percent(100 * count / total))
    return Group(density, "", causes) if causes.row_count else density


def _format_record_density_cells(band: RecallByGoldCount) -> list[str]:
    means = f"{band.gold:.2f}", f"{band.predicted:.2f}"
    return [str(band.documents), *means, format_percent(band.recall)]
