"""Draw figures for a paper, as PDF, SVG or PNG. Each has a panel for each task."""

import logging
import math
from collections.abc import Callable, Iterable, Mapping
from itertools import count, cycle
from pathlib import Path
from typing import Any, NamedTuple, get_args

import matplotlib
import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from spanwise.core.errors import UsageError, suggest_spelling
from spanwise.display.formatting import (
    format_metric_name,
    has_known_token_usage,
    measure_cost_per_document,
)
from spanwise.evaluation.result import Evaluation
from spanwise.evaluation.results_table import group_runs_by_model
from spanwise.evaluation.studies.figures import find_published_error_rates
from spanwise.scoring.analysis.errors import ErrorType

log = logging.getLogger(__name__)

_Runs = Mapping[str, Evaluation]
_Styles = Mapping[str, dict[str, str]]

_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
"""Okabe and Ito's palette, which people who are colour-blind can tell apart."""
_PUBLISHED_COLOUR = "0.7"
_MARKERS = "os^Dv<>PX"
_PANEL_WIDTH, _PANEL_HEIGHT, _MOST_ACROSS = 2.9, 2.4, 4
_STYLE: Any = {
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "lines.markersize": 4.5,
    "lines.linewidth": 1.2,
    "text.parse_math": False,
    "text.usetex": False,
    "pdf.fonttype": 42,  # Publishers refuse the default, Type 3.
    "svg.fonttype": "none",
    "savefig.dpi": 300,
}


def write_results_figure(
    name: str, evaluations: Iterable[Evaluation], path: Path, format: str
) -> None:
    if name not in _FIGURES:
        raise UsageError(f"unknown figure '{name}'; {suggest_spelling(name, _FIGURES)}")
    systems = group_runs_by_model(evaluations)
    marks = zip(systems, cycle(_COLOURS), cycle(_MARKERS))
    styles = {model: {"color": colour, "marker": marker} for model, colour, marker in marks}
    tasks = _choose_plottable_runs(name, systems)
    draw, per_task, *_ = _FIGURES[name]
    across = min(len(tasks) * per_task, _MOST_ACROSS)
    down = math.ceil(len(tasks) * per_task / across)
    positions = count(1)
    with matplotlib.rc_context(_STYLE):
        size = _PANEL_WIDTH * max(across, 1.6), _PANEL_HEIGHT * down + 0.4
        figure = Figure(size, layout="constrained")
        for task, runs in tasks.items():
            panels = [figure.add_subplot(down, across, next(positions)) for _ in range(per_task)]
            draw(runs, styles, *panels)
            for panel in panels:
                panel.set_title(task, loc="left", fontweight="bold", fontsize="medium")
        artists = (artist for panel in figure.axes for artist in panel.get_children())
        drawn = {artist.get_gid(): artist for artist in artists}
        legend = {model: drawn[model] for model in [*systems, *drawn] if model and model in drawn}
        figure.legend(legend.values(), legend, loc="outside lower center", ncols=4, frameon=False)
        figure.savefig(path, format=format)


def _choose_plottable_runs(
    name: str, systems: Mapping[str, Iterable[Evaluation]]
) -> Mapping[str, _Runs]:
    """Return the evaluation runs that a figure can plot, by task and model. Warn of the rest."""
    figure = _FIGURES[name]
    tasks: dict[str, dict[str, Evaluation]] = {}
    left_out = []
    for model, runs in systems.items():
        for run in runs:
            if figure.can_show(run):
                tasks.setdefault(run.task.name, {})[model] = run
            else:
                left_out.append(f"{model} on {run.task.name}")
    if not tasks:
        raise UsageError(f"the figure '{name}' needs {figure.needs}, which none of these runs has")
    if left_out:
        log.warning("Left out, for want of %s: %s", figure.needs, ", ".join(left_out))
    return tasks


def _has_true_positive_count(run: Evaluation) -> bool:
    return run.headline.tp is not None


def _plot_recall_by_record_count(runs: _Runs, styles: _Styles, sizes: Any, recalls: Any) -> None:
    """Plot predicted records and recall against the number of gold records in a document."""
    for model, run in runs.items():
        bands = [each.analysis.by_density for each in run.runs]
        figures = [[(band.gold, band.predicted, band.recall) for band in own] for own in bands]
        gold, predicted, recall = np.array(figures, float).mean(axis=0).T
        sizes.plot(gold, predicted, gid=model, **styles[model])
        recalls.plot(gold, recall, clip_on=False, **styles[model])
    sizes.axline((0, 0), slope=1, color="0.6", linestyle=":", linewidth=1, zorder=0)
    sizes.set(ylabel="Predicted records", ylim=(0, max(sizes.get_xlim()[1], sizes.get_ylim()[1])))
    recalls.set(ylabel="Recall (%)", ylim=(0, 100), xlim=sizes.get_xlim())
    for panel in (sizes, recalls):
        panel.set_xlabel("Gold records in a document")
        panel.xaxis.set_major_locator(MaxNLocator("auto", integer=True, min_n_ticks=1))


def _plot_error_types(runs: _Runs, styles: _Styles, panel: Any) -> None:
    kinds = get_args(ErrorType)
    rates = {}
    for model, run in runs.items():
        counts = [[each.analysis.error_types[kind] for kind in kinds] for each in run.runs]
        rates[model] = np.mean(counts, axis=0) / len(run.gold)
    for run in runs.values():
        rates |= find_published_error_rates(run)
    height = 0.8 / len(rates)
    for number, (model, own) in enumerate(rates.items()):
        positions = [row - 0.4 + (number + 0.5) * height for row in range(len(kinds))]
        colour = styles[model]["color"] if model in styles else _PUBLISHED_COLOUR
        panel.barh(positions, 100 * np.array(own), height, color=colour, gid=model)
    panel.set_yticks(range(len(kinds)), [kind.replace("_", " ") for kind in kinds])
    panel.set(xlabel="Errors in 100 documents", xlim=(0, None))
    panel.invert_yaxis()


def _plot_score_against_cost(runs: _Runs, styles: _Styles, panel: Any) -> None:
    amounts, unit = measure_cost_per_document(list(runs.values()))
    for (model, run), amount in zip(runs.items(), amounts, strict=True):
        result = run.headline
        if result.interval:
            panel.vlines(amount, *result.interval, color=styles[model]["color"], linewidth=1)
        panel.plot([amount], [result.score], linestyle="", gid=model, **styles[model])
        panel.set_ylabel(f"{format_metric_name(result)} (%)")
    most = max(amounts) or 1
    panel.set(xlabel=unit.capitalize(), xlim=(-0.05 * most, 1.1 * most))


class _FigurePlotSpec(NamedTuple):
    draw: Callable[..., None]
    """The function that draws one task's runs. It takes an argument for each panel."""
    panels: int
    can_show: Callable[[Evaluation], bool]
    needs: str
    """What `can_show` asks of a run, in the words of a message."""


_FIGURES = {
    "density": _FigurePlotSpec(
        _plot_recall_by_record_count, 2, _has_true_positive_count, "a score that counts records"
    ),
    "errors": _FigurePlotSpec(
        _plot_error_types, 1, _has_true_positive_count, "a score that counts records"
    ),
    "cost": _FigurePlotSpec(_plot_score_against_cost, 1, has_known_token_usage, "a known cost"),
}
