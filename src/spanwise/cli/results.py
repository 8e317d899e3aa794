"""Print evaluations, for the commands that run or score a model."""

from collections.abc import Iterable, Sequence
from typing import Any

from spanwise.benchmarks.task_list import TaskList
from spanwise.cli.terminal import Terminal
from spanwise.display.formatting import describe_summary
from spanwise.display.terminal.console import to_plain_text
from spanwise.display.terminal.scores import show_analysis, show_evaluation, show_results
from spanwise.evaluation.result import Evaluation
from spanwise.evaluation.results_table import group_by_system, tabulate


def _print_scores(terminal: Terminal, evaluation: Evaluation, *, analysis: bool) -> None:
    terminal.show(show_evaluation(evaluation), "")
    if analysis:
        terminal.show(show_analysis(evaluation), "")
    terminal.show(to_plain_text(f"{evaluation.headline.signature}\n", "dim"), soft_wrap=True)


def print_all(
    terminal: Terminal,
    evaluations: Iterable[Evaluation],
    tasks: TaskList,
    *,
    analysis: bool,
    as_json: bool,
) -> list[Evaluation]:
    """Print each evaluation as it is finished, and then the table of them all. Return them."""
    done = []
    for evaluation in evaluations:
        done.append(evaluation)
        if not as_json:
            _print_scores(terminal, evaluation, analysis=analysis)
        terminal.tell(describe_summary(evaluation.summary))
        if evaluation.folder:
            terminal.tell(f"The run is in {evaluation.folder}")
    if as_json:
        terminal.show_json(
            _describe(done, tasks.suites) | {"skipped": [corpus.name for corpus in tasks.skipped]}
        )
    elif (results := tabulate(done)).is_telling:
        terminal.show(show_results(results, terminal.console.width))
    if tasks.skipped:
        terminal.tell(tasks.describe_skipped())
    return done


def _describe(evaluations: Sequence[Evaluation], suites: Sequence[str]) -> dict[str, Any]:
    """List each model's results. If a suite was named or ran whole, its means come first."""
    results, runs = [], []
    for model, of_model in group_by_system(evaluations).items():
        for section in tabulate(of_model).sections:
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
