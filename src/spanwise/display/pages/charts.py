"""Describe the report's charts as data. A tagged bar or cell links to the documents so tagged."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from spanwise.display.formatting import (
    format_interval,
    format_percent,
    format_record_count_range,
    has_known_token_usage,
    measure_cost_per_document,
)
from spanwise.display.pages.views import FALSE_ALARM, NO_LABEL, View
from spanwise.evaluation.result import Evaluation
from spanwise.scoring.analysis.summary import DocumentDetectionRate, RecallByGoldCount
from spanwise.scoring.result import Result

_MOST_LABELS = 12


def _make_bar_chart(
    title: str, note: str, rows: Iterable[View], most: float | None = 100
) -> list[View]:
    """Return a list with the data of one bar chart, or an empty list if it would be blank.

    `most` is the end of the axis. With None, the axis ends at the longest bar.
    """
    listed = list(rows)
    most = most or max((row["value"] or 0 for row in listed), default=0)
    chart = {"kind": "bars", "title": title, "note": note, "rows": listed, "most": most}
    return [chart] if listed and most else []


def _make_chart_bar(label: str, value: float | None, text: str | None = None, **extra: Any) -> View:
    return {"label": label, "value": value, "text": text or format_percent(value), **extra}


def _make_score_chart_bar(label: str, result: Result, **extra: Any) -> View:
    hint = f"95%: {format_interval(result.interval)}"
    return _make_chart_bar(label, result.score, interval=result.interval, hint=hint, **extra)


def make_record_count_filter_tag(band: RecallByGoldCount) -> str:
    """Return the report's filter tag for documents whose gold record count is in a range."""
    return f"gold records:{format_record_count_range(band)}"


def build_evaluation_charts(
    evaluation: Evaluation, confusions: Counter[tuple[str, str]]
) -> Iterator[View]:
    """Yield the HTML report's charts for one evaluation, such as error types and F1 by label.

    `confusions` counts each pair of gold and predicted label.
    """
    analysis = evaluation.analysis
    headline = evaluation.headline
    if headline.tp is None:
        return
    if analysis.false_alarms:
        yield from _chart_false_alarm_rate(analysis.false_alarms, analysis.true_alarms)
    note = "Each false positive, and each miss that none explains."
    errors = _counts_to_chart_bars(analysis.error_types, "error")
    yield from _make_bar_chart("Types of error", note, errors, None)
    causes = _counts_to_chart_bars(+Counter(analysis.false_positives), "cause")
    yield from _make_bar_chart(
        "Causes of false positives", "The first cause that fits.", causes, None
    )
    if headline.fields:
        bars = [_make_chart_bar("as it is", headline.score)]
        for name, own in headline.fields.items():
            hint = f"precision {format_percent(own.precision)}, recall {format_percent(own.recall)}"
            bars.append(_make_chart_bar(name, own.score_if_right, hint=hint))
        note = "The score if that field were right wherever the others are."
        yield from _make_bar_chart("What each field costs", note, bars)
    for name, labels in headline.labels.items():
        rows = (
            _make_chart_bar(f"{label} ({score.tp + score.fn:,})", score.f1, tag=f"label:{label}")
            for label, score in labels.items()
        )
        yield from _make_bar_chart(f"F1 by {name}", "In brackets, how many the gold has.", rows)
    if len({label for pair in confusions for label in pair} - {NO_LABEL}) > 1:
        yield _chart_confusion_matrix(confusions)
    if evaluation.soft:
        bars = [
            _make_score_chart_bar(str(score.match), score) for score in (headline, evaluation.soft)
        ]
        note = "Soft matching forgives a mention's edges."
        yield from _make_bar_chart("Hard against soft", note, bars)
    if len(analysis.by_density) > 1:
        yield from _chart_recall_by_record_count(analysis.by_density)


def _chart_false_alarm_rate(
    false_alarms: DocumentDetectionRate, true_alarms: DocumentDetectionRate | None
) -> list[View]:
    def make_share_bar(label: str, share: DocumentDetectionRate, **extra: Any) -> View:
        label += f" ({share.count:,} of {share.documents:,})"
        hint = f"95%: {format_interval(share.interval)}"
        return _make_chart_bar(label, share.percent, interval=share.interval, hint=hint, **extra)

    rows = [make_share_bar("none in gold", false_alarms, tag=FALSE_ALARM)]
    rows += [make_share_bar("some in gold", true_alarms)] if true_alarms else []
    return _make_bar_chart(
        "False alarms", "Percent of texts that got a record, right or not.", rows
    )


def _counts_to_chart_bars(counts: Mapping[Any, int], kind: str | None = None) -> Iterator[View]:
    for name, count in counts.items():
        yield _make_chart_bar(
            name.replace("_", " "), count, f"{count:,}", tag=kind and f"{kind}:{name}"
        )


