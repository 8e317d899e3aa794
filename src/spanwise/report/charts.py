"""What a page charts, as data. A bar or a cell with a tag leads to the documents that have it."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from spanwise.report.scores import between, percent
from spanwise.report.views import NONE, View
from spanwise.runs.evaluation import Evaluation
from spanwise.scoring.analysis import Band
from spanwise.scoring.result import Result

_MOST_LABELS = 12


def bars(title: str, note: str, rows: Iterable[View], most: float | None = 100) -> list[View]:
    """None of them, if there is nothing to show."""
    listed = list(rows)
    most = most or max((row["value"] or 0 for row in listed), default=0)
    return (
        [{"kind": "bars", "title": title, "note": note, "rows": listed, "most": most}]
        if listed and most
        else []
    )


def bar(label: str, value: float | None, text: str | None = None, **more: Any) -> View:
    return {
        "label": label,
        "value": value,
        "text": percent(value) if text is None else text,
        **more,
    }


def result_bar(label: str, result: Result, **more: Any) -> View:
    return bar(
        label,
        result.score,
        interval=result.interval,
        hint=f"95%: {between(result.interval)}",
        **more,
    )


def band_tag(band: Band) -> str:
    return f"gold records:{band.least}" + (f"–{band.most}" if band.most > band.least else "")


def run_charts(evaluation: Evaluation, confusions: Counter[tuple[str, str]]) -> Iterator[View]:
    analysis, headline = evaluation.analysis, evaluation.headline
    if headline.tp is None:
        return
    for title, note, kind, counted in (
        (
            "Types of error",
            "Each false positive, and each miss that none explains.",
            "error",
            analysis.error_types,
        ),
        (
            "Causes of false positives",
            "The first cause that fits.",
            "cause",
            analysis.false_positives,
        ),
    ):
        shown = ((name, count) for name, count in counted.items() if count or kind == "error")
        yield from bars(
            title,
            note,
            (bar(n.replace("_", " "), c, f"{c:,}", tag=f"{kind}:{n}") for n, c in shown),
            None,
        )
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
    if len(bands := analysis.by_density) > 1:
        named = [
            (f"{band_tag(band).partition(':')[2]} in gold ({band.documents:,})", band)
            for band in bands
        ]
        rows = (bar(label, band.recall, tag=band_tag(band)) for label, band in named if band.most)
        yield from bars("Recall by density", "In brackets, how many documents.", rows)
        rows = (
            bar(
                label,
                b.predicted,
                f"{b.predicted:.1f} / {b.gold:.1f}",
                marks=[b.gold],
                tag=band_tag(b),
            )
            for label, b in named
        )
        most = max(max(band.gold, band.predicted) for band in bands)
        yield from bars(
            "Predicted against gold", "Records in a document. The diamond is the gold.", rows, most
        )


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
    """By tokens, unless every run's cost is known."""
    priced = all(each.summary.cost for _, each in runs)
    points = [
        {"label": name, "y": each.headline.score, "interval": each.headline.interval}
        | {
            "x": 1000 * (each.summary.cost or 0) / len(each.gold)
            if priced
            else (each.summary.input_tokens + each.summary.output_tokens) / len(each.gold)
        }
        for name, each in runs
        if each.headline.score is not None
    ]
    axis = "dollars for 1,000 documents" if priced else "tokens for a document"
    chart = {
        "kind": "points",
        "title": "Score against cost",
        "note": f"Across: {axis}.",
        "points": points,
    }
    return [chart] if len(points) > 1 and any(point["x"] for point in points) else []


def study_charts(study: Mapping[str, Any]) -> Iterator[View]:
    """From what study.json holds."""

    def spread(label: str, found: Mapping[str, Any]) -> View:
        return bar(
            label,
            found["mean"],
            interval=found["interval"],
            marks=[s for s in found["scores"] if s is not None],
        )

    def counts(counted: Mapping[str, int]) -> Iterator[View]:
        return (bar(name.replace("_", " "), count, f"{count:,}") for name, count in counted.items())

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
    yield from bars("Invalid answers", f"Of {answers:,}, zero-shot.", counts(invalid), answers)
    yield from bars(
        "Types of error", "Summed over the zero-shot runs.", counts(study["error_types"]), None
    )
