"""Show a model comparison on the terminal: how each model differs from the first."""

import json
from typing import Any

from rich.console import Group, RenderableType

from spanwise.display.formatting import (
    MISSING,
    format_interval,
    format_percent,
    truncate_with_ellipsis,
)
from spanwise.display.terminal.console import make_table, to_plain_text
from spanwise.evaluation.model_comparison import ModelComparison
from spanwise.evaluation.run_comparison import TwoRunComparison
from spanwise.scoring.paired import ScoreDifference

_HEADINGS = ("A", "B", "B − A", "95% interval", "p")
_LONGEST_CELL = 60


def render_model_comparison(comparison: ModelComparison) -> RenderableType:
    """Render each comparison of two models for the terminal, then a summary if several."""
    parts: list[RenderableType] = []
    summary = make_table([f"A is {comparison.first}", "B"], [*_HEADINGS, "Holm p"])
    for model, comparisons in comparison.comparisons.items():
        for on_task in comparisons:
            heading = to_plain_text(f"A is {comparison.first}, and B is {model}.")
            parts += [heading, _render_two_run_comparison(on_task), ""]
            headline = on_task.scores[0]
            benchmark = to_plain_text(headline.result.benchmark)
            summary.add_row(
                benchmark, to_plain_text(model), *_format_difference_with_holm_p(headline.overall)
            )
    summary.add_section()
    for average in comparison.averages:
        names = to_plain_text(average.title, "bold"), to_plain_text(average.model)
        summary.add_row(*names, *_format_difference_with_holm_p(average.overall))
    return Group(*parts, summary) if summary.row_count > 1 else Group(*parts[:-1])


def _render_two_run_comparison(comparison: TwoRunComparison) -> RenderableType:
    headline = comparison.scores[0]
    scores = make_table([headline.result.benchmark], _HEADINGS)
    for score in comparison.scores:
        scores.add_row(to_plain_text(score.result.name), *_format_score_difference(score.overall))
    parts: list[RenderableType] = [to_plain_text(headline.verdict, "bold"), "", scores]
    for name, labels in headline.labels.items():
        slices = make_table([name], [*_HEADINGS, "Holm p"])
        for label, difference in labels.items():
            slices.add_row(to_plain_text(label), *_format_difference_with_holm_p(difference))
        parts += ["", slices]

    settings = make_table(["setting", "A", "B"])
    for name, values in comparison.settings.items():
        settings.add_row(name, *map(_render_truncated_value, values))
    parts += ["", settings if settings.row_count else "No setting differs."]
    changed = make_table(["changed most", "text"], ["errors in A", "in B"])
    for change in comparison.changed:
        errors = str(change.errors_a), str(change.errors_b)
        changed.add_row(to_plain_text(change.id), _render_truncated_value(change.text), *errors)
    return Group(*parts, "", changed) if changed.row_count else Group(*parts)


def _format_score_difference(difference: ScoreDifference) -> list[str]:
    gap = MISSING if difference.difference is None else f"{difference.difference:+.1f}"
    scores = format_percent(difference.a), format_percent(difference.b)
    return [*scores, gap, format_interval(difference.interval), _format_p_value(difference.p)]


def _format_difference_with_holm_p(difference: ScoreDifference) -> list[str]:
    return [*_format_score_difference(difference), _format_p_value(difference.p_adjusted)]


def _format_p_value(value: float | None) -> str:
    return MISSING if value is None else f"{value:.2g}"


def _render_truncated_value(value: Any) -> RenderableType:
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return to_plain_text(truncate_with_ellipsis(text, _LONGEST_CELL))
