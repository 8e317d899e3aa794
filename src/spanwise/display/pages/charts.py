"""Describe the report's charts as data. A tagged bar or cell links to the documents so tagged."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from spanwise.display.formatting import (
    format_band,
    format_interval,
    format_percent,
    has_known_spending,
    measure_spending,
)
from spanwise.display.pages.views import FALSE_ALARM, NO_LABEL, View
from spanwise.evaluation.result import Evaluation
from spanwise.scoring.analysis.summary import AlarmRate, DensityBand
from spanwise.scoring.result import Result

_MOST_LABELS = 12


def _chart_bars(
    title: str, note: str, rows: Iterable[View], most: float | None = 100
) -> list[View]:
    """Return one bar chart in a list, or no chart if there is nothing to show.

    `most` is the end of the axis. With None, the axis ends at the longest bar.
    """
    listed = list(rows)
    most = most or max((row["value"] or 0 for row in listed), default=0)
    chart = {"kind": "bars", "title": title, "note": note, "rows": listed, "most": most}
    return [chart] if listed and most else []


def _make_bar(label: str, value: float | None, text: str | None = None, **extra: Any) -> View:
    return {"label": label, "value": value, "text": text or format_percent(value), **extra}


def _make_score_bar(label: str, result: Result, **extra: Any) -> View:
    hint = f"95%: {format_interval(result.interval)}"
    return _make_bar(label, result.score, interval=result.interval, hint=hint, **extra)


def tag_band(band: DensityBand) -> str:
    """Return the tag of the documents whose number of gold records lies in a band."""
    return f"gold records:{format_band(band)}"


def chart_run(evaluation: Evaluation, confusions: Counter[tuple[str, str]]) -> Iterator[View]:
    """Yield the charts of one run. `confusions` counts each pair of gold and predicted label."""
    analysis = evaluation.analysis
    headline = evaluation.headline
    if headline.tp is None:
        return
    if analysis.false_alarms:
        yield from _chart_alarms(analysis.false_alarms, analysis.true_alarms)
    note = "Each false positive, and each miss that none explains."
    errors = _make_count_bars(analysis.error_types, "error")
    yield from _chart_bars("Types of error", note, errors, None)
    causes = _make_count_bars(+Counter(analysis.false_positives), "cause")
    yield from _chart_bars("Causes of false positives", "The first cause that fits.", causes, None)
    for name, labels in headline.labels.items():
        rows = (
            _make_bar(f"{label} ({score.tp + score.fn:,})", score.f1, tag=f"label:{label}")
            for label, score in labels.items()
        )
        yield from _chart_bars(f"F1 by {name}", "In brackets, how many the gold has.", rows)
    if len({label for pair in confusions for label in pair} - {NO_LABEL}) > 1:
        yield _chart_confusions(confusions)
    if evaluation.soft:
        bars = [_make_score_bar(str(score.match), score) for score in (headline, evaluation.soft)]
        note = "Soft matching forgives a mention's edges."
        yield from _chart_bars("Hard against soft", note, bars)
    if len(analysis.by_density) > 1:
        yield from _chart_density(analysis.by_density)


def _chart_alarms(false_alarms: AlarmRate, true_alarms: AlarmRate | None) -> list[View]:
    def make_share_bar(label: str, share: AlarmRate, **extra: Any) -> View:
        label += f" ({share.count:,} of {share.documents:,})"
        hint = f"95%: {format_interval(share.interval)}"
        return _make_bar(label, share.percent, interval=share.interval, hint=hint, **extra)

    rows = [make_share_bar("none in gold", false_alarms, tag=FALSE_ALARM)]
    rows += [make_share_bar("some in gold", true_alarms)] if true_alarms else []
    return _chart_bars("False alarms", "Percent of texts that got a record, right or not.", rows)


def _make_count_bars(counts: Mapping[Any, int], kind: str | None = None) -> Iterator[View]:
    for name, count in counts.items():
        yield _make_bar(name.replace("_", " "), count, f"{count:,}", tag=kind and f"{kind}:{name}")


def _chart_density(bands: Sequence[DensityBand]) -> Iterator[View]:
    recalls = []
    sizes = []
    for band in bands:
        tag = tag_band(band)
        both = f"{band.predicted:.1f} / {band.gold:.1f}"
        label = f"{format_band(band)} in gold ({band.documents:,})"
        if band.most:
            recalls.append(_make_bar(label, band.recall, tag=tag))
        sizes.append(_make_bar(label, band.predicted, both, marks=[band.gold], tag=tag))
    yield from _chart_bars("Recall by density", "In brackets, how many documents.", recalls)
    most = max(max(band.gold, band.predicted) for band in bands)
    note = "Records in a document. The diamond is the gold."
    yield from _chart_bars("Predicted against gold", note, sizes, most)


def _chart_confusions(confusions: Counter[tuple[str, str]]) -> View:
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


def chart_scores(runs: Sequence[Evaluation]) -> list[View]:
    """Chart the headline score of each run, if there are several."""
    rows = [_make_score_bar(run.title, run.headline, run=i) for i, run in enumerate(runs)]
    return _chart_bars("Runs", "The line is the 95% interval.", rows) if len(runs) > 1 else []


def chart_cost(runs: Sequence[Evaluation]) -> list[View]:
    """Chart each run's score against its cost, or against its tokens if a cost is unknown."""
    runs = list(filter(has_known_spending, runs))
    amounts, unit = measure_spending(runs)
    points = [
        {"label": run.title, "x": amount, "y": score, "interval": run.headline.interval}
        for run, amount in zip(runs, amounts, strict=True)
        if (score := run.headline.score) is not None
    ]
    note = f"Across: {unit}."
    chart = {"kind": "points", "title": "Score against cost", "note": note, "points": points}
    return [chart] if len(points) > 1 and any(point["x"] for point in points) else []