def _chart_recall_by_record_count(bands: Sequence[RecallByGoldCount]) -> Iterator[View]:
    recalls = []
    sizes = []
    for band in bands:
        tag = make_record_count_filter_tag(band)
        both = f"{band.predicted:.1f} / {band.gold:.1f}"
        label = f"{format_record_count_range(band)} in gold ({band.documents:,})"
        if band.most:
            recalls.append(_make_chart_bar(label, band.recall, tag=tag))
        sizes.append(_make_chart_bar(label, band.predicted, both, marks=[band.gold], tag=tag))
    yield from _make_bar_chart("Recall by density", "In brackets, how many documents.", recalls)
    most = max(max(band.gold, band.predicted) for band in bands)
    note = "Records in a document. The diamond is the gold."
    yield from _make_bar_chart("Predicted against gold", note, sizes, most)


def _chart_confusion_matrix(confusions: Counter[tuple[str, str]]) -> View:
    frequencies = Counter[str]()
    for pair, count in confusions.items():
        frequencies.update(dict.fromkeys(set(pair) - {NO_LABEL}, count))
    labels = [*(label for label, _ in frequencies.most_common(_MOST_LABELS)), NO_LABEL]
    cells = [
        [
            {"count": confusions[gold, predicted], "tag": f"confusion:{gold} → {predicted}"}
            for predicted in labels
        ]
        for gold in labels
    ]
    note = "Rows are the gold's labels, and columns the model's, even if its span is a little off."
    note += f" The {_MOST_LABELS} commonest." if len(frequencies) > _MOST_LABELS else ""
    return {
        "kind": "matrix",
        "title": "Label confusion",
        "note": note,
        "labels": labels,
        "cells": cells,
    }


def chart_headline_scores(runs: Sequence[Evaluation]) -> list[View]:
    """Build a bar chart of each evaluation run's main score, if there are several runs."""
    rows = [_make_score_chart_bar(run.title, run.headline, run=i) for i, run in enumerate(runs)]
    return _make_bar_chart("Runs", "The line is the 95% interval.", rows) if len(runs) > 1 else []


def chart_score_against_cost(runs: Sequence[Evaluation]) -> list[View]:
    """Chart each run's score against its cost, or against its tokens if a cost is unknown."""
    runs = list(filter(has_known_token_usage, runs))
    amounts, unit = measure_cost_per_document(runs)
    points = [
        {"label": run.title, "x": amount, "y": score, "interval": run.headline.interval}
        for run, amount in zip(runs, amounts, strict=True)
        if (score := run.headline.score) is not None
    ]
    note = f"Across: {unit}."
    chart = {"kind": "points", "title": "Score against cost", "note": note, "points": points}
    return [chart] if len(points) > 1 and any(point["x"] for point in points) else []


def build_prompt_study_charts(study: Mapping[str, Any]) -> Iterator[View]:
    """Yield the HTML report's charts for a prompt-sensitivity study, from its study.json."""

    def make_spread_bar(label: str, spread: Mapping[str, Any]) -> View:
        scores = [score for score in spread["scores"] if score is not None]
        return _make_chart_bar(label, spread["mean"], interval=spread["interval"], marks=scores)

    note = "The line is the mean's 95% interval, and each diamond a run."
    settings = [
        make_spread_bar(f"{stage}{suffix}", setting[key])
        for stage, setting in study["settings"].items()
        for key, suffix in (("score", ""), ("soft", ", soft"))
        if setting[key]
    ]
    yield from _make_bar_chart("Prompt settings", note, settings)
    if context := study["irrelevant_context"]:
        rows = [
            make_spread_bar("without", study["settings"]["zero-shot"]["score"]),
            make_spread_bar("with", context["score"]),
        ]
        yield from _make_bar_chart("Irrelevant context", f"From {context['origin']}.", rows)
    if split := study["head_and_tail"]:
        rows = [
            make_spread_bar(f"{side} ({len(split[side]['types'])} types)", split[side]["f1"])
            for side in ("head", "tail")
        ]
        note = f"A head type has more than {split['k']:,} instances."
        yield from _make_bar_chart("Head and tail types", note, rows)
    if swap := study["swap"]:
        shares = swap["shares"].items()
        rows = [make_spread_bar(fate.replace("_", " "), share) for fate, share in shares]
        note = f"Percent of {swap['pairs']:,} pairs."
        yield from _make_bar_chart("Subject and object swapped", note, rows)
    invalid = dict(study["invalid"])
    answers = invalid.pop("answers")
    note = f"Of {answers:,}, zero-shot."
    yield from _make_bar_chart("Invalid answers", note, _counts_to_chart_bars(invalid), answers)
    errors = _counts_to_chart_bars(study["error_types"])
    yield from _make_bar_chart("Types of error", "Summed over the zero-shot runs.", errors, None)
