"""Show how runs compare with the first, on the terminal."""

import json
from typing import Any

from rich.console import Group, RenderableType

from spanwise.display.formatting import format_interval, percent
from spanwise.display.terminal.console import plain
from spanwise.display.terminal.scores import table
from spanwise.evaluation.comparing import ModelComparison
from spanwise.evaluation.comparison import Comparison
from spanwise.scoring.paired import Difference

_FIGURES = ("A", "B", "B − A", "95% interval", "p")
_LONGEST = 60


def show_model_comparison(comparison: ModelComparison) -> RenderableType:
    """Show each comparison in full, and then all their headlines together if there are several."""
    parts: list[RenderableType] = []
    summary = table([f"A is {comparison.first}", "B"], [*_FIGURES, "Holm p"])
    for model, comparisons in comparison.comparisons.items():
        for each in comparisons:
            parts += [
                plain(f"A is {comparison.first}, and B is {model}."),
                _show_comparison(each),
                "",
            ]
            found, benchmark = each.scores[0].overall, each.scores[0].result.benchmark
            summary.add_row(plain(benchmark), plain(model), *_figures(found), _p(found.p_adjusted))
    summary.add_section()
    for average in comparison.averages:
        names, found = (plain(average.title, "bold"), plain(average.model)), average.overall
        summary.add_row(*names, *_figures(found), _p(found.p_adjusted))
    return Group(*parts, summary) if summary.row_count > 1 else Group(*parts[:-1])


def _show_comparison(comparison: Comparison) -> RenderableType:
    headline = comparison.scores[0]
    scores = table([headline.result.benchmark], _FIGURES)
    for each in comparison.scores:
        scores.add_row(plain(each.result.name), *_figures(each.overall))
    parts: list[RenderableType] = [plain(headline.verdict, "bold"), "", scores]
    for name, labels in headline.labels.items():
        slices = table([name], [*_FIGURES, "Holm p"])
        for label, found in labels.items():
            slices.add_row(plain(label), *_figures(found), _p(found.p_adjusted))
        parts += ["", slices]

    settings = table(["setting", "A", "B"])
    for name, values in comparison.settings.items():
        settings.add_row(name, *(plain(_short(value)) for value in values))
    parts += ["", settings if settings.row_count else "No setting differs."]
    changed = table(["changed most", "text"], ["errors in A", "in B"])
    for change in comparison.changed:
        changed.add_row(
            plain(change.id), plain(_short(change.text)), str(change.errors_a), str(change.errors_b)
        )
    return Group(*parts, "", changed) if changed.row_count else Group(*parts)


def _figures(found: Difference) -> list[str]:
    gap = "–" if found.difference is None else f"{found.difference:+.1f}"
    return [percent(found.a), percent(found.b), gap, format_interval(found.interval), _p(found.p)]


def _p(value: float | None) -> str:
    return "–" if value is None else f"{value:.2g}"


def _short(value: Any) -> str:
    words = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return words if len(words) <= _LONGEST else f"{words[: _LONGEST - 1]}…"
