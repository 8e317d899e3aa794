"""Show an evaluation's error analysis on the terminal."""

from rich.console import Group, RenderableType

from spanwise.display.formatting import percent
from spanwise.display.terminal.scores import table
from spanwise.evaluation.result import Evaluation
from spanwise.scoring.analysis.summary import DensityBand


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
