"""What the commands that ask or score print."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import asdict

from spanwise.catalogue.index import Corpus
from spanwise.core.document import Document
from spanwise.evaluation.result import Evaluation
from spanwise.llm.estimate import Estimate
from spanwise.report.formatting import describe_estimate, describe_summary
from spanwise.report.terminal.analysis import show_analysis
from spanwise.report.terminal.console import console, plain, print_message
from spanwise.report.terminal.scores import show_evaluation, show_paper_table
from spanwise.runs.job import Job
from spanwise.runs.streams import wait_for
from spanwise.studies.paper_table import paper_tables


def print_tables(evaluation: Evaluation, *, analysis: bool) -> None:
    screen = console()
    screen.print(show_evaluation(evaluation), "")
    if analysis:
        screen.print(show_analysis(evaluation), "")
    screen.print(plain(f"{evaluation.headline.signature}\n", "dim"), soft_wrap=True)


def print_published(evaluations: Sequence[Evaluation]) -> None:
    for standing in paper_tables(evaluations):
        console().print(show_paper_table(standing, console().width))


def print_summary(evaluation: Evaluation) -> None:
    print_message(describe_summary(evaluation.summary))
    if evaluation.folder:
        print_message(f"The run is in {evaluation.folder}")


def preview(
    jobs: Iterable[tuple[Job, Iterable[Document]]], *, prompts: bool, as_json: bool = False
) -> None:
    """Each job's first prompt, or else an estimate of them all."""
    estimate = Estimate()
    screen = console()
    for job, documents in jobs:
        if not prompts:
            estimate.add(job, documents)
        elif first := next((each for each in documents if each.given or not job.task.given), None):
            for message in wait_for(job.prompt_for(first)):
                screen.print(plain(f"[{message['role']}]", "bold"))
                screen.print(plain(f"{message['content']}\n"), soft_wrap=True)
    if not prompts:
        print(
            json.dumps({"estimate": asdict(estimate)}) if as_json else describe_estimate(estimate)
        )


def print_skipped(corpora: Sequence[Corpus]) -> None:
    if corpora:
        print_message(
            f"Skipped, for want of your own copy: {', '.join(each.name for each in corpora)}. "
            "`spanwise list` says how to get each. Put it in FOLDER/NAME, and add --data FOLDER."
        )


def print_json(evaluations: Sequence[Evaluation], skipped: Sequence[Corpus] = ()) -> None:
    """A whole suite's average is the headline."""
    results = [mean.ours.to_dict() for each in paper_tables(evaluations) for mean in each.means]
    runs = []
    for each in evaluations:
        figures = each.to_dict()
        results += figures.pop("results")
        folder = each.folder and str(each.folder)
        runs.append({"benchmark": each.headline.benchmark, "folder": folder} | figures)
    names = [corpus.name for corpus in skipped]
    print(json.dumps({"results": results, "runs": runs, "skipped": names}, ensure_ascii=False))
