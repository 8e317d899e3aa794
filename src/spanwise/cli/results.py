"""What `eval` and `score` print."""

import json
from collections.abc import Sequence
from dataclasses import asdict

from spanwise.report.console import console, plain, say
from spanwise.report.scores import describe, show_evaluation
from spanwise.runs.evaluation import Evaluation


def print_tables(evaluation: Evaluation) -> None:
    screen = console()
    screen.print(show_evaluation(evaluation), "")
    screen.print(plain(evaluation.headline.signature, "dim"), soft_wrap=True)


def print_summary(evaluation: Evaluation) -> None:
    say(describe(evaluation.summary))
    if evaluation.folder:
        say(f"The run is in {evaluation.folder}")


def print_json(evaluations: Sequence[Evaluation]) -> None:
    results = [result.to_dict() for each in evaluations for result in each.results]
    runs = [
        {
            "benchmark": each.headline.benchmark,
            "folder": each.folder and str(each.folder),
            "summary": asdict(each.summary),
        }
        for each in evaluations
    ]
    print(json.dumps({"results": results, "runs": runs}, ensure_ascii=False))