def chart_study(study: Mapping[str, Any]) -> Iterator[View]:
    """Yield the charts of a study, given the contents of its study.json."""

    def make_spread_bar(label: str, spread: Mapping[str, Any]) -> View:
        scores = [score for score in spread["scores"] if score is not None]
        return _make_bar(label, spread["mean"], interval=spread["interval"], marks=scores)

    note = "The line is the mean's 95% interval, and each diamond a run."
    settings = [
        make_spread_bar(f"{stage}{suffix}", setting[key])
        for stage, setting in study["settings"].items()
        for key, suffix in (("score", ""), ("soft", ", soft"))
        if setting[key]
    ]
    yield from _chart_bars("Prompt settings", note, settings)
    if context := study["irrelevant_context"]:
        rows = [
            make_spread_bar("without", study["settings"]["zero-shot"]["score"]),
            make_spread_bar("with", context["score"]),
        ]
        yield from _chart_bars("Irrelevant context", f"From {context['origin']}.", rows)
    if split := study["head_and_tail"]:
        rows = [
            make_spread_bar(f"{side} ({len(split[side]['types'])} types)", split[side]["f1"])
            for side in ("head", "tail")
        ]
        note = f"A head type has more than {split['k']:,} instances."
        yield from _chart_bars("Head and tail types", note, rows)
    if swap := study["swap"]:
        shares = swap["shares"].items()
        rows = [make_spread_bar(fate.replace("_", " "), share) for fate, share in shares]
        note = f"Percent of {swap['pairs']:,} pairs."
        yield from _chart_bars("Subject and object swapped", note, rows)
    invalid = dict(study["invalid"])
    answers = invalid.pop("answers")
    note = f"Of {answers:,}, zero-shot."
    yield from _chart_bars("Invalid answers", note, _make_count_bars(invalid), answers)
    errors = _make_count_bars(study["error_types"])
    yield from _chart_bars("Types of error", "Summed over the zero-shot runs.", errors, None)
