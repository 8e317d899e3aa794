"""Print evaluations, for the commands that run or score a model."""

from collections.abc import Iterable, Sequence
from typing import Any

from spanwise.benchmarks.task_list import TaskList
from spanwise.cli.terminal import CliOutput
from spanwise.display.formatting import format_percent, format_run_summary
from spanwise.display.terminal.console import to_plain_text
from spanwise.display.terminal.scores import (
    render_error_analysis,
    render_evaluation_scores,
    render_results_table,
)
from spanwise.evaluation.repeats import RepeatedRun
from spanwise.evaluation.result import Evaluation
from spanwise.evaluation.results_table import build_results_table, group_runs_by_model
from spanwise.scoring.result import Result


def _print_evaluation_scores(
    terminal: CliOutput, evaluation: Evaluation, *, analysis: bool
) -> None:
    terminal.show(render_evaluation_scores(evaluation), "")
    if analysis:
        terminal.show(render_error_analysis(evaluation), "")
    terminal.show(to_plain_text(f"{evaluation.headline.signature}\n", "dim"), soft_wrap=True)


def print_evaluations(
    terminal: CliOutput,
    evaluations: Iterable[Evaluation],
    tasks: TaskList,
    *,
    analysis: bool,
    as_json: bool,
) -> list[Evaluation]:
    """Print each evaluation's scores as it finishes, then a summary table. Return them all."""
    done = []
    for evaluation in evaluations:
        done.append(evaluation)
        if not as_json:
            _print_evaluation_scores(terminal, evaluation, analysis=analysis)
        for run in evaluation.runs:
            terminal.tell(format_run_summary(run.summary))
        if evaluation.runs[1:] and all(
            _list_records(run) == _list_records(evaluation) for run in evaluation.runs
        ):
            terminal.tell("The runs gave the same records, so here the seed changes nothing.")
        if evaluation.folder:
            terminal.tell(f"The run is in {evaluation.folder}")
    if as_json:
        terminal.show_json(
            _evaluations_to_json(done, tasks.suites)
            | {"skipped": [corpus.name for corpus in tasks.skipped]}
        )
    elif (results := build_results_table(done)).is_telling:
        terminal.show(render_results_table(results, terminal.console.width))
    if tasks.skipped:
        terminal.tell(tasks.describe_skipped())
    return done


def describe_repetition(earlier: RepeatedRun, result: Result) -> str:
    scores = f"{format_percent(earlier.score)}, and this one {format_percent(result.score)}"
    differences = "; ".join(
        f"{name} {then or 'none'} → {now or 'none'}"
        for name, (then, now) in earlier.list_differences(result).items()
    )
    verdict = f"What differs: {differences}." if differences else "Their signatures are the same."
    return f"The run in {earlier.folder} scored {scores}. {verdict}"


def _list_records(evaluation: Evaluation) -> list[object]:
    return [document.records for document in evaluation.predictions]


def _evaluations_to_json(
    evaluations: Sequence[Evaluation], suites: Sequence[str]
) -> dict[str, Any]:
    """Build the --json output of evaluations: each model's scores, and each run's details.

    If a benchmark suite was named or ran whole, its means come first.
    """
    results, runs = [], []
    for model, of_model in group_runs_by_model(evaluations).items():
        for section in build_results_table(of_model).sections:
            if section.suite and (section.is_whole or section.suite.name in suites):
                means = (
                    result
                    for line in (*section.means, *section.groups)
                    for result in line.results.values()
                )
                results += [mean.to_dict() | {"model": model} for mean in means]
        for evaluation in of_model:
            figures = evaluation.to_dict()
            results += [result | {"model": model} for result in figures.pop("results")]
            folder = evaluation.folder and str(evaluation.folder)
            named = {"benchmark": evaluation.headline.benchmark, "model": model, "folder": folder}
            runs.append(named | figures)
    return {"results": results, "runs": runs}
