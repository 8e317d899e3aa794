"""Print evaluations and prompts, for the commands that run or score a model."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from spanwise.benchmarks.index import Corpus
from spanwise.cli.output import Output
from spanwise.display.formatting import describe_skipped, describe_summary
from spanwise.display.terminal.analysis import show_analysis
from spanwise.display.terminal.console import plain
from spanwise.display.terminal.scores import show_evaluation, show_standings
from spanwise.evaluation.result import Evaluation
from spanwise.evaluation.standings import group_by_system, tabulate


def _print_scores(out: Output, evaluation: Evaluation, *, analysis: bool) -> None:
    out.show(show_evaluation(evaluation), "")
    if analysis:
        out.show(show_analysis(evaluation), "")
    out.show(plain(f"{evaluation.headline.signature}\n", "dim"), soft_wrap=True)


def print_all(
    out: Output,
    evaluations: Iterable[Evaluation],
    skipped: Sequence[Corpus],
    *,
    names: Sequence[str],
    analysis: bool,
    as_json: bool,
) -> list[Evaluation]:
    """Print each evaluation as it is finished, and then the table of them all. Return them."""
    done = []
    for evaluation in evaluations:
        done.append(evaluation)
        if not as_json:
            _print_scores(out, evaluation, analysis=analysis)
        out.tell(describe_summary(evaluation.summary))
        if evaluation.folder:
            out.tell(f"The run is in {evaluation.folder}")
    if as_json:
        out.show_json(_describe(done, names) | {"skipped": [each.name for each in skipped]})
    elif (standings := tabulate(done)).is_telling:
        out.show(show_standings(standings, out.console.width))
    return done


def _describe(evaluations: Sequence[Evaluation], names: Sequence[str]) -> dict[str, Any]:
    """List each model's results. If a suite was named or ran whole, its means come first."""
    results, runs = [], []
    for model, own in group_by_system(evaluations).items():
        for section in tabulate(own).sections:
            if section.suite and (section.is_whole or section.suite.name in names):
                means = (
                    e for line in (*section.means, *section.groups) for e in line.results.values()
                )
                results += [each.to_dict() | {"model": model} for each in means]
        for evaluation in own:
            figures = evaluation.to_dict()
            results += [each | {"model": model} for each in figures.pop("results")]
            folder = evaluation.folder and str(evaluation.folder)
            named = {"benchmark": evaluation.headline.benchmark, "model": model, "folder": folder}
            runs.append(named | figures)
    return {"results": results, "runs": runs}


def print_prompt(out: Output, messages: Iterable[Mapping[str, Any]]) -> None:
    for message in messages:
        out.show(plain(f"[{message['role']}]", "bold"))
        out.show(plain(f"{message['content']}\n"), soft_wrap=True)


def tell_skipped(out: Output, corpora: Sequence[Corpus]) -> None:
    if corpora:
        out.tell(describe_skipped(corpora))
