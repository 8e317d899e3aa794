"""Describe a page's charts as data. A bar or a cell with a tag links to the documents with it."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from spanwise.display.formatting import (
    format_interval,
    has_known_spending,
    measure_spending,
    percent,
)
from spanwise.display.pages.views import FALSE_ALARM, NONE, View
from spanwise.evaluation.result import Evaluation
from spanwise.scoring.analysis.summary import DensityBand, Share
from spanwise.scoring.result import Result

_MOST_LABELS = 12


def bars(title: str, note: str, rows: Iterable[View], most: float | None = 100) -> list[View]:
    """Return a list with one bar chart in it, or an empty list if there is nothing to show."""
    listed = list(rows)
    most = most or max((row["value"] or 0 for row in listed), default=0)
    chart = {"kind": "bars", "title": title, "note": note, "rows": listed, "most": most}
    return [chart] if listed and most else []


def bar(label: str, value: float | None, text: str | None = None, **more: Any) -> View:
    return {"label": label, "value": value, "text": text or percent(value), **more}


def result_bar(label: str, result: Result, **more: Any) -> View:
    hint = f"95%: {format_interval(result.interval)}"
    return bar(label, result.score, interval=result.interval, hint=hint, **more)


def band_tag(band: DensityBand) -> str:
    return f"gold records:{band.least}" + (f"–{band.most}" if band.most > band.least else "")


def run_charts(evaluation: Evaluation, confusions: Counter[tuple[str, str]]) -> Iterator[View]:
    analysis = evaluation.analysis
    headline = evaluation.headline
    if headline.tp is None:
        return
    if analysis.false_alarms:
        yield from _alarm_chart(analysis.false_alarms, analysis.true_alarms)
    note = "Each false positive, and each miss that none explains."
    yield from bars("Types of error", note, _counts(analysis.error_types.items(), "error"), None)
    causes = _counts((each for each in analysis.false_positives.items() if each[1]), "cause")
    yield from bars("Causes of false positives", "The first cause that fits.", causes, None)
    for name, labels in headline.labels.items():
        rows = (
            bar(f"{label} ({s.tp + s.fn:,})", s.f1, tag=f"label:{label}")
            for label, s in labels.items()
        )
        yield from bars(f"F1 by {name}", "In brackets, how many the gold has.", rows)
    if len({label for pair in confusions for label in pair} - {NONE}) > 1:
        yield _confusion(confusions)
    if evaluation.soft:
        rows = (result_bar(str(each.match), each) for each in (headline, evaluation.soft))
        yield from bars("Hard against soft", "Soft matching forgives a mention's edges.", rows)
    if len(analysis.by_density) > 1:
        yield from _density_charts(analysis.by_density)


def _alarm_chart(false_alarms: Share, true_alarms: Share | None) -> list[View]:
    def share_bar(label: str, share: Share, **more: Any) -> View:
        label += f" ({share.count:,} of {share.documents:,})"
        hint = f"95%: {format_interval(share.interval)}"
        return bar(label, share.percent, interval=share.interval, hint=hint, **more)

    rows = [share_bar("none in gold", false_alarms, tag=FALSE_ALARM)]
    rows += [share_bar("some in gold", true_alarms)] if true_alarms else []
    return bars("False alarms", "Percent of texts that got a record, right or not.", rows)


def _counts(counted: Iterable[tuple[str, int]], kind: str | None = None) -> Iterator[View]:
    for name, count in counted:
        yield bar(name.replace("_", " "), count, f"{count:,}", tag=kind and f"{kind}:{name}")


def _density_charts(bands: Sequence[DensityBand]) -> Iterator[View]:
    recalls = []
    sizes = []
    for band in bands:
        tag = band_tag(band)
        both = f"{band.predicted:.1f} / {band.gold:.1f}"
        label = f"{tag.partition(':')[2]} in gold ({band.documents:,})"
        if band.most:
            recalls.append(bar(label, band.recall, tag=tag))
        sizes.append(bar(label, band.predicted, both, marks=[band.gold], tag=tag))
    yield from bars("Recall by density", "In brackets, how many documents.", recalls)
    most = max(max(band.gold, band.predicted) for band in bands)
    note = "Records in a document. The diamond is the gold."
    yield from bars("Predicted against gold", note, sizes, most)


def _confusion(confusions: Counter[tuple[str, str]]) -> View:
    often = Counter[str]()
    for pair, count in confusions.items():
        often.update(dict.fromkeys(set(pair) - {NONE}, count))
    labels = [*(label for label, _ in often.most_common(_MOST_LABELS)), NONE]
    cells = [
        [{"count": confusions[gold, said], "tag": f"confusion:{gold} → {said}"} for said in labels]
        for gold in labels
    ]
    note = "Rows are the gold's labels, and columns the model's, even if its span is a little off."
    note += f" The {_MOST_LABELS} commonest." if len(often) > _MOST_LABELS else ""
    return {
        "kind": "matrix",
        "title": "Label confusion",
        "note": note,
        "labels": labels,
        "cells": cells,
    }


def cost_chart(runs: Sequence[tuple[str, Evaluation]]) -> list[View]:
    """Chart each run's score against its cost, or against its tokens if a cost is unknown."""
    runs = [(name, each) for name, each in runs if has_known_spending(each)]
    amounts, axis = measure_spending([each for _, each in runs])
    points = [
        {"label": name, "x": amount, "y": each.headline.score, "interval": each.headline.interval}
        for (name, each), amount in zip(runs, amounts, strict=True)
        if each.headline.score is not None
    ]
    chart = {
        "kind": "points",
        "title": "Score against cost",
        "note": f"Across: {axis}.",
        "points": points,
    }
    return [chart] if len(points) > 1 and any(point["x"] for point in points) else []


def study_charts(study: Mapping[str, Any]) -> Iterator[View]:
    """Yield the charts of a study, given the contents of its study.json."""

    def spread(label: str, found: Mapping[str, Any]) -> View:
        return bar(
            label,
            found["mean"],
            interval=found["interval"],
            marks=[s for s in found["scores"] if s is not None],
        )

    runs = "The line is the mean's 95% interval, and each diamond a run."
    settings = [
        spread(f"{stage}{suffix}", setting[key])
        for stage, setting in study["settings"].items()
        for key, suffix in (("score", ""), ("soft", ", soft"))
        if setting[key]
    ]
    yield from bars("Prompt settings", runs, settings)
    if context := study["irrelevant_context"]:
        rows = [
            spread("without", study["settings"]["zero-shot"]["score"]),
            spread("with", context["score"]),
        ]
        yield from bars("Irrelevant context", f"From {context['origin']}.", rows)
    if split := study["head_and_tail"]:
        rows = [
            spread(f"{side} ({len(split[side]['types'])} types)", split[side]["f1"])
            for side in ("head", "tail")
        ]
        yield from bars(
            "Head and tail types", f"A head type has more than {split['k']:,} instances.", rows
        )
    if swap := study["swap"]:
        rows = [spread(fate.replace("_", " "), share) for fate, share in swap["shares"].items()]
        yield from bars("Subject and object swapped", f"Percent of {swap['pairs']:,} pairs.", rows)
    invalid = dict(study["invalid"])
    answers = invalid.pop("answers")
    yield from bars(
        "Invalid answers", f"Of {answers:,}, zero-shot.", _counts(invalid.items()), answers
    )
    yield from bars(
        "Types of error",
        "Summed over the zero-shot runs.",
        _counts(study["error_types"].items()),
        None,
    )
