"""Print evaluations and prompts, for the commands that run or score a model."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from spanwise.catalogue.index import Corpus
from spanwise.cli.output import Output
from spanwise.evaluation.result import Evaluation
from spanwise.report.formatting import describe_summary
from spanwise.report.terminal.analysis import show_analysis
from spanwise.report.terminal.console import plain
from spanwise.report.terminal.scores import show_evaluation, show_paper_table
from spanwise.studies.paper_table import paper_tables


def print_scores(out: Output, evaluation: Evaluation, *, analysis: bool) -> None:
    out.show(show_evaluation(evaluation), "")
    if analysis:
        out.show(show_analysis(evaluation), "")
    out.show(plain(f"{evaluation.headline.signature}\n", "dim"), soft_wrap=True)


def print_paper_tables(out: Output, evaluations: Sequence[Evaluation]) -> None:
    for table in paper_tables(evaluations):
        out.show(show_paper_table(table, out.console.width))


def print_json(
    out: Output, evaluations: Sequence[Evaluation], skipped: Sequence[Corpus] = ()
) -> None:
    """Print every result in one object. If a whole suite ran, its mean comes first."""
    results = [mean.ours.to_dict() for table in paper_tables(evaluations) for mean in table.means]
    runs = []
    for evaluation in evaluations:
        figures = evaluation.to_dict()
        results += figures.pop("results")
        folder = evaluation.folder and str(evaluation.folder)
        runs.append({"benchmark": evaluation.headline.benchmark, "folder": folder} | figures)
    out.show_json({"results": results, "runs": runs, "skipped": [each.name for each in skipped]})


def print_prompt(out: Output, messages: Iterable[Mapping[str, Any]]) -> None:
    for message in messages:
        out.show(plain(f"[{message['role']}]", "bold"))
        out.show(plain(f"{message['content']}\n"), soft_wrap=True)


def tell_summary(out: Output, evaluation: Evaluation) -> None:
    out.tell(describe_summary(evaluation.summary))
    if evaluation.folder:
        out.tell(f"The run is in {evaluation.folder}")


def tell_skipped(out: Output, corpora: Sequence[Corpus]) -> None:
    if corpora:
        out.tell(
            f"Skipped, for want of your own copy: {', '.join(each.name for each in corpora)}. "
            "`spanwise list` says how to get each. Put it in FOLDER/NAME, and add --data FOLDER."
        )
